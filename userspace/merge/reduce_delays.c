/* Who had the CPU while a rank waited for it. */
#include "merge/reduce_kernel.h"

struct culprit {
	int64_t runner, process;
	char name[16];
};

struct delays {
	struct pts_kernel_totals *totals;
	struct pts_table by_culprit; /* To struct pts_thread_time. */
};

const char *pts_runner_kind(int64_t runner, const char *name)
{
	if (runner == PTS_RUNNER_IDLE)
		return "idle";
	if (runner == PTS_RUNNER_KERNEL)
		return "kernel";
	if (runner == PTS_RUNNER_INTERRUPT)
		return "interrupt";
	if (!strcmp(name, "ptsample-agent") || !strcmp(name, "ptsample-loader"))
		return "ptsample";
	return runner == PTS_RUNNER_JOB ? "job" : "process";
}

const char *pts_runner_name(int64_t runner, const char *name)
{
	if (runner == PTS_RUNNER_IDLE)
		return "[idle]";
	if (runner == PTS_RUNNER_INTERRUPT)
		return "[interrupts]";
	return *name ? name : "[hidden]";
}

static int add_delay(void *context, const void *data, struct pts_err *err)
{
	struct delays *delays = context;
	struct pts_kernel_totals *totals = delays->totals;
	const struct pts_delay_row *row = data;
	struct culprit culprit = { row->runner, row->process };

	snprintf(culprit.name, sizeof(culprit.name), "%s", row->name.data);

	struct pts_thread_time *time = pts_table_obtain(&delays->by_culprit, &culprit,
							sizeof(culprit), sizeof(*time), NULL);

	if (!time)
		return pts_fail_memory(err);
	pts_accumulate(
		row->preempted ? &totals->preempted_ns : &totals->wakeup_delay_ns,
		pts_thread_time_add(time, totals->rank, row->tid, row->time, row->duration_ns));
	return 0;
}

static void write_culprit(const struct pts_rank_totals *totals, const struct culprit *culprit,
			  const struct pts_thread_time *time)
{
	const int64_t *rank = pts_table_find(&totals->rank->node->ranks_by_process,
					     &culprit->process, sizeof(culprit->process));
	const char *kind = pts_runner_kind(culprit->runner, culprit->name);
	const char *name = pts_runner_name(culprit->runner, culprit->name);
	char rank_name[sizeof("rank -2147483648")];

	if (rank) {
		snprintf(rank_name, sizeof(rank_name), "rank %d", (int)*rank);
		name = rank_name;
		kind = *rank == totals->rank->rank ? "self" : "rank";
	}
	PTS_DB_RUN(
		&totals->reduction->db,
		"INSERT INTO preemptions VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (rank, kind, "
		"culprit) DO UPDATE SET seconds = seconds + ?5, main_s = main_s + ?6",
		pts_db_int(totals->rank->rank), pts_db_text(kind), pts_db_text(name),
		pts_db_if(rank, pts_db_int(rank ? *rank : 0)), pts_db_seconds(time->all_ns),
		pts_db_seconds(time->main_ns));
}

int pts_reduce_delays(struct pts_kernel_totals *totals, struct pts_err *err)
{
	struct delays delays = { totals };
	int rc = pts_visit_rank(totals->rank->rank, PTS_KIND_DELAY, add_delay, &delays, err);

	PTS_TABLE_EACH(struct pts_thread_time, time, &delays.by_culprit)
		if (!rc && time->all_ns)
			write_culprit(totals->rank, pts_table_key(time), time);
	pts_table_clear(&delays.by_culprit);
	return rc;
}
