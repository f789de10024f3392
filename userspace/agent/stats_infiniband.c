/* The port counters of RDMA devices, whose traffic never passes the kernel's network stack. */
#include "agent/stats_collectors.h"

#define DEVICES "/sys/class/infiniband"
#define BYTES_PER_GIGABIT 125e6

struct counter {
	const char *file; /* NULL ends a list. */
	enum pts_metric metric;
	int scale;
};

/* Data is counted in words of four bytes. */
static const struct counter traffic[] = {
	{ "port_xmit_data", PTS_METRIC_IB_TX_BYTES, 4 },
	{ "port_rcv_data", PTS_METRIC_IB_RX_BYTES, 4 },
	{ 0 },
};

static const struct counter details[] = {
	{ "port_xmit_packets", PTS_METRIC_IB_TX_PACKETS, 1 },
	{ "port_rcv_packets", PTS_METRIC_IB_RX_PACKETS, 1 },
	{ "port_xmit_discards", PTS_METRIC_IB_DROPS, 1 },
	{ "port_rcv_errors", PTS_METRIC_IB_ERRORS, 1 },
	{ "port_xmit_wait", PTS_METRIC_IB_WAITS, 1 },
	{ 0 },
};

static void collect_port(struct pts_stats_source *source, const char *device, const char *port,
			 const struct counter *counters)
{
	char name[2 * NAME_MAX + 2];
	int64_t value;

	snprintf(name, sizeof(name), "%s/%s", device, port);
	for (const struct counter *counter = counters; counter->file; counter++) {
		pts_stats_numbers(pts_stats_read(source, DEVICES "/%s/ports/%s/counters/%s", device,
						 port, counter->file),
				  &value, 1);
		pts_stats_put(source, counter->metric, name, value, counter->scale);
		if (value < 0 && counters == traffic) {
			pts_series_lack(source->series, "InfiniBand", "%s has no counters", name);
			return;
		}
	}
	if (counters == traffic)
		return;
	/* "100 Gb/sec (4X EDR)" */
	double gigabits = atof(pts_stats_read(source, DEVICES "/%s/ports/%s/rate", device, port));
	int64_t rate = (int64_t)(gigabits * BYTES_PER_GIGABIT);

	pts_stats_limit(source, PTS_METRIC_IB_TX_BYTES, name, rate);
	pts_stats_limit(source, PTS_METRIC_IB_RX_BYTES, name, rate);
}

static void collect_ports(struct pts_stats_source *source, const struct counter *counters)
{
	const char *devices = pts_stats_list(source, DEVICES);

	if (!*devices)
		pts_series_lack(source->series, "InfiniBand", "there is no device in " DEVICES);
	PTS_EACH_NAME(device, devices)
		PTS_EACH_NAME(port, pts_stats_list(source, DEVICES "/%s/ports", device))
			collect_port(source, device, port, counters);
}

void pts_collect_infiniband(struct pts_stats_source *source)
{
	collect_ports(source, traffic);
}

void pts_collect_infiniband_details(struct pts_stats_source *source)
{
	collect_ports(source, details);
}
