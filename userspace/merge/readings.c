#include "merge/readings.h"

#include "merge/frozen.h"
#include "merge/visit.h"

/* Past it a log's further series are left out. */
#define MAX_SERIES (1 << 22)

const struct pts_rank *pts_readings_rank(const struct pts_readings *readings, int64_t process)
{
	const int64_t *rank =
		pts_table_find(&readings->node->ranks_by_process, &process, sizeof(process));

	return rank ? pts_model_rank(readings->model, *rank) : NULL;
}

/* The agent starts just before the job does. */
static int64_t job_time(const struct pts_node *node, int64_t time)
{
	return pts_max(pts_node_time(node, time), 0);
}

static struct pts_logged_series *series_of(const struct pts_readings *readings, int64_t id)
{
	return id > 0 && (size_t)id <= readings->series.count ? &readings->series.items[id - 1]
							      : NULL;
}

static int on_series(void *context, const void *data, struct pts_err *err)
{
	struct pts_readings *readings = context;
	const struct pts_series_row *row = data;

	if (row->id <= 0 || row->id > MAX_SERIES || row->steps <= 0)
		return 0;
	while (readings->series.count < (size_t)row->id) {
		if (!PTS_PUSH(&readings->series))
			return pts_fail_memory(err);
		readings->series.items[readings->series.count - 1].metric = PTS_METRIC_LIMIT;
	}
	struct pts_logged_series *series = series_of(readings, row->id);

	if (!series->steps) {
		series->rank = pts_readings_rank(readings, row->process);
		if (series->rank || !row->process)
			series->metric = pts_metric_named(row->metric.data);
		snprintf(series->instance, sizeof(series->instance), "%s", row->instance.data);
		series->process = row->process;
		series->steps = row->steps;
		series->start_ns = job_time(readings->node, row->time);
	}
	series->capacity = (double)pts_max(row->capacity, 0) / (double)series->steps;
	return 0;
}

static bool starts_earlier(const struct pts_node *a, const struct pts_node *b)
{
	int order = pts_compare(pts_node_time(a, a->first_tick), pts_node_time(b, b->first_tick));

	return order ? order < 0 : a < b;
}

int pts_readings_open(struct pts_readings *readings, const struct pts_model *model,
		      const struct pts_node *node, struct pts_err *err)
{
	readings->model = model;
	readings->node = node;
	for (const struct pts_node *other = node->first_of_host; other; other = other->next_of_host)
		if (starts_earlier(other, node))
			readings->handover_ns = pts_max(readings->handover_ns, other->last_ns);

	int rc = pts_visit(node->log, pts_stream_of(PTS_KIND_SERIES, 0), on_series, readings, err);

	if (rc)
		return rc;
	readings->cursor = pts_cursor_open(node->log, pts_stream_of(PTS_KIND_READING, 0));
	return readings->cursor ? 0 : pts_fail_memory(err);
}

void pts_readings_release(struct pts_readings *readings)
{
	pts_cursor_free(readings->cursor);
	free(readings->series.items);
	*readings = (struct pts_readings){ 0 };
}

double pts_reading_within(const struct pts_reading *reading, struct pts_span bounds)
{
	int64_t length = reading->span.to - reading->span.from;

	if (!length)
		return pts_span_has(bounds, reading->span.to) ? reading->value : 0;
	return reading->value * ((double)pts_span_overlap(reading->span, bounds) / (double)length);
}

/* False if another log covers all of it. */
static bool take_over(const struct pts_readings *readings, struct pts_reading *reading)
{
	const struct pts_span ours = { readings->handover_ns, INT64_MAX };

	if (reading->series->rank || reading->span.from >= ours.from)
		return true;
	if (pts_metrics[reading->series->metric].is_level) {
		reading->span = (struct pts_span){ ours.from, ours.from };
		return true;
	}
	reading->value = pts_reading_within(reading, ours);
	reading->span.from = ours.from;
	return reading->value > 0;
}

int pts_readings_next(struct pts_readings *readings, struct pts_err *err)
{
	const struct pts_node *node = readings->node;
	struct pts_reading *last = &readings->last;

	if (last->series)
		readings->series.items[last->series - readings->series.items].level = last->value;
	for (const struct pts_reading_row *row; (row = pts_cursor_next(readings->cursor));) {
		const struct pts_logged_series *series = series_of(readings, row->series);

		if (!series || series->metric == PTS_METRIC_LIMIT || row->value < 0)
			continue;
		/* A frozen rank adds nothing, but its node goes on. */
		if (!series->rank && pts_frozen_covers(node, row->time, row->interval_ns))
			continue;
		int64_t to = job_time(node, row->time);
		int64_t from = job_time(node, pts_add(row->time, -pts_duration(row->interval_ns)));

		*last = (struct pts_reading){ series,
					      { pts_min(from, to), to },
					      (double)row->value / (double)series->steps };
		if (take_over(readings, last))
			return 1;
	}
	last->series = NULL;
	return pts_cursor_status(readings->cursor, err);
}
