/* Each CPU's time, from /proc/stat. Its unit, USER_HZ, is a hundredth of a second. */
#include "agent/stats_collectors.h"

/* Time in guests is part of USER and NICE already. */
enum field {
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IO_WAIT,
	HARD_IRQ,
	SOFT_IRQ,
	STEAL,
	FIELDS
};

static void collect_line(struct pts_stats_source *source, const char *number)
{
	size_t length = strspn(number, "0123456789");
	char cpu[12] = "";
	int64_t ticks[FIELDS];

	if (!length || length >= sizeof(cpu))
		return;
	memcpy(cpu, number, length);
	pts_stats_numbers(number + length, ticks, FIELDS);
	pts_stats_put(source, PTS_METRIC_CPU_USER, cpu, ticks[USER] + ticks[NICE], 1);
	pts_stats_put(source, PTS_METRIC_CPU_KERNEL, cpu, ticks[SYSTEM], 1);
	pts_stats_put(source, PTS_METRIC_CPU_INTERRUPTS, cpu, ticks[HARD_IRQ] + ticks[SOFT_IRQ], 1);
	pts_stats_put(source, PTS_METRIC_CPU_STEAL, cpu, ticks[STEAL], 1);
	pts_stats_put(source, PTS_METRIC_CPU_IDLE, cpu, ticks[IDLE] + ticks[IO_WAIT], 1);
}

void pts_collect_cpu(struct pts_stats_source *source)
{
	const char *line = pts_stats_read(source, "/proc/stat");

	if (!*line)
		pts_series_lack(source->series, "CPU", "/proc/stat cannot be read");
	for (; !strncmp(line, "cpu", strlen("cpu")); line = pts_next_line(line))
		collect_line(source, line + strlen("cpu"));
}
