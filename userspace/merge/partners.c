#include "merge/partners.h"

#include "merge/events.h"
#include "merge/visit.h"

struct search {
	const struct pts_model *model;
	pts_rank_test *is_chosen;
	const void *context;
	const struct pts_rank *sender;
	bool *is_needed; /* Parallel to the model's ranks. */
};

static void need(struct search *search, const struct pts_rank *rank)
{
	if (rank)
		search->is_needed[rank - search->model->ranks.items] = true;
}

static int on_pair(void *context, const void *data, struct pts_err *err)
{
	struct search *search = context;
	const struct pts_pair_row *row = data;
	const int peer = pts_event_peer(search->sender, row->peer);

	(void)err;
	if (peer >= 0 && (search->is_chosen(search->context, search->sender->rank) ||
			  search->is_chosen(search->context, peer))) {
		need(search, search->sender);
		need(search, pts_model_rank(search->model, peer));
	}
	return 0;
}

int pts_model_with_partners(const struct pts_model *model, pts_rank_test *is_chosen,
			    const void *context, struct pts_model *few, struct pts_err *err)
{
	PTS_AUTO(memory) bool *is_needed = calloc(model->ranks.count + 1, sizeof(*is_needed));
	struct search search = { model, is_chosen, context, .is_needed = is_needed };
	bool has_all_counts = true;
	const int64_t *damage;
	int rc = is_needed ? 0 : pts_fail_memory(err);

	PTS_EACH(rank, &model->ranks) {
		search.sender = rank;
		if (!rc && rank->is_mpi)
			rc = pts_visit(rank->node->log,
				       pts_stream_of(PTS_KIND_PAIR, rank->processes.items[0]),
				       on_pair, &search, err);
		has_all_counts &= rank->node->ended && !pts_log_damage(rank->node->log, &damage);
	}
	return pts_model_narrow(model, has_all_counts ? is_needed : NULL, few, err) ?: rc;
}
