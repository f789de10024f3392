#include "merge/windows.h"

double pts_traced_fraction(const struct pts_model *model, struct pts_traced traced)
{
	if (model->trace_off)
		return 0;
	return fmax(1 - (double)traced.untraced / (double)pts_max(traced.calls, 1), 0);
}

static int64_t last_end_ns(const struct pts_windows *windows, const struct pts_rank *rank)
{
	return windows->has_rows ? pts_node_time(rank->node, windows->last_end) : rank->start_ns;
}

static int64_t time_until(const struct pts_windows *windows, const struct pts_rank *rank,
			  int64_t until_ns, struct pts_span bounds)
{
	const struct pts_span span = { pts_min(last_end_ns(windows, rank), until_ns), until_ns };

	return pts_mask_overlap(rank->mask, span, bounds);
}

void pts_windows_add_gap(struct pts_windows *windows, const struct pts_rank *rank, int64_t time,
			 struct pts_span bounds)
{
	pts_accumulate(&windows->gaps_ns,
		       time_until(windows, rank, pts_node_time(rank->node, time), bounds));
}

int64_t pts_windows_traced_ns(const struct pts_windows *windows, const struct pts_model *model,
			      const struct pts_rank *rank, struct pts_traced calls,
			      struct pts_span bounds)
{
	int64_t untraced_ns = windows->gaps_ns;

	if (model->trace_off)
		return 0;
	/* A gap is logged when it ends, so a log that is live or cut short may lack the last. */
	if (calls.untraced && !rank->node->ended)
		pts_accumulate(&untraced_ns, time_until(windows, rank, bounds.to, bounds));
	return pts_max(pts_mask_ns(rank->mask, bounds) - untraced_ns, 0);
}
