#include "analysis/standstills.h"

#include "merge/frozen.h"
#include "merge/reduce_kernel.h"

#define MAX_STANDSTILLS (1 << 20)
#define MAX_CANDIDATES 64

struct loading {
	const struct pts_examination *examination;
	const struct pts_rank *rank;
	struct pts_standstills *out;
};

static int on_tally(void *context, const void *data, struct pts_err *err)
{
	struct loading *loading = context;
	const struct pts_tally_row *row = data;

	if (row->what != PTS_TALLY_RETRANSMIT || row->sum_ns <= 0 ||
	    pts_frozen_covers(loading->rank->node, row->time, row->duration_ns) ||
	    loading->out->list.count == MAX_STANDSTILLS)
		return 0;
	const char *interface = pts_namer_intern(loading->examination->namer, row->name.data);
	struct pts_standstill *added = interface ? PTS_PUSH(&loading->out->list) : NULL;

	if (!added)
		return pts_fail_memory(err);
	*added = (struct pts_standstill){
		pts_node_span_until(loading->rank->node, row->time, row->duration_ns),
		pts_duration(row->sum_ns), loading->rank->rank, interface
	};
	return 0;
}

static int by_end(const void *left, const void *right)
{
	const struct pts_standstill *a = left, *b = right;

	return pts_compare(a->span.to, b->span.to) ?: pts_compare(a->rank, b->rank);
}

int pts_standstills_load(const struct pts_examination *examination, struct pts_standstills *out,
			 struct pts_err *err)
{
	int rc = 0;

	PTS_EACH(rank, &examination->model->ranks)
		rc = rc
			     ?: pts_visit_rank(rank, PTS_KIND_TALLY, on_tally,
					       &(struct loading){ examination, rank, out }, err);
	if (out->list.count)
		qsort(out->list.items, out->list.count, sizeof(*out->list.items), by_end);
	return rc;
}

/* Which members a collective's messages pass between is MPI's secret, so any rank may. */
static bool involves(const struct pts_slice *slice, const struct pts_lane *lane,
		     const struct pts_step *step, int rank)
{
	for (int32_t i = 0; i < step->acts; i++) {
		const struct pts_act *act = &lane->acts.items[step->first_act + i];

		if (act->kind == PTS_ACT_JOIN || act->kind == PTS_ACT_LEAVE)
			return true;
		const struct pts_transfer *transfer = &slice->transfers.items[act->index];

		if (transfer->src == rank || transfer->dst == rank)
			return true;
	}
	return false;
}

const struct pts_standstill *pts_standstill_of(const struct pts_standstills *standstills,
					       const struct pts_slice *slice,
					       const struct pts_lane *lane,
					       const struct pts_step *step, struct pts_span span)
{
	const struct pts_standstill *all = standstills->list.items, *longest = NULL;
	size_t low = 0, count = standstills->list.count;

	for (size_t high = count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (all[middle].span.to < span.from)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t i = low; i < count && i < low + MAX_CANDIDATES; i++)
		if (all[i].span.from < span.to && (!longest || all[i].ns > longest->ns) &&
		    involves(slice, lane, step, all[i].rank))
			longest = &all[i];
	return longest;
}
