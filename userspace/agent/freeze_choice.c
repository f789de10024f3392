#include "agent/freeze_choice.h"

#include "agent/process_state.h"
#include "agent/procfs.h"
#include "base/programs.h"
#include "mpi-shim/identity.h"

static bool launches(pid_t pid)
{
	struct pts_process_state state;

	return pts_process_state_read(pid, &state) &&
	       (pts_starts_ranks(state.name) || !strcmp(state.name, "ptsample"));
}

static bool is_spared(pid_t pid)
{
	struct pts_process_state state;

	return !pts_process_state_read(pid, &state) ||
	       !strncmp(state.name, "ptsample-", strlen("ptsample-")) || launches(pid) ||
	       pts_procfs_is_other_host(pid);
}

static const struct pts_process *parent_of(const struct pts_process *process)
{
	return pts_table_find(&process->all->by_number, &process->parent, sizeof(process->parent));
}

static bool is_mpi_rank(const struct pts_process *process)
{
	return pts_process_is_rank(process) && !process->ended;
}

/* The numbers of the ranks and launchers, and of their ancestors. False without memory. */
static bool find_starters(const struct pts_processes *all, struct pts_table *starters)
{
	PTS_TABLE_EACH(struct pts_process, process, &all->by_number) {
		bool is_new = is_mpi_rank(process) || (!process->ended && launches(process->pid));

		for (const struct pts_process *up = process; up && is_new; up = parent_of(up))
			if (!pts_table_obtain(starters, &up->number, sizeof(up->number), 1,
					      &is_new))
				return false;
	}
	return true;
}

static bool was_launched(pid_t pid)
{
	struct pts_process_state state;
	struct pts_identity identity;

	return pts_process_state_read(pid, &state) && launches(state.parent) &&
	       pts_identity_of(pid, &identity) == PTS_IDENTITY_FOUND;
}

static bool stands_for_a_rank(const struct pts_process *process, const struct pts_table *starters)
{
	if (process->ended || is_mpi_rank(process))
		return !process->ended;
	if (pts_table_find(starters, &process->number, sizeof(process->number)) ||
	    is_spared(process->pid))
		return false;
	return pts_table_count(starters) ? was_launched(process->pid) : !process->parent;
}

/* Without ranks or launchers, all is the command's. Else our tree tells whose an orphan is. */
static bool is_left_behind(const struct pts_process *process, const struct pts_hold *hold,
			   const struct pts_table *starters)
{
	const struct pts_process *up = parent_of(process);

	while (up && up->ended)
		up = parent_of(up);
	return !process->ended && !pts_hold_has(hold, process->pid) &&
	       (!pts_table_count(starters) || (up && pts_hold_has(hold, up->pid))) &&
	       !is_spared(process->pid);
}

int pts_freeze_choose(const struct pts_processes *all, struct pts_hold *hold, struct pts_err *err)
{
	__attribute__((cleanup(pts_table_clear))) struct pts_table starters = { 0 };
	int rc = find_starters(all, &starters) ? 0 : pts_fail_memory(err);

	PTS_TABLE_EACH(struct pts_process, process, &all->by_number)
		if (!rc && stands_for_a_rank(process, &starters))
			rc = pts_hold_add(hold, process->pid, process->start, err);
	rc = rc ?: pts_hold_add_descendants(hold, is_spared, err);
	PTS_TABLE_EACH(struct pts_process, process, &all->by_number)
		if (!rc && is_left_behind(process, hold, &starters))
			rc = pts_hold_add(hold, process->pid, process->start, err)
				     ?: pts_hold_add_descendants(hold, is_spared, err);
	return rc;
}

bool pts_freeze_misses_a_rank(const struct pts_processes *all, const struct pts_hold *hold)
{
	PTS_TABLE_EACH(struct pts_process, process, &all->by_number)
		if (is_mpi_rank(process) && !pts_hold_has(hold, process->pid))
			return true;
	return false;
}
