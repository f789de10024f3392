/* The node's memory and the job's cgroup: how full they are, and what that has led to. */
#include "agent/stats_collectors.h"

#define KIB 1024
#define MIB (1 << 20)
/* The first version of cgroups gives nearly INT64_MAX for no limit. */
#define NO_LIMIT (INT64_MAX / 2)

/* In whole MiB, so that a level which only trembles is not logged. */
static void put_level(struct pts_stats_source *source, enum pts_metric metric, const char *instance,
		      int64_t bytes, int64_t capacity)
{
	if (bytes < 0)
		return;
	pts_stats_limit(source, metric, instance, capacity);
	pts_stats_put(source, metric, instance, bytes / MIB, MIB);
}

void pts_collect_memory(struct pts_stats_source *source)
{
	const char *text = pts_stats_read(source, "/proc/meminfo");
	int64_t total = pts_stats_field(text, "MemTotal:") * KIB;
	int64_t available = pts_stats_field(text, "MemAvailable:") * KIB;
	int64_t swap = pts_stats_field(text, "SwapTotal:") * KIB;

	if (available < 0)
		pts_series_lack(source->series, "memory", "/proc/meminfo cannot be read");
	else
		put_level(source, PTS_METRIC_MEMORY_USED, "", total - available, total);
	if (swap > 0)
		put_level(source, PTS_METRIC_SWAP_USED, "",
			  swap - pts_stats_field(text, "SwapFree:") * KIB, swap);
}

/* Of those that the kernel has; -1 if it has none. keys ends with NULL. */
static int64_t sum_fields(const char *text, const char *const *keys)
{
	int64_t sum = -1;

	for (; *keys; keys++) {
		int64_t value = pts_stats_field(text, *keys);

		if (value >= 0)
			sum = sum < 0 ? value : sum + value;
	}
	return sum;
}

/* Linux 5.9 split the first into the other two. */
static const char *const refetched[] = { "workingset_refault ", "workingset_refault_anon ",
					 "workingset_refault_file ", NULL };

void pts_collect_reclaim(struct pts_stats_source *source)
{
	static const char *const stolen[] = { "pgsteal_anon ", "pgsteal_file ", NULL };
	static const char *const stalls[] = { "allocstall_dma32 ", "allocstall_normal ",
					      "allocstall_movable ", NULL };
	const char *text = pts_stats_read(source, "/proc/vmstat");
	int page = getpagesize();

	pts_stats_put(source, PTS_METRIC_SWAP_IN, "", pts_stats_field(text, "pswpin "), page);
	pts_stats_put(source, PTS_METRIC_SWAP_OUT, "", pts_stats_field(text, "pswpout "), page);
	pts_stats_put(source, PTS_METRIC_MEMORY_RECLAIMED, "", sum_fields(text, stolen), page);
	pts_stats_put(source, PTS_METRIC_MEMORY_REFETCHED, "", sum_fields(text, refetched), page);
	pts_stats_put(source, PTS_METRIC_MEMORY_STALLS, "", sum_fields(text, stalls), 1);
	pts_stats_put(source, PTS_METRIC_MEMORY_KILLS, "", pts_stats_field(text, "oom_kill "), 1);
}

/* Of the first line: "some avg10=0.00 avg60=0.00 avg300=0.00 total=MICROSECONDS". */
static int64_t stalled_ms(const char *text)
{
	const char *total = strstr(text, "total=");

	return total ? atoll(total + strlen("total=")) / 1000 : -1;
}

void pts_collect_pressure(struct pts_stats_source *source)
{
	PTS_EACH_NAME(resource, "cpu\0memory\0io\0") {
		int64_t ms = stalled_ms(pts_stats_read(source, "/proc/pressure/%s", resource));

		pts_stats_put(source, PTS_METRIC_PRESSURE, resource, ms, 1);
		if (ms < 0)
			pts_series_lack(source->series, "pressure",
					"/proc/pressure is off; boot the kernel with psi=1");
	}
}

/* -1 if the folder is no memory cgroup. */
static int64_t limit_of(struct pts_stats_source *source, const char *folder, bool is_unified)
{
	int64_t lowest = -1, limit;

	PTS_EACH_NAME(file, is_unified ? "max\0high\0" : "limit_in_bytes\0") {
		const char *text = pts_stats_read_once(source, "%s/memory.%s", folder, file);

		pts_stats_numbers(text, &limit, 1);
		if (limit < 0 || limit > NO_LIMIT)
			limit = NO_LIMIT;
		if (*text && (lowest < 0 || limit < lowest))
			lowest = limit;
	}
	return lowest;
}

/* A batch system sets the limit on the job, and puts each task in a cgroup below that. */
void pts_cgroup_consider(struct pts_stats_source *source, pid_t pid)
{
	const char *text = pts_stats_read_once(source, "/proc/%d/cgroup", pid);
	const char *old = strstr(text, ":memory:"), *unified = strstr(text, "0::");
	char folder[sizeof(source->cgroup)];

	if (!old && !unified)
		return;
	const char *path = old ? old + strlen(":memory:") : unified + strlen("0::");
	const char *mount = old ? PTS_CGROUPS "/memory" : PTS_CGROUPS;

	snprintf(folder, sizeof(folder), "%s%.*s", mount, (int)strcspn(path, "\n"), path);
	for (; strlen(folder) >= strlen(mount); *strrchr(folder, '/') = '\0') {
		int64_t limit = limit_of(source, folder, !old);

		if (limit < 0 || (*source->cgroup && limit >= source->cgroup_limit))
			continue;
		memcpy(source->cgroup, folder, sizeof(folder));
		source->cgroup_limit = limit;
		source->cgroup_is_unified = !old;
	}
}

static int64_t cgroup_field(struct pts_stats_source *source, const char *file, const char *key)
{
	return pts_stats_field(pts_stats_read(source, "%s/memory.%s", source->cgroup, file), key);
}

static void collect_unified(struct pts_stats_source *source, const char *name)
{
	static const char *const hits[] = { "high ", "max ", NULL };
	static const struct {
		const char *resource;
		enum pts_metric metric;
	} pressures[] = {
		{ "cpu", PTS_METRIC_CGROUP_CPU_PRESSURE },
		{ "memory", PTS_METRIC_CGROUP_MEMORY_PRESSURE },
		{ "io", PTS_METRIC_CGROUP_IO_PRESSURE },
	};
	const char *text = pts_stats_read(source, "%s/memory.events", source->cgroup);

	pts_stats_put(source, PTS_METRIC_CGROUP_LIMIT_HITS, name, sum_fields(text, hits), 1);
	pts_stats_put(source, PTS_METRIC_CGROUP_KILLS, name, pts_stats_field(text, "oom_kill "), 1);
	pts_stats_put(source, PTS_METRIC_CGROUP_RECLAIMED, name,
		      cgroup_field(source, "stat", "pgsteal "), getpagesize());
	for (size_t i = 0; i < PTS_COUNT(pressures); i++) {
		text = pts_stats_read(source, "%s/%s.pressure", source->cgroup,
				      pressures[i].resource);
		pts_stats_put(source, pressures[i].metric, name, stalled_ms(text), 1);
	}
}

static void collect_refetched(struct pts_stats_source *source, const char *name)
{
	static const char *const with_children[] = { "total_workingset_refault_anon ",
						     "total_workingset_refault_file ", NULL };
	const char *text = pts_stats_read(source, "%s/memory.stat", source->cgroup);

	pts_stats_put(source, PTS_METRIC_CGROUP_REFETCHED, name,
		      sum_fields(text, source->cgroup_is_unified ? refetched : with_children),
		      getpagesize());
}

void pts_collect_cgroup(struct pts_stats_source *source)
{
	if (!*source->cgroup) {
		pts_series_lack(source->series, "cgroup",
				"the job has no memory cgroup under " PTS_CGROUPS);
		return;
	}
	const char *name = strrchr(source->cgroup, '/') + 1;
	const char *usage = source->cgroup_is_unified ? "current" : "usage_in_bytes";

	name = *name ? name : "/";
	put_level(source, PTS_METRIC_CGROUP_MEMORY, name, cgroup_field(source, usage, ""),
		  source->cgroup_limit < NO_LIMIT ? source->cgroup_limit : 0);
	collect_refetched(source, name);
	if (source->cgroup_is_unified) {
		collect_unified(source, name);
		return;
	}
	pts_stats_put(source, PTS_METRIC_CGROUP_LIMIT_HITS, name,
		      cgroup_field(source, "failcnt", ""), 1);
	pts_stats_put(source, PTS_METRIC_CGROUP_KILLS, name,
		      cgroup_field(source, "oom_control", "oom_kill "), 1);
	pts_series_lack(source->series, "cgroup pressure and reclaim",
			"the memory controller is in version 1 of cgroups");
}
