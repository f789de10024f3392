#include "counters/perf_events.h"

#include <sys/syscall.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/system.h"
#include "counters/units.h"

int pts_perf_events_open(struct perf_event_attr attr, pid_t tid, int cpu, int leader)
{
	attr.size = sizeof(attr);
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;

	int fd = (int)syscall(SYS_perf_event_open, &attr, tid, cpu, leader, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

/* "0-3,8" */
static void parse_cpus(char *list, cpu_set_t *out)
{
	CPU_ZERO(out);
	while (*list) {
		long first = strtol(list, &list, 10);
		long last = *list == '-' ? strtol(list + 1, &list, 10) : first;

		for (long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
			CPU_SET(cpu, out);
		list += *list != '\0';
	}
}

void pts_perf_events_cpus(const struct pts_planned_event *event, cpu_set_t *out)
{
	PTS_AUTO(listing) DIR *units = opendir(PTS_UNITS_FOLDER);
	char list[4096] = "", type[16];

	for (const struct dirent *unit; units && (unit = readdir(units));)
		if (pts_read_line(type, sizeof(type), PTS_UNITS_FOLDER "/%s/type", unit->d_name) &&
		    strtoul(type, NULL, 10) == event->attr.type)
			pts_read_line(list, sizeof(list), PTS_UNITS_FOLDER "/%s/cpumask",
				      unit->d_name);
	if (!*list)
		pts_read_line(list, sizeof(list), "/sys/devices/system/cpu/online");
	parse_cpus(list, out);
}

int pts_perf_events_try(const struct pts_planned_event *event)
{
	cpu_set_t cpus;
	int cpu = -1;

	if (event->of_node) {
		pts_perf_events_cpus(event, &cpus);
		for (cpu = 0; cpu < CPU_SETSIZE && !CPU_ISSET(cpu, &cpus);)
			cpu++;
	}
	PTS_AUTO(fd) int fd = pts_perf_events_open(event->attr, event->of_node ? -1 : 0, cpu, -1);

	return fd < 0 ? fd : 0;
}

bool pts_perf_events_lack_pmu(void)
{
	const struct pts_planned_event instructions = {
		.attr = { PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS,
			  .exclude_kernel = 1 },
	};
	int rc = pts_perf_events_try(&instructions);

	return rc == -ENOENT || rc == -EOPNOTSUPP || rc == -ENODEV;
}
