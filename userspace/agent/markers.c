#include "agent/markers.h"

#include "agent/procfs.h"

struct pts_process *pts_markers_find_process(struct pts_recorder *recorder, pid_t pid)
{
	pts_task_events_catch_up(&recorder->tasks, pts_clock_ns(CLOCK_MONOTONIC));

	struct pts_process *process = pts_processes_find(&recorder->processes, pid);

	return process && !process->ended ? process : NULL;
}

static void close_markers(struct pts_process *process, int64_t end)
{
	pts_marker_reader_finish(process->markers, pts_clock_ns(CLOCK_REALTIME), end);
	process->bill.markers_ns += pts_marker_reader_take_cost_ns(process->markers);
	pts_marker_reader_free(PTS_MOVE(process->markers));
}

int pts_markers_add(struct pts_recorder *recorder, pid_t pid, int memory_fd, struct pts_err *err)
{
	struct pts_process *process = pts_markers_find_process(recorder, pid);

	if (!process)
		return pts_fail(err, -ESRCH, "it has ended");
	/* One program with markers has exec'd another. */
	if (process->markers)
		close_markers(process, pts_clock_ns(CLOCK_MONOTONIC));
	process->own_pid = pts_procfs_own_pid(pid);

	const struct pts_marker_context context = { process, &recorder->timebase,
						    &recorder->costs.governor.settings,
						    pts_clock_ns(CLOCK_REALTIME) };

	int rc = pts_marker_reader_open(memory_fd, &context, &process->markers, err);

	if (!rc && pts_pauses_hold_now(&recorder->processes.pauses))
		pts_marker_reader_hold(process->markers, PTS_HOLD_PAUSED, true);
	return rc;
}

void pts_markers_hold(struct pts_recorder *recorder, enum pts_marker_hold hold, bool holds)
{
	PTS_TABLE_EACH(struct pts_process, process, &recorder->processes.by_number)
		pts_marker_reader_hold(process->markers, hold, holds);
}

void pts_markers_drain(struct pts_recorder *recorder, struct pts_process *process)
{
	int64_t realtime = pts_clock_ns(CLOCK_REALTIME);

	if (process->ended) {
		close_markers(process, process->end);
		return;
	}
	if (recorder->round.flushes)
		pts_marker_reader_flush(process->markers, realtime, pts_clock_ns(CLOCK_MONOTONIC));
	else
		pts_marker_reader_drain(process->markers, realtime);
	process->bill.markers_ns += pts_marker_reader_take_cost_ns(process->markers);
}
