/* Runs the reducers for one rank, and divides its time. */
#include "merge/reducers.h"

static void release_totals(struct pts_rank_totals *totals)
{
	pts_table_clear(&totals->threads);
	pts_table_clear(&totals->sites);
	free(totals->cpus.items);
	pts_table_clear(&totals->samples);
	pts_profiles_free(totals->profiles);
}

static const struct pts_listed_thread *listed_thread(const struct pts_rank_totals *totals,
						     const struct pts_thread_totals *thread)
{
	return pts_table_find(&totals->rank->threads, pts_table_key(thread), sizeof(int64_t));
}

static int64_t mpi_ns(const struct pts_rank_totals *totals, const struct pts_thread_totals *thread)
{
	return totals->rank->is_mpi ? pts_min(thread->mpi_ns, pts_totals_wall_ns(totals)) : 0;
}

/* Without samples and time off the CPU, time in MPI is known only if events have all of it. */
static struct pts_db_value mpi_seconds(const struct pts_rank_totals *totals,
				       const struct pts_thread_totals *thread)
{
	bool all_timed = !totals->reduction->model->trace_off && !totals->has_untraced_calls &&
			 !thread->has_untimed_calls;

	if (totals->rank->mpi_is_unseen)
		return pts_db_text(NULL);
	return pts_db_if(totals->rank->node->has_off_cpu || !totals->rank->is_mpi || all_timed,
			 pts_db_seconds(mpi_ns(totals, thread)));
}

static int64_t off_cpu_ns(const struct pts_rank_totals *totals,
			  const struct pts_thread_totals *main_thread)
{
	int64_t busy = 0;

	if (totals->rank->is_mpi)
		return pts_min(pts_add(main_thread->off_cpu_ns,
				       pts_totals_overlap(totals, pts_rank_silence(totals->rank))),
			       pts_totals_wall_ns(totals) - mpi_ns(totals, main_thread));
	PTS_TABLE_EACH(struct pts_thread_totals, thread, &totals->threads) {
		const struct pts_listed_thread *listed = listed_thread(totals, thread);

		if (listed && listed->first)
			pts_accumulate(&busy, thread->cpu_ns);
	}
	return pts_max(pts_totals_wall_ns(totals) - busy, 0);
}

/* Returns the number of their samples. */
static int64_t write_threads(const struct pts_rank_totals *totals)
{
	bool sampled = totals->rank->node->sampled;
	int64_t samples = 0;

	PTS_TABLE_EACH(struct pts_thread_totals, thread, &totals->threads) {
		const struct pts_listed_thread *listed = listed_thread(totals, thread);

		samples += thread->samples;
		PTS_DB_RUN(&totals->reduction->db,
			   "INSERT INTO threads VALUES (?, ?, ?, ?, ?, ?, ?)",
			   pts_db_int(totals->rank->rank),
			   pts_db_if(listed, pts_db_int(listed ? listed->number : 0)),
			   pts_db_int(*(const int64_t *)pts_table_key(thread)),
			   pts_db_text(listed && *listed->name ? listed->name : NULL),
			   pts_db_if(sampled, pts_db_seconds(thread->cpu_ns)),
			   mpi_seconds(totals, thread),
			   pts_db_if(sampled, pts_db_int(thread->samples)));
	}
	return samples;
}

static void write_rank(const struct pts_rank_totals *totals, int64_t samples)
{
	static const struct pts_thread_totals idle;
	const struct pts_model *model = totals->reduction->model;
	const struct pts_rank *rank = totals->rank;
	const struct pts_thread_totals *main_thread =
		pts_table_find(&totals->threads, &rank->main_tid, sizeof(rank->main_tid));

	main_thread = main_thread ?: &idle;

	int64_t off_cpu = off_cpu_ns(totals, main_thread);
	int64_t compute = pts_totals_wall_ns(totals) - mpi_ns(totals, main_thread) - off_cpu;
	bool sampled = rank->node->sampled;
	bool knows_off_cpu = rank->is_mpi ? rank->node->has_off_cpu : sampled;

	if (!knows_off_cpu)
		compute = pts_min(main_thread->cpu_outside_mpi_ns, compute);
	PTS_DB_RUN(
		&totals->reduction->db,
		"INSERT INTO ranks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		pts_db_int(rank->rank), pts_db_int(rank->world), pts_db_int(rank->world_rank),
		pts_db_text(rank->node->host), pts_db_seconds(pts_totals_wall_ns(totals)),
		pts_db_if(sampled && !rank->mpi_is_unseen, pts_db_seconds(compute)),
		mpi_seconds(totals, main_thread), pts_db_if(knows_off_cpu, pts_db_seconds(off_cpu)),
		pts_db_if(sampled, pts_db_int(samples)),
		pts_db_if(sampled, pts_db_int(totals->whole_stacks)),
		pts_db_seconds(totals->span.from), pts_db_seconds(totals->span.to),
		pts_db_if(sampled, pts_db_int(totals->guessed_stacks)),
		pts_db_if(sampled, pts_db_seconds(totals->outside_ns)),
		pts_db_text(totals->last_call),
		pts_db_if(totals->calls.calls,
			  pts_db_real(pts_traced_fraction(model, totals->calls))),
		pts_db_if(rank->is_mpi,
			  pts_db_seconds(pts_windows_traced_ns(&totals->windows, model, rank,
							       totals->calls, totals->span))),
		pts_db_seconds(pts_rank_paused_ns(rank, totals->span)));
}

int pts_reduce_rank(struct pts_reduction *reduction, const struct pts_rank *rank,
		    struct pts_err *err)
{
	__attribute__((cleanup(release_totals))) struct pts_rank_totals totals = {
		.reduction = reduction,
		.rank = rank,
		.span = pts_rank_span(rank, reduction->window),
	};

	if (pts_rank_is_left_out(rank))
		return 0;
	PTS_TABLE_EACH(struct pts_listed_thread, thread, &rank->threads)
		if (!pts_totals_thread(&totals, thread->tid))
			return pts_fail_memory(err);

	reduction->calls = reduction->untraced_calls = 0;

	int rc = pts_run_rank_reducers(&totals, err);

	if (rc)
		return rc;
	write_rank(&totals, write_threads(&totals));
	PTS_DB_RUN(&reduction->db, "INSERT INTO _rank_calls VALUES (?, ?, ?)",
		   pts_db_int(rank->rank), pts_db_int(reduction->calls),
		   pts_db_int(reduction->untraced_calls));
	return pts_db_status(&reduction->db, err);
}
