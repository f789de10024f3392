#include "merge/frozen.h"

#include "merge/visit.h"

struct scan {
	struct pts_node *node;
	bool is_frozen;
	int64_t since;
};

static int on_hiatus(void *context, const void *data, struct pts_err *err)
{
	struct scan *scan = context;
	const struct pts_hiatus_row *row = data;

	if (row->cause != PTS_HIATUS_FROZEN || scan->is_frozen == !!row->begins)
		return 0;
	scan->is_frozen = row->begins;
	if (row->begins)
		scan->since = row->time;
	else if (!pts_excisions_add(&scan->node->freezes, scan->since, row->time))
		return pts_fail_memory(err);
	return 0;
}

static int read_freezes(struct pts_node *node, struct pts_err *err)
{
	struct scan scan = { node };
	int rc = pts_visit(node->log, pts_stream_of(PTS_KIND_HIATUS, 0), on_hiatus, &scan, err);

	if (!rc && scan.is_frozen &&
	    !pts_excisions_add(&node->freezes, scan.since, node->last_tick))
		return pts_fail_memory(err);
	pts_excisions_finish(&node->freezes);
	return rc;
}

/*
 * While one node is frozen, the others can only wait for it. So the cut is the union, and as it is
 * the same for all, no message arrives before it was sent.
 */
static int unite(struct pts_model *model, struct pts_err *err)
{
	PTS_EACH(node, &model->nodes) {
		int rc = read_freezes(node, err);

		if (rc)
			return rc;
		PTS_EACH(freeze, &node->freezes.list)
			if (!pts_excisions_add(&model->frozen,
					       pts_max(pts_node_time(node, freeze->from), 0),
					       pts_node_time(node, freeze->to)))
				return pts_fail_memory(err);
	}
	pts_excisions_finish(&model->frozen);
	return 0;
}

int pts_frozen_cut_out(struct pts_model *model, struct pts_err *err)
{
	int rc = unite(model, err);

	if (rc || !model->frozen.list.count)
		return rc;
	PTS_EACH(node, &model->nodes) {
		node->map.cuts = &model->frozen;
		node->last_ns = pts_excisions_apply(&model->frozen, node->last_ns);
	}
	model->elapsed_ns = pts_excisions_apply(&model->frozen, model->elapsed_ns);
	return 0;
}
