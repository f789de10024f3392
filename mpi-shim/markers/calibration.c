#include "mpi-shim/markers/calibration.h"

#include <sys/param.h>

#include "mpi-shim/markers/marker.h"
#include "mpi-shim/markers/memory.h"
#include "mpi-shim/markers/names.h"

#define TRIALS 5
#define CALLS 64
#define PS_PER_NS 1000

/* A thread that no agent reads. Its ring has no room, as for a region that is hot. */
static struct pts_marker_thread thread;
static struct pts_marker_visits visits;
static struct pts_marker_values values;
static struct pts_marker marker;

static void visit(uint32_t name)
{
	pts_marker_begin(&marker, pts_marker_names_find_again(name));
	pts_marker_end(&marker, pts_marker_names_find_again(name));
}

static void give_value(uint32_t name)
{
	pts_marker_count(&marker, pts_marker_names_find_again(name), 1);
}

/* The least of several trials, since any one can be interrupted. */
static uint32_t cost_ps(void (*call)(uint32_t name), uint32_t name, void *block)
{
	int64_t least = PTS_NS_PER_MS;

	marker.shared = &thread;
	marker.slots[name].block = block;
	for (int trial = 0; trial < TRIALS; trial++) {
		int64_t start = pts_clock_ns(CLOCK_MONOTONIC);

		for (int i = 0; i < CALLS; i++)
			call(name);
		int64_t taken = pts_clock_ns(CLOCK_MONOTONIC) - start;

		least = MIN(least, taken);
	}
	return MAX(least * PS_PER_NS / CALLS, 1);
}

void pts_markers_calibrate(uint32_t name)
{
	PTS_STORE(pts_markers_memory.header->visit_ps, cost_ps(visit, name, &visits));
	PTS_STORE(pts_markers_memory.header->value_ps, cost_ps(give_value, name, &values));
}
