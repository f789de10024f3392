#include "reports/html/detail.h"

#include "analysis/examine.h"
#include "analysis/slice_mask.h"
#include "merge/events.h"
#include "merge/frozen.h"
#include "merge/reduce_kernel.h"

#define SLICE_CALLS (1 << 18)

struct reader {
	struct pts_detail *detail;
	const struct pts_scope *scope;
	struct pts_profile *profile;
	const struct pts_rank *rank;
	bool knows_culprits; /* Of that rank. */
};

static bool is_chosen(const struct reader *reader, int rank)
{
	return pts_ranks_find(&reader->scope->ranks, rank);
}

static bool is_shown(const struct reader *reader, struct pts_span span)
{
	const struct pts_span shown = reader->detail->plan.shown;

	return span.to >= shown.from && span.from <= shown.to;
}

/* Whether the edge of what was examined has shortened the call. */
static bool is_cut(const struct pts_slice *slice, const struct pts_lane *lane,
		   const struct pts_step *step)
{
	return (!slice->continues && step->enter == slice->span.from) ||
	       (step->exit == slice->span.to && step->exit < lane->rank->end_ns);
}

static bool add_calls(struct reader *reader, const struct pts_slice *slice, size_t index)
{
	const struct pts_lane *lane = &slice->lanes.items[index];
	struct pts_detail_lane *own = &reader->detail->lanes.items[index];

	own->rank = lane->rank;
	own->is_shown = lane->is_main && is_chosen(reader, lane->rank->rank);
	PTS_EACH(step, &lane->steps) {
		struct pts_detail_call *call = PTS_PUSH(&own->calls);

		if (!call)
			return false;
		*call = (struct pts_detail_call){
			{ pts_step_lead(lane, step).from, step->exit },
			step->enter,
			step->wait ? step->waited_until - step->enter : 0,
			step->site,
			step->wait && pts_party_is_known(step->late)
				? slice->lanes.items[step->late.lane].rank->rank
				: PTS_NOWHERE,
			step->wait,
			step->is_unresolved,
			is_cut(slice, lane, step),
		};
	}
	return true;
}

static int compare_with_entry(const void *key, const void *call)
{
	return pts_compare(*(const int64_t *)key, ((const struct pts_detail_call *)call)->enter);
}

static const struct pts_site *site_of(const struct reader *reader, const struct pts_slice *slice,
				      struct pts_party party)
{
	const struct pts_detail_lane *lane = &reader->detail->lanes.items[party.lane];

	if (pts_party_is_here(party))
		return pts_party_step(slice, party)->site;
	if (!lane->calls.count)
		return NULL;
	const struct pts_detail_call *call =
		bsearch(&party.enter, lane->calls.items, lane->calls.count, sizeof(*call),
			compare_with_entry);

	return call ? call->site : NULL;
}

/* A message is taken from the slice in which it was received. */
static bool add_message(struct reader *reader, const struct pts_slice *slice,
			const struct pts_transfer *transfer)
{
	if (!pts_party_is_known(transfer->send) || !pts_party_is_here(transfer->receive))
		return true;
	const struct pts_step *receive = pts_party_step(slice, transfer->receive);
	const struct pts_span span = { transfer->send.enter, receive->exit };

	if (!is_shown(reader, span) ||
	    !pts_call_is_in_region(&slice->lanes.items[transfer->receive.lane], receive) ||
	    !(is_chosen(reader, transfer->src) || is_chosen(reader, transfer->dst)) ||
	    is_cut(slice, &slice->lanes.items[transfer->receive.lane], receive))
		return true;
	struct pts_detail_message *message = PTS_PUSH(&reader->detail->messages);

	if (message)
		*message = (struct pts_detail_message){
			span,	       transfer->bytes, site_of(reader, slice, transfer->send),
			receive->site, transfer->src,	transfer->dst
		};
	return message;
}

static int on_slice(void *context, const struct pts_slice *slice, struct pts_err *err)
{
	struct reader *reader = context;
	bool done = reader->detail->lanes.count ||
		    PTS_EXTEND(&reader->detail->lanes, slice->lanes.count);

	for (size_t i = 0; done && i < slice->lanes.count; i++)
		done = add_calls(reader, slice, i);
	PTS_EACH(transfer, &slice->transfers)
		done = done && add_message(reader, slice, transfer);
	return done ? 0 : pts_fail_memory(err);
}

static int read_calls(struct reader *reader, struct pts_err *err)
{
	struct pts_extent extent = { 0 };
	const struct pts_examination examination = {
		.model = &reader->detail->plan.model,
		.namer = pts_profile_namer(reader->profile),
		.stacks = pts_profile_stacks(reader->profile),
		.db = reader->scope->db,
		.window = reader->detail->plan.read,
		.slice_calls = SLICE_CALLS,
		.extent = &extent,
		.is_plain = true,
	};
	int rc = pts_examine(&examination, on_slice, reader, err);

	reader->detail->is_thinned = extent.is_thinned;
	return rc;
}

static int add_interval(const struct reader *reader, pts_detail_intervals *intervals,
			struct pts_span span, const char *culprit, struct pts_err *err)
{
	span = pts_rank_span(reader->rank, span);
	if (span.from == span.to || !is_shown(reader, span) ||
	    (intervals != &reader->detail->gaps && !pts_mask_ns(reader->rank->mask, span)))
		return 0;
	struct pts_detail_interval *interval = PTS_PUSH(intervals);

	if (!interval)
		return pts_fail_memory(err);
	*interval = (struct pts_detail_interval){ span, culprit, reader->rank->rank };
	return 0;
}

static int on_sample(void *context, const void *data, struct pts_err *err)
{
	struct reader *reader = context;
	const struct pts_rank *rank = reader->rank;
	const struct pts_sample_row *row = data;
	const struct pts_span span = pts_node_span_until(rank->node, row->time, row->weight_ns);
	struct pts_stack stack;

	if (row->tid != rank->main_tid || pts_frozen_at(rank->node, row->time) ||
	    !pts_rank_has(rank, pts_rank_span(rank, reader->detail->plan.shown), span.to))
		return 0;
	int rc = pts_stacks_resolve(pts_profile_stacks(reader->profile), rank, row->stack,
				    row->site, &stack, err);

	if (rc)
		return rc;
	struct pts_detail_sample *sample = PTS_PUSH(&reader->detail->samples);

	if (!sample)
		return pts_fail_memory(err);
	*sample = (struct pts_detail_sample){ span,
					      { stack.path->function, stack.file, stack.line },
					      rank->rank };
	return 0;
}

static int on_delay(void *context, const void *data, struct pts_err *err)
{
	struct reader *reader = context;
	const struct pts_node *node = reader->rank->node;
	const struct pts_delay_row *row = data;
	const int64_t *rank =
		pts_table_find(&node->ranks_by_process, &row->process, sizeof(row->process));
	char name[sizeof("rank -2147483648")];

	reader->knows_culprits = true;
	if (row->tid != reader->rank->main_tid)
		return 0;
	if (rank)
		snprintf(name, sizeof(name), "rank %d", (int)*rank);

	const char *culprit =
		pts_namer_intern(pts_profile_namer(reader->profile),
				 rank ? name : pts_runner_name(row->runner, row->name.data));

	return add_interval(reader, &reader->detail->preemptions,
			    pts_node_span_until(node, row->time, row->duration_ns), culprit, err);
}

static int on_off_cpu(void *context, const void *data, struct pts_err *err)
{
	struct reader *reader = context;
	const struct pts_off_cpu_row *row = data;
	const struct pts_span span =
		pts_node_span_until(reader->rank->node, row->time, row->duration_ns);

	if (row->tid != reader->rank->main_tid)
		return 0;
	int rc = row->site ? 0 : add_interval(reader, &reader->detail->pauses, span, NULL, err);

	if (rc || !row->preempted || reader->knows_culprits)
		return rc;
	return add_interval(reader, &reader->detail->preemptions, span, NULL, err);
}

static int find_gaps(struct reader *reader, struct pts_mask *gaps, struct pts_err *err)
{
	PTS_AUTO(events) struct pts_events *events = NULL;
	const struct pts_event *event;
	int rc = pts_events_open(&reader->detail->plan.model, reader->rank, &events, err);

	while (rc >= 0 && (rc = pts_events_next(events, &event, err)) > 0) {
		const struct pts_span span = { event->start_ns, event->end_ns };

		if (event->row->op != PTS_OP_GAP || event->tid != reader->rank->main_tid ||
		    pts_gap_is_of_others(event->row))
			continue;
		if (span.from > reader->detail->plan.shown.to)
			return 0;
		rc = pts_mask_add(gaps, span) ? 0 : pts_fail_memory(err);
	}
	return rc;
}

/* What the rank's mask lacks is drawn as a gap too. */
static int read_gaps(struct reader *reader, bool of_calls, struct pts_err *err)
{
	PTS_AUTO(mask) struct pts_mask gaps = { 0 };
	int rc = of_calls ? find_gaps(reader, &gaps, err) : 0;

	if (!rc && !pts_mask_add_rest(&gaps, reader->rank->mask, reader->detail->plan.shown))
		return pts_fail_memory(err);
	pts_mask_settle(&gaps);
	PTS_EACH(gap, &gaps.pieces)
		rc = rc ?: add_interval(reader, &reader->detail->gaps, gap->span, NULL, err);
	return rc;
}

static int read_rank(struct reader *reader, bool has_gaps, struct pts_err *err)
{
	const struct pts_rank *rank = reader->rank;

	reader->knows_culprits = false;

	int rc = pts_visit_rank(rank, PTS_KIND_SAMPLE, on_sample, reader, err);

	rc = rc ?: pts_visit_rank(rank, PTS_KIND_DELAY, on_delay, reader, err);
	rc = rc ?: pts_visit_rank(rank, PTS_KIND_OFF_CPU, on_off_cpu, reader, err);
	return rc ?: read_gaps(reader, has_gaps && rank->is_mpi, err);
}

static int read_ranks(struct reader *reader, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *rows = NULL;
	int rc = pts_scope_first(reader->scope,
				 "SELECT rank, traced_s < wall_s FROM ranks WHERE chosen(rank)",
				 &rows, err);

	while (rc > 0) {
		reader->rank =
			pts_model_rank(&reader->detail->plan.model, sqlite3_column_int64(rows, 0));
		rc = reader->rank ? read_rank(reader, sqlite3_column_int(rows, 1), err) : 0;
		rc = rc ?: pts_rows_step(rows, err);
	}
	return rc;
}

int pts_detail_read(struct pts_detail *detail, const struct pts_scope *scope, struct pts_span axis,
		    struct pts_err *err)
{
	struct reader reader = { detail, scope, scope->request->profile };
	int rc = pts_detail_plan(&detail->plan, scope, axis, err);

	rc = rc ?: read_calls(&reader, err);
	return rc ?: read_ranks(&reader, err);
}

void pts_detail_release(struct pts_detail *detail)
{
	PTS_EACH(lane, &detail->lanes)
		free(lane->calls.items);
	free(detail->lanes.items);
	free(detail->messages.items);
	free(detail->samples.items);
	free(detail->pauses.items);
	free(detail->preemptions.items);
	free(detail->gaps.items);
	free(detail->plan.model.ranks.items);
}
