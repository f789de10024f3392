/* What the kernel counts for one of the job's processes, and where its memory is. */
#include <sys/syscall.h>

#include "agent/stats_collectors.h"
#include "base/clock.h"

#define KIB 1024
#define SAMPLED_PAGES 512
#define MAX_NUMA_NODES 1024

struct reading {
	struct pts_stats_source *source;
	const struct pts_stats_process *process;
	bool is_first;
};

static void put(const struct reading *reading, enum pts_metric metric, int64_t value)
{
	if (value < 0)
		return;
	struct pts_series *series =
		pts_series_of(reading->source->series, metric, "", reading->process->number);

	if (reading->is_first && !reading->process->is_older && !pts_metrics[metric].is_level)
		pts_series_put(series, reading->process->start, 0);
	pts_series_put(series, reading->source->now, value);
}

static const char *read_file(const struct reading *reading, const char *name)
{
	return pts_stats_read(reading->source, "/proc/%d/%s", reading->process->pid, name);
}

static void collect_io(const struct reading *reading)
{
	const char *text = read_file(reading, "io");

	if (!*text && reading->is_first && reading->process->is_rank)
		pts_series_lack(reading->source->series, "I/O of ranks",
				"/proc/PID/io cannot be read");
	put(reading, PTS_METRIC_RANK_READ, pts_stats_field(text, "rchar:"));
	put(reading, PTS_METRIC_RANK_WRITTEN, pts_stats_field(text, "wchar:"));
	put(reading, PTS_METRIC_RANK_DISK_READ, pts_stats_field(text, "read_bytes:"));
	put(reading, PTS_METRIC_RANK_DISK_WRITTEN, pts_stats_field(text, "write_bytes:"));
}

static void collect_scheduling(const struct reading *reading)
{
	enum {
		RUNNING_NS,
		WAITING_NS,
		FIELDS
	};
	int64_t fields[FIELDS];

	pts_stats_numbers(read_file(reading, "schedstat"), fields, FIELDS);
	if (fields[RUNNING_NS] > 0)
		put(reading, PTS_METRIC_RANK_RUN_DELAY,
		    fields[WAITING_NS] /
			    (PTS_NS_PER_S / pts_metrics[PTS_METRIC_RANK_RUN_DELAY].steps));
	else if (reading->is_first && reading->process->is_rank)
		pts_series_lack(reading->source->series, "run-queue delay",
				"the kernel keeps no /proc/PID/schedstat");
	put(reading, PTS_METRIC_RANK_MIGRATIONS,
	    pts_stats_field(read_file(reading, "sched"), "se.nr_migrations"));
}

int64_t pts_collect_process(struct pts_stats_source *source,
			    const struct pts_stats_process *process, bool is_first)
{
	enum {
		MINOR_FAULTS = 7,
		MAJOR_FAULTS = 9,
		FIELDS
	};
	const struct reading reading = { source, process, is_first };
	int64_t fields[FIELDS];

	pts_stats_numbers(pts_stats_after_name(read_file(&reading, "stat")), fields, FIELDS);
	if (fields[MINOR_FAULTS] < 0)
		return -1;
	put(&reading, PTS_METRIC_RANK_MINOR_FAULTS, fields[MINOR_FAULTS]);
	put(&reading, PTS_METRIC_RANK_MAJOR_FAULTS, fields[MAJOR_FAULTS]);
	collect_io(&reading);
	collect_scheduling(&reading);

	const char *status = read_file(&reading, "status");
	int64_t resident = pts_stats_field(status, "VmRSS:") * KIB;

	put(&reading, PTS_METRIC_RANK_RESIDENT, resident);
	put(&reading, PTS_METRIC_RANK_MOST_RESIDENT, pts_stats_field(status, "VmHWM:") * KIB);
	put(&reading, PTS_METRIC_RANK_SLEEPS, pts_stats_field(status, "voluntary_ctxt_switches:"));
	put(&reading, PTS_METRIC_RANK_PREEMPTIONS,
	    pts_stats_field(status, "nonvoluntary_ctxt_switches:"));
	return resident < 0 ? -1 : resident;
}

/* The size of the mapping on this line of maps if it can be written, else 0. */
static uint64_t writable_size(const char *line, uint64_t *start)
{
	char *rest;

	*start = strtoull(line, &rest, 16);
	uint64_t end = *rest == '-' ? strtoull(rest + 1, &rest, 16) : *start;

	return !strncmp(rest, " rw", strlen(" rw")) ? end - *start : 0;
}

/* An odd number of pages apart, so that interleaving over two or four nodes shows as such. */
static size_t choose_pages(const char *maps, uint64_t pages[SAMPLED_PAGES])
{
	uint64_t total = 0, offset = 0, start, page = getpagesize();
	size_t count = 0;

	PTS_EACH_LINE(line, maps)
		total += writable_size(line, &start);

	uint64_t stride = ((total / page / SAMPLED_PAGES + 1) | 1) * page;

	PTS_EACH_LINE(line, maps) {
		uint64_t size = writable_size(line, &start);

		for (; offset < size && count < SAMPLED_PAGES; offset += stride)
			pages[count++] = start + offset;
		offset -= size;
	}
	return count;
}

/*
 * numa_maps would walk every page with the process's memory locked, for as long as that is large.
 * Without target nodes, move_pages() only tells where pages are, and locks for 16 at a time.
 */
void pts_collect_placement(struct pts_stats_source *source, const struct pts_stats_process *process,
			   int64_t resident)
{
	uint64_t pages[SAMPLED_PAGES];
	int places[SAMPLED_PAGES], hits[MAX_NUMA_NODES] = { 0 }, present = 0;
	size_t count =
		choose_pages(pts_stats_read_once(source, "/proc/%d/maps", process->pid), pages);

	if (count && syscall(SYS_move_pages, process->pid, count, pages, NULL, places, 0)) {
		if (errno == EPERM || errno == ENOSYS)
			pts_series_lack(source->series, "NUMA placement", "move_pages: %m");
		return;
	}
	for (size_t i = 0; i < count; i++) {
		if (places[i] >= 0 && places[i] < MAX_NUMA_NODES) {
			hits[places[i]]++;
			present++;
		}
	}
	PTS_EACH_NAME(name, present ? pts_stats_list(source, "/sys/devices/system/node") : "") {
		unsigned node;

		if (sscanf(name, "node%u", &node) == 1 && node < MAX_NUMA_NODES)
			pts_series_put(pts_series_of(source->series, PTS_METRIC_RANK_NUMA,
						     name + strlen("node"), process->number),
				       source->now, resident / present * hits[node]);
	}
}
