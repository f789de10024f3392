/*
 * The bytes that a rank may add to the log: under 40 MB in a day, which leaves 10 of 50 for what
 * is recorded of the node. Instants are in ns on CLOCK_REALTIME.
 */
#ifndef PTS_AGENT_RATION_H
#define PTS_AGENT_RATION_H

#include "agent/pace.h"
#include "loader/protocol.h"

enum pts_ration {
	PTS_RATION_EVENTS,
	PTS_RATION_SAMPLES, /* With their stacks, time off the CPU, and its causes. */
	PTS_RATION_COUNTS,  /* All that a flush writes of its own accord. */
	PTS_RATION_VISITS,  /* Of regions. A rank that has any takes it from that of events. */
};

/* From the start of the job until now. */
double pts_ration_bytes(enum pts_ration ration, const struct pts_pace *pace, int64_t now);

/* How many values of node statistics may be logged for each rank, by an agent of this age. */
int64_t pts_ration_readings(int64_t age_ns);

/*
 * The pace suits most programs. One with many threads, sites or peers outruns its ration even so,
 * and its node thins ahead of the pace.
 */
struct pts_thinning {
	enum pts_ration ration;
	unsigned factor; /* A power of two that never falls. Starts as 1. */
	double excess;	 /* Of bytes over the ration, at the latest review. */
};

void pts_thinning_follow_pace(struct pts_thinning *thinning, const struct pts_pace *pace,
			      int64_t now);
/* After a flush that was due. Doubles the factor if the excess has grown. */
void pts_thinning_review(struct pts_thinning *thinning, const struct pts_pace *pace, int64_t now,
			 double bytes_per_rank);

/* Switches of MPI_Pcontrol that a rank may have logged, beyond its first. */
uint64_t pts_ration_switches(const struct pts_pace *pace, int64_t now);

#endif
