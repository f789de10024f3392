/* Whole disks, from /proc/diskstats. Partitions would count the same requests again. */
#include "agent/stats_collectors.h"

#define SECTOR_BYTES 512 /* Whatever the device's own size is. */

enum field {
	READS,
	SECTORS_READ = 2,
	WRITES = 4,
	SECTORS_WRITTEN = 6,
	BUSY_MS = 9,
	FIELDS
};

static bool is_whole_disk(struct pts_stats_source *source, const char *name)
{
	PTS_EACH_NAME(disk, pts_stats_list(source, "/sys/block"))
		if (!strcmp(disk, name))
			return true;
	return false;
}

void pts_collect_disks(struct pts_stats_source *source)
{
	bool found = false;

	PTS_EACH_LINE(line, pts_stats_read(source, "/proc/diskstats")) {
		const char *start = line + strspn(line, " 0123456789");
		size_t length = strcspn(start, " \n");
		char name[32] = "";
		int64_t fields[FIELDS];

		if (length >= sizeof(name))
			continue;
		memcpy(name, start, length);
		pts_stats_numbers(start + length, fields, FIELDS);
		if ((!fields[READS] && !fields[WRITES]) || !is_whole_disk(source, name))
			continue;
		found = true;
		pts_stats_put(source, PTS_METRIC_DISK_READ, name, fields[SECTORS_READ],
			      SECTOR_BYTES);
		pts_stats_put(source, PTS_METRIC_DISK_WRITTEN, name, fields[SECTORS_WRITTEN],
			      SECTOR_BYTES);
		pts_stats_limit(source, PTS_METRIC_DISK_BUSY, name,
				pts_metrics[PTS_METRIC_DISK_BUSY].steps);
		pts_stats_put(source, PTS_METRIC_DISK_BUSY, name, fields[BUSY_MS], 1);
	}
	if (!found)
		pts_series_lack(source->series, "disks", "the node has no local disk in use");
}
