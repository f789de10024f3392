#include "agent/freeze.h"

#include <inttypes.h>

#include "agent/freeze_choice.h"
#include "agent/markers.h"
#include "agent/recorder.h"
#include "control/pact.h"

#define CHECK_NS (50 * PTS_NS_PER_MS)

static void log_edge(struct pts_recorder *recorder, int64_t time, bool begins)
{
	pts_writer_append(recorder->log.writer, pts_stream_of(PTS_KIND_HIATUS, 0),
			  &(struct pts_hiatus_row){ time, PTS_HIATUS_FROZEN, begins });
}

/* Ends every interval that is being summed, so that none has both running and frozen time. */
static int close_intervals(struct pts_recorder *recorder, struct pts_err *err)
{
	pts_stats_tick(recorder->stats, true);
	return pts_recorder_flush(recorder, false, err);
}

/* A frozen job does not age: it earns no budget, its record does not thin, and --delay waits. */
static void postpone(struct pts_recorder *recorder, int64_t until)
{
	int64_t ns = until - recorder->freeze.postponed_until;

	recorder->freeze.postponed_until = until;
	recorder->pausing.frozen_ns += ns;
	pts_costs_postpone(&recorder->costs, &recorder->processes, ns);
	pts_stats_postpone(recorder->stats, ns);
	PTS_TABLE_EACH(struct pts_process, process, &recorder->processes.by_number)
		pts_marker_reader_postpone(process->markers, ns);
}

static void release(struct pts_recorder *recorder)
{
	struct pts_freeze *freeze = &recorder->freeze;

	pts_markers_hold(recorder, PTS_HOLD_FROZEN, false);
	pts_probes_hold(recorder->probes, PTS_PROBE_FROZEN, false, pts_clock_ns(CLOCK_MONOTONIC));
	freeze->thawed_at = pts_hold_release(PTS_MOVE(freeze->hold));
	postpone(recorder, freeze->thawed_at);
	log_edge(recorder, freeze->thawed_at, false);
	freeze->since = 0;
}

static void thaw(struct pts_recorder *recorder)
{
	struct pts_err unused;

	release(recorder);
	/* If it fails, so does the next flush, which ends the agent. */
	close_intervals(recorder, &unused);
	recorder->costs.is_frozen = false;
}

static void note_cause(struct pts_recorder *recorder, const char *cause)
{
	pts_node_log_note(&recorder->log, "A freeze ended without ctl thaw: %s.", cause);
}

static void break_pact(const struct pts_recorder *recorder, int64_t number)
{
	pts_pact_break(recorder->steering.control, number, recorder->steering.node);
}

void pts_freeze_abandon(struct pts_recorder *recorder, const char *cause)
{
	if (!pts_is_frozen(&recorder->freeze))
		return;
	release(recorder);
	note_cause(recorder, cause);
	break_pact(recorder, recorder->freeze.number);
}

static int beat(const struct pts_recorder *recorder, struct pts_err *err)
{
	int rc = pts_pact_beat(recorder->steering.control, recorder->steering.node,
			       pts_clock_ns(CLOCK_MONOTONIC));

	return rc ? pts_fail(err, rc, "a node cannot write to the recording: %m") : 0;
}

static int begin(struct pts_recorder *recorder, int64_t number, struct pts_err *err)
{
	struct pts_freeze *freeze = &recorder->freeze;
	struct pts_hold *hold = pts_hold_new();
	int64_t now = pts_clock_ns(CLOCK_MONOTONIC);

	if (!hold)
		return pts_fail_memory(err);
	*freeze = (struct pts_freeze){
		.since = now,
		.thawed_at = freeze->thawed_at,
		.hold = hold,
		.number = number,
		.postponed_until = now,
		.flush_after_ns = PTS_NS_PER_S,
	};
	log_edge(recorder, now, true);
	pts_probes_hold(recorder->probes, PTS_PROBE_FROZEN, true, now);
	pts_task_events_catch_up(&recorder->tasks, now);

	int rc = pts_freeze_choose(&recorder->processes, hold, err);

	/* Regions are timed in the process, where the merge cannot cut a freeze out. */
	pts_markers_hold(recorder, PTS_HOLD_FROZEN, true);
	rc = rc ?: pts_hold_watch(hold, PTS_FREEZE_PULSE_S, err);
	rc = rc ?: close_intervals(recorder, err);
	rc = rc ?: beat(recorder, err);
	recorder->costs.is_frozen = true;
	if (rc)
		thaw(recorder);
	return rc;
}

/* Our ranks run, so the others' must. */
static void end_missed_freeze(struct pts_recorder *recorder)
{
	int64_t number = recorder->freeze.missed;

	recorder->freeze.missed = 0;
	if (number && pts_pact_holds(recorder->steering.control, number)) {
		note_cause(recorder, "another node joined the job");
		break_pact(recorder, number);
	}
}

int pts_freeze_action(struct pts_recorder *recorder, const struct pts_order *order, FILE *detail,
		      struct pts_err *said)
{
	struct pts_freeze *freeze = &recorder->freeze;
	const bool renews = pts_is_frozen(freeze);
	int64_t limit_ns;

	if (order->is_old) {
		/* A renewal has no file of its own. */
		if (pts_pact_holds(recorder->steering.control, order->number))
			freeze->missed = order->number;
		return 0;
	}
	int rc = pts_pact_parse_limit(order->argument, &limit_ns, said);

	if (!rc && !renews)
		rc = begin(recorder, order->number, said);
	if (rc)
		return rc;
	int64_t now = pts_clock_ns(CLOCK_MONOTONIC);
	int left = pts_hold_count_left(freeze->hold);

	freeze->confirm_by = now + PTS_FREEZE_CONFIRM_S * PTS_NS_PER_S;
	freeze->expires_at = now + limit_ns;
	fprintf(detail, "%" PRId64, freeze->number);
	pts_err_set(said, "%sfrozen until ctl thaw, for at most %g s from now%s",
		    renews ? "already " : "", pts_seconds(limit_ns),
		    left ? "; what was stopped before, or has a debugger, is left as it is" : "");
	return 0;
}

int pts_thaw_action(struct pts_recorder *recorder, const struct pts_order *order, FILE *detail,
		    struct pts_err *said)
{
	struct pts_freeze *freeze = &recorder->freeze;

	(void)order;
	(void)detail;
	freeze->missed = 0;
	if (pts_is_frozen(freeze))
		thaw(recorder);
	else if (freeze->cause.text[0])
		pts_err_set(said, "had thawed by itself: %s", freeze->cause.text);
	else
		pts_err_set(said, "was not frozen");
	return 0;
}

/* Gives -ECANCELED if the cause is another node's to tell. */
static int check_pact(struct pts_recorder *recorder, int64_t now, struct pts_err *err)
{
	const struct pts_steering *steering = &recorder->steering;
	struct pts_freeze *freeze = &recorder->freeze;

	if (!freeze->is_confirmed)
		freeze->is_confirmed = pts_pact_find_next(steering->control, freeze->number,
							  steering->node, freeze->next);
	if (!freeze->is_confirmed && pts_pact_was_broken(steering->control, freeze->number))
		return pts_fail(err, -ECANCELED, "another node thawed");
	if (!freeze->is_confirmed)
		return now < freeze->confirm_by
			       ? 0
			       : pts_fail(err, -ETIMEDOUT, "its controller did not confirm it");

	int64_t pulse = pts_pact_pulse(steering->control, freeze->next);

	if (pulse < 0 || !pts_pact_holds(steering->control, freeze->number))
		return pts_fail(err, -ECANCELED, "another node thawed, or its file was removed");
	if (!freeze->pulse_seen_at || (pulse && pulse != freeze->pulse)) {
		freeze->pulse = pulse;
		freeze->pulse_seen_at = now;
	}
	if (now - freeze->pulse_seen_at > PTS_FREEZE_PULSE_S * PTS_NS_PER_S)
		return pts_fail(err, -ETIMEDOUT, "the agent of %s gave no sign of life",
				freeze->next);
	return 0;
}

/* For a reader of the live log. Ever more seldom, as there is nothing else to tell. */
static int log_age(struct pts_recorder *recorder, int64_t now, struct pts_err *err)
{
	struct pts_freeze *freeze = &recorder->freeze;

	if (now - freeze->since < freeze->flush_after_ns)
		return 0;
	freeze->flush_after_ns += freeze->flush_after_ns / 2;
	return pts_recorder_flush(recorder, false, err);
}

static int check(struct pts_recorder *recorder, int64_t now, struct pts_err *err)
{
	struct pts_freeze *freeze = &recorder->freeze;

	if (now - freeze->checked_at < CHECK_NS)
		return 0;
	freeze->checked_at = now;

	int rc = pts_hold_check(freeze->hold, err);

	if (!rc && pts_freeze_misses_a_rank(&recorder->processes, freeze->hold))
		rc = pts_fail(err, -EAGAIN, "another rank started");
	/* With the looks for orders, so that all nodes thaw together, and a thaw is seen first. */
	if (rc || freeze->last_look == recorder->steering.last_look)
		return rc;
	freeze->last_look = recorder->steering.last_look;
	if (now + PTS_ORDER_POLL_NS / 2 > freeze->expires_at)
		return pts_fail(err, -ETIMEDOUT, "its time was up");
	return beat(recorder, err) ?: check_pact(recorder, now, err) ?: log_age(recorder, now, err);
}

void pts_freeze_tick(struct pts_recorder *recorder)
{
	struct pts_freeze *freeze = &recorder->freeze;

	end_missed_freeze(recorder);
	if (!pts_is_frozen(freeze))
		return;
	int64_t now = pts_clock_ns(CLOCK_MONOTONIC);
	int rc = check(recorder, now, &freeze->cause);

	postpone(recorder, now);
	if (!rc)
		return;
	if (rc != -ECANCELED)
		note_cause(recorder, freeze->cause.text);
	break_pact(recorder, freeze->number);
	thaw(recorder);
}
