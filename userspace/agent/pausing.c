#include "agent/pausing.h"

#include <sys/param.h>

#include "agent/markers.h"
#include "agent/recorder.h"
#include "agent/tuning.h"
#include "recording/reader.h"

/* A node without the job's folder never learns when the job started. */
#define JOB_LOG_PATIENCE_NS (10 * PTS_NS_PER_S)

static void order_processes(struct pts_recorder *recorder, bool is_paused)
{
	PTS_TABLE_EACH(struct pts_process, process, &recorder->processes.by_number)
		if (process->rank)
			pts_rank_reader_order_pause(process->rank, is_paused);
	pts_markers_hold(recorder, PTS_HOLD_PAUSED, is_paused);
}

static void cut_here(struct pts_recorder *recorder, bool is_paused)
{
	struct pts_processes *all = &recorder->processes;
	int64_t now = pts_clock_ns(CLOCK_MONOTONIC);

	PTS_TABLE_EACH(struct pts_process, process, &all->by_number)
		if (process->rank)
			pts_rank_reader_cut_counts(process->rank, is_paused, now);
	pts_pauses_set(&all->pauses, is_paused, now, recorder->log.writer, 0);
	pts_probes_hold(recorder->probes, PTS_PROBE_PAUSED, is_paused, now);
}

/* The pause lies within the time in which ranks write no events and the sampler rests. */
static void set_paused(struct pts_recorder *recorder, bool is_paused)
{
	const struct pts_sampler *sampler = &recorder->sampler;

	pts_recorder_drain(recorder);
	if (is_paused) {
		sampler->kind->pause(sampler->self, true);
		order_processes(recorder, true);
		cut_here(recorder, true);
	} else {
		cut_here(recorder, false);
		order_processes(recorder, false);
		sampler->kind->pause(sampler->self, false);
	}
}

/* False if it was so already. */
static bool change(struct pts_recorder *recorder, bool is_paused, enum pts_change_kind what,
		   int64_t realtime)
{
	if (is_paused == pts_pauses_hold_now(&recorder->processes.pauses))
		return false;
	set_paused(recorder, is_paused);
	pts_log_change(&recorder->log, what, 0, realtime);
	return true;
}

void pts_pausing_start(struct pts_recorder *recorder, const struct pts_settings *settings)
{
	recorder->pausing = (struct pts_pausing){
		.folder = settings->folder,
		.job_start = settings->launched,
		.ask_until = pts_clock_ns(CLOCK_REALTIME) + JOB_LOG_PATIENCE_NS,
		.resume_after_ns = settings->delay_ns,
		.pause_after_ns =
			settings->duration_ns ? settings->delay_ns + settings->duration_ns : 0,
	};
	if (!settings->delay_ns)
		return;
	recorder->sampler.kind->pause(recorder->sampler.self, true);
	pts_probes_hold(recorder->probes, PTS_PROBE_PAUSED, true, pts_clock_ns(CLOCK_MONOTONIC));
	/* From before the job, whose processes may be older than this agent. */
	pts_pauses_set(&recorder->processes.pauses, true,
		       pts_clock_ns(CLOCK_MONOTONIC) -
			       MAX(pts_clock_ns(CLOCK_REALTIME) - settings->pace.start, 0),
		       recorder->log.writer, 0);
	pts_log_change(&recorder->log, PTS_CHANGE_DELAY, settings->delay_ns, settings->launched);
}

static void read_job_start(struct pts_pausing *pausing)
{
	char path[PATH_MAX];
	PTS_AUTO(log) struct pts_log *log = NULL;
	struct pts_err ignored; /* It is not there yet. */

	snprintf(path, sizeof(path), "%s/" PTS_JOB_LOG, pausing->folder);
	if (pts_log_open(path, &log, &ignored))
		return;
	PTS_AUTO(cursor)
	struct pts_cursor *cursor = pts_cursor_open(log, pts_stream_of(PTS_KIND_JOB, 0));
	const struct pts_job_row *job = cursor ? pts_cursor_next(cursor) : NULL;

	if (!job || job->realtime < 0 || job->realtime > INT64_MAX / 2)
		return;
	pausing->job_start = job->realtime;
	pausing->ask_until = 0;
}

/* Returns when the next change is due, or INT64_MAX. */
static int64_t follow_schedule(struct pts_recorder *recorder, int64_t now)
{
	struct pts_pausing *pausing = &recorder->pausing;

	while (pausing->resume_after_ns || pausing->pause_after_ns) {
		bool pauses = !pausing->resume_after_ns;
		int64_t *after_ns = pauses ? &pausing->pause_after_ns : &pausing->resume_after_ns;

		if (now < pausing->ask_until)
			read_job_start(pausing);
		int64_t due = pausing->job_start + pausing->frozen_ns + *after_ns;

		if (due > now)
			return due;
		*after_ns = 0;
		change(recorder, pauses, pauses ? PTS_CHANGE_DURATION_OVER : PTS_CHANGE_DELAY_OVER,
		       due);
	}
	return INT64_MAX;
}

void pts_pausing_tick(struct pts_recorder *recorder, int *timeout_ms)
{
	if (!recorder->pausing.resume_after_ns && !recorder->pausing.pause_after_ns)
		return;
	if (pts_is_frozen(&recorder->freeze))
		return;
	/* The first agent is there before the job, however long that takes to start. */
	if (recorder->pausing.ask_until && !pts_table_count(&recorder->processes.by_number))
		return;
	int64_t due = follow_schedule(recorder, pts_clock_ns(CLOCK_REALTIME));
	int64_t left_ms = MAX(due - pts_clock_ns(CLOCK_REALTIME), 0) / PTS_NS_PER_MS + 1;

	*timeout_ms = (int)MIN(left_ms, *timeout_ms);
}

/* An order takes the place of --delay. The end of --duration still comes, unless it has passed. */
static int obey(struct pts_recorder *recorder, const struct pts_order *order, bool is_paused,
		struct pts_err *said)
{
	struct pts_pausing *pausing = &recorder->pausing;

	if (!pts_is_frozen(&recorder->freeze))
		follow_schedule(recorder, MIN(order->at, pts_clock_ns(CLOCK_REALTIME)));

	bool was_delayed = pausing->resume_after_ns;

	pausing->resume_after_ns = 0;
	if (change(recorder, is_paused, is_paused ? PTS_CHANGE_PAUSE : PTS_CHANGE_RESUME,
		   order->at)) {
		if (!is_paused && pausing->pause_after_ns)
			pts_err_set(said, "--duration will pause it at %g s",
				    pts_seconds(pausing->pause_after_ns));
	} else if (was_delayed) {
		pts_log_change(&recorder->log, PTS_CHANGE_PAUSE, 0, order->at);
		pts_err_set(said, "already paused by --delay; it now waits for resume instead");
	} else {
		pts_err_set(said, is_paused ? "already paused" : "not paused");
	}
	return 0;
}

int pts_pause(struct pts_recorder *recorder, const struct pts_order *order, FILE *detail,
	      struct pts_err *said)
{
	(void)detail;
	return obey(recorder, order, true, said);
}

int pts_resume(struct pts_recorder *recorder, const struct pts_order *order, FILE *detail,
	       struct pts_err *said)
{
	(void)detail;
	return obey(recorder, order, false, said);
}
