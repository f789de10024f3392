#include "merge/shares.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/progress.h"
#include "merge/build.h"
#include "merge/reducers.h"
#include "merge/store.h"

/* What the threads of one process have in common. */
struct work {
	const struct pts_plan *plan;
	size_t shares;
	atomic_bool has_failed;
};

struct worker {
	struct work *work;
	size_t share;
	struct pts_reduction reduction;
	pthread_t thread;
	int rc;
	struct pts_err err;
};

/* Gives up, with 0, once another thread has failed. */
static int reduce_units(struct pts_reduction *reduction, struct work *work, size_t share,
			struct pts_err *err)
{
	size_t start = pts_plan_start(work->plan, share, work->shares);
	size_t end = pts_plan_start(work->plan, share + 1, work->shares);
	int rc = pts_db_status(&reduction->db, err);

	for (size_t i = start; !rc && i < end && !work->has_failed; i++) {
		const struct pts_unit *unit = &work->plan->units.items[i];

		rc = unit->rank ? pts_reduce_rank(reduction, unit->rank, err)
				: pts_run_node_reducers(reduction, unit->node, err);
		pts_progress_add(1);
	}
	/* Last, since it leaves out what the reducers have read. */
	for (size_t i = start; !rc && i < end && !work->has_failed; i++)
		if (!work->plan->units.items[i].rank)
			rc = pts_log_check(work->plan->units.items[i].node->log, err);
	if (rc)
		work->has_failed = true;
	return rc;
}

int pts_shares_reduce_one(struct pts_reduction *reduction, const struct pts_plan *plan,
			  size_t share, size_t shares, struct pts_err *err)
{
	struct work work = { plan, shares };
	size_t notes = pts_table_count(&reduction->model->notes);
	PTS_TASK("merging",
		 pts_plan_start(plan, share + 1, shares) - pts_plan_start(plan, share, shares));

	pts_build_begin(&reduction->db, reduction->model);

	int rc = reduce_units(reduction, &work, share, err);

	pts_build_save_learnt(reduction, notes);
	return rc ?: pts_build_commit(&reduction->db, err);
}

static void *run_worker(void *data)
{
	struct worker *worker = data;

	pts_build_begin(&worker->reduction.db, worker->reduction.model);
	worker->rc = reduce_units(&worker->reduction, worker->work, worker->share, &worker->err)
			     ?: pts_build_commit(&worker->reduction.db, &worker->err);
	return NULL;
}

static void release_worker(struct worker *worker)
{
	pts_db_release(&worker->reduction.db);
	sqlite3_close_v2(worker->reduction.db.handle);
	pts_stacks_free(worker->reduction.stacks);
}

static int start_worker(struct worker *worker, const struct pts_temporary *files,
			struct pts_err *err)
{
	struct pts_reduction *reduction = &worker->reduction;
	char path[PATH_MAX];

	reduction->saved = NULL; /* A connection serves one thread. */
	reduction->db = (struct pts_db){ 0 };
	reduction->stacks = pts_stacks_create(reduction->namer);
	pts_temporary_path(files->stem, worker->share, path);

	int rc = reduction->stacks ? pts_store_open_draft(path, &reduction->db.handle, err)
				   : pts_fail_memory(err);
	int failure = rc ? 0 : pthread_create(&worker->thread, NULL, run_worker, worker);

	if (failure)
		rc = pts_fail(err, -failure,
			      "cannot start a thread: %m; merge on fewer cores, with taskset");
	if (rc) {
		release_worker(worker);
		worker->work->has_failed = true;
	}
	return rc;
}

static int await_workers(struct worker *workers, size_t count, int rc, struct pts_err *err)
{
	for (size_t i = 0; i < count; i++) {
		pthread_join(workers[i].thread, NULL);
		release_worker(&workers[i]);
		if (!rc && workers[i].rc) {
			rc = workers[i].rc;
			*err = workers[i].err;
		}
	}
	return rc;
}

int pts_shares_reduce_all(struct pts_reduction *reduction, const struct pts_plan *plan,
			  const struct pts_temporary *files, struct pts_err *err)
{
	struct work work = { plan, pts_max(files->count, 1) };
	PTS_AUTO(memory) struct worker *workers = calloc(work.shares, sizeof(*workers));
	size_t notes = pts_table_count(&reduction->model->notes), started = 0;
	int rc = 0;
	PTS_TASK("merging", plan->units.count);

	if (!workers)
		return pts_fail_memory(err);
	while (!rc && started + 1 < work.shares) {
		workers[started] = (struct worker){ &work, started + 1, *reduction };
		rc = start_worker(&workers[started], files, err);
		started += !rc;
	}
	pts_build_begin(&reduction->db, reduction->model);
	rc = await_workers(workers, started, rc ?: reduce_units(reduction, &work, 0, err), err);
	pts_build_save_learnt(reduction, notes);
	return rc ?: pts_build_commit(&reduction->db, err);
}

struct join {
	struct pts_db *db;
	const struct pts_temporary *files;
};

static int join_shares(const struct join *join, bool late, struct pts_err *err)
{
	char path[PATH_MAX];
	int rc = 0;

	for (size_t share = 1; !rc && share < join->files->count; share++) {
		pts_temporary_path(join->files->stem, share, path);
		rc = pts_build_join(join->db, path, late, err);
		if (late)
			unlink(path);
		else
			pts_progress_add(1);
	}
	return rc;
}

/* A share cannot be detached within the analyses' transaction. */
static int join_late_tables(void *context, struct pts_err *err)
{
	const struct join *join = context;

	pts_db_script(join->db, "COMMIT");

	int rc = join_shares(join, true, err);

	pts_db_script(join->db, "BEGIN");
	return rc;
}

int pts_shares_join(struct pts_reduction *reduction, const struct pts_temporary *files,
		    struct pts_err *err)
{
	struct join join = { &reduction->db, files };
	struct pts_errand late_join = { join_late_tables, &join };
	PTS_TASK("joining the tables", pts_max(files->count, 1));

	reduction->late_join = files->count > 1 ? &late_join : NULL;

	int rc = join_shares(&join, false, err) ?: pts_build_finish(reduction, err);

	reduction->late_join = NULL;
	return rc;
}
