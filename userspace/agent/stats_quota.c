/* The CPU quota of the job's cgroup, which stops its tasks even while CPUs idle. */
#include "agent/stats_collectors.h"

/* In CPUs; 0 if the folder sets none. */
static double quota_of(struct pts_stats_source *source, const char *folder, bool is_unified)
{
	int64_t us[2]; /* The quota and its period. */

	if (is_unified) {
		pts_stats_numbers(pts_stats_read_once(source, "%s/cpu.max", folder), us, 2);
	} else {
		us[0] = atoll(pts_stats_read_once(source, "%s/cpu.cfs_quota_us", folder));
		us[1] = atoll(pts_stats_read_once(source, "%s/cpu.cfs_period_us", folder));
	}
	return us[0] > 0 && us[1] > 0 ? (double)us[0] / (double)us[1] : 0;
}

void pts_quota_consider(struct pts_stats_source *source, pid_t pid)
{
	const char *text = pts_stats_read_once(source, "/proc/%d/cgroup", pid);
	const char *old = strstr(text, ":cpu:") ?: strstr(text, ":cpu,cpuacct:");
	const char *line = old ?: strstr(text, "0::");
	char folder[sizeof(source->quota_cgroup)];

	if (!line)
		return;
	const char *path = line + strcspn(line, "/");
	const char *mount = old ? PTS_CGROUPS "/cpu" : PTS_CGROUPS;

	snprintf(folder, sizeof(folder), "%s%.*s", mount, (int)strcspn(path, "\n"), path);
	for (; strlen(folder) >= strlen(mount); *strrchr(folder, '/') = '\0') {
		double cpus = quota_of(source, folder, !old);

		if (cpus > 0 && (!*source->quota_cgroup || cpus < source->quota_cpus)) {
			memcpy(source->quota_cgroup, folder, sizeof(folder));
			source->quota_cpus = cpus;
		}
	}
}

void pts_collect_quota(struct pts_stats_source *source)
{
	if (!*source->quota_cgroup)
		return;
	const char *name = strrchr(source->quota_cgroup, '/') + 1;
	const char *text = pts_stats_read(source, "%s/cpu.stat", source->quota_cgroup);
	int64_t us = pts_stats_field(text, "throttled_usec ");
	int64_t ns = us < 0 ? pts_stats_field(text, "throttled_time ") : us * 1000;

	if (ns >= 0)
		pts_stats_put(source, PTS_METRIC_CGROUP_THROTTLED, *name ? name : "/", ns / 1000000,
			      1);
}
