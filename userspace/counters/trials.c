#include "counters/trials.h"

#include <sys/ioctl.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "counters/perf_events.h"
#include "counters/scaling.h"

#define TRIALS 5
/* Of any event, for the kernel's lists and clocks. A trial shows only what a counter adds. */
#define BOOKKEEPING_NS 50

static int open_on_caller(struct perf_event_attr attr)
{
	attr.disabled = 0;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	return pts_perf_events_open(attr, 0, -1, -1);
}

static bool has_run_throughout(int fd)
{
	struct pts_event_totals totals;

	return fd >= 0 && read(fd, &totals, sizeof(totals)) == sizeof(totals) &&
	       totals.running_ns && totals.running_ns == totals.enabled_ns;
}

bool pts_trials_fit_at_once(const struct pts_plan *plan)
{
	int fds[PTS_MAX_COUNTERS];
	size_t count = 0;
	bool fit = true;

	for (size_t i = 0; i < plan->event_count; i++)
		if (!plan->events[i].of_node)
			fds[count++] = open_on_caller(plan->events[i].attr);
	for (size_t i = 0; i < count; i++)
		fit &= has_run_throughout(fds[i]);
	for (size_t i = 0; i < count; i++)
		pts_drop_fd(&fds[i]);
	return fit;
}

static int64_t stop_and_start_ns(struct perf_event_attr attr)
{
	PTS_AUTO(fd) int fd = open_on_caller(attr);
	int64_t least = INT64_MAX;

	if (fd < 0)
		return 0;
	for (int i = 0; i < TRIALS; i++) {
		int64_t start = pts_clock_ns(CLOCK_MONOTONIC);

		ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);

		int64_t ns = pts_clock_ns(CLOCK_MONOTONIC) - start;

		least = MIN(least, ns);
	}
	return least;
}

int64_t pts_trials_switch_ns(const struct pts_plan *plan)
{
	const struct perf_event_attr nothing = { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
						 .exclude_kernel = 1 };
	int64_t calls_ns = plan->event_count ? stop_and_start_ns(nothing) : 0, total = 0;

	for (size_t i = 0; i < plan->event_count; i++) {
		if (plan->events[i].of_node)
			continue;
		int64_t added_ns = stop_and_start_ns(plan->events[i].attr) - calls_ns;

		total += BOOKKEEPING_NS + MAX(added_ns, 0);
	}
	return total;
}
