/* What matching.c keeps for each rank. */
#ifndef PTS_MERGE_MATCHING_SIDE_H
#define PTS_MERGE_MATCHING_SIDE_H

#include "merge/matching_link.h"
#include "merge/matching_survey.h"

#define RECENT_PEER_BITS 4
#define MORE_PROBES 3
#define RECENT_COMMS 8

/* Of a receive that may have taken a message unseen. Peer and tag may be wildcards. */
struct doubt {
	int64_t comm, peer, tag;
};

struct posted {
	struct pts_receive receive;
	int64_t order;	       /* The highest request so far, for searching. */
	struct pts_link *link; /* Once it has a number. */
};

struct comm {
	int64_t id, key;
};

struct recent_link {
	int peer;
	struct pts_link *link;
};

struct side {
	const struct pts_rank *rank;
	struct pts_gaps gaps;
	/* They rise with each gap, and when what follows cannot be trusted. */
	int64_t send_epoch, receive_epoch;
	struct pts_soundness sound; /* Its sends count down as they pass. */
	struct pts_queue posted;    /* In posting order; the first is open. */
	int64_t highest_request;
	struct pts_table doubts;
	struct pts_table promised; /* int64_t requests of late receives that their links have. */
	struct pts_survey survey;
	bool is_surveyed;
	struct pts_table comms; /* By id. */
	/* The tables are too slow to ask for each event. */
	struct comm recent_comms[RECENT_COMMS];
	struct recent_link recent_links[2][(1 << RECENT_PEER_BITS) + MORE_PROBES];
};

#endif
