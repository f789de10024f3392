/*
 * Between ptsample and its relay, which joins an MPI world on its behalf. The relay
 * first sends a greeting. Then, round by round, each ptsample sends a vote and all get the same one
 * back: of those with the gravest stance, that of the lowest rank.
 */
#ifndef PTS_RELAY_PROTOCOL_H
#define PTS_RELAY_PROTOCOL_H

#include <stdint.h>

struct pts_greeting {
	int32_t rank, size; /* size is 0 if there is no MPI library. */
};

/* From the gravest. */
enum pts_stance {
	PTS_STANCE_GONE, /* The relay's own vote once its ptsample has hung up: the last round. */
	PTS_STANCE_OBJECTS,
	PTS_STANCE_AGREES,
};

struct pts_vote {
	int32_t stance, rank;
	char data[32768];
};

#endif
