/*
 * How a long job's record thins out. Everything periodic obeys one factor, which is 1 at first and
 * then doubles whenever the job's age does, so that a log grows with the logarithm of the run.
 *
 * These are pure functions of the wall clock: all nodes agree without a word between them.
 */
#ifndef PTS_AGENT_PACE_H
#define PTS_AGENT_PACE_H

#include <stdbool.h>

#include "base/clock.h"

/* With it a day holds as much as 1,520 s at full detail. */
#define PTS_DEFAULT_THIN_AFTER_NS (300 * PTS_NS_PER_S)
#define PTS_PACE_MAX_FACTOR 4096

/* Instants are in ns on CLOCK_REALTIME. All zeros never thins. */
struct pts_pace {
	int64_t start;
	int64_t thin_after_ns; /* The job's age at the first doubling. */
};

/*
 * For an agent that starts now. If the job seems to have started long ago or not yet, this node's
 * clock may be wrong, and must not decide how much is recorded: the job then starts now.
 */
void pts_pace_join(struct pts_pace *pace, int64_t now);

/* A power of two, up to PTS_PACE_MAX_FACTOR. */
unsigned pts_pace_factor(const struct pts_pace *pace, int64_t now);

/*
 * For work that is done every interval_ns in a young job: whether its turn has come since it was
 * last asked at the instant previous. Turns are at multiples of the thinned interval.
 */
bool pts_pace_is_due(const struct pts_pace *pace, int64_t interval_ns, int64_t previous,
		     int64_t now);

/* The job's age with each moment divided by its factor: what a log's size is proportional to. */
int64_t pts_pace_thinned_age_ns(const struct pts_pace *pace, int64_t now);

#endif
