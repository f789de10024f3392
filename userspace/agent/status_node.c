/* The node's figures for its status: its load afresh, and the rest from its statistics. */
#include <sys/sysinfo.h>

#include "agent/status_parts.h"
#include "base/system.h"

static void add(float *figure, double value)
{
	*figure = (float)(isnan(*figure) ? value : *figure + value);
}

static void raise_to(float *figure, double value)
{
	*figure = fmaxf(*figure, (float)value);
}

static void take_for_process(float *figures, const struct pts_series_glance *series)
{
	switch (series->metric) {
	case PTS_METRIC_RANK_MINOR_FAULTS:
	case PTS_METRIC_RANK_MAJOR_FAULTS:
		add(&figures[PTS_RANK_FAULTS], series->rate);
		break;
	case PTS_METRIC_RANK_DISK_READ:
	case PTS_METRIC_RANK_DISK_WRITTEN:
		add(&figures[PTS_RANK_DISK_BYTES], series->rate);
		break;
	case PTS_METRIC_RANK_RESIDENT:
		add(&figures[PTS_RANK_RESIDENT], series->level);
		break;
	case PTS_METRIC_RANK_MOST_RESIDENT:
		add(&figures[PTS_RANK_GROWTH], series->rate);
		break;
	default:
		break;
	}
}

static void take_link(struct pts_status_draft *draft, const struct pts_series_glance *series)
{
	float *use = &draft->head.last[PTS_NODE_LINK_USE];

	if (series->capacity > 0 && !(series->rate / series->capacity <= *use)) {
		*use = (float)(series->rate / series->capacity);
		draft->head.fullest_link = pts_status_add_text(draft, series->instance);
	}
}

/* The instance is a CPU's number, a space, and the name. */
static void take_bystander(struct pts_status_turn *turn, const struct pts_series_glance *series)
{
	if (series->rate > turn->bystander_cpus) {
		turn->bystander_cpus = series->rate;
		snprintf(turn->bystander, sizeof(turn->bystander), "%s",
			 (strchr(series->instance, ' ') ?: " ") + 1);
	}
}

static const struct {
	enum pts_metric metric;
	enum pts_node_figure figure;
	const char *instance; /* NULL for any. */
	void (*combine)(float *figure, double value);
} node_rates[] = {
	{ PTS_METRIC_NODE_TX_BYTES, PTS_NODE_SENT_BYTES, NULL, add },
	{ PTS_METRIC_IB_TX_BYTES, PTS_NODE_SENT_BYTES, NULL, add },
	{ PTS_METRIC_IB_TX_BYTES, PTS_NODE_INFINIBAND_BYTES, NULL, add },
	{ PTS_METRIC_NODE_RX_BYTES, PTS_NODE_RECEIVED_BYTES, NULL, add },
	{ PTS_METRIC_IB_RX_BYTES, PTS_NODE_RECEIVED_BYTES, NULL, add },
	{ PTS_METRIC_TCP_RETRANSMITS, PTS_NODE_RETRANSMITS, NULL, add },
	{ PTS_METRIC_TCP_TIMEOUTS, PTS_NODE_TIMEOUTS, NULL, add },
	{ PTS_METRIC_TCP_RECOVERIES, PTS_NODE_RECOVERIES, NULL, add },
	{ PTS_METRIC_IB_DROPS, PTS_NODE_INFINIBAND_LOSSES, NULL, add },
	{ PTS_METRIC_IB_ERRORS, PTS_NODE_INFINIBAND_LOSSES, NULL, add },
	{ PTS_METRIC_PRESSURE, PTS_NODE_MEMORY_STALL, "memory", raise_to },
	{ PTS_METRIC_CGROUP_MEMORY_PRESSURE, PTS_NODE_MEMORY_STALL, NULL, raise_to },
	{ PTS_METRIC_PRESSURE, PTS_NODE_IO_STALL, "io", raise_to },
	{ PTS_METRIC_DISK_BUSY, PTS_NODE_IO_STALL, NULL, raise_to },
	{ PTS_METRIC_CGROUP_THROTTLED, PTS_NODE_THROTTLED, NULL, raise_to },
};

static void take_for_node(struct pts_status_turn *turn, const struct pts_series_glance *series)
{
	float *figures = turn->draft->head.last;

	for (size_t i = 0; i < PTS_COUNT(node_rates); i++)
		if (node_rates[i].metric == series->metric &&
		    (!node_rates[i].instance || !strcmp(node_rates[i].instance, series->instance)))
			node_rates[i].combine(&figures[node_rates[i].figure], series->rate);
	if (series->metric == PTS_METRIC_MEMORY_USED)
		figures[PTS_NODE_MEMORY] = (float)series->level;
	else if (series->metric == PTS_METRIC_CPU_OTHER)
		take_bystander(turn, series);
	else if (series->metric == PTS_METRIC_NET_TX_BYTES ||
		 series->metric == PTS_METRIC_IB_TX_BYTES)
		take_link(turn->draft, series);
}

static void take(void *context, const struct pts_series_glance *series)
{
	struct pts_status_turn *turn = context;

	if (!series->process) {
		take_for_node(turn, series);
		return;
	}
	struct pts_watched *watched = pts_table_find(&turn->recorder->status.watched,
						     &series->process, sizeof(series->process));

	if (watched)
		take_for_process(watched->statistics, series);
}

static void make_unknown(float *figures, size_t count)
{
	for (size_t i = 0; i < count; i++)
		figures[i] = NAN;
}

/* An old job's statistics are rare, and unlike /proc/stat these cost the same for any CPU count. */
static void read_load(struct pts_status_writer *writer, struct pts_status_head *head)
{
	struct sysinfo system;
	char line[64];

	head->cpus = get_nprocs();
	if (!sysinfo(&system)) {
		head->last[PTS_NODE_LOAD] = (float)system.loads[0] / (1 << SI_LOAD_SHIFT);
		head->last[PTS_NODE_MEMORY_TOTAL] = (float)system.totalram * (float)system.mem_unit;
	}
	if (!pts_read_line(line, sizeof(line), "/proc/uptime"))
		return;
	double idle_s = strtod(line + strcspn(line, " "), NULL);
	double idle = (idle_s - writer->idle_s) / head->interval_s / head->cpus;

	head->last[PTS_NODE_BUSY] = (float)(idle > 1 ? 0 : 1 - idle);
	writer->idle_s = idle_s;
}

void pts_status_of_node(struct pts_status_turn *turn)
{
	struct pts_status_writer *writer = &turn->recorder->status;
	struct pts_status_head *head = &turn->draft->head;

	make_unknown(head->last, PTS_NODE_FIGURES);
	PTS_TABLE_EACH(struct pts_watched, watched, &writer->watched)
		make_unknown(watched->statistics, PTS_RANK_FIGURES);
	pts_series_glance(&turn->recorder->series, turn->now, take, turn);
	read_load(writer, head);
	if (writer->written)
		writer->trend_s = pts_status_follow(writer->trend, head->last, PTS_NODE_FIGURES,
						    writer->trend_s, head->interval_s);
	else
		make_unknown(writer->trend, PTS_NODE_FIGURES);
	memcpy(head->trend, writer->trend, sizeof(head->trend));
}
