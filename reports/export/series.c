#include "reports/export/series.h"

#include "base/progress.h"
#include "merge/frozen.h"
#include "merge/marks.h"
#include "merge/readings.h"

/* Counts come with each sample, thread by thread. Only their sum over a while is the rank's. */
#define COUNT_STEP_NS (PTS_NS_PER_S / 10)

struct series {
	struct pts_export_series shown;
	bool has_old_level; /* From before the span. */
	double old_level;
};

struct walk {
	struct pts_export *export;
	const struct pts_series_visitor *visitor;
	const struct pts_node *node;
	struct pts_table logged; /* From the address of a pts_logged_series to struct series. */
	char counters[PTS_MAX_COUNTERS][PTS_TRACK_NAME_SIZE];
};

struct counting {
	struct walk *walk;
	struct pts_span bounds, step;
	const struct pts_mask *mask;
	struct pts_export_series series[PTS_MAX_COUNTERS];
	int64_t sums[PTS_MAX_COUNTERS], known;
};

static void show(const struct walk *walk, struct pts_export_series *series, struct pts_span span,
		 double value)
{
	series->total += value;
	walk->visitor->point(walk->visitor->context, series, span, value);
	series->points++;
	series->last_ns = span.to;
}

static void end(const struct walk *walk, const struct pts_export_series *series)
{
	if (series->points && walk->visitor->end)
		walk->visitor->end(walk->visitor->context, series);
}

static void show_old_levels(const struct walk *walk)
{
	const int64_t ns = walk->export->span.from;

	PTS_TABLE_EACH(struct series, series, &walk->logged)
		if (series->has_old_level)
			show(walk, &series->shown, (struct pts_span){ ns, ns }, series->old_level);
}

static struct series *series_of(struct walk *walk, const struct pts_logged_series *logged)
{
	const struct pts_metric_info *metric = &pts_metrics[logged->metric];
	const uintptr_t key = (uintptr_t)logged;
	bool is_new;
	struct series *series = pts_export_obtain(walk->export, &walk->logged, &key, sizeof(key),
						  sizeof(*series), &is_new);
	char process[sizeof(" process 4294967295")] = "";

	if (!series || !is_new)
		return series;
	series->shown = (struct pts_export_series){ walk->node, logged->rank, .unit = metric->unit,
						    metric->meaning, metric->is_level };
	if (logged->rank && logged->rank->processes.count > 1)
		snprintf(process, sizeof(process), " process %u", logged->process);
	snprintf(series->shown.name, sizeof(series->shown.name), "%s%s%s%s", metric->name, process,
		 *logged->instance ? " " : "", logged->instance);
	return series;
}

static void walk_readings(struct walk *walk)
{
	struct pts_export *export = walk->export;
	struct pts_readings readings = { 0 };
	const struct pts_reading *reading = &readings.last;
	bool has_begun = false;
	int rc = pts_readings_open(&readings, export->model, walk->node, export->err);

	while (rc >= 0 && pts_export_goes_on(export) &&
	       (rc = pts_readings_next(&readings, export->err)) > 0) {
		const struct pts_rank *rank = reading->series->rank;

		if (reading->span.to >= export->span.to ||
		    (rank && pts_export_place(export, rank->rank) < 0))
			continue;
		struct series *series = series_of(walk, reading->series);

		if (series && reading->span.to < export->span.from) {
			series->has_old_level = series->shown.is_level;
			series->old_level = reading->value;
		} else if (series) {
			if (!has_begun)
				show_old_levels(walk);
			has_begun = true;
			show(walk, &series->shown, reading->span, reading->value);
		}
	}
	if (rc < 0)
		export->rc = rc;
	if (!has_begun)
		show_old_levels(walk);
	PTS_TABLE_EACH(struct series, series, &walk->logged)
		end(walk, &series->shown);
	pts_table_clear(&walk->logged);
	pts_readings_release(&readings);
}

static void finish_step(struct counting *counting)
{
	for (int i = 0; i < PTS_MAX_COUNTERS; i++) {
		if (counting->known >> i & 1 && *counting->series[i].name)
			show(counting->walk, &counting->series[i], counting->step,
			     (double)counting->sums[i]);
		counting->sums[i] = 0;
	}
	counting->known = 0;
	counting->step.from = counting->step.to;
}

static void on_counted(void *context, const void *data)
{
	struct counting *counting = context;
	const struct pts_counted_row *row = data;
	const int64_t ns = pts_node_time(counting->walk->node, row->time);

	if (!pts_span_has(counting->bounds, ns) || !pts_mask_has(counting->mask, ns) ||
	    (!row->stack && pts_frozen_covers(counting->walk->node, row->time, row->duration_ns)))
		return;
	counting->step.to = pts_max(counting->step.to, ns);
	counting->known |= row->known;
	for (int i = 0; i < PTS_MAX_COUNTERS; i++)
		pts_accumulate(&counting->sums[i], row->known >> i & 1 ? row->values[i] : 0);
	if (counting->step.to - counting->step.from >= COUNT_STEP_NS)
		finish_step(counting);
}

/* A stand-in for the node as a whole, whose streams are those of process 0. */
static void node_rows(struct walk *walk, enum pts_kind kind,
		      void (*visit)(void *context, const void *row), void *context)
{
	uint32_t process = 0;
	const struct pts_rank whole = { .node = (struct pts_node *)walk->node,
					.processes = { &process, 1 } };

	pts_export_rows(walk->export, &whole, kind, visit, context);
}

/* rank is NULL for the events of the whole node. */
static void walk_counts(struct walk *walk, const struct pts_rank *rank)
{
	const struct pts_span span = walk->export->span;
	struct counting counting = { walk, rank ? pts_rank_span(rank, span) : span,
				     .mask = rank ? rank->mask : walk->node->mask };

	counting.step = (struct pts_span){ counting.bounds.from, counting.bounds.from };
	for (int i = 0; i < PTS_MAX_COUNTERS; i++) {
		counting.series[i] =
			(struct pts_export_series){ walk->node, rank, .unit = "events",
						    "Counted in all threads", .is_counted = true };
		memcpy(counting.series[i].name, walk->counters[i], PTS_TRACK_NAME_SIZE);
	}
	if (rank)
		pts_export_rows(walk->export, rank, PTS_KIND_COUNTED, on_counted, &counting);
	else
		node_rows(walk, PTS_KIND_COUNTED, on_counted, &counting);
	finish_step(&counting);
	for (int i = 0; i < PTS_MAX_COUNTERS; i++)
		end(walk, &counting.series[i]);
}

struct own_counters {
	struct walk *walk;
	struct pts_marks marks;
	uint32_t process;
};

static void on_values(void *context, const void *data)
{
	struct own_counters *own = context;
	const struct pts_mark_value_row *row = data;
	const struct pts_mark *mark = pts_marks_find(&own->marks, own->process, row->mark);
	const struct pts_span instant = pts_node_span_until(own->walk->node, row->time, 0);
	struct pts_export *export = own->walk->export;
	struct pts_export_series series = {
		own->walk->node,  own->marks.rank,
		.unit = "value",  "The last value that the program gave",
		.is_level = true, .is_own = true
	};

	if (!mark || !pts_span_has(export->span, instant.to))
		return;
	snprintf(series.name, sizeof(series.name), "user.%s", mark->name);
	show(own->walk, &series, instant, pts_mark_value(row->last));
}

static void walk_own_counters(struct walk *walk, const struct pts_rank *rank)
{
	struct pts_export *export = walk->export;
	struct own_counters own = { walk };

	export->rc = export->rc ?: pts_marks_load(rank, &own.marks, export->err);
	PTS_EACH(process, &rank->processes) {
		const struct pts_rank one = { .node = rank->node, .processes = { process, 1 } };

		own.process = *process;
		pts_export_rows(export, &one, PTS_KIND_MARK_VALUE, on_values, &own);
	}
	pts_marks_release(&own.marks);
}

static void on_counter(void *context, const void *data)
{
	struct walk *walk = context;
	const struct pts_counter_row *row = data;

	if (row->index >= 0 && row->index < PTS_MAX_COUNTERS)
		snprintf(walk->counters[row->index], PTS_TRACK_NAME_SIZE, "%s", row->name.data);
}

static int by_node(const void *a, const void *b)
{
	const struct pts_rank *const *x = a, *const *y = b;

	return pts_compare((*x)->node - (*y)->node, 0) ?: pts_compare((*x)->rank, (*y)->rank);
}

void pts_export_series(struct pts_export *export, const struct pts_series_visitor *visitor)
{
	const size_t count = export->ranks.count;
	PTS_AUTO(memory)
	const struct pts_rank **ranks = pts_export_need(export, calloc(count + 1, sizeof(void *)));
	PTS_TASK("exporting metrics", (int64_t)count);

	if (!ranks || !count)
		return;
	memcpy(ranks, export->ranks.items, count * sizeof(void *));
	qsort(ranks, count, sizeof(void *), by_node);
	for (size_t i = 0; i < count && pts_export_goes_on(export);) {
		struct walk walk = { export, visitor, ranks[i]->node };

		walk_readings(&walk);
		node_rows(&walk, PTS_KIND_COUNTER, on_counter, &walk);
		walk_counts(&walk, NULL);
		for (; i < count && ranks[i]->node == walk.node; i++) {
			walk_counts(&walk, ranks[i]);
			walk_own_counters(&walk, ranks[i]);
			pts_progress_add(1);
		}
		if (visitor->end_node)
			visitor->end_node(visitor->context);
	}
}
