#include "agent/series.h"

#include <stdarg.h>

#include "base/clock.h"

struct key {
	uint32_t metric, process;
	char instance[48];
};

struct pts_series {
	struct pts_series_set *set;
	int64_t id; /* 0 until it is in the log. */
	int64_t time, value, capacity;
	bool has_value;
	int64_t glanced_time, glanced_value;
	int64_t rate_expires; /* Only for one without a running total, which is silent at 0. */
	double rate;	      /* In steps a second. */
	bool has_rate;
};

void pts_series_release(struct pts_series_set *set)
{
	pts_table_clear(&set->series);
	pts_table_clear(&set->lacks);
}

void pts_series_forget(struct pts_series_set *set, uint32_t process)
{
	int64_t now = pts_clock_ns(CLOCK_MONOTONIC);

	PTS_TABLE_EACH(struct pts_series, series, &set->series) {
		const struct key *key = pts_table_key(series);

		if (key->process != process)
			continue;
		if (pts_metrics[key->metric].is_level)
			pts_series_put(series, now, 0);
		pts_table_remove(&set->series, series);
	}
}

struct pts_series *pts_series_of(struct pts_series_set *set, enum pts_metric metric,
				 const char *instance, uint32_t process)
{
	struct key key = { metric, process };
	size_t length = strnlen(instance, sizeof(key.instance) - 1);

	memcpy(key.instance, instance, length);
	struct pts_series *series = pts_table_obtain(
		&set->series, &key, offsetof(struct key, instance) + length, sizeof(*series), NULL);

	if (series)
		series->set = set;
	return series;
}

static const struct pts_metric_info *metric_of(const struct pts_series *series)
{
	return &pts_metrics[((const struct key *)pts_table_key(series))->metric];
}

static void define(struct pts_series *series, int64_t time)
{
	const struct key *key = pts_table_key(series);
	const struct pts_metric_info *metric = metric_of(series);

	series->id = series->id ?: ++series->set->last_id;
	pts_writer_append(series->set->writer, pts_stream_of(PTS_KIND_SERIES, 0),
			  &(struct pts_series_row){ time, series->id, key->process,
						    metric->is_level, metric->steps,
						    series->capacity, pts_text(metric->name),
						    pts_text(key->instance) });
}

static void log_reading(const struct pts_series *series, int64_t time, int64_t interval_ns,
			int64_t value)
{
	series->set->readings++;
	pts_writer_append(series->set->writer, pts_stream_of(PTS_KIND_READING, 0),
			  &(struct pts_reading_row){ time, series->id, interval_ns, value });
}

void pts_series_put(struct pts_series *series, int64_t time, int64_t value)
{
	if (!series)
		return;
	if (!series->id)
		define(series, time);
	if (metric_of(series)->is_level) {
		if (!series->has_value || value != series->value)
			log_reading(series, time, 0, value);
	} else if (series->has_value && value > series->value) {
		log_reading(series, time, time - series->time, value - series->value);
	}
	if (!series->has_value) {
		series->glanced_time = time;
		series->glanced_value = value;
	}
	series->has_value = true;
	series->time = time;
	series->value = value;
}

void pts_series_add(struct pts_series *series, int64_t from, int64_t to, int64_t amount)
{
	if (series && !series->id)
		define(series, from);
	if (!series || amount <= 0)
		return;
	log_reading(series, to, to - from, amount);
	series->has_rate = to > from;
	series->rate = (double)amount / pts_seconds(to - from);
	series->rate_expires = to + (to - from) * 3 / 2;
}

void pts_series_limit(struct pts_series *series, int64_t time, int64_t capacity)
{
	if (!series || capacity == series->capacity)
		return;
	series->capacity = capacity;
	define(series, time);
}

static void update_rate(struct pts_series *series, int64_t now)
{
	if (series->rate_expires && now > series->rate_expires)
		series->rate = 0;
	if (!series->has_value || series->time <= series->glanced_time)
		return;
	int64_t growth = series->value - series->glanced_value;

	series->has_rate = true;
	series->rate =
		growth > 0 ? (double)growth / pts_seconds(series->time - series->glanced_time) : 0;
	series->glanced_time = series->time;
	series->glanced_value = series->value;
}

void pts_series_glance(struct pts_series_set *set, int64_t now,
		       void (*see)(void *context, const struct pts_series_glance *series),
		       void *context)
{
	PTS_TABLE_EACH(struct pts_series, series, &set->series) {
		const struct key *key = pts_table_key(series);
		double steps = (double)metric_of(series)->steps;

		update_rate(series, now);
		if (series->has_rate || (series->has_value && metric_of(series)->is_level))
			see(context,
			    &(struct pts_series_glance){ key->metric, key->process, key->instance,
							 (double)series->value / steps,
							 (double)series->capacity / steps,
							 series->rate / steps });
	}
}

void pts_series_lack(struct pts_series_set *set, const char *subject, const char *format, ...)
{
	char reason[512];
	va_list arguments;
	bool is_new = false;

	va_start(arguments, format);
	vsnprintf(reason, sizeof(reason), format, arguments);
	va_end(arguments);
	if (pts_table_obtain(&set->lacks, subject, strlen(subject), 1, &is_new) && is_new)
		pts_writer_append(set->writer, pts_stream_of(PTS_KIND_LACK, 0),
				  &(struct pts_lack_row){ pts_clock_ns(CLOCK_MONOTONIC),
							  pts_text(subject), pts_text(reason) });
}
