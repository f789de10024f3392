/* Everything that is measured as a series over time. Logs and tables name a metric by its text. */
#ifndef PTS_RECORDING_METRICS_H
#define PTS_RECORDING_METRICS_H

#include <stdbool.h>
#include <stdint.h>

/*
 * COUNTER only grows, and LEVEL goes up and down. steps is how many of the integers that a
 * collector gives make one unit; coarse steps keep the log small. "of" tells what an instance is.
 */
/* clang-format off */
#define PTS_METRICS(COUNTER, LEVEL) /* id, name, unit, steps, of, meaning */ \
	COUNTER(CPU_USER, "cpu.user", "s", 100, "cpu", "In user mode, whoever ran") \
	COUNTER(CPU_KERNEL, "cpu.kernel", "s", 100, "cpu", "In the kernel, outside interrupts") \
	COUNTER(CPU_INTERRUPTS, "cpu.interrupts", "s", 100, "cpu", "In hard and soft interrupts") \
	COUNTER(CPU_STEAL, "cpu.steal", "s", 100, "cpu", "Withheld by the hypervisor") \
	COUNTER(CPU_IDLE, "cpu.idle", "s", 100, "cpu", "Idle, or waiting for I/O") \
	COUNTER(CPU_OTHER, "cpu.other", "s", 100, "cpu and name", \
		"CPU time of processes outside the job, from scans of /proc") \
	COUNTER(NODE_TX_BYTES, "node.tx_bytes", "bytes", 1, "", \
		"Sent on all interfaces but loopback, bonds, bridges and VLANs") \
	COUNTER(NODE_RX_BYTES, "node.rx_bytes", "bytes", 1, "", "Received on the same") \
	COUNTER(NET_TX_BYTES, "net.tx_bytes", "bytes", 1, "interface", "Sent") \
	COUNTER(NET_RX_BYTES, "net.rx_bytes", "bytes", 1, "interface", "Received") \
	COUNTER(NET_TX_PACKETS, "net.tx_packets", "packets", 1, "interface", "Sent") \
	COUNTER(NET_RX_PACKETS, "net.rx_packets", "packets", 1, "interface", "Received") \
	COUNTER(NET_DROPS, "net.drops", "packets", 1, "interface", "Dropped, in both directions") \
	COUNTER(NET_ERRORS, "net.errors", "packets", 1, "interface", "Faulty, in both directions") \
	COUNTER(NET_QUEUE_DROPS, "net.queue_drops", "packets", 1, "interface", \
		"Dropped by the queueing discipline") \
	COUNTER(TCP_SENT, "tcp.sent", "segments", 1, "", "Sent, without retransmits") \
	COUNTER(TCP_RECEIVED, "tcp.received", "segments", 1, "", "Received") \
	COUNTER(TCP_RETRANSMITS, "tcp.retransmits", "segments", 1, "", "Sent again") \
	COUNTER(TCP_TIMEOUTS, "tcp.timeouts", "events", 1, "", "No answer came in 200 ms or more") \
	COUNTER(TCP_PROBES, "tcp.probes", "events", 1, "", "Probes for a lost last segment") \
	COUNTER(TCP_RECOVERIES, "tcp.recoveries", "events", 1, "", \
		"Losses that were mended without a timeout") \
	COUNTER(IB_TX_BYTES, "ib.tx_bytes", "bytes", 1, "port", "Sent") \
	COUNTER(IB_RX_BYTES, "ib.rx_bytes", "bytes", 1, "port", "Received") \
	COUNTER(IB_TX_PACKETS, "ib.tx_packets", "packets", 1, "port", "Sent") \
	COUNTER(IB_RX_PACKETS, "ib.rx_packets", "packets", 1, "port", "Received") \
	COUNTER(IB_DROPS, "ib.drops", "packets", 1, "port", "Discarded instead of sent") \
	COUNTER(IB_ERRORS, "ib.errors", "packets", 1, "port", "Received with an error") \
	COUNTER(IB_WAITS, "ib.waits", "ticks", 1, "port", "With data to send, but none sent") \
	LEVEL(MEMORY_USED, "memory.used", "bytes", 1, "", "All memory less what is available") \
	LEVEL(SWAP_USED, "swap.used", "bytes", 1, "", "Swap space in use") \
	COUNTER(SWAP_IN, "swap.in", "bytes", 1, "", "Read back from swap") \
	COUNTER(SWAP_OUT, "swap.out", "bytes", 1, "", "Written to swap") \
	COUNTER(MEMORY_RECLAIMED, "memory.reclaimed", "bytes", 1, "", "Taken back by reclaim") \
	COUNTER(MEMORY_REFETCHED, "memory.refetched", "bytes", 1, "", \
		"Needed again after reclaim took them") \
	COUNTER(MEMORY_STALLS, "memory.stalls", "events", 1, "", \
		"Allocations that had to reclaim first") \
	COUNTER(MEMORY_KILLS, "memory.oom_kills", "events", 1, "", "Kills for lack of memory") \
	COUNTER(PRESSURE, "pressure", "s", 1000, "resource", "Some task was stalled for it") \
	LEVEL(CGROUP_MEMORY, "cgroup.memory", "bytes", 1, "cgroup", \
	      "Charged to it, page cache included") \
	COUNTER(CGROUP_LIMIT_HITS, "cgroup.limit_hits", "events", 1, "cgroup", \
		"It ran into its memory limit") \
	COUNTER(CGROUP_RECLAIMED, "cgroup.reclaimed", "bytes", 1, "cgroup", "Taken by reclaim") \
	COUNTER(CGROUP_REFETCHED, "cgroup.refetched", "bytes", 1, "cgroup", \
		"Needed again after reclaim took them") \
	COUNTER(CGROUP_THROTTLED, "cgroup.throttled", "s", 1000, "cgroup", \
		"Stopped by its CPU quota, summed over CPUs") \
	COUNTER(CGROUP_KILLS, "cgroup.oom_kills", "events", 1, "cgroup", \
		"Kills for lack of memory") \
	COUNTER(CGROUP_CPU_PRESSURE, "cgroup.cpu_pressure", "s", 1000, "cgroup", \
		"One of its tasks waited for a CPU") \
	COUNTER(CGROUP_MEMORY_PRESSURE, "cgroup.memory_pressure", "s", 1000, "cgroup", \
		"One of its tasks waited for memory") \
	COUNTER(CGROUP_IO_PRESSURE, "cgroup.io_pressure", "s", 1000, "cgroup", \
		"One of its tasks waited for I/O") \
	COUNTER(DISK_READ, "disk.read_bytes", "bytes", 1, "disk", "Read") \
	COUNTER(DISK_WRITTEN, "disk.written_bytes", "bytes", 1, "disk", "Written") \
	COUNTER(DISK_BUSY, "disk.busy", "s", 1000, "disk", "With a request under way") \
	LEVEL(RANK_RESIDENT, "rank.resident", "bytes", 1, "", "Resident size") \
	LEVEL(RANK_MOST_RESIDENT, "rank.most_resident", "bytes", 1, "", \
	      "The highest resident size so far, even between readings") \
	LEVEL(RANK_NUMA, "rank.numa", "bytes", 1, "NUMA node", "Resident there") \
	COUNTER(RANK_MINOR_FAULTS, "rank.minor_faults", "faults", 1, "", "Served from memory") \
	COUNTER(RANK_MAJOR_FAULTS, "rank.major_faults", "faults", 1, "", "Had to read from disk") \
	COUNTER(RANK_READ, "rank.read_bytes", "bytes", 1, "", \
		"Through read() and its like, from files, pipes and sockets") \
	COUNTER(RANK_WRITTEN, "rank.written_bytes", "bytes", 1, "", \
		"Through write() and its like, to files, pipes and sockets") \
	COUNTER(RANK_DISK_READ, "rank.disk_read_bytes", "bytes", 1, "", "Fetched from storage") \
	COUNTER(RANK_DISK_WRITTEN, "rank.disk_written_bytes", "bytes", 1, "", "Bound for storage") \
	COUNTER(RANK_RUN_DELAY, "rank.run_delay", "s", 10000, "", \
		"The first thread was ready to run, but had no CPU") \
	COUNTER(RANK_MIGRATIONS, "rank.migrations", "events", 1, "", \
		"The first thread moved to another CPU") \
	COUNTER(RANK_SLEEPS, "rank.sleeps", "events", 1, "", "The first thread gave up its CPU") \
	COUNTER(RANK_PREEMPTIONS, "rank.preemptions", "events", 1, "", \
		"The first thread lost its CPU while ready to run")

#define PTS_METRIC_ID(id, ...) PTS_METRIC_##id,
enum pts_metric {
	PTS_METRICS(PTS_METRIC_ID, PTS_METRIC_ID)
	PTS_METRIC_LIMIT
};
/* clang-format on */

struct pts_metric_info {
	bool is_level;
	const char *name, *unit;
	int64_t steps;
	const char *instance, *meaning;
};

extern const struct pts_metric_info pts_metrics[PTS_METRIC_LIMIT];

/* PTS_METRIC_LIMIT for a name that only a later release knows. */
enum pts_metric pts_metric_named(const char *name);

#endif
