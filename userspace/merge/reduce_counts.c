/*
 * A rank's calls, bytes, sizes and pairs. The counters are exact, but are logged only at each
 * flush. So a window takes a figure from the events if, over the whole run, they add up to its
 * counter; and otherwise from the increments, of which those at its edges are cut. So does a
 * region, which takes its share of the increments.
 */
#include "merge/batch.h"
#include "merge/count_cuts.h"
#include "merge/count_shares.h"
#include "merge/events.h"
#include "merge/reduce.h"
#include "merge/visit.h"

#define LAST_BUCKET 63
#define EDGES 2

/* The spans over which figures are summed. Without a window there is only the first. */
enum {
	IN_RUN,
	IN_WINDOW,
	IN_CUTS, /* The parts of each edge's cut follow. */
	SPANS = IN_CUTS + EDGES * PTS_CUT_PARTS,
	/* For a region, in place of the cuts: the intervals of count_shares.h. */
	IN_WHOLE = IN_CUTS,
	IN_SHARED,
	IN_SHARED_REGION
};

enum figure_kind {
	SITE_CALLS,
	SIZE_CALLS, /* For a site and bucket. */
	PAIR_MESSAGES
};

struct figure_key {
	int64_t kind, subject, bucket;
};

struct amount {
	int64_t count, bytes;
};

struct source {
	struct amount in[SPANS];
};

struct figure {
	struct source counters, events;
};

/* A call that was read from the events. */
struct call {
	int64_t site;
	unsigned spans;	   /* A bit for each in which it was entered. */
	bool has_transfer; /* Its blocking operations count as one. */
	int64_t bytes;
};

struct counting {
	struct pts_rank_totals *totals;
	struct pts_span spans[SPANS];
	struct pts_cut cuts[EDGES];
	struct pts_count_shares shares;
	struct pts_table figures;
	bool is_approximate;
	struct call current;
	struct pts_table posts; /* By request, the calls whose receives are still open. */
};

struct rows {
	struct pts_batch calls, sites, sizes, pairs;
};

#define ADD_CALLS "UPDATE SET calls = calls + excluded.calls"
#define ADD_ALL ADD_CALLS ", bytes = bytes + excluded.bytes, time_s = time_s + excluded.time_s"

static const struct pts_batch_target calls_target = { "mpi_calls", 2, ADD_ALL };
static const struct pts_batch_target sites_target = { "mpi_sites", 3, ADD_ALL };
static const struct pts_batch_target sizes_target = { "mpi_sizes", 4, ADD_CALLS };
static const struct pts_batch_target pairs_target = { "pairs", 2 };

static void release_counting(struct counting *counting)
{
	pts_table_clear(&counting->figures);
	pts_table_clear(&counting->posts);
	pts_count_shares_release(&counting->shares);
}

static unsigned region_spans(const struct counting *counting, struct pts_span call)
{
	const unsigned is_inside = pts_span_has(counting->spans[IN_WINDOW], call.from) &&
				   pts_mask_has_call(counting->totals->rank->region, call);
	const unsigned is_shared = pts_mask_has(&counting->shares.shared, call.to);

	return 1U << IN_RUN | is_inside << IN_WINDOW |
	       (unsigned)pts_mask_has(&counting->shares.whole, call.to) << IN_WHOLE |
	       is_shared << IN_SHARED | (is_shared & is_inside) << IN_SHARED_REGION;
}

static unsigned spans_at(const struct counting *counting, int64_t time, int64_t duration_ns)
{
	unsigned spans = 1U << IN_RUN;

	if (!counting->totals->reduction->is_window)
		return spans;
	const struct pts_rank *rank = counting->totals->rank;
	int64_t ns = pts_node_time(rank->node, time);

	if (rank->region)
		return region_spans(
			counting,
			(struct pts_span){ ns, pts_node_end_time(rank->node, time, duration_ns) });
	for (int i = IN_WINDOW; i < SPANS; i++)
		spans |= (unsigned)pts_span_has(counting->spans[i], ns) << i;
	return spans;
}

static void add_amount(struct amount *total, struct amount amount)
{
	total->count = pts_add(total->count, amount.count);
	total->bytes = pts_add(total->bytes, amount.bytes);
}

static struct figure *obtain_figure(struct counting *counting, struct figure_key key)
{
	return pts_table_obtain(&counting->figures, &key, sizeof(key), sizeof(struct figure), NULL);
}

static void add_to(struct source *source, struct amount amount, unsigned spans)
{
	for (; spans; spans &= spans - 1)
		add_amount(&source->in[__builtin_ctz(spans)], amount);
}

/* An increment can be negative: a send that is cancelled is taken back. */
static int add_increment(struct counting *counting, struct figure_key key, int64_t time,
			 struct amount amount, struct pts_err *err)
{
	struct figure *figure = obtain_figure(counting, key);

	if (!figure)
		return pts_fail_memory(err);
	add_to(&figure->counters, amount, spans_at(counting, time, 0));
	return 0;
}

static int on_count(void *context, const void *data, struct pts_err *err)
{
	struct counting *counting = context;
	struct pts_rank_totals *totals = counting->totals;
	const struct pts_count_row *row = data;
	struct pts_site_totals *site = pts_totals_site(totals, row->site);

	if (!site)
		return pts_fail_memory(err);
	pts_accumulate(&totals->reduction->calls, row->calls);
	pts_accumulate(&totals->reduction->untraced_calls, row->untraced);
	pts_traced_add(&totals->calls, row);
	if (row->untraced)
		site->has_untimed_calls = totals->has_untraced_calls = true;
	return add_increment(counting, (struct figure_key){ SITE_CALLS, row->site }, row->time,
			     (struct amount){ row->calls, row->bytes }, err);
}

static int on_size(void *context, const void *data, struct pts_err *err)
{
	const struct pts_size_row *row = data;

	if (row->bucket < 0 || row->bucket > LAST_BUCKET)
		return 0;
	return add_increment(context, (struct figure_key){ SIZE_CALLS, row->site, row->bucket },
			     row->time, (struct amount){ row->calls }, err);
}

static int on_pair(void *context, const void *data, struct pts_err *err)
{
	const struct counting *counting = context;
	const struct pts_pair_row *row = data;

	if (row->peer < 0 || row->peer >= counting->totals->rank->world_size)
		return 0;
	return add_increment(context, (struct figure_key){ PAIR_MESSAGES, row->peer }, row->time,
			     (struct amount){ row->messages, row->bytes }, err);
}

/* The source that events add to, if the figure has a counter to check them against. */
static struct source *events_of(const struct counting *counting, struct figure_key key)
{
	struct figure *figure = pts_table_find(&counting->figures, &key, sizeof(key));

	return figure ? &figure->events : NULL;
}

static void add_event(struct counting *counting, const struct call *call, struct figure_key key,
		      struct amount amount)
{
	struct source *events = events_of(counting, key);

	if (events)
		add_to(events, amount, call->spans);
}

static void add_transfer(struct counting *counting, const struct call *call, int64_t bytes)
{
	int64_t bucket = bytes ? 64 - __builtin_clzll(bytes) : 0;

	add_event(counting, call, (struct figure_key){ SITE_CALLS, call->site },
		  (struct amount){ 0, bytes });
	add_event(counting, call, (struct figure_key){ SIZE_CALLS, call->site, bucket },
		  (struct amount){ 1 });
}

static void end_call(struct counting *counting)
{
	if (counting->current.has_transfer)
		add_transfer(counting, &counting->current, counting->current.bytes);
	counting->current = (struct call){ 0 };
}

static void add_region_polls(struct counting *counting, struct source *events, struct pts_span run,
			     int64_t polls)
{
	const double share =
		pts_mask_share(counting->totals->rank->region, run, counting->spans[IN_WINDOW]);
	const int64_t inside = llround((double)pts_duration(polls) * share);
	const bool is_shared = pts_mask_has(&counting->shares.shared, run.to);

	pts_accumulate(&events->in[IN_WINDOW].count, inside);
	pts_accumulate(&events->in[IN_SHARED].count, is_shared ? polls : 0);
	pts_accumulate(&events->in[IN_SHARED_REGION].count, is_shared ? inside : 0);
	counting->is_approximate |= inside > 0 && inside < polls;
}

/* The polls of a run have no times of their own: a window that cuts it gets its share. */
static void add_polls(struct counting *counting, const struct pts_event_row *row)
{
	const struct pts_rank_totals *totals = counting->totals;
	struct source *events = events_of(counting, (struct figure_key){ SITE_CALLS, row->site });
	int64_t start = pts_node_time(totals->rank->node, row->time);
	int64_t end = pts_node_end_time(totals->rank->node, row->time, row->duration_ns);
	int64_t length = pts_max(end - start, 1);
	int64_t polls = pts_clamp(row->bytes, 0, INT64_MAX);

	if (!events)
		return;
	pts_accumulate(&events->in[IN_RUN].count, polls);
	if (totals->rank->region) {
		add_region_polls(counting, events, (struct pts_span){ start, end }, polls);
		return;
	}
	for (int i = IN_WINDOW; i < SPANS; i++) {
		struct pts_span part = pts_span_within((struct pts_span){ start, start + length },
						       counting->spans[i]);
		int64_t before = (__int128)polls * (part.from - start) / length;
		int64_t until = (__int128)polls * (part.to - start) / length;

		pts_accumulate(&events->in[i].count, until - before);
		counting->is_approximate |=
			i == IN_WINDOW && until > before && until - before < polls;
	}
}

/* As in the counters, the bytes of a receive belong to the call that posted it. */
static int add_operation(struct counting *counting, const struct pts_event_row *row,
			 struct pts_err *err)
{
	struct call *call = &counting->current;
	struct call *post = pts_table_find(&counting->posts, &row->request, sizeof(row->request));

	if (row->op == PTS_OP_POST && row->request) {
		post = pts_table_obtain(&counting->posts, &row->request, sizeof(row->request),
					sizeof(*post), NULL);
		if (!post)
			return pts_fail_memory(err);
		*post = *call;
		return 0;
	}
	if (pts_event_moves_bytes(row) && row->request) {
		add_transfer(counting, post ?: call, pts_event_bytes(row));
	} else if (pts_event_moves_bytes(row)) {
		call->has_transfer = true;
		pts_accumulate(&call->bytes, pts_event_bytes(row));
	}
	if (post)
		pts_table_remove(&counting->posts, post);
	if (row->op == PTS_OP_SEND)
		add_event(counting, call, (struct figure_key){ PAIR_MESSAGES, row->peer },
			  (struct amount){ 1, row->bytes });
	return 0;
}

static int on_event(void *context, const void *data, struct pts_err *err)
{
	struct counting *counting = context;
	const struct pts_event_row *row = data;

	for (int edge = 0; edge < EDGES && counting->cuts[edge].rank; edge++)
		pts_cut_add(&counting->cuts[edge], row);
	if (row->op == PTS_OP_POLLS)
		add_polls(counting, row);
	if (row->op == PTS_OP_POLLS || row->op == PTS_OP_GAP || pts_event_is_note(row))
		return 0;
	if (!(row->flags & PTS_EVENT_SAME_CALL)) {
		end_call(counting);
		counting->current =
			(struct call){ row->site, spans_at(counting, row->time, row->duration_ns) };
		add_event(counting, &counting->current,
			  (struct figure_key){ SITE_CALLS, row->site }, (struct amount){ 1 });
	}
	return add_operation(counting, row, err);
}

static bool is_local(const struct counting *counting, const struct figure *figure)
{
	const struct figure_key *key = pts_table_key(figure);
	const struct pts_site_totals *site =
		pts_table_find(&counting->totals->sites, &key->subject, sizeof(key->subject));

	return key->kind == SITE_CALLS && site && !site->has_untimed_calls;
}

/* Of the increment that an edge of the window cuts. */
static struct amount part_before(const struct counting *counting, const struct figure *figure,
				 int edge)
{
	const struct pts_cut *cut = &counting->cuts[edge];
	const int first = IN_CUTS + edge * PTS_CUT_PARTS;
	const struct amount counted = figure->counters.in[first + PTS_CUT_WHOLE];
	const struct amount traced = figure->events.in[first + PTS_CUT_WHOLE];
	const struct amount before = figure->events.in[first + PTS_CUT_BEFORE];
	const struct pts_cut_figure count = { counted.count, traced.count, before.count,
					      is_local(counting, figure) };
	const struct pts_cut_figure bytes = { counted.bytes, traced.bytes, before.bytes };

	return (struct amount){ pts_cut_before(cut, count), pts_cut_before(cut, bytes) };
}

static struct amount estimate(const struct counting *counting, const struct figure *figure)
{
	struct amount amount = figure->counters.in[IN_WINDOW];
	const struct amount early = part_before(counting, figure, 0);

	add_amount(&amount, (struct amount){ -early.count, -early.bytes });
	add_amount(&amount, part_before(counting, figure, 1));
	return amount;
}

/* Rounds down, so that a call which is made once, as MPI_Init is, belongs to no region by chance.
 */
static int64_t part_in_region(int64_t counted, int64_t traced, int64_t traced_inside, double share)
{
	const int64_t untraced =
		pts_duration(counted) - pts_clamp(traced, 0, pts_duration(counted));

	if (traced > 0)
		share = fmin(fmax((double)traced_inside / (double)traced, 0), 1);
	return pts_add(traced_inside, (int64_t)((double)untraced * share));
}

static struct amount estimate_region(const struct counting *counting, const struct figure *figure)
{
	const struct figure_key *key = pts_table_key(figure);
	const struct amount counted = figure->counters.in[IN_SHARED];
	const struct amount traced = figure->events.in[IN_SHARED];
	const struct amount inside = figure->events.in[IN_SHARED_REGION];
	const double share = pts_count_share_of(
		&counting->shares, key->kind == PAIR_MESSAGES ? PTS_SENDING_SITES : key->subject);
	struct amount amount = { part_in_region(counted.count, traced.count, inside.count, share),
				 part_in_region(counted.bytes, traced.bytes, inside.bytes, share) };

	if (!amount.count)
		amount.bytes = 0;
	add_amount(&amount, figure->counters.in[IN_WHOLE]);
	return amount;
}

static struct amount settle(struct counting *counting, const struct figure *figure)
{
	const struct amount *counters = figure->counters.in, *events = figure->events.in;
	bool has_all = counters[IN_RUN].count == events[IN_RUN].count;
	bool has_bytes = has_all && counters[IN_RUN].bytes == events[IN_RUN].bytes;

	if (!counting->totals->reduction->is_window)
		return counters[IN_RUN];
	const bool is_region = counting->totals->rank->region;
	const struct amount exact = events[IN_WINDOW];
	const struct amount estimated = (is_region ? estimate_region : estimate)(counting, figure);

	counting->is_approximate |= !has_bytes && (!is_region || estimated.count);
	return (struct amount){ pts_max((has_all ? exact : estimated).count, 0),
				pts_max((has_bytes ? exact : estimated).bytes, 0) };
}

static void write_site(struct rows *rows, struct pts_rank_totals *totals, int64_t id,
		       struct amount amount)
{
	static const struct pts_site_totals no_time;
	const struct pts_site *site = pts_rank_site(totals->rank, id);
	const struct pts_site_totals *time = pts_table_find(&totals->sites, &id, sizeof(id));

	time = time ?: &no_time;
	if (!site || (!amount.count && !amount.bytes && !time->time_ns))
		return;
	bool is_timed =
		totals->rank->node->has_off_cpu || (time->has_events && !time->has_untimed_calls);
	struct pts_db_value rank = pts_db_int(totals->rank->rank);
	bool is_counted = !totals->reduction->model->is_attached;
	struct pts_db_value calls = pts_db_if(is_counted, pts_db_int(amount.count));
	struct pts_db_value bytes = pts_db_if(is_counted, pts_db_int(amount.bytes));
	struct pts_db_value seconds = pts_db_if(is_timed, pts_db_seconds(time->time_ns));

	PTS_BATCH_ADD(&rows->calls, rank, pts_db_text(site->function), calls, bytes, seconds);
	PTS_BATCH_ADD(&rows->sites, rank, pts_db_text(site->function), pts_db_text(site->label),
		      calls, bytes, seconds, pts_db_text(site->call->function->name),
		      pts_db_text(site->call->file),
		      pts_db_if(site->call->file, pts_db_int(site->call->line)));
}

static void write_size(struct rows *rows, struct pts_rank_totals *totals,
		       const struct figure_key *key, int64_t calls)
{
	const struct pts_site *site = pts_rank_site(totals->rank, key->subject);
	uint64_t above = UINT64_C(1) << key->bucket;

	if (site && calls > 0)
		PTS_BATCH_ADD(&rows->sizes, pts_db_int(totals->rank->rank),
			      pts_db_text(site->function), pts_db_text(site->label),
			      pts_db_int(above / 2), pts_db_int(above - 1), pts_db_int(calls));
}

static void write_figure(struct rows *rows, struct counting *counting, const struct figure *figure)
{
	struct pts_rank_totals *totals = counting->totals;
	const struct figure_key *key = pts_table_key(figure);
	struct amount amount = settle(counting, figure);

	if (key->kind == SITE_CALLS)
		write_site(rows, totals, key->subject, amount);
	else if (key->kind == SIZE_CALLS)
		write_size(rows, totals, key, amount.count);
	else if (amount.count > 0)
		PTS_BATCH_ADD(&rows->pairs, pts_db_int(totals->rank->rank),
			      pts_db_int(totals->rank->world_base + key->subject),
			      pts_db_int(amount.count), pts_db_int(amount.bytes));
}

static void write_figures(struct counting *counting)
{
	struct pts_db *db = &counting->totals->reduction->db;
	struct rows rows = { { db, &calls_target },
			     { db, &sites_target },
			     { db, &sizes_target },
			     { db, &pairs_target } };

	PTS_TABLE_EACH(struct figure, figure, &counting->figures)
		write_figure(&rows, counting, figure);
	pts_batch_write(&rows.calls);
	pts_batch_write(&rows.sites);
	pts_batch_write(&rows.sizes);
	pts_batch_write(&rows.pairs);
}

static int find_spans(struct counting *counting, struct pts_err *err)
{
	const struct pts_span window = counting->totals->reduction->window;
	const int64_t edges[EDGES] = { window.from, window.to };
	int rc = 0;

	counting->spans[IN_WINDOW] = window;
	if (counting->totals->rank->region)
		return pts_count_shares_find(&counting->shares, counting->totals->rank, window,
					     err);
	for (int edge = 0; !rc && edge < EDGES; edge++) {
		struct pts_cut *cut = &counting->cuts[edge];

		rc = pts_cut_find(cut, counting->totals->rank, edges[edge], err);
		memcpy(&counting->spans[IN_CUTS + edge * PTS_CUT_PARTS], cut->parts,
		       sizeof(cut->parts));
	}
	return rc;
}

static int read_figures(struct counting *counting, uint32_t process, struct pts_err *err)
{
	struct pts_log *log = counting->totals->rank->node->log;
	const struct pts_stream *streams;
	size_t count = pts_log_streams_of(log, PTS_KIND_EVENT, process, &streams);
	int rc = counting->totals->reduction->is_window ? find_spans(counting, err) : 0;

	rc = rc ?: pts_visit(log, pts_stream_of(PTS_KIND_COUNT, process), on_count, counting, err);
	rc = rc ?: pts_visit(log, pts_stream_of(PTS_KIND_SIZE, process), on_size, counting, err);
	rc = rc ?: pts_visit(log, pts_stream_of(PTS_KIND_PAIR, process), on_pair, counting, err);
	for (size_t i = 0; !rc && counting->totals->reduction->is_window && i < count; i++) {
		rc = pts_visit(log, streams[i], on_event, counting, err);
		end_call(counting);
		for (int edge = 0; edge < EDGES && counting->cuts[edge].rank; edge++)
			pts_cut_end_thread(&counting->cuts[edge],
					   counting->totals->reduction->model,
					   counting->totals->calls);
	}
	return rc;
}

int pts_reduce_counts(struct pts_rank_totals *totals, struct pts_err *err)
{
	__attribute__((cleanup(release_counting))) struct counting counting = { totals };

	if (!totals->rank->is_mpi)
		return 0;
	int rc = read_figures(&counting, totals->rank->processes.items[0], err);

	if (rc)
		return rc;
	/* A torn log can have a site's time without its count. */
	PTS_TABLE_EACH(struct pts_site_totals, site, &totals->sites)
		if (!obtain_figure(&counting,
				   (struct figure_key){ SITE_CALLS,
							*(const int64_t *)pts_table_key(site) }))
			return pts_fail_memory(err);
	write_figures(&counting);
	if (!counting.is_approximate)
		return 0;
	if (totals->rank->region)
		return pts_model_note(totals->reduction->model, err,
				      "In a region, the numbers of polls, local calls and untraced "
				      "calls are estimates; those of traced calls are exact.");
	return pts_model_note(totals->reduction->model, err,
			      "In a time window, the numbers of polls, local calls and untraced "
			      "calls are approximate: they are spread evenly between two flushes "
			      "of the log.");
}
