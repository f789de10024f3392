#include "merge/count_cuts.h"

#include "merge/visit.h"

struct search {
	const struct pts_node *node;
	int64_t edge_ns;
	struct pts_span interval;
};

static int on_count(void *context, const void *data, struct pts_err *err)
{
	struct search *search = context;
	const struct pts_count_row *row = data;
	int64_t time = pts_node_time(search->node, row->time);

	(void)err;
	if (time < search->edge_ns)
		search->interval.from = pts_max(search->interval.from, time + 1);
	else
		search->interval.to = pts_min(search->interval.to, time + 1);
	return 0;
}

/* A flush in which no counter had grown leaves only its tick. */
static int on_tick(void *context, const void *data, struct pts_err *err)
{
	struct search *search = context;
	const struct pts_tick_row *row = data;
	int64_t time = pts_node_time(search->node, row->time);

	(void)err;
	if (time + 1 < search->interval.to)
		search->interval.from = pts_max(search->interval.from, time);
	return 0;
}

int pts_cut_find(struct pts_cut *cut, const struct pts_rank *rank, int64_t edge_ns,
		 struct pts_err *err)
{
	struct search search = { rank->node, edge_ns, { rank->start_ns, INT64_MAX } };
	struct pts_stream counts = pts_stream_of(PTS_KIND_COUNT, rank->processes.items[0]);
	int rc = pts_visit(rank->node->log, counts, on_count, &search, err);

	rc = rc
		     ?: pts_visit(rank->node->log, pts_stream_of(PTS_KIND_TICK, 0), on_tick,
				  &search, err);
	if (search.interval.to == INT64_MAX || search.interval.to < search.interval.from)
		search.interval.to = search.interval.from;
	*cut = (struct pts_cut){
		rank,
		{ search.interval,
		  pts_span_within(search.interval, (struct pts_span){ INT64_MIN, edge_ns }) },
	};
	return rc;
}

static struct pts_span calling_span(const struct pts_cut *cut, enum pts_cut_part part)
{
	return pts_rank_span(cut->rank, cut->parts[part]);
}

static int64_t calling_ns(const struct pts_cut *cut, enum pts_cut_part part)
{
	return pts_rank_wall_ns(cut->rank, cut->parts[part]);
}

void pts_cut_add(struct pts_cut *cut, const struct pts_event_row *row)
{
	if (row->op != PTS_OP_GAP && !pts_event_starts_call(row))
		return;
	for (int part = 0; part < PTS_CUT_PARTS; part++)
		pts_windows_add(&cut->thread[part], cut->rank, row, calling_span(cut, part));
}

void pts_cut_end_thread(struct pts_cut *cut, const struct pts_model *model, struct pts_traced calls)
{
	for (int part = 0; part < PTS_CUT_PARTS; part++) {
		int64_t traced_ns = pts_windows_traced_ns(&cut->thread[part], model, cut->rank,
							  calls, calling_span(cut, part));

		pts_accumulate(&cut->untraced_ns[part], calling_ns(cut, part) - traced_ns);
		cut->thread[part] = (struct pts_windows){ 0 };
	}
}

int64_t pts_cut_before(const struct pts_cut *cut, struct pts_cut_figure figure)
{
	const bool in_gaps = !figure.is_local && cut->untraced_ns[PTS_CUT_WHOLE];
	const int64_t counted = pts_max(figure.counted, 0);
	const int64_t untraced = counted - pts_clamp(figure.traced, 0, counted);
	int64_t ns[PTS_CUT_PARTS];

	for (int part = 0; part < PTS_CUT_PARTS; part++)
		ns[part] = in_gaps ? cut->untraced_ns[part] : calling_ns(cut, part);

	int64_t spread = (__int128)untraced * ns[PTS_CUT_BEFORE] / pts_max(ns[PTS_CUT_WHOLE], 1);

	return pts_clamp(pts_add(figure.traced_before, spread), 0, counted);
}
