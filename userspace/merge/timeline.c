#include "merge/timeline.h"

#include "merge/coverage.h"
#include "merge/events.h"
#include "merge/frozen.h"
#include "merge/matching_survey.h"
#include "merge/visit.h"

#define RECENT_SITES 64

struct reducer {
	const struct pts_rank *rank;
	const struct pts_time_axis *axis;
	struct pts_timeline *timeline;
	struct pts_span span; /* The rank's, within the axis. */
	struct pts_survey survey;
	struct pts_coverage coverage;
	int64_t last_return_ns;
	bool has_untimed_calls;
	int64_t logged_ns;		/* Gaps tell what is missing up to here. */
	double all_calls, all_messages; /* Traced, over the whole run. */
	size_t recent_bin;
	struct {
		int64_t id, *bins;
	} recent_sites[RECENT_SITES];
	struct {
		struct pts_span latest; /* What the count rows read last cover. */
		bool untraced;
	} counts;
	struct pts_table sites; /* int64_t id to an int64_t of ns for each bin. */
	/* Each has the ns of every bin. cpu_ns is off the CPU; or, without MPI, on it. */
	int64_t *mpi_ns, *cpu_ns;
};

struct pts_time_axis pts_time_axis_of(struct pts_span span, size_t most_bins)
{
	int64_t length = pts_max(span.to - span.from, 0);
	int64_t bin_ns = pts_max((length + (int64_t)most_bins - 1) / (int64_t)most_bins, 1);

	return (struct pts_time_axis){ span, bin_ns, (length + bin_ns - 1) / bin_ns };
}

static size_t bin_of(const struct pts_time_axis *axis, int64_t ns)
{
	return (pts_clamp(ns, axis->span.from, axis->span.to - 1) - axis->span.from) / axis->bin_ns;
}

/* The same, mostly without dividing: a bin holds many events. */
static size_t event_bin(struct reducer *reducer, int64_t ns)
{
	if (!pts_span_has(pts_time_axis_bin(reducer->axis, reducer->recent_bin), ns))
		reducer->recent_bin = bin_of(reducer->axis, ns);
	return reducer->recent_bin;
}

/* Adds amount over part, which is within the axis. Its first bin gets what the others do not. */
static void spread(const struct reducer *reducer, int64_t *bins, struct pts_span part,
		   int64_t amount)
{
	const struct pts_time_axis *axis = reducer->axis;
	size_t first = bin_of(axis, part.from);

	for (size_t bin = bin_of(axis, part.to - 1); bin > first; bin--) {
		int64_t share =
			pts_mask_overlap(reducer->rank->mask, pts_time_axis_bin(axis, bin), part);

		pts_accumulate(&bins[bin], share);
		amount -= share;
	}
	pts_accumulate(&bins[first], amount);
}

/* NULL without memory. */
static int64_t *site_bins(struct reducer *reducer, int64_t site)
{
	__auto_type recent = &reducer->recent_sites[(uint64_t)site % RECENT_SITES];

	if (!recent->bins || recent->id != site) {
		recent->id = site;
		recent->bins = pts_table_obtain(&reducer->sites, &site, sizeof(site),
						reducer->axis->bins * sizeof(int64_t), NULL);
	}
	return recent->bins;
}

static int charge_site(struct reducer *reducer, int64_t site, struct pts_span part, int64_t amount,
		       struct pts_err *err)
{
	int64_t *bins = site_bins(reducer, site);

	if (!bins)
		return pts_fail_memory(err);
	spread(reducer, bins, part, amount);
	return 0;
}

/* Calls made inside this one came before it, and are all that its later bins hold so far. */
static int add_call(struct reducer *reducer, const struct pts_event *event, struct pts_err *err)
{
	const struct pts_time_axis *axis = reducer->axis;
	struct pts_span part =
		pts_span_within((struct pts_span){ event->start_ns, event->end_ns }, reducer->span);
	const struct pts_span kept = pts_mask_squeeze(reducer->rank->mask, part);
	int64_t amount = -reducer->coverage.total;

	reducer->last_return_ns = pts_max(reducer->last_return_ns, event->end_ns);
	if (kept.from == kept.to)
		return 0;
	pts_coverage_add(&reducer->coverage, kept);
	amount += reducer->coverage.total;

	size_t first = event_bin(reducer, part.from);
	int64_t *site_ns = site_bins(reducer, event->row->site);

	if (site_ns && part.to <= pts_time_axis_bin(axis, first).to) {
		pts_accumulate(&reducer->mpi_ns[first], amount);
		pts_accumulate(&site_ns[first], kept.to - kept.from);
		return 0;
	}
	for (size_t bin = bin_of(axis, part.to - 1); bin > first; bin--) {
		amount = pts_add(amount, reducer->mpi_ns[bin]);
		reducer->mpi_ns[bin] = 0;
	}
	spread(reducer, reducer->mpi_ns, part, amount);
	return charge_site(reducer, event->row->site, part, kept.to - kept.from, err);
}

static void mark_lacking(const struct reducer *reducer, struct pts_span span, int64_t calls)
{
	const struct pts_rank *rank = reducer->rank;
	struct pts_span part = pts_span_within(span, reducer->span);

	if (part.from == part.to)
		return;
	for (size_t bin = bin_of(reducer->axis, part.from);
	     bin <= bin_of(reducer->axis, part.to - 1); bin++) {
		int64_t ns =
			pts_mask_overlap(rank->mask, pts_time_axis_bin(reducer->axis, bin), part);

		if (!ns)
			continue;
		reducer->timeline->bins[bin].lacks_events = true;
		reducer->timeline->bins[bin].untraced_calls +=
			(double)calls * (double)ns / (double)pts_mask_ns(rank->recorded, span);
	}
}

static bool is_in_region(const struct pts_event *event)
{
	return pts_mask_has_call(event->rank->region,
				 (struct pts_span){ event->start_ns, event->end_ns });
}

static void add_message(struct reducer *reducer, const struct pts_event *event)
{
	const struct pts_event_row *row = event->row;
	bool is_send = row->op == PTS_OP_SEND;
	int64_t ns = is_send ? event->start_ns : event->end_ns;

	if (pts_event_peer(reducer->rank, row->peer) < 0 ||
	    pts_survey_is_cancelled(&reducer->survey, row->request))
		return;
	reducer->all_messages++;
	if (!pts_span_has(reducer->axis->span, ns) || !is_in_region(event))
		return;

	struct pts_time_bin *bin = &reducer->timeline->bins[event_bin(reducer, ns)];
	struct pts_traffic *traffic = is_send ? &bin->sent : &bin->received;

	traffic->messages++;
	pts_accumulate(&traffic->bytes, row->bytes);
}

static void count_call(struct reducer *reducer, const struct pts_event *event)
{
	double calls = event->row->op == PTS_OP_POLLS ? (double)pts_max(event->row->bytes, 0) : 1;

	reducer->all_calls += calls;
	if (pts_span_has(reducer->axis->span, event->start_ns) && is_in_region(event))
		reducer->timeline->bins[event_bin(reducer, event->start_ns)].traced_calls += calls;
}

static int on_event(struct reducer *reducer, const struct pts_event *event, struct pts_err *err)
{
	const struct pts_event_row *row = event->row;

	if (row->op == PTS_OP_SEND || row->op == PTS_OP_RECEIVE)
		add_message(reducer, event);
	if (row->op == PTS_OP_GAP)
		mark_lacking(reducer, (struct pts_span){ event->start_ns, event->end_ns },
			     pts_max(row->bytes, 0));
	else if (pts_event_starts_call(row))
		count_call(reducer, event);
	reducer->logged_ns = pts_max(reducer->logged_ns, event->end_ns);
	if (event->tid != reducer->rank->main_tid || row->flags & PTS_EVENT_SAME_CALL)
		return 0;
	if (row->op != PTS_OP_GAP && row->op != PTS_OP_POLLS)
		return add_call(reducer, event, err);
	reducer->has_untimed_calls = true;
	return 0;
}

/* A gap is logged only when it ends, so a log that is live or cut short may lack the last. */
static void mark_unlogged(const struct reducer *reducer, struct pts_span span)
{
	mark_lacking(reducer,
		     pts_span_within(span, (struct pts_span){ reducer->logged_ns, span.to }), 0);
}

/*
 * Counts come with each flush. A call counted as untraced was entered since the counts before,
 * and may return as late as those after.
 */
static int on_count(void *context, const void *data, struct pts_err *err)
{
	struct reducer *reducer = context;
	const struct pts_count_row *row = data;
	int64_t ns = pts_node_time(reducer->rank->node, row->time);

	(void)err;
	if (ns > reducer->counts.latest.to) {
		reducer->counts.latest = (struct pts_span){ reducer->counts.latest.to, ns };
		if (reducer->counts.untraced)
			mark_unlogged(reducer, reducer->counts.latest);
		reducer->counts.untraced = false;
	}
	if (row->untraced) {
		mark_unlogged(reducer, reducer->counts.latest);
		reducer->has_untimed_calls = reducer->counts.untraced = true;
	}
	return 0;
}

static int reduce_calls(const struct pts_model *model, struct reducer *reducer, struct pts_err *err)
{
	const struct pts_rank *rank = reducer->rank;
	struct pts_stream counts = pts_stream_of(PTS_KIND_COUNT, rank->processes.items[0]);
	PTS_AUTO(events) struct pts_events *events = NULL;
	const struct pts_event *event;
	int rc = pts_rank_cancels(rank) ? pts_survey_rank(model, NULL, rank, &reducer->survey, err)
					: 0;

	rc = rc ?: pts_events_open(model, rank, &events, err);
	while (!rc && (rc = pts_events_next(events, &event, err)) > 0)
		rc = on_event(reducer, event, err);
	reducer->counts.latest.to = rank->start_ns;
	rc = rc ?: pts_visit(rank->node->log, counts, on_count, reducer, err);
	if (reducer->counts.untraced)
		mark_unlogged(reducer,
			      (struct pts_span){ reducer->counts.latest.to, rank->end_ns });
	if (model->trace_off) {
		mark_lacking(reducer, reducer->span, 0);
		reducer->has_untimed_calls = true;
	}
	return rc;
}

static bool is_in_an_event(const struct reducer *reducer, int64_t ns, bool timed)
{
	return pts_is_in_an_event(reducer->rank->node, ns, timed, reducer->last_return_ns);
}

static int add_untimed(struct reducer *reducer, int64_t site, struct pts_span part, int64_t amount,
		       struct pts_err *err)
{
	spread(reducer, reducer->mpi_ns, part, amount);
	return charge_site(reducer, site, part, amount, err);
}

static bool is_first_thread(const struct pts_rank *rank, int64_t tid)
{
	const struct pts_listed_thread *thread = pts_table_find(&rank->threads, &tid, sizeof(tid));

	return thread && thread->first;
}

/* A sample stands for the time before it. */
static int on_sample(void *context, const void *data, struct pts_err *err)
{
	struct reducer *reducer = context;
	const struct pts_rank *rank = reducer->rank;
	const struct pts_sample_row *row = data;
	int64_t ns = pts_sample_time(rank->node, row->time), weight = pts_duration(row->weight_ns);
	struct pts_span part = pts_span_within((struct pts_span){ ns - weight, ns }, reducer->span);

	if (!pts_rank_has(rank, reducer->span, ns))
		return 0;
	if (!rank->is_mpi && is_first_thread(rank, row->tid))
		spread(reducer, reducer->cpu_ns, part, weight);
	if (!rank->is_mpi || row->tid != rank->main_tid || !row->site ||
	    is_in_an_event(reducer, ns, row->timed))
		return 0;
	return add_untimed(reducer, row->site, part, weight, err);
}

static int on_off_cpu(void *context, const void *data, struct pts_err *err)
{
	struct reducer *reducer = context;
	const struct pts_off_cpu_row *row = data;
	const struct pts_span off =
		pts_node_span_until(reducer->rank->node, row->time, row->duration_ns);
	struct pts_span part = pts_span_within(off, reducer->span);
	const int64_t ns = pts_mask_ns(reducer->rank->mask, part);

	if (row->tid != reducer->rank->main_tid || !ns)
		return 0;
	if (!row->site)
		spread(reducer, reducer->cpu_ns, part, ns);
	else if (!is_in_an_event(reducer, off.from, row->timed))
		return add_untimed(reducer, row->site, part, ns, err);
	return 0;
}

/*
 * Samples and pooled intervals can overfill a bin. Passing the excess to the bins after, and then
 * to those before, keeps the total. Takes from each bin's compute_ns, which is the room left.
 */
static void fit(struct pts_time_bin *bins, size_t count, int64_t *amounts)
{
	int64_t excess = 0;

	for (size_t step = 0; step < 2 * count; step++) {
		size_t bin = step < count ? step : 2 * count - 1 - step;
		int64_t wanted = pts_add(amounts[bin], excess);

		amounts[bin] = pts_min(wanted, bins[bin].compute_ns);
		excess = wanted - amounts[bin];
	}
	for (size_t bin = 0; bin < count; bin++)
		bins[bin].compute_ns -= amounts[bin];
}

static void divide_time(const struct reducer *reducer)
{
	struct pts_time_bin *bins = reducer->timeline->bins;
	size_t count = reducer->axis->bins;
	struct pts_span silence = pts_span_within(pts_rank_silence(reducer->rank), reducer->span);

	for (size_t i = 0; i < count; i++) {
		const struct pts_span bin = pts_time_axis_bin(reducer->axis, i);

		bins[i].compute_ns = bins[i].wall_ns = pts_rank_wall_ns(reducer->rank, bin);
		bins[i].paused_ns = pts_rank_paused_ns(reducer->rank, bin);
	}
	if (silence.from < silence.to)
		spread(reducer, reducer->cpu_ns, silence,
		       pts_mask_ns(reducer->rank->mask, silence));
	fit(bins, count, reducer->mpi_ns);
	fit(bins, count, reducer->cpu_ns);
	for (size_t i = 0; i < count; i++) {
		bins[i].mpi_ns = reducer->mpi_ns[i];
		bins[i].off_cpu_ns = reducer->cpu_ns[i];
		if (!reducer->rank->is_mpi && reducer->timeline->knows_cpu) {
			bins[i].off_cpu_ns = bins[i].compute_ns;
			bins[i].compute_ns = reducer->cpu_ns[i];
		}
	}
}

static void estimate_messages(const struct reducer *reducer)
{
	const double per_call = reducer->all_messages / fmax(reducer->all_calls, 1);

	for (size_t i = 0; i < reducer->axis->bins; i++) {
		struct pts_time_bin *bin = &reducer->timeline->bins[i];

		bin->estimated_messages = (double)(bin->sent.messages + bin->received.messages) +
					  per_call * bin->untraced_calls;
	}
}

struct function_time {
	const char *name;
	int64_t bins[];
};

static bool sum_by_function(const struct reducer *reducer, struct pts_table *functions)
{
	size_t size = sizeof(struct function_time) + reducer->axis->bins * sizeof(int64_t);

	PTS_TABLE_EACH(int64_t, site_ns, &reducer->sites) {
		const int64_t *id = pts_table_key(site_ns);
		const struct pts_site *site = pts_rank_site(reducer->rank, *id);

		if (!site)
			continue;
		struct function_time *function = pts_table_obtain(
			functions, site->function, strlen(site->function), size, NULL);

		if (!function)
			return false;
		function->name = site->function;
		for (size_t i = 0; i < reducer->axis->bins; i++)
			pts_accumulate(&function->bins[i], site_ns[i]);
	}
	return true;
}

static int name_bins(const struct reducer *reducer, struct pts_err *err)
{
	__attribute__((cleanup(pts_table_clear))) struct pts_table functions = { 0 };

	if (!sum_by_function(reducer, &functions))
		return pts_fail_memory(err);
	for (size_t i = 0; i < reducer->axis->bins; i++) {
		struct pts_time_bin *bin = &reducer->timeline->bins[i];
		int64_t most = 0;

		if (!bin->mpi_ns)
			continue;
		bin->function = i ? bin[-1].function : NULL; /* Stays if all is its excess. */
		PTS_TABLE_EACH(struct function_time, function, &functions) {
			if (function->bins[i] > most) {
				most = function->bins[i];
				bin->function = function->name;
			}
		}
	}
	return 0;
}

static int reduce(const struct pts_model *model, struct reducer *reducer, struct pts_err *err)
{
	const struct pts_rank *rank = reducer->rank;
	struct pts_timeline *timeline = reducer->timeline;
	struct pts_log *log = rank->node->log;
	int rc = rank->is_mpi ? reduce_calls(model, reducer, err) : 0;

	PTS_EACH(process, &rank->processes) {
		struct pts_stream samples = pts_stream_of(PTS_KIND_SAMPLE, *process);
		struct pts_stream off_cpu = pts_stream_of(PTS_KIND_OFF_CPU, *process);

		rc = rc
			     ?: pts_visit_without(log, samples, PTS_ACCESS_FIELDS, on_sample,
						  reducer, err);
		if (rank->is_mpi)
			rc = rc ?: pts_visit(log, off_cpu, on_off_cpu, reducer, err);
	}
	if (rc)
		return rc;
	timeline->knows_mpi = timeline->knows_cpu || !reducer->has_untimed_calls;
	timeline->is_estimated =
		timeline->knows_cpu && (reducer->has_untimed_calls || !rank->is_mpi);
	divide_time(reducer);
	estimate_messages(reducer);
	return name_bins(reducer, err);
}

static int show_sites(const struct reducer *reducer, const struct pts_site_visitor *visitor,
		      struct pts_err *err)
{
	PTS_TABLE_EACH(int64_t, site_ns, &reducer->sites) {
		const int64_t *id = pts_table_key(site_ns);
		const struct pts_site *site = pts_rank_site(reducer->rank, *id);

		if (site && !visitor->visit(visitor->context, site, site_ns))
			return pts_fail_memory(err);
	}
	return 0;
}

int pts_timeline_reduce(const struct pts_model *model, const struct pts_rank *rank,
			const struct pts_time_axis *axis, struct pts_timeline *timeline,
			struct pts_err *err)
{
	return pts_timeline_reduce_sites(model, rank, axis, timeline, NULL, err);
}

int pts_timeline_reduce_sites(const struct pts_model *model, const struct pts_rank *rank,
			      const struct pts_time_axis *axis, struct pts_timeline *timeline,
			      const struct pts_site_visitor *visitor, struct pts_err *err)
{
	*timeline = (struct pts_timeline){ timeline->bins, .knows_cpu = rank->node->sampled };
	if (!axis->bins)
		return 0;

	PTS_AUTO(memory) struct reducer *reducer = calloc(1, sizeof(*reducer));
	PTS_AUTO(memory) int64_t *amounts = calloc(2 * axis->bins, sizeof(*amounts));

	if (!reducer || !amounts)
		return pts_fail_memory(err);
	memset(timeline->bins, 0, axis->bins * sizeof(*timeline->bins));
	reducer->rank = rank;
	reducer->axis = axis;
	reducer->timeline = timeline;
	reducer->span = pts_rank_span(rank, axis->span);
	reducer->mpi_ns = amounts;
	reducer->cpu_ns = amounts + axis->bins;

	int rc = reduce(model, reducer, err);

	if (!rc && visitor)
		rc = show_sites(reducer, visitor, err);
	pts_survey_clear(&reducer->survey);
	pts_table_clear(&reducer->sites);
	return rc;
}
