/* node_series, streamed from the logs: stored, it would dwarf all other tables. */
#include "merge/node_tables.h"
#include "merge/readings.h"
#include "merge/virtual_table.h"

enum column {
	HOST,
	METRIC,
	INSTANCE,
	TIME,
	VALUE,
	INTERVAL,
	RANK
};

struct scan {
	const struct pts_events_source *source;
	const struct pts_node *wanted; /* A log of the one host to read, or NULL. */
	size_t next_log;
	struct pts_readings readings;
};

static int64_t number_of_host(void *context, const char *host)
{
	const struct pts_model *model = ((const struct pts_events_source *)context)->model;

	PTS_EACH(node, &model->nodes)
		if (node->host && !strcmp(node->host, host))
			return node - model->nodes.items;
	return -1;
}

static int open_scan(void *context, int64_t log, void **out, struct pts_err *err)
{
	struct scan *scan = calloc(1, sizeof(*scan));

	if (!scan)
		return pts_fail_memory(err);
	scan->source = context;
	scan->wanted = log < 0 ? NULL : &scan->source->model->nodes.items[log];
	*out = scan;
	return 0;
}

static void close_scan(void *data)
{
	struct scan *scan = data;

	pts_readings_release(&scan->readings);
	free(scan);
}

/* 1 if there is another log to read. */
static int open_next_log(struct scan *scan, struct pts_err *err)
{
	const struct pts_model *model = scan->source->model;

	pts_readings_release(&scan->readings);
	while (scan->next_log < model->nodes.count) {
		const struct pts_node *node = &model->nodes.items[scan->next_log++];

		if (!scan->wanted || pts_is_same_host(node, scan->wanted))
			return pts_readings_open(&scan->readings, model, node, err) ?: 1;
	}
	return 0;
}

static bool is_wanted(const struct scan *scan)
{
	const struct pts_reading *reading = &scan->readings.last;
	const struct pts_rank *rank = reading->series->rank;

	return pts_span_has(scan->source->window, reading->span.to) &&
	       pts_mask_share(rank ? rank->mask : scan->readings.node->mask, reading->span,
			      PTS_ALL_TIME) > 0;
}

static int next_reading(void *data, struct pts_err *err)
{
	struct scan *scan = data;

	for (;;) {
		int rc = scan->readings.cursor ? pts_readings_next(&scan->readings, err) : 0;

		if (rc > 0 && is_wanted(scan))
			return 1;
		if (rc < 0 || (!rc && (rc = open_next_log(scan, err)) <= 0))
			return rc;
	}
}

/* A rank's series is told apart by the rank, and by the process if it has several. */
static char *instance_of(const struct pts_logged_series *series)
{
	sqlite3_str *text = sqlite3_str_new(NULL);

	if (series->rank)
		sqlite3_str_appendf(text, "rank %d", series->rank->rank);
	if (series->rank && series->rank->processes.count > 1)
		sqlite3_str_appendf(text, " process %u", series->process);
	sqlite3_str_appendf(text, "%s%s", series->rank && *series->instance ? " " : "",
			    series->instance);
	return sqlite3_str_finish(text);
}

static void give_column(void *data, int column, sqlite3_context *result)
{
	const struct scan *scan = data;
	const struct pts_reading *reading = &scan->readings.last;
	const struct pts_logged_series *series = reading->series;
	char *instance = column == INSTANCE ? instance_of(series) : NULL;

	if (column == HOST)
		sqlite3_result_text(result, scan->readings.node->host, -1, SQLITE_STATIC);
	else if (column == METRIC)
		sqlite3_result_text(result, pts_metrics[series->metric].name, -1, SQLITE_STATIC);
	else if (column == INSTANCE)
		sqlite3_result_text(result, instance ?: "", -1, SQLITE_TRANSIENT);
	else if (column == TIME)
		sqlite3_result_double(result, pts_seconds(reading->span.to));
	else if (column == VALUE)
		sqlite3_result_double(result, reading->value);
	else if (column == INTERVAL && !pts_metrics[series->metric].is_level)
		sqlite3_result_double(result, pts_seconds(reading->span.to - reading->span.from));
	else if (column == RANK && series->rank)
		sqlite3_result_int(result, series->rank->rank);
	sqlite3_free(instance);
}

int pts_series_table_add(sqlite3 *db, struct pts_events_source *source, struct pts_err *err)
{
	static const struct pts_virtual_table table = {
		.name = "_node_series",
		.columns = "host TEXT, metric TEXT, instance TEXT, time_s REAL, value REAL, "
			   "interval_s REAL, rank INTEGER",
		.number_of = number_of_host,
		.open = open_scan,
		.next = next_reading,
		.column = give_column,
		.close = close_scan,
	};

	int rc = pts_virtual_table_add(db, &table, source, err);

	/* Only a temporary view can take the name from the coarse one in profile.db. */
	if (!rc && sqlite3_exec(db, "CREATE TEMP VIEW node_series AS SELECT * FROM _node_series",
				NULL, NULL, NULL))
		return pts_fail(err, -EIO, "cannot add the table node_series: %s",
				sqlite3_errmsg(db));
	return rc;
}
