#include "agent/timebase.h"

#include <string.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/system.h"
#include "mpi-shim/cycles.h"

#define READ_ATTEMPTS 5

/* The one that this thread used last. Stamps come in runs. */
static __thread struct pts_stretch stretch;
static __thread const struct pts_timebase *stretch_owner;

/* The narrowest of several brackets, since any one can be interrupted. */
static struct pts_anchor read_anchor(void)
{
	struct pts_anchor best = { 0 };
	int64_t best_width = INT64_MAX;

	for (int i = 0; i < READ_ATTEMPTS; i++) {
		int64_t before = pts_clock_ns(CLOCK_MONOTONIC);
		uint64_t cycles = pts_cycles();
		int64_t width = pts_clock_ns(CLOCK_MONOTONIC) - before;

		if (width < best_width) {
			best_width = width;
			best = (struct pts_anchor){ cycles, before + width / 2 };
		}
	}
	return best;
}

/* Old anchors only serve the entries of long calls, so every second one of the older half goes. */
static void thin_anchors(struct pts_timebase *timebase)
{
	size_t kept = 0;

	for (size_t i = 0; i < timebase->count; i++)
		if (i % 2 == 0 || i >= timebase->count / 2)
			timebase->anchors[kept++] = timebase->anchors[i];
	timebase->count = kept;
	timebase->latest_used = 0;
}

static void add_anchor(struct pts_timebase *timebase)
{
	struct pts_anchor anchor = read_anchor();

	if (timebase->count == PTS_TIMEBASE_ANCHORS)
		thin_anchors(timebase);
	if (!timebase->count || anchor.cycles > timebase->anchors[timebase->count - 1].cycles)
		timebase->anchors[timebase->count++] = anchor;
}

void pts_timebase_init(struct pts_timebase *timebase)
{
	char source[64];

	pts_read_line(source, sizeof(source),
		      "/sys/devices/system/clocksource/clocksource0/current_clocksource");
	timebase->use_cycle_counter = !strcmp(source, PTS_CYCLE_CLOCKSOURCE);
	timebase->count = timebase->latest_used = 0;
	pthread_mutex_init(&timebase->lock, NULL);
	stretch_owner = NULL;
	while (timebase->count < 2)
		add_anchor(timebase);
}

static int64_t look_up(struct pts_timebase *timebase, uint64_t stamp)
{
	PTS_HOLD(&timebase->lock);
	const struct pts_anchor *anchors = timebase->anchors;

	/* Only interpolating keeps the mapping one rising function, whenever a stamp is drained. */
	if (stamp > anchors[timebase->count - 1].cycles)
		add_anchor(timebase);
	if (stamp >= anchors[timebase->count - 1].cycles)
		return anchors[timebase->count - 1].ns;
	if (stamp <= anchors[0].cycles)
		return anchors[0].ns;

	size_t i = timebase->latest_used;

	while (stamp < anchors[i].cycles)
		i--;
	while (stamp >= anchors[i + 1].cycles)
		i++;
	timebase->latest_used = i;
	stretch_owner = timebase;
	stretch.from = anchors[i];
	stretch.cycles = anchors[i + 1].cycles - anchors[i].cycles;
	stretch.ns_per_cycle = (double)(anchors[i + 1].ns - anchors[i].ns) / (double)stretch.cycles;
	return pts_stretch_to_ns(&stretch, stamp);
}

int64_t pts_timebase_to_ns(struct pts_timebase *timebase, uint64_t stamp)
{
	if (!timebase->use_cycle_counter)
		return (int64_t)stamp;
	if (stretch_owner == timebase && pts_stretch_has(&stretch, stamp))
		return pts_stretch_to_ns(&stretch, stamp);
	return look_up(timebase, stamp);
}

uint64_t pts_timebase_stamp(const struct pts_timebase *timebase)
{
	return timebase->use_cycle_counter ? pts_cycles() : (uint64_t)pts_clock_ns(CLOCK_MONOTONIC);
}

double pts_timebase_ns_per_stamp(struct pts_timebase *timebase)
{
	if (!timebase->use_cycle_counter)
		return 1;
	const struct pts_anchor now = read_anchor();
	PTS_HOLD(&timebase->lock);

	return (double)(now.ns - timebase->anchors[0].ns) /
	       (double)(now.cycles - timebase->anchors[0].cycles);
}

struct pts_stretch pts_timebase_latest_stretch(const struct pts_timebase *timebase)
{
	return stretch_owner == timebase ? stretch : (struct pts_stretch){ 0 };
}
