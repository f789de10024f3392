#include "agent/interrupt_cost.h"

#include <sys/param.h>
#include <sys/timerfd.h>

#include "base/cleanup.h"
#include "base/clock.h"

#define SHOTS 16
/* The longest gaps may hold another task's turn. */
#define OUTLIERS 4
/* Interrupts that come faster find warm caches, and cost less than a sampler's. */
#define FUSE_NS 130000
#define AFTERMATH_NS 20000

static int64_t gap_of_one_shot(int timer)
{
	int64_t due = pts_clock_ns(CLOCK_MONOTONIC) + FUSE_NS, longest = 0;
	const struct itimerspec shot = { .it_value = { due / PTS_NS_PER_S, due % PTS_NS_PER_S } };

	timerfd_settime(timer, TFD_TIMER_ABSTIME, &shot, NULL);
	for (int64_t before = pts_clock_ns(CLOCK_MONOTONIC); before < due + AFTERMATH_NS;) {
		int64_t now = pts_clock_ns(CLOCK_MONOTONIC);

		if (now >= due)
			longest = MAX(longest, now - before);
		before = now;
	}
	return longest;
}

static int compare_gaps(const void *left, const void *right)
{
	const int64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

int64_t pts_interrupt_cost_ns(void)
{
	PTS_AUTO(fd) int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	int64_t gaps[SHOTS], sum = 0;

	for (int shot = 0; shot < SHOTS; shot++)
		gaps[shot] = gap_of_one_shot(timer);
	qsort(gaps, SHOTS, sizeof(*gaps), compare_gaps);
	for (int shot = OUTLIERS; shot < SHOTS - OUTLIERS; shot++)
		sum += gaps[shot];
	return sum / (SHOTS - 2 * OUTLIERS);
}
