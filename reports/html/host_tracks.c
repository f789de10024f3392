#include "reports/html/host_tracks.h"

#include "merge/frozen.h"
#include "merge/reduce_kernel.h"

enum treatment {
	LEFT_OUT,
	SUMMED,
	APART,	      /* A track for each instance. */
	WITH_CAPACITY /* The same, for the instances that have one. */
};

static const enum treatment treatments[PTS_METRIC_LIMIT + 1] = {
	[PTS_METRIC_CPU_USER] = SUMMED,
	[PTS_METRIC_CPU_KERNEL] = SUMMED,
	[PTS_METRIC_CPU_INTERRUPTS] = SUMMED,
	[PTS_METRIC_CPU_STEAL] = SUMMED,
	[PTS_METRIC_CPU_IDLE] = SUMMED,
	[PTS_METRIC_NODE_TX_BYTES] = SUMMED,
	[PTS_METRIC_NODE_RX_BYTES] = SUMMED,
	[PTS_METRIC_NET_TX_BYTES] = WITH_CAPACITY,
	[PTS_METRIC_NET_RX_BYTES] = WITH_CAPACITY,
	[PTS_METRIC_TCP_RETRANSMITS] = SUMMED,
	[PTS_METRIC_IB_TX_BYTES] = APART,
	[PTS_METRIC_IB_RX_BYTES] = APART,
	[PTS_METRIC_MEMORY_USED] = SUMMED,
	[PTS_METRIC_MEMORY_RECLAIMED] = SUMMED,
	[PTS_METRIC_SWAP_USED] = SUMMED,
	[PTS_METRIC_CGROUP_MEMORY] = WITH_CAPACITY,
	[PTS_METRIC_DISK_READ] = SUMMED,
	[PTS_METRIC_DISK_WRITTEN] = SUMMED,
	[PTS_METRIC_DISK_BUSY] = APART,
	[PTS_METRIC_RANK_RESIDENT] = SUMMED,
	[PTS_METRIC_RANK_MINOR_FAULTS] = SUMMED,
	[PTS_METRIC_RANK_MAJOR_FAULTS] = SUMMED,
	[PTS_METRIC_RANK_RUN_DELAY] = SUMMED,
};

/* Where the readings of one series go. */
struct route {
	struct pts_track *node, *core;
	int64_t level_since;
	bool has_level;
};

struct sampling {
	const struct pts_time_axis *axis;
	const struct pts_node *node;
	double scale;
	struct pts_track *compute, *mpi;
};

static bool is_busy_time(enum pts_metric metric)
{
	return metric == PTS_METRIC_CPU_USER || metric == PTS_METRIC_CPU_KERNEL ||
	       metric == PTS_METRIC_CPU_INTERRUPTS;
}

/* False without memory. */
static bool find_route(struct pts_host_tracks *host, const struct pts_node *log,
		       const struct pts_logged_series *series, struct route *route)
{
	const enum treatment treatment = treatments[series->metric];
	const struct pts_span measured = { series->start_ns,
					   pts_max(log->last_ns, series->start_ns) };

	if (treatment == LEFT_OUT || (treatment == WITH_CAPACITY && series->capacity <= 0))
		return true;
	const struct pts_metric_info *metric = &pts_metrics[series->metric];

	route->level_since = series->start_ns;
	route->node = pts_tracks_obtain(&host->node, metric->name,
					treatment == SUMMED ? "" : series->instance, metric->unit,
					measured);
	if (!route->node)
		return false;
	route->node->capacity = series->capacity;
	if (!is_busy_time(series->metric))
		return true;
	route->core = pts_tracks_obtain(&host->cores, "cpu.busy", series->instance, "s", measured);
	return route->core;
}

static void hold_level(const struct pts_host_tracks *host, struct route *route, double level,
		       int64_t until)
{
	const struct pts_span span = { route->level_since, pts_max(until, route->level_since) };
	const struct pts_reading held = { NULL, span, level * pts_seconds(span.to - span.from) };

	pts_track_add(route->node, &host->node.axis, &held);
	route->level_since = span.to;
	route->has_level = true;
}

static void add_reading(const struct pts_host_tracks *host, const struct pts_reading *reading,
			struct route *route)
{
	if (!route->node)
		return;
	/* A level's first reading also stands for the time before it. */
	if (pts_metrics[reading->series->metric].is_level)
		hold_level(host, route, route->has_level ? reading->series->level : reading->value,
			   reading->span.to);
	else
		pts_track_add(route->node, &host->node.axis, reading);
	if (route->core)
		pts_track_add(route->core, &host->cores.axis, reading);
}

static int read_series(struct pts_host_tracks *host, const struct pts_model *model,
		       const struct pts_node *log, struct pts_err *err)
{
	__attribute__((cleanup(pts_readings_release))) struct pts_readings readings = { 0 };
	int rc = pts_readings_open(&readings, model, log, err);

	if (rc || !readings.series.count)
		return rc;
	const struct pts_logged_series *first = readings.series.items;
	PTS_AUTO(memory) struct route *routes = calloc(readings.series.count, sizeof(*routes));

	if (!routes)
		return pts_fail_memory(err);
	PTS_EACH(series, &readings.series)
		if (!find_route(host, log, series, &routes[series - first]))
			return pts_fail_memory(err);
	while ((rc = pts_readings_next(&readings, err)) > 0)
		add_reading(host, &readings.last, &routes[readings.last.series - first]);
	PTS_EACH(series, &readings.series)
		if (routes[series - first].node && pts_metrics[series->metric].is_level)
			hold_level(host, &routes[series - first], series->level,
				   series->rank ? series->rank->end_ns : log->last_ns);
	return rc;
}

/* As in the table rank_cpus. */
static int on_sample(void *context, const void *data, struct pts_err *err)
{
	const struct sampling *sampling = context;
	const struct pts_sample_row *row = data;
	const struct pts_reading reading = {
		.span = pts_node_span_until(sampling->node, row->time, row->weight_ns),
		.value = sampling->scale * pts_seconds(pts_duration(row->weight_ns)),
	};

	(void)err;
	if (!row->kernel_stack && (row->stack || row->site) &&
	    !pts_frozen_at(sampling->node, row->time))
		pts_track_add(row->site ? sampling->mpi : sampling->compute, sampling->axis,
			      &reading);
	return 0;
}

static int read_rank(struct pts_tracks *tracks, const struct pts_rank *rank, double scale,
		     struct pts_err *err)
{
	if (!rank->node->sampled)
		return 0;
	struct sampling sampling = {
		&tracks->axis,
		rank->node,
		scale,
		pts_tracks_obtain(tracks, "sampled.compute", "", "s", tracks->axis.span),
		pts_tracks_obtain(tracks, "sampled.mpi", "", "s", tracks->axis.span),
	};

	if (!sampling.compute || !sampling.mpi)
		return pts_fail_memory(err);
	return pts_visit_rank_without(rank, PTS_KIND_SAMPLE, PTS_SAMPLE_DETAILS, on_sample,
				      &sampling, err)
		       ?: pts_tracks_count(tracks, rank->node, rank, scale, err);
}

int pts_host_tracks_read(struct pts_host_tracks *host, const struct pts_model *model,
			 struct pts_err *err)
{
	const size_t ranks_read = (host->ranks.count + host->stride - 1) / host->stride;
	int rc = 0;

	PTS_EACH(log, &host->logs) {
		rc = rc ?: read_series(host, model, *log, err);
		rc = rc ?: pts_tracks_count(&host->node, *log, NULL, 1, err);
	}
	for (size_t i = 0; !rc && i < ranks_read; i++)
		rc = read_rank(&host->node, host->ranks.items[i * host->stride],
			       (double)host->ranks.count / (double)ranks_read, err);
	return rc ?: pts_tracks_work_out(&host->node, host->logs.items[0], err);
}

void pts_host_tracks_release(struct pts_host_tracks *host)
{
	free(host->logs.items);
	free(host->ranks.items);
	pts_table_clear(&host->node.by_name);
	pts_table_clear(&host->cores.by_name);
}
