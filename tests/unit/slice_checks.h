/* Runs a pass over a hand-written recording, and checks what slice.h promises of each slice. */
#ifndef PTS_TESTS_SLICE_CHECKS_H
#define PTS_TESTS_SLICE_CHECKS_H

#include "analysis/examine.h"
#include "fake_trace.h"
#include "profile_checks.h"

/* Times are in ms. The texts hold only the start of a long run. */
struct examined {
	/* Given, each 0 for the usual. */
	struct pts_span window;
	int64_t slice_calls, most_events;

	/*
	 * A line for each lane of each slice: "Recv 0-32 <1@30" waited for lane 1, which came at
	 * 30. "w5" is work between polls, "?" an unknown partner, and "|40" the lane's end.
	 */
	char steps[2048];
	char spans[512]; /* "0-10x2": a slice and its weight. */
	int slices, unresolved;
	double run_ms, waits_ms[FAKE_MAX_RANKS]; /* Weighted. */
	int64_t ends_ns[FAKE_MAX_RANKS];
	struct pts_extent extent;
};

void examine(const struct fake_recording *recording, struct examined *examined);

#endif
