/*
 * Without eBPF, only a scan of /proc names the other processes that use the CPUs. Anyone may read
 * any process's CPU clock, which is ten times cheaper than its stat file: that is left for the few
 * whose clocks have moved.
 */
#include <inttypes.h>

#include "agent/stats_collectors.h"
#include "base/clock.h"

#define MAX_PROCESSES 16384
#define MAX_NAMES 512
#define KERNEL_THREAD 0x200000 /* PF_KTHREAD */
#define STEP_NS (PTS_NS_PER_S / pts_metrics[PTS_METRIC_CPU_OTHER].steps)

struct bystander {
	int64_t logged_ns; /* Its CPU time, as far as it is in the log or was before our time. */
	int64_t seen_at;
};

void pts_bystanders_release(struct pts_bystanders *bystanders)
{
	pts_table_clear(&bystanders->by_pid);
	pts_table_clear(&bystanders->names);
}

static bool is_of_the_job(const struct pts_bystanders *bystanders, pid_t pid)
{
	return pts_table_find(bystanders->job, &pid, sizeof(pid));
}

static void log_time(struct pts_stats_source *source, struct pts_bystanders *bystanders, pid_t pid,
		     int64_t steps)
{
	enum {
		PARENT = 1,
		FLAGS = 6,
		LAST_CPU = 36,
		FIELDS
	};
	const char *stat = pts_stats_read_once(source, "/proc/%d/stat", pid);
	const char *name = strchr(stat, '('), *rest = pts_stats_after_name(stat);
	char instance[48];
	int64_t fields[FIELDS];

	pts_stats_numbers(rest, fields, FIELDS);
	if (!name || fields[LAST_CPU] < 0 || is_of_the_job(bystanders, (pid_t)fields[PARENT]))
		return;
	snprintf(instance, sizeof(instance),
		 fields[FLAGS] & KERNEL_THREAD ? "%" PRId64 " [%.*s]" : "%" PRId64 " %.*s",
		 fields[LAST_CPU], (int)(rest - name - 2), name + 1);
	if (pts_table_count(&bystanders->names) < MAX_NAMES)
		pts_table_obtain(&bystanders->names, instance, strlen(instance), 1, NULL);
	if (!pts_table_find(&bystanders->names, instance, strlen(instance)))
		snprintf(instance, sizeof(instance), "%" PRId64 " (more)", fields[LAST_CPU]);
	pts_series_add(pts_series_of(source->series, PTS_METRIC_CPU_OTHER, instance, 0),
		       bystanders->scanned_at, source->now, steps);
}

static void look_at(struct pts_stats_source *source, struct pts_bystanders *bystanders, pid_t pid)
{
	struct timespec used;
	clockid_t clock;

	if (is_of_the_job(bystanders, pid) || clock_getcpuclockid(pid, &clock) ||
	    clock_gettime(clock, &used))
		return;
	int64_t used_ns = used.tv_sec * PTS_NS_PER_S + used.tv_nsec;
	struct bystander *bystander =
		pts_table_obtain(&bystanders->by_pid, &pid, sizeof(pid), sizeof(*bystander), NULL);

	if (!bystander)
		return;
	bystander->seen_at = source->now;
	if (!bystanders->scanned_at || used_ns < bystander->logged_ns)
		bystander->logged_ns = used_ns;

	int64_t steps = (used_ns - bystander->logged_ns) / STEP_NS;

	bystander->logged_ns += steps * STEP_NS;
	if (steps)
		log_time(source, bystanders, pid, steps);
}

void pts_collect_bystanders(struct pts_stats_source *source, struct pts_bystanders *bystanders)
{
	PTS_AUTO(listing) DIR *proc = opendir("/proc");
	int left = MAX_PROCESSES;

	for (struct dirent *entry; proc && left && (entry = readdir(proc)); left--)
		if (atoi(entry->d_name) > 0)
			look_at(source, bystanders, atoi(entry->d_name));
	if (!left) {
		pts_series_lack(source->series, "other processes",
				"only the first %d in /proc are looked at", MAX_PROCESSES);
	}
	PTS_TABLE_EACH(struct bystander, bystander, &bystanders->by_pid)
		if (bystander->seen_at != source->now)
			pts_table_remove(&bystanders->by_pid, bystander);
	bystanders->scanned_at = source->now;
}
