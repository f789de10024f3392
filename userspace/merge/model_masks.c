#include "merge/model_masks.h"

#include "merge/visit.h"

/* MPI_Pcontrol(0) just after MPI_Init leaves about so much. */
#define NEXT_TO_NOTHING_NS PTS_NS_PER_MS
/* Pauses that differ by this part of the recorded time are worth a note. */
#define UNEVEN 20

struct pts_mask *pts_model_new_mask(struct pts_model *model)
{
	struct pts_mask **slot = PTS_PUSH(&model->masks);

	if (slot)
		*slot = calloc(1, sizeof(**slot));
	return slot ? *slot : NULL;
}

void pts_model_free_masks(struct pts_model *model)
{
	PTS_EACH(mask, &model->masks) {
		if (*mask)
			pts_mask_release(*mask);
		free(*mask);
	}
	free(model->masks.items);
}

bool pts_mask_union_add(struct pts_mask_union *all, const struct pts_mask *mask)
{
	all->is_all |= !mask;
	if (all->is_all || mask == all->latest)
		return true;
	all->latest = mask;
	PTS_EACH(piece, &mask->pieces)
		if (!pts_mask_add(&all->mask, piece->span))
			return false;
	if (all->mask.pieces.count > 2 * all->settled) {
		pts_mask_settle(&all->mask);
		all->settled = all->mask.pieces.count;
	}
	return true;
}

struct pausing {
	const struct pts_node *node;
	struct pts_mask *pauses;
	bool is_paused;
	int64_t since_ns;
};

static int on_hiatus(void *context, const void *data, struct pts_err *err)
{
	struct pausing *pausing = context;
	const struct pts_hiatus_row *row = data;
	const struct pts_span span = { pausing->since_ns, pts_node_time(pausing->node, row->time) };

	if (row->cause != PTS_HIATUS_PAUSED || !row->begins == !pausing->is_paused)
		return 0;
	pausing->is_paused = row->begins;
	pausing->since_ns = span.to;
	return row->begins || pts_mask_add(pausing->pauses, span) ? 0 : pts_fail_memory(err);
}

static int read_pauses(const struct pts_node *node, uint32_t process, struct pts_mask *pauses,
		       struct pts_err *err)
{
	struct pausing pausing = { node, pauses };
	const struct pts_stream *streams;

	if (!pts_log_streams_of(node->log, PTS_KIND_HIATUS, process, &streams))
		return 0;
	int rc = pts_visit(node->log, pts_stream_of(PTS_KIND_HIATUS, process), on_hiatus, &pausing,
			   err);

	if (!rc && pausing.is_paused &&
	    !pts_mask_add(pauses, (struct pts_span){ pausing.since_ns, PTS_ALL_TIME.to }))
		return pts_fail_memory(err);
	return rc;
}

/* Takes the pauses of these processes out of *recorded, which stays as it is if there are none. */
static int leave_out_pauses(struct pts_model *model, const struct pts_node *node,
			    const uint32_t *processes, size_t count,
			    const struct pts_mask **recorded, struct pts_err *err)
{
	PTS_AUTO(mask) struct pts_mask pauses = { 0 };
	int rc = 0;

	for (size_t i = 0; !rc && i < count; i++)
		rc = read_pauses(node, processes[i], &pauses, err);
	if (rc || !pauses.pieces.count)
		return rc;
	struct pts_mask *rest = pts_model_new_mask(model);

	if (!rest || !pts_mask_add_rest(&pauses, *recorded, PTS_ALL_TIME))
		return pts_fail_memory(err);
	pts_mask_settle(&pauses);
	if (!pts_mask_add_rest(rest, &pauses, PTS_ALL_TIME))
		return pts_fail_memory(err);
	pts_mask_settle(rest);
	*recorded = rest;
	return 0;
}

/* A node without ranks keeps the mask that it has. */
static int mask_node(struct pts_model *model, struct pts_node *node, struct pts_err *err)
{
	struct pts_mask_union all = { 0 };
	bool is_done = true;

	PTS_TABLE_EACH(int64_t, number, &node->ranks_by_process) {
		const struct pts_rank *rank = pts_model_rank(model, *number);

		is_done = is_done && (!rank || pts_mask_union_add(&all, rank->mask));
	}
	struct pts_mask *mask = all.latest && !all.is_all ? pts_model_new_mask(model) : NULL;

	if (!mask) {
		pts_mask_release(&all.mask);
		return all.latest && !all.is_all ? pts_fail_memory(err) : 0;
	}
	node->mask = mask;
	*mask = all.mask;
	pts_mask_settle(mask);
	return is_done ? 0 : pts_fail_memory(err);
}

int pts_model_mask_nodes(struct pts_model *model, struct pts_err *err)
{
	int rc = 0;

	PTS_EACH(node, &model->nodes)
		rc = rc ?: mask_node(model, node, err);
	return rc;
}

static int note_pauses(struct pts_model *model, struct pts_err *err)
{
	int64_t wall_ns = 0, most_ns = 0, least_ns = INT64_MAX;
	int most_paused = 0;

	PTS_EACH(rank, &model->ranks) {
		const int64_t paused_ns = pts_rank_paused_ns(rank, PTS_ALL_TIME);

		wall_ns = pts_max(wall_ns, pts_rank_wall_ns(rank, PTS_ALL_TIME));
		most_paused = paused_ns > most_ns ? rank->rank : most_paused;
		most_ns = pts_max(most_ns, paused_ns);
		least_ns = pts_min(least_ns, paused_ns);
	}
	if (wall_ns >= pts_min(NEXT_TO_NOTHING_NS, most_ns / 100))
		return most_ns - least_ns <= pts_max(wall_ns / UNEVEN, NEXT_TO_NOTHING_NS)
			       ? 0
			       : pts_model_note(model, err,
						"Rank %d was paused for %.3g s more than another. "
						"Compare their shares of "
						"time, not their seconds; waits are seen only "
						"while no rank is paused.",
						most_paused, pts_seconds(most_ns - least_ns));
	return pts_model_note(
		model, err,
		"Recording was paused throughout, so there is nothing to report. Give a "
		"shorter --delay, or end the pause with ptsample ctl DIR resume or "
		"MPI_Pcontrol(1).");
}

int pts_model_read_pauses(struct pts_model *model, struct pts_err *err)
{
	const uint32_t whole_node = 0;
	int rc = 0;

	PTS_EACH(node, &model->nodes) {
		rc = rc ?: leave_out_pauses(model, node, &whole_node, 1, &node->unpaused, err);
		node->mask = node->unpaused;
	}
	PTS_EACH(rank, &model->ranks) {
		rank->recorded = rank->node->mask;
		rc = rc
			     ?: leave_out_pauses(model, rank->node, rank->processes.items,
						 rank->processes.count, &rank->recorded, err);
		rank->mask = rank->recorded;
	}
	if (rc || !model->masks.count)
		return rc;
	rc = pts_model_mask_nodes(model, err);
	return rc || model->is_all_delay ? rc : note_pauses(model, err);
}
