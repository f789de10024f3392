#include "merge/clocks.h"

#include "base/progress.h"
#include "merge/model_parts.h"

typedef int alignment_step(struct pts_model *model, struct pts_err *err);

static void set_last_times(struct pts_model *model)
{
	PTS_EACH(node, &model->nodes)
		node->last_ns = pts_max(0, pts_node_time(node, node->last_tick));
}

static int share_maps(struct pts_model *model, struct pts_err *err)
{
	PTS_EACH(node, &model->nodes) {
		const struct pts_clock_map *map = &model->nodes.items[node->clock].map;

		if (map == &node->map)
			continue;
		free(node->map.knots.items);
		node->map = (struct pts_clock_map){ map->offset, .method = map->method,
						    .error_ns = map->error_ns };
		PTS_EACH(knot, &map->knots)
			if (!pts_clock_map_extend(&node->map, *knot))
				return pts_fail_memory(err);
	}
	set_last_times(model);
	return 0;
}

/* Spans and the order of worlds depend on the maps, so each step finds the ranks for itself. */
static int run_step(struct pts_model *model, alignment_step *step, struct pts_err *err)
{
	struct pts_model draft = *model;
	PTS_TASK("aligning clocks", 0);

	draft.notes = (struct pts_table){ 0 };

	int rc = pts_model_find_ranks(&draft, err) ?: pts_model_number_ranks(&draft, err);

	rc = rc ?: step(&draft, err);
	PTS_EACH(rank, &draft.ranks)
		pts_rank_release(rank);
	free(draft.ranks.items);
	pts_table_clear(&draft.notes);
	return rc ?: share_maps(model, err);
}

int pts_clocks_align(struct pts_model *model, sqlite3 *saved, struct pts_err *err)
{
	bool several = false;
	int rc = 0;

	PTS_EACH(node, &model->nodes)
		several |= node->clock != 0;
	if (!several) {
		PTS_EACH(node, &model->nodes) {
			node->map.offset =
				pts_add(node->map.offset, pts_clocks_into_job(model, node));
			node->map.method = PTS_CLOCK_REFERENCE;
		}
		return share_maps(model, err);
	}
	if (pts_clocks_restore(model, saved))
		rc = share_maps(model, err);
	else
		rc = run_step(model, pts_clocks_guess, err)
			     ?: run_step(model, pts_clocks_correct, err);
	model->clocks_aligned = true;
	return rc;
}
