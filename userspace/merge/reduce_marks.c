/*
 * The totals of marks are exact, but logged only at each flush. So a part of the run is taken from
 * the visits if the log has them all, and else from its share of each flush.
 */
#include "merge/coverage.h"
#include "merge/mark_tables.h"
#include "merge/marks.h"
#include "merge/visit.h"

#define BUCKETS 64

struct figures {
	double calls, sum_ns;
	double buckets[BUCKETS]; /* As in pts_mark_total_row. */
};

/* Of all marks with one kind and name: the overloads of a function, or a rank's processes. */
struct tally {
	const struct pts_mark *mark;
	int64_t all_calls, all_logged; /* In the whole run. */
	struct figures counted, logged;
	bool is_partial;
	bool has_whole_flush; /* It was counted in an interval that is wanted entirely. */
	int64_t values;
	double sum, min, max, last;
};

struct reduction {
	struct pts_rank_totals *totals;
	struct pts_marks marks;
	struct pts_table tallies[PTS_MARK_COUNTER + 1]; /* By name. */
	struct pts_table coverages;			/* By struct place, without its depth. */
	struct pts_table first_pieces;			/* By struct place: when it began. */
	PTS_ARRAY(int64_t) flushes;			/* Only for a part of the run. */
	uint32_t process;
};

struct place {
	const struct tally *tally;
	int64_t tid, depth;
};

static void release(struct reduction *reduction)
{
	pts_marks_release(&reduction->marks);
	for (size_t kind = 0; kind < PTS_COUNT(reduction->tallies); kind++)
		pts_table_clear(&reduction->tallies[kind]);
	pts_table_clear(&reduction->coverages);
	pts_table_clear(&reduction->first_pieces);
	free(reduction->flushes.items);
}

static bool is_part(const struct reduction *reduction)
{
	return reduction->totals->reduction->is_window;
}

static bool has_instant(const struct reduction *reduction, int64_t ns)
{
	return pts_span_has(reduction->totals->reduction->window, ns) &&
	       pts_mask_has(reduction->totals->rank->region, ns);
}

static int64_t overlap_ns(const struct reduction *reduction, struct pts_span span)
{
	return pts_mask_overlap(reduction->totals->rank->mask, span,
				reduction->totals->reduction->window);
}

static struct tally *tally_of(const struct reduction *reduction, const struct pts_mark *mark)
{
	return mark ? pts_table_find(&reduction->tallies[mark->kind], mark->name,
				     strlen(mark->name))
		    : NULL;
}

static int on_tick(void *context, const void *data, struct pts_err *err)
{
	struct reduction *reduction = context;
	const struct pts_tick_row *row = data;
	int64_t *flush = PTS_PUSH(&reduction->flushes);

	if (!flush)
		return pts_fail_memory(err);
	*flush = pts_node_time(reduction->totals->rank->node, row->time);
	return 0;
}

/* The wanted share of what has grown between the flush before and a row's time. */
static double share_until(const struct reduction *reduction, int64_t time)
{
	const struct pts_rank *rank = reduction->totals->rank;
	int64_t end = pts_node_time(rank->node, time);
	size_t earlier = 0;

	if (!is_part(reduction))
		return 1;
	for (size_t later = reduction->flushes.count; earlier < later;) {
		size_t middle = earlier + (later - earlier) / 2;

		if (reduction->flushes.items[middle] < end)
			earlier = middle + 1;
		else
			later = middle;
	}
	struct pts_span since = { earlier ? reduction->flushes.items[earlier - 1] : 0, end };
	struct pts_span running =
		pts_span_within(since, (struct pts_span){ rank->start_ns, rank->end_ns });

	int64_t recorded_ns = pts_mask_ns(rank->recorded, running);

	if (recorded_ns <= 0)
		return has_instant(reduction, end);
	return (double)overlap_ns(reduction, running) / (double)recorded_ns;
}

static int on_total(void *context, const void *data, struct pts_err *err)
{
	struct reduction *reduction = context;
	const struct pts_mark_total_row *row = data;
	struct tally *tally = tally_of(
		reduction, pts_marks_find(&reduction->marks, reduction->process, row->mark));

	(void)err;
	if (!tally)
		return 0;
	double share = share_until(reduction, row->time);
	double calls = share * (double)pts_duration(row->calls);

	tally->is_partial |= row->partial != 0;
	tally->has_whole_flush |= share == 1;
	pts_accumulate(&tally->all_calls, row->calls);
	tally->counted.calls += calls;
	tally->counted.sum_ns += share * (double)pts_duration(row->sum_ns);
	tally->counted.buckets[pts_clamp(row->bucket, 0, BUCKETS - 1)] += calls;
	return 0;
}

/* Values cannot be divided. A region may have all of a flush's in a small share of its time. */
static bool wants_flush(const struct reduction *reduction, int64_t time)
{
	const double share = share_until(reduction, time);

	return reduction->totals->rank->region ? share > 0 : share >= 0.5;
}

static int on_value(void *context, const void *data, struct pts_err *err)
{
	struct reduction *reduction = context;
	const struct pts_mark_value_row *row = data;
	struct tally *tally = tally_of(
		reduction, pts_marks_find(&reduction->marks, reduction->process, row->mark));

	(void)err;
	if (!tally || row->count <= 0 || !wants_flush(reduction, row->time))
		return 0;
	tally->sum += pts_mark_value(row->sum);
	tally->min = fmin(tally->min, pts_mark_value(row->min));
	tally->max = fmax(tally->max, pts_mark_value(row->max));
	tally->last = pts_mark_value(row->last);
	pts_accumulate(&tally->values, row->count);
	return 0;
}

/* A region within itself adds only what the outer stay has not. A probe counts each level. */
static int add_time(struct reduction *reduction, struct tally *tally, const struct pts_stay *stay,
		    struct pts_err *err)
{
	const struct place thread = { tally, stay->tid };
	struct pts_span wanted =
		pts_mask_squeeze(reduction->totals->rank->mask,
				 pts_span_within(stay->span, reduction->totals->reduction->window));

	if (tally->mark->kind == PTS_MARK_PROBE || wanted.from == wanted.to) {
		tally->logged.sum_ns += (double)(wanted.to - wanted.from);
		return 0;
	}
	struct pts_coverage *coverage = pts_table_obtain(&reduction->coverages, &thread,
							 sizeof(thread), sizeof(*coverage), NULL);

	if (!coverage)
		return pts_fail_memory(err);
	tally->logged.sum_ns -= (double)coverage->total;
	pts_coverage_add(coverage, wanted);
	tally->logged.sum_ns += (double)coverage->total;
	return 0;
}

static int add_duration(struct reduction *reduction, struct tally *tally,
			const struct pts_stay *stay, struct pts_err *err)
{
	const struct place place = { tally, stay->tid, stay->depth };
	int64_t start = stay->span.from;

	if (stay->flags & (PTS_VISIT_CONTINUED | PTS_VISIT_GOES_ON)) {
		int64_t *first = pts_table_obtain(&reduction->first_pieces, &place, sizeof(place),
						  sizeof(*first), NULL);

		if (!first)
			return pts_fail_memory(err);
		if (!(stay->flags & PTS_VISIT_CONTINUED))
			*first = start;
		start = *first;
	}
	if (stay->flags & PTS_VISIT_GOES_ON || !has_instant(reduction, start))
		return 0;
	int64_t ns = pts_mask_ns(reduction->totals->rank->recorded,
				 (struct pts_span){ start, stay->span.to });

	tally->logged.buckets[64 - __builtin_clzll(pts_max(ns, 1))]++;
	return 0;
}

static int on_stay(void *context, const struct pts_stay *stay, struct pts_err *err)
{
	struct reduction *reduction = context;
	struct tally *tally = tally_of(reduction, stay->mark);

	if (!(stay->flags & PTS_VISIT_CONTINUED)) {
		tally->all_logged++;
		tally->logged.calls += has_instant(reduction, stay->span.from);
	}
	if (!is_part(reduction))
		return 0;
	return add_time(reduction, tally, stay, err) ?: add_duration(reduction, tally, stay, err);
}

static struct pts_db_value whole_number(double number)
{
	return pts_db_int(llround(fmin(number, (double)PTS_TIME_LIMIT)));
}

/* The logged visits of the chosen region are its time, however many others it had. */
static bool has_all_visits(const struct reduction *reduction, const struct tally *tally)
{
	const char *region = reduction->totals->reduction->model->region;

	return tally->all_logged >= tally->all_calls ||
	       (region && !strcmp(region, tally->mark->name));
}

/* Shares of flushes give every mark some of a region's time, even one that is never inside it. */
static const struct figures *estimate(const struct reduction *reduction, const struct tally *tally)
{
	const struct figures *logged = &tally->logged;

	if (!reduction->totals->rank->region)
		return &tally->counted;
	if (!logged->calls && !logged->sum_ns && !tally->has_whole_flush)
		return logged;
	return logged->sum_ns > tally->counted.sum_ns ? logged : &tally->counted;
}

static void write_visited(const struct reduction *reduction, const struct tally *tally)
{
	struct pts_db *db = &reduction->totals->reduction->db;
	const struct pts_db_value rank = pts_db_int(reduction->totals->rank->rank);
	const struct pts_mark *mark = tally->mark;
	bool from_visits = is_part(reduction) && has_all_visits(reduction, tally);
	const struct figures *figures = from_visits ? &tally->logged : estimate(reduction, tally);
	bool is_timed = figures->sum_ns > 0 || figures->buckets[0] == 0;
	const struct pts_db_value values[] = {
		rank,
		pts_db_text(mark->name),
		whole_number(figures->calls),
		pts_db_if(is_timed, pts_db_real(figures->sum_ns / PTS_NS_PER_S)),
		whole_number(tally->logged.calls),
		pts_db_int(is_part(reduction) && !from_visits),
		/* Only probes have the last two. */
		whole_number(fmax(figures->calls - figures->buckets[0], 0)),
		pts_db_int(tally->is_partial),
	};

	if (reduction->totals->rank->region && !figures->calls && !figures->sum_ns)
		return;
	/* Two names that differ only in invalid UTF-8 are stored as one. */
	if (mark->kind == PTS_MARK_REGION)
		pts_db_run(db, "INSERT OR IGNORE INTO regions VALUES (?, ?, ?, ?, ?, ?)", values,
			   PTS_COUNT(values) - 2);
	else
		pts_db_run(db, "INSERT OR IGNORE INTO probes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
			   values, PTS_COUNT(values));
	for (int bucket = 1; bucket < BUCKETS; bucket++)
		if (figures->buckets[bucket] >= 0.5)
			PTS_DB_RUN(db, "INSERT OR IGNORE INTO durations VALUES (?, ?, ?, ?, ?, ?)",
				   rank, pts_db_text(pts_mark_kind_name(mark->kind)),
				   pts_db_text(mark->name),
				   pts_db_real(ldexp(1, bucket - 1) / PTS_NS_PER_S),
				   pts_db_real(ldexp(1, bucket) / PTS_NS_PER_S),
				   whole_number(figures->buckets[bucket]));
}

static void write_tallies(const struct reduction *reduction)
{
	for (int kind = PTS_MARK_REGION; kind <= PTS_MARK_PROBE; kind++)
		PTS_TABLE_EACH(struct tally, tally, &reduction->tallies[kind])
			write_visited(reduction, tally);
	PTS_TABLE_EACH(struct tally, tally, &reduction->tallies[PTS_MARK_COUNTER])
		if (tally->values)
			PTS_DB_RUN(
				&reduction->totals->reduction->db,
				"INSERT OR IGNORE INTO user_counters VALUES (?, ?, ?, ?, ?, ?, ?)",
				pts_db_int(reduction->totals->rank->rank),
				pts_db_text(tally->mark->name), pts_db_int(tally->values),
				pts_db_real(tally->sum), pts_db_real(tally->min),
				pts_db_real(tally->max), pts_db_real(tally->last));
}

static int add_tallies(struct reduction *reduction, struct pts_err *err)
{
	PTS_TABLE_EACH(struct pts_mark, mark, &reduction->marks.by_id) {
		struct tally *tally = pts_table_obtain(&reduction->tallies[mark->kind], mark->name,
						       strlen(mark->name), sizeof(*tally), NULL);

		if (!tally)
			return pts_fail_memory(err);
		*tally = (struct tally){ mark, .min = NAN, .max = NAN };
	}
	return 0;
}

static int read_process(struct reduction *reduction, uint32_t process, struct pts_err *err)
{
	struct pts_log *log = reduction->totals->rank->node->log;

	reduction->process = process;
	return pts_visit(log, pts_stream_of(PTS_KIND_MARK_TOTAL, process), on_total, reduction, err)
		       ?: pts_visit(log, pts_stream_of(PTS_KIND_MARK_VALUE, process), on_value,
				    reduction, err);
}

int pts_reduce_marks(struct pts_rank_totals *totals, struct pts_err *err)
{
	__attribute__((cleanup(release))) struct reduction reduction = { totals };
	const struct pts_rank *rank = totals->rank;
	int rc = pts_marks_load(rank, &reduction.marks, err);

	if (rc || !pts_table_count(&reduction.marks.by_id))
		return rc;
	rc = add_tallies(&reduction, err);
	if (!rc && is_part(&reduction))
		rc = pts_visit(rank->node->log, pts_stream_of(PTS_KIND_TICK, 0), on_tick,
			       &reduction, err);
	PTS_EACH(process, &rank->processes)
		rc = rc ?: read_process(&reduction, *process, err);
	rc = rc ?: pts_marks_each_stay(&reduction.marks, on_stay, &reduction, err);
	if (!rc)
		write_tallies(&reduction);
	return rc;
}
