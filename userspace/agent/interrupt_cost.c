#include "agent/interrupt_cost.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#include "base/cleanup.h"
#include "base/clock.h"

#define SHOTS 16
/* At either end: a long gap may hold another task's turn, and a short one no interrupt. */
#define OUTLIERS 4
/* Interrupts that come faster find warm caches, and cost less than a sampler's. */
#define SPACING_NS 150000
#define AFTERMATH_NS 20000
#define RING_BYTES (128 << 10)

static int64_t longest_gap_within(int64_t ns)
{
	int64_t before = pts_clock_ns(CLOCK_MONOTONIC), end = before + ns, longest = 0;

	while (before < end) {
		int64_t now = pts_clock_ns(CLOCK_MONOTONIC);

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

static int64_t typical(int64_t gaps[SHOTS])
{
	int64_t sum = 0;

	qsort(gaps, SHOTS, sizeof(*gaps), compare_gaps);
	for (int shot = OUTLIERS; shot < SHOTS - OUTLIERS; shot++)
		sum += gaps[shot];
	return sum / (SHOTS - 2 * OUTLIERS);
}

int64_t pts_interrupt_cost_ns(void)
{
	const struct itimerspec fuse = { .it_value.tv_nsec = SPACING_NS - AFTERMATH_NS };
	PTS_AUTO(fd) int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	int64_t gaps[SHOTS];

	for (int shot = 0; shot < SHOTS; shot++) {
		timerfd_settime(timer, 0, &fuse, NULL);
		gaps[shot] = longest_gap_within(SPACING_NS);
	}
	return typical(gaps);
}

int64_t pts_interrupt_cost_of_sample_ns(struct perf_event_attr event)
{
	size_t size = getpagesize() + RING_BYTES;
	int64_t gaps[SHOTS];

	event.size = sizeof(event);
	event.sample_period = SPACING_NS;
	event.exclude_kernel = event.exclude_hv = 1;
	/* A wake-up is a further interrupt, which the sampler's large rings seldom cause. */
	event.watermark = 1;
	event.wakeup_watermark = RING_BYTES;

	PTS_AUTO(fd) int fd = syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	/* The kernel overwrites a ring that is read-only, so it never fills. */
	void *ring = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

	if (ring == MAP_FAILED)
		return 0;
	for (int shot = 0; shot < SHOTS; shot++)
		gaps[shot] = longest_gap_within(SPACING_NS);
	munmap(ring, size);
	return typical(gaps);
}
