#include "agent/tuning.h"

#include <sys/param.h>

#include "agent/recorder.h"
#include "loader/protocol.h"

_Static_assert(PTS_CHANGE_TRACE_ALL - PTS_CHANGE_TRACE_AUTO == PTS_TRACE_ALL &&
		       PTS_CHANGE_TRACE_OFF - PTS_CHANGE_TRACE_AUTO == PTS_TRACE_OFF,
	       "one order");

void pts_log_change(struct pts_node_log *log, enum pts_change_kind what, int64_t value,
		    int64_t realtime)
{
	const struct pts_change_row row = { pts_clock_ns(CLOCK_MONOTONIC), realtime, what, value };

	pts_writer_append(log->writer, pts_stream_of(PTS_KIND_CHANGE, 0), &row);
}

void pts_tuning_brief(const struct pts_recorder *recorder, struct pts_process *process)
{
	if (recorder->tuning.has_changed_trace)
		pts_rank_reader_order_trace(process->rank, recorder->costs.governor.settings.trace);
	if (!pts_pauses_hold_now(&recorder->processes.pauses))
		return;
	pts_rank_reader_order_pause(process->rank, true);
	pts_rank_reader_drop_counts(process->rank);
}

int pts_set_rate(struct pts_recorder *recorder, const struct pts_order *order, FILE *detail,
		 struct pts_err *said)
{
	struct pts_governor *governor = &recorder->costs.governor;
	char *end;
	long rate_hz = strtol(order->argument, &end, 10);

	(void)detail;
	if (*end || rate_hz < 1 || rate_hz > PTS_MAX_RATE_HZ)
		return pts_fail(said, -EINVAL, "the rate must be from 1 to %d Hz", PTS_MAX_RATE_HZ);
	if (rate_hz == (recorder->tuning.rate_hz ?: governor->settings.rate_hz)) {
		pts_err_set(said, "already at %ld Hz", rate_hz);
		return 0;
	}
	pts_recorder_drain(recorder);

	int rc = recorder->sampler.kind->set_rate(recorder->sampler.self, (int)rate_hz, said);

	if (rc)
		return rc;
	recorder->tuning.rate_hz = (int)rate_hz;
	/* The log keeps the room for samples that the highest rate has asked for. */
	governor->settings.rate_hz = MAX(governor->settings.rate_hz, (int)rate_hz);
	pts_log_change(&recorder->log, PTS_CHANGE_RATE, rate_hz, order->at);
	if (governor->samples.factor > 1)
		pts_err_set(said, "the job is old enough to be thinned to 1 in %u of these samples",
			    governor->samples.factor);
	return 0;
}

int pts_set_trace(struct pts_recorder *recorder, const struct pts_order *order, FILE *detail,
		  struct pts_err *said)
{
	enum pts_trace_mode *mode = &recorder->costs.governor.settings.trace, wanted = 0;

	(void)detail;
	while (pts_trace_names[wanted] && strcmp(pts_trace_names[wanted], order->argument) != 0)
		wanted++;
	if (!pts_trace_names[wanted])
		return pts_fail(said, -EINVAL, "the mode must be auto, all or off");
	if (recorder->processes.is_attached)
		return pts_fail(said, -ENOTSUP,
				"attach sees stacks, not calls; record the job from its start");
	if (wanted == *mode) {
		pts_err_set(said, "already %s", pts_trace_names[wanted]);
		return 0;
	}
	pts_recorder_drain(recorder);
	PTS_TABLE_EACH(struct pts_process, process, &recorder->processes.by_number)
		if (process->rank && *mode == PTS_TRACE_ALL)
			pts_costs_excuse(process);
	*mode = wanted;
	recorder->tuning.has_changed_trace = true;
	pts_recorder_drain(recorder); /* Grants events, if they are rationed from now on. */
	PTS_TABLE_EACH(struct pts_process, process, &recorder->processes.by_number)
		if (process->rank)
			pts_rank_reader_order_trace(process->rank, wanted);
	pts_log_change(&recorder->log, PTS_CHANGE_TRACE_AUTO + wanted, 0, order->at);
	return 0;
}
