/*
 * The timeline's detail. Times are ns, and a row's after_ns counts from the end of the row before,
 * or from 0: such differences compress far better than instants.
 */
#include "analysis/waits_mark.h"
#include "reports/html/detail.h"
#include "reports/html/visits.h"

/* Calls, messages, samples and pauses together. They take about 9 bytes each. */
#define MOST_ITEMS 500000
#define MOST_PREEMPTIONS 60000
#define GRADES_PER_DOUBLING 16
#define GRADES (64 * GRADES_PER_DOUBLING)
#define NONE (-1)

/* Keeps the items that are nearest to the plan's foci. */
struct sieve {
	const struct pts_detail_plan *plan;
	size_t counts[GRADES]; /* By distance. */
	int first_dropped;
	bool drops;
};

struct writer {
	struct pts_page *page;
	struct pts_detail detail;
	struct sieve items, preemptions;
	struct pts_block *places;
	struct pts_table place_rows;
	bool failed;
	int64_t last_ns; /* Of the block at hand. */
};

/* NONE for what is not on the page. */
static int grade_of(const struct pts_detail_plan *plan, struct pts_span span)
{
	int64_t ns = INT64_MAX;

	if (span.to < plan->shown.from || span.from > plan->shown.to)
		return NONE;
	for (size_t i = 0; i < plan->focus_count; i++)
		ns = pts_min(ns, pts_max(span.from - plan->foci[i], plan->foci[i] - span.to));
	return (int)(GRADES_PER_DOUBLING * log2f((float)pts_max(ns, 1)));
}

static void count_item(struct sieve *sieve, struct pts_span span)
{
	const int grade = grade_of(sieve->plan, span);

	if (grade != NONE)
		sieve->counts[grade]++;
}

static void set_limit(struct sieve *sieve, size_t most)
{
	size_t kept = sieve->counts[0];

	for (sieve->first_dropped = 1; sieve->first_dropped < GRADES; sieve->first_dropped++) {
		kept += sieve->counts[sieve->first_dropped];
		sieve->drops = kept > most;
		if (sieve->drops)
			return;
	}
}

static bool passes(const struct sieve *sieve, struct pts_span span)
{
	const int grade = grade_of(sieve->plan, span);

	return grade != NONE && grade < sieve->first_dropped;
}

static void set_sieves(struct writer *writer)
{
	const struct pts_detail *detail = &writer->detail;

	writer->items.plan = writer->preemptions.plan = &detail->plan;
	PTS_EACH(lane, &detail->lanes)
		for (size_t i = 0; lane->is_shown && i < lane->calls.count; i++)
			count_item(&writer->items, lane->calls.items[i].span);
	PTS_EACH(message, &detail->messages)
		count_item(&writer->items, message->span);
	PTS_EACH(sample, &detail->samples)
		count_item(&writer->items, sample->span);
	PTS_EACH(pause, &detail->pauses)
		count_item(&writer->items, pause->span);
	PTS_EACH(preemption, &detail->preemptions)
		count_item(&writer->preemptions, preemption->span);
	set_limit(&writer->items, MOST_ITEMS);
	set_limit(&writer->preemptions, MOST_PREEMPTIONS);
}

/* The row in timeline_places. site is NULL for a sample. */
static struct pts_cell place_of(struct writer *writer, const struct pts_line *line,
				const struct pts_site *site)
{
	const struct pts_function *function = site ? site->callee : line->function;
	const char *label = site ? site->label : NULL;
	const intptr_t key[] = { (intptr_t)function, (intptr_t)label, (intptr_t)line->file,
				 line->line };
	bool is_new;
	size_t *row =
		pts_table_obtain(&writer->place_rows, key, sizeof(key), sizeof(*row), &is_new);

	writer->failed |= !row;
	if (row && is_new) {
		*row = pts_table_count(&writer->place_rows) - 1;
		PTS_BLOCK_ADD(writer->places, pts_cell_text(function->name),
			      pts_cell_integer(function->is_mpi), pts_cell_text(label),
			      pts_cell_text(site ? line->function->name : NULL),
			      pts_cell_text(line->file), pts_cell_integer(line->line));
	}
	return row ? pts_cell_integer(*row) : pts_cell_null();
}

static struct pts_cell place_of_site(struct writer *writer, const struct pts_site *site)
{
	return site ? place_of(writer, site->call, site) : pts_cell_null();
}

static struct pts_cell after(struct writer *writer, struct pts_span span)
{
	const int64_t ns = span.from - writer->last_ns;

	writer->last_ns = span.to;
	return pts_cell_integer(ns);
}

/* The cells for "after_ns ns". */
#define SPAN_CELLS(writer, span) after(writer, span), pts_cell_integer((span).to - (span).from)

static void add_call(struct writer *writer, struct pts_block *block, int rank,
		     const struct pts_detail_call *call)
{
	const struct pts_span inside = { call->enter, call->span.to };

	/* The computation before a call mostly starts where the row before ended. */
	const struct pts_cell skipped =
		after(writer, (struct pts_span){ call->span.from, call->span.from });

	PTS_BLOCK_ADD(block, pts_cell_integer(rank), skipped, SPAN_CELLS(writer, inside),
		      place_of_site(writer, call->site), pts_cell_integer(call->wait_ns),
		      pts_cell_text(pts_wait_kind_name(call->wait)),
		      pts_cell_integer(call->late_rank),
		      pts_cell_integer(call->is_unresolved + 2 * call->is_cut));
}

static void add_calls(struct writer *writer, struct pts_block *block)
{
	PTS_EACH(lane, &writer->detail.lanes)
		PTS_EACH(call, &lane->calls)
			if (lane->is_shown && passes(&writer->items, call->span))
				add_call(writer, block, lane->rank->rank, call);
}

static void add_messages(struct writer *writer, struct pts_block *block)
{
	PTS_EACH(message, &writer->detail.messages)
		if (passes(&writer->items, message->span))
			PTS_BLOCK_ADD(block, pts_cell_integer(message->src),
				      pts_cell_integer(message->dst),
				      SPAN_CELLS(writer, message->span),
				      pts_cell_integer(message->bytes),
				      place_of_site(writer, message->send_site),
				      place_of_site(writer, message->receive_site));
}

static void add_samples(struct writer *writer, struct pts_block *block)
{
	PTS_EACH(sample, &writer->detail.samples)
		if (passes(&writer->items, sample->span))
			PTS_BLOCK_ADD(block, pts_cell_integer(sample->rank),
				      SPAN_CELLS(writer, sample->span),
				      place_of(writer, &sample->line, NULL));
}

/* sieve may be NULL. */
static void add_intervals(struct writer *writer, struct pts_block *block,
			  const pts_detail_intervals *intervals, const struct sieve *sieve)
{
	PTS_EACH(interval, intervals)
		if (!sieve || passes(sieve, interval->span))
			PTS_BLOCK_ADD(block, pts_cell_integer(interval->rank),
				      SPAN_CELLS(writer, interval->span),
				      pts_cell_text(interval->culprit));
}

static void add_pauses(struct writer *writer, struct pts_block *block)
{
	add_intervals(writer, block, &writer->detail.pauses, &writer->items);
}

static void add_preemptions(struct writer *writer, struct pts_block *block)
{
	add_intervals(writer, block, &writer->detail.preemptions, &writer->preemptions);
}

static void add_gaps(struct writer *writer, struct pts_block *block)
{
	add_intervals(writer, block, &writer->detail.gaps, NULL);
}

static void add_ranks(struct writer *writer, struct pts_block *block)
{
	PTS_EACH(rank, &writer->detail.plan.model.ranks)
		PTS_BLOCK_ADD(block, pts_cell_integer(rank->rank),
			      pts_cell_real(pts_seconds(rank->start_ns)),
			      pts_cell_real(pts_seconds(rank->end_ns)));
}

/* How far from a focus the sieve keeps everything. */
static struct pts_cell reach_of(const struct sieve *sieve)
{
	const double ns = exp2((double)sieve->first_dropped / GRADES_PER_DOUBLING);

	return sieve->drops ? pts_cell_real(ns / PTS_NS_PER_S) : pts_cell_null();
}

static void add_foci(struct writer *writer, struct pts_block *block)
{
	const struct pts_detail_plan *plan = &writer->detail.plan;

	for (size_t i = 0; i < plan->focus_count; i++)
		PTS_BLOCK_ADD(block, pts_cell_real(pts_seconds(plan->foci[i])),
			      reach_of(&writer->items), reach_of(&writer->preemptions),
			      pts_cell_real(pts_seconds(plan->shown.from)),
			      pts_cell_real(pts_seconds(plan->shown.to)),
			      pts_cell_integer(writer->detail.is_thinned));
}

static const struct part {
	const char *name;
	size_t budget;
	const char *columns;
	void (*add)(struct writer *writer, struct pts_block *block);
} parts[] = {
	{ "timeline", 2 * PTS_KB, "at_s reach_s preemptions_reach_s from_s to_s is_thinned",
	  add_foci },
	{ "timeline_ranks", 200 * PTS_KB, "rank start_s end_s", add_ranks },
	{ "timeline_gaps", 400 * PTS_KB, "rank after_ns ns culprit", add_gaps },
	{ "timeline_preemptions", 600 * PTS_KB, "rank after_ns ns culprit", add_preemptions },
	{ "timeline_calls", 6 * PTS_MB,
	  "rank skipped_ns after_ns ns place wait_ns wait late_rank doubts", add_calls },
	{ "timeline_messages", 4 * PTS_MB, "src dst after_ns ns bytes send_place receive_place",
	  add_messages },
	{ "timeline_samples", 4 * PTS_MB, "rank after_ns ns place", add_samples },
	{ "timeline_pauses", 4 * PTS_MB, "rank after_ns ns culprit", add_pauses },
};

static int write_parts(struct writer *writer, struct pts_err *err)
{
	struct pts_document *document = &writer->page->document;
	PTS_AUTO(block)
	struct pts_block *places = writer->places = pts_block_create(
		"timeline_places", 500 * PTS_KB, "function is_mpi site caller file line");
	int rc = 0;

	for (size_t i = 0; !rc && i < PTS_COUNT(parts); i++) {
		PTS_AUTO(block)
		struct pts_block *block =
			pts_block_create(parts[i].name, parts[i].budget, parts[i].columns);

		writer->last_ns = 0;
		parts[i].add(writer, block);
		rc = writer->failed ? pts_fail_memory(err) : pts_block_write(block, document, err);
	}
	return rc ?: pts_block_write(places, document, err);
}

int pts_page_write_timeline(struct pts_page *page, struct pts_err *err)
{
	static const struct pts_block_query queries[] = {
		{ "moments", 10 * PTS_KB, "SELECT * FROM " PTS_MOMENTS },
		{ "path", 200 * PTS_KB,
		  "SELECT rank, from_s, to_s, function, site, stays FROM critical_segments"
		  " ORDER BY segment" },
	};
	int rc = pts_page_write_queries(page, queries, PTS_COUNT(queries), err);

	if (rc || !page->pass.axis.bins)
		return rc;
	struct writer writer = { page };

	rc = pts_detail_read(&writer.detail, page->scope, page->pass.axis.span, err);
	if (!rc) {
		set_sieves(&writer);
		rc = write_parts(&writer, err)
			     ?: pts_page_write_visits(page, &writer.detail.plan.model, err);
	}
	pts_table_clear(&writer.place_rows);
	pts_detail_release(&writer.detail);
	return rc;
}
