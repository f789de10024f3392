#include "merge/each_rank.h"

#include <stdatomic.h>

#include "base/parallel.h"
#include "base/progress.h"

struct round {
	const struct pts_model *model;
	pts_rank_work *work;
	void *context;
	struct pts_err *err;
	atomic_int rc; /* The first failure. */
};

static void work_on(void *context, size_t index)
{
	struct round *round = context;
	const struct pts_rank *rank = &round->model->ranks.items[index];
	struct pts_err err;
	int none = 0, rc = rank->is_mpi && !round->rc ? round->work(round->context, rank, &err) : 0;

	if (rc && atomic_compare_exchange_strong(&round->rc, &none, rc))
		*round->err = err;
	pts_progress_add(1);
}

int pts_each_mpi_rank(const struct pts_model *model, const char *task, pts_rank_work *work,
		      void *context, struct pts_err *err)
{
	struct round round = { model, work, context, err };
	PTS_TASK(task, model->ranks.count);

	pts_parallel_tasks(model->ranks.count, work_on, &round);
	return round.rc;
}
