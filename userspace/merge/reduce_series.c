/* A host's series, as totals and as trends of a fixed size. */
#include "merge/node_tables.h"
#include "merge/readings.h"

#define TREND_POINTS 60
/* Counters move in jumps, which over a shorter time would look like a very high rate. */
#define SHORTEST_PEAK_NS (100 * PTS_NS_PER_MS)

struct key {
	int32_t metric, rank; /* -1 for the node. */
	char instance[PTS_INSTANCE_SIZE];
};

/* Of the series with one key: several, for a rank of several processes or a sum over CPUs. */
struct tally {
	const struct pts_rank *rank;
	double sum; /* A counter's growth, or a level's integral over seconds. */
	double in_span, peak, capacity;
	double level;
	int64_t level_since;
	struct pts_span measured; /* In the log at hand. */
	int64_t measured_ns;	  /* In the logs before it. */
	bool is_open;
	double points[]; /* For a trend: the sum, step by step. */
};

struct tallies {
	struct tally *total, *trend;
};

struct host {
	struct pts_reduction *reduction;
	const struct pts_mask *mask; /* Of the log at hand. */
	struct pts_span axis;
	struct pts_span busy; /* From its first rank's start to its last one's end. */
	int64_t busy_ns;      /* What the masks have of it. */
	int64_t step_ns;
	int64_t covered_ns[TREND_POINTS];
	struct pts_table totals, trends;
};

static void release_host(struct host *host)
{
	pts_table_clear(&host->totals);
	pts_table_clear(&host->trends);
}

static const struct key *key_of(const struct tally *tally)
{
	return pts_table_key(tally);
}

static const struct pts_metric_info *metric_of(const struct tally *tally)
{
	return &pts_metrics[key_of(tally)->metric];
}

static struct pts_span step_span(const struct host *host, int64_t step)
{
	int64_t from = host->axis.from + step * host->step_ns;

	return (struct pts_span){ from, from + host->step_ns };
}

static const struct pts_mask *mask_of(const struct host *host, const struct tally *tally)
{
	return tally->rank ? tally->rank->mask : host->mask;
}

/* The part of a growth that the tally's mask has within bounds, if it grew evenly. */
static double part_of(const struct host *host, const struct tally *tally,
		      const struct pts_reading *reading, struct pts_span bounds)
{
	return reading->value * pts_mask_share(mask_of(host, tally), reading->span, bounds);
}

static void spread_over_steps(const struct host *host, struct tally *trend,
			      const struct pts_reading *reading)
{
	int64_t step = pts_max(reading->span.from - host->axis.from, 0) / host->step_ns;

	for (; step < TREND_POINTS && step_span(host, step).from <= reading->span.to; step++)
		trend->points[step] += part_of(host, trend, reading, step_span(host, step));
}

static void hold_level(const struct host *host, struct tally *tally, int64_t until, bool is_trend)
{
	struct pts_span span = { tally->level_since, pts_max(until, tally->level_since) };
	const struct pts_span window = host->reduction->window;
	const struct pts_reading held = { NULL, span,
					  tally->level * pts_seconds(span.to - span.from) };

	tally->sum += part_of(host, tally, &held, window);
	if (pts_mask_share(mask_of(host, tally), span, window) > 0)
		tally->peak = fmax(tally->peak, tally->level);
	if (is_trend)
		spread_over_steps(host, tally, &held);
	tally->level_since = span.to;
}

static void add_reading(const struct host *host, struct tally *tally,
			const struct pts_reading *reading, bool is_trend)
{
	const struct pts_span window = host->reduction->window, span = reading->span;

	if (metric_of(tally)->is_level) {
		hold_level(host, tally, span.to, is_trend);
		tally->level += reading->value - reading->series->level;
		return;
	}
	double growth = part_of(host, tally, reading, window);
	double seconds = pts_seconds(pts_max(span.to - span.from, SHORTEST_PEAK_NS));

	tally->sum += growth;
	if (growth > 0)
		tally->peak = fmax(tally->peak, reading->value / seconds);
	tally->in_span += part_of(host, tally, reading,
				  tally->rank ? pts_rank_span(tally->rank, window) : host->busy);
	if (is_trend)
		spread_over_steps(host, tally, reading);
}

static struct tally *open_tally(struct pts_table *table, const struct key *key, size_t points,
				int64_t start_ns)
{
	struct tally *tally = pts_table_obtain(table, key, sizeof(*key),
					       sizeof(*tally) + points * sizeof(double), NULL);

	if (tally && (!tally->is_open || start_ns < tally->measured.from))
		tally->measured.from = tally->level_since = start_ns;
	if (tally)
		tally->is_open = true;
	return tally;
}

/* A node's CPUs have one trend together, and so have its ranks. False without memory. */
static bool open_tallies(struct host *host, const struct pts_readings *readings,
			 const struct pts_logged_series *series, struct tallies *out)
{
	struct key key = { series->metric, series->rank ? series->rank->rank : -1 };
	int64_t start_ns = pts_max(series->start_ns, series->rank ? 0 : readings->handover_ns);

	memcpy(key.instance, series->instance, strlen(series->instance));
	out->total = open_tally(&host->totals, &key, 0, start_ns);
	if (series->rank || !strncmp(pts_metrics[key.metric].instance, "cpu", strlen("cpu")))
		key = (struct key){ series->metric, -1, "all" };
	out->trend = open_tally(&host->trends, &key, TREND_POINTS, start_ns);
	if (!out->total || !out->trend)
		return false;
	out->total->rank = series->rank;
	out->total->capacity = series->capacity;
	return true;
}

static void close_tallies(struct host *host, struct pts_table *table, int64_t end_ns)
{
	PTS_TABLE_EACH(struct tally, tally, table) {
		if (!tally->is_open)
			continue;
		int64_t end = tally->rank ? pts_min(tally->rank->end_ns, end_ns) : end_ns;

		if (metric_of(tally)->is_level)
			hold_level(host, tally, end, table == &host->trends);
		tally->measured.to =
			pts_max(pts_max(end, tally->level_since), tally->measured.from);
		tally->measured_ns += pts_mask_overlap(mask_of(host, tally), tally->measured,
						       host->reduction->window);
		tally->level = 0;
		tally->is_open = false;
	}
}

static int add_log(struct host *host, const struct pts_node *node, struct pts_err *err)
{
	__attribute__((cleanup(pts_readings_release))) struct pts_readings readings = { 0 };
	int rc = pts_readings_open(&readings, host->reduction->model, node, err);

	if (rc || !readings.series.count)
		return rc;
	const struct pts_logged_series *first = readings.series.items;
	PTS_AUTO(memory) struct tallies *tallies = calloc(readings.series.count, sizeof(*tallies));
	int64_t start_ns = pts_max(first->start_ns, readings.handover_ns);
	struct pts_span covered = { start_ns, start_ns };

	if (!tallies)
		return pts_fail_memory(err);
	host->mask = node->mask;
	host->busy_ns = pts_max(host->busy_ns, pts_mask_ns(node->mask, host->busy));
	PTS_EACH(series, &readings.series)
		if (series->metric != PTS_METRIC_LIMIT &&
		    !open_tallies(host, &readings, series, &tallies[series - first]))
			return pts_fail_memory(err);
	while ((rc = pts_readings_next(&readings, err)) > 0) {
		const struct tallies *its = &tallies[readings.last.series - first];

		if (!its->total || !its->trend)
			continue;
		add_reading(host, its->total, &readings.last, false);
		add_reading(host, its->trend, &readings.last, true);
		covered.to = pts_max(covered.to, readings.last.span.to);
	}
	close_tallies(host, &host->totals, covered.to);
	close_tallies(host, &host->trends, covered.to);
	for (int step = 0; step < TREND_POINTS; step++)
		host->covered_ns[step] +=
			pts_mask_overlap(node->mask, step_span(host, step), covered);
	return rc;
}

static void write_total(const struct host *host, const char *name, const struct tally *tally)
{
	struct pts_db *db = &host->reduction->db;
	double busy_s = pts_seconds(host->busy_ns);
	const struct pts_metric_info *metric = metric_of(tally);
	const struct key *key = key_of(tally);
	double seconds = pts_seconds(tally->measured_ns);
	struct pts_db_value value = pts_db_real(tally->sum);
	/* The kernel counts time in steps, but no CPU or disk has more of it than passes. */
	bool is_bounded = !strcmp(metric->instance, "cpu") || key->metric == PTS_METRIC_DISK_BUSY;
	double peak = is_bounded ? fmin(tally->peak, 1) : tally->peak;

	if (!tally->measured_ns && !tally->peak)
		return;
	if (metric->is_level)
		value = pts_db_real(tally->measured_ns ? tally->sum / seconds : tally->peak);
	if (tally->rank)
		PTS_DB_RUN(db, "INSERT OR IGNORE INTO rank_totals VALUES (?, ?, ?, ?, ?, ?, ?)",
			   pts_db_int(key->rank), pts_db_text(metric->name),
			   pts_db_text(key->instance), value, pts_db_text(metric->unit),
			   pts_db_real(peak),
			   pts_db_if(!metric->is_level, pts_db_real(tally->in_span)));
	else
		PTS_DB_RUN(db,
			   "INSERT OR IGNORE INTO node_totals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
			   pts_db_text(name), pts_db_text(metric->name), pts_db_text(key->instance),
			   value, pts_db_text(metric->unit), pts_db_real(peak),
			   pts_db_if(tally->capacity > 0, pts_db_real(tally->capacity)),
			   pts_db_real(seconds),
			   pts_db_if(!metric->is_level && busy_s > 0,
				     pts_db_real(tally->in_span / fmax(busy_s, 1e-9))));
}

static void write_trend(const struct host *host, const char *name, const struct tally *trend)
{
	char points[TREND_POINTS * sizeof("-1.234e+308,") + sizeof("[]")], *end = points;

	if (trend->sum <= 0)
		return;
	for (int step = 0; step < TREND_POINTS; step++) {
		*end++ = step ? ',' : '[';
		if (host->covered_ns[step])
			end += sprintf(end, "%.4g",
				       trend->points[step] / pts_seconds(host->covered_ns[step]));
		else
			end = stpcpy(end, "null");
	}
	memcpy(end, "]", sizeof("]"));
	PTS_DB_RUN(&host->reduction->db,
		   "INSERT OR IGNORE INTO node_trends VALUES (?, ?, ?, ?, ?, ?)", pts_db_text(name),
		   pts_db_text(metric_of(trend)->name), pts_db_text(key_of(trend)->instance),
		   pts_db_seconds(host->axis.from), pts_db_seconds(host->step_ns),
		   pts_db_text(points));
}

static void cover_ranks(struct host *host, const struct pts_node *log)
{
	PTS_TABLE_EACH(int64_t, number, &log->ranks_by_process) {
		const struct pts_rank *rank = pts_model_rank(host->reduction->model, *number);
		struct pts_span span = rank ? pts_rank_span(rank, host->reduction->window)
					    : (struct pts_span){ 0 };

		if (span.from == span.to)
			continue;
		if (host->busy.from == host->busy.to)
			host->busy = span;
		host->busy.from = pts_min(host->busy.from, span.from);
		host->busy.to = pts_max(host->busy.to, span.to);
	}
}

int pts_reduce_series(struct pts_reduction *reduction, const struct pts_node *node,
		      struct pts_err *err)
{
	const struct pts_model *model = reduction->model;
	const struct pts_span job = { 0, pts_duration(model->elapsed_ns) };
	__attribute__((cleanup(release_host))) struct host host = {
		.reduction = reduction,
		.axis = pts_span_within(job, reduction->window),
	};
	int rc = 0;

	host.step_ns = (host.axis.to - host.axis.from) / TREND_POINTS + 1;
	if (node != node->first_of_host)
		return 0; /* The host's first log had all of them reduced. */
	for (const struct pts_node *log = node; log; log = log->next_of_host)
		cover_ranks(&host, log);
	for (const struct pts_node *log = node; !rc && log; log = log->next_of_host)
		rc = add_log(&host, log, err);
	if (rc || !node->host)
		return rc;
	PTS_TABLE_EACH(struct tally, tally, &host.totals)
		write_total(&host, node->host, tally);
	PTS_TABLE_EACH(struct tally, tally, &host.trends)
		write_trend(&host, node->host, tally);
	return 0;
}

int pts_reduce_metrics(struct pts_reduction *reduction, struct pts_err *err)
{
	for (const struct pts_metric_info *metric = pts_metrics;
	     metric < pts_metrics + PTS_METRIC_LIMIT; metric++)
		PTS_DB_RUN(&reduction->db, "INSERT INTO metrics VALUES (?, ?, ?, ?, ?)",
			   pts_db_text(metric->name),
			   pts_db_text(metric->is_level ? "level" : "counter"),
			   pts_db_text(metric->unit), pts_db_text(metric->instance),
			   pts_db_text(metric->meaning));
	return pts_db_status(&reduction->db, err);
}
