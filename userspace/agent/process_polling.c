#include "agent/process_polling.h"

#include "agent/procfs.h"
#include "base/cleanup.h"
#include "base/clock.h"

/*
 * Reading the mappings is slow, and holds the process up. Data comes and goes all the time, so only
 * the size of the code counts. Code that took the place of as much cannot run without a fault.
 */
static bool may_have_new_code(const struct pts_process *process, const struct pts_task_status *now,
			      bool closely)
{
	const struct pts_task_status *seen = &process->polled;

	if (!process->polled_at || now->stack_top != seen->stack_top ||
	    strcmp(now->name, seen->name) != 0)
		return true;
	if (now->minor_faults == process->mapped_faults &&
	    now->address_space_bytes == seen->address_space_bytes)
		return false;
	return closely || pts_procfs_code_bytes(process->pid) != process->mapped_code_bytes;
}

static void refresh(struct pts_process *process, const struct pts_task_status *now, bool closely)
{
	int64_t since = process->polled_at ?: process->start;

	if (may_have_new_code(process, now, closely)) {
		process->mapped_faults = now->minor_faults;
		process->mapped_code_bytes = pts_procfs_code_bytes(process->pid);
		pts_procfs_refresh(process, since);
	} else if (closely || now->threads != process->polled.threads) {
		pts_procfs_refresh_threads(process, since);
	}
}

static void look(struct pts_process *process, bool closely)
{
	const struct pts_task_status *seen = &process->polled;
	int64_t now = pts_clock_ns(CLOCK_MONOTONIC);
	struct pts_task_status status;

	if (!pts_procfs_status(process->pid, process->pid, &status) ||
	    (status.state == 'Z' && status.threads <= 1) ||
	    (process->polled_at && status.started_ns != seen->started_ns)) {
		pts_process_end(process, now);
		return;
	}
	if (!status.stack_top) /* It is on its way into another program, or out. */
		status.stack_top = seen->stack_top;
	if (seen->stack_top && status.stack_top != seen->stack_top)
		pts_process_exec(process, status.name, now);
	refresh(process, &status, closely);
	process->polled = status;
	process->polled_at = now;
}

static struct pts_process *take_in(struct pts_processes *all, pid_t pid, int64_t time)
{
	const struct pts_process *first = pts_table_first(&all->by_number);
	struct pts_task_status status = { 0 };

	if (pts_procfs_status(pid, pid, &status))
		time = pts_clock_ns(CLOCK_MONOTONIC) -
		       (pts_clock_ns(CLOCK_BOOTTIME) - status.started_ns);
	/* That time is coarse, and the command must stay the earliest. */
	if (first && time <= first->start)
		time = first->start + 1;

	struct pts_process *process = pts_processes_add(
		all, pid, pts_processes_find(all, status.parent), status.name, time);

	if (process)
		process->own_pid = pts_procfs_own_pid(pid);
	return process;
}

void pts_polling_update(struct pts_process *process, int64_t time)
{
	if (!process->ended && process->polled_at <= time)
		look(process, false);
}

void pts_polling_look_closely(struct pts_process *process)
{
	if (!process->ended)
		look(process, true);
}

struct pts_process *pts_polling_find(struct pts_processes *all, pid_t pid, int64_t time)
{
	struct pts_process *process = pts_processes_find(all, pid);

	if (!process || (process->ended && process->end < time))
		process = take_in(all, pid, time);
	if (process)
		pts_polling_update(process, time);
	return process;
}

void pts_polling_meet_thread(struct pts_process *process, pid_t tid, const char *name, int64_t time)
{
	bool is_listed = pts_table_find(&process->threads, &tid, sizeof(tid));

	if ((is_listed && !name) || (process->ended && tid == process->pid))
		return;
	pts_process_name_thread(process, tid, name ?: "", time);
	if (process->ended)
		pts_process_end_thread(process, tid, process->end);
}

static void take_in_children(struct pts_process *process, pid_t tid)
{
	char path[64];
	pid_t child;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/children", process->pid, tid);
	PTS_AUTO(file) FILE *children = fopen(path, "re");

	while (children && fscanf(children, "%d", &child) == 1) {
		struct pts_task_status status;

		if (!pts_processes_find(process->all, child) &&
		    pts_procfs_status(child, child, &status) && status.state != 'Z')
			pts_polling_find(process->all, child, pts_clock_ns(CLOCK_MONOTONIC));
	}
}

void pts_polling_find_children(struct pts_processes *all)
{
	PTS_TABLE_EACH(struct pts_process, process, &all->by_number)
		PTS_TABLE_EACH(struct pts_thread, thread, &process->threads)
			take_in_children(process, thread->tid);
}
