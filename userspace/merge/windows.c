#include "merge/windows.h"

#include "merge/visit.h"

double pts_traced_fraction(const struct pts_model *model, struct pts_traced traced)
{
	if (model->trace_off)
		return 0;
	return fmax(1 - (double)traced.untraced / (double)pts_max(traced.calls, 1), 0);
}

static int add_calls(struct pts_scaling *scaling, int64_t id, struct pts_count_row counts,
		     struct pts_err *err)
{
	struct pts_traced *site =
		pts_table_obtain(&scaling->sites, &id, sizeof(id), sizeof(*site), NULL);

	if (!site)
		return pts_fail_memory(err);
	pts_traced_add(site, &counts);
	pts_traced_add(&scaling->rank, &counts);
	return 0;
}

static int on_count(void *context, const void *data, struct pts_err *err)
{
	const struct pts_count_row *row = data;
	const struct pts_count_row untraced = { .calls = row->untraced, .untraced = row->untraced };

	return add_calls(context, row->site, untraced, err);
}

int pts_scaling_load(const struct pts_model *model, const struct pts_rank *rank,
		     struct pts_scaling *scaling, struct pts_err *err)
{
	struct pts_stream counts = pts_stream_of(PTS_KIND_COUNT, rank->processes.items[0]);
	PTS_AUTO(events) struct pts_events *events = NULL;
	const struct pts_event *event;
	int rc = pts_visit(rank->node->log, counts, on_count, scaling, err);

	rc = rc ?: pts_events_open(model, rank, &events, err);
	while (!rc && (rc = pts_events_next(events, &event, err)) > 0) {
		const struct pts_event_row *row = event->row;

		rc = 0;
		if (pts_event_starts_call(row) && row->op != PTS_OP_POLLS)
			rc = add_calls(scaling, row->site, (struct pts_count_row){ .calls = 1 },
				       err);
	}
	return rc;
}

void pts_scaling_clear(struct pts_scaling *scaling)
{
	pts_table_clear(&scaling->sites);
}

static double factor_of(const struct pts_traced *traced)
{
	if (!traced || traced->calls <= traced->untraced)
		return NAN;
	return (double)traced->calls / (double)(traced->calls - traced->untraced);
}

double pts_rank_factor(const struct pts_scaling *scaling)
{
	return factor_of(&scaling->rank);
}

double pts_site_factor(const struct pts_scaling *scaling, int64_t site)
{
	return factor_of(pts_table_find(&scaling->sites, &site, sizeof(site)));
}

static int64_t last_end_ns(const struct pts_windows *windows, const struct pts_rank *rank)
{
	return windows->has_rows ? pts_node_time(rank->node, windows->last_end) : rank->start_ns;
}

static int64_t time_until(const struct pts_windows *windows, const struct pts_rank *rank,
			  int64_t until_ns, struct pts_span bounds)
{
	const struct pts_span span = { pts_min(last_end_ns(windows, rank), until_ns), until_ns };

	return pts_span_overlap(span, bounds);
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
	return pts_max(bounds.to - bounds.from - untraced_ns, 0);
}
