/* What was seen of one thread besides its calls: its samples and its stalls, in order of time. */
#ifndef PTS_ANALYSIS_SIGHTINGS_H
#define PTS_ANALYSIS_SIGHTINGS_H

#include "analysis/examine.h"
#include "analysis/mix.h"

struct pts_sighting {
	int64_t at;		    /* Of a stall: its end. */
	struct pts_ingredient what; /* share is in ns. */
	bool is_outside_mpi;	    /* For certain. */
};

enum pts_feed_kind {
	PTS_FEED_SAMPLES, /* Outside MPI. */
	PTS_FEED_KERNEL,  /* Samples inside MPI that show faults, reclaim or a file system. */
	PTS_FEED_DELAYS,  /* Waits for a CPU; without eBPF, all time off the CPU. */
	PTS_FEED_SLEEPS,
	PTS_FEEDS
};

/* A cursor for each would take too much memory at scale, so feeds are read some way ahead. */
struct pts_feed {
	PTS_ARRAY(struct pts_sighting) ahead;
	size_t next;
	struct pts_chunk_place resume;
	int64_t read_until;
	bool has_begun, has_ended;
};

/* It starts with rank and tid set, and the rest zero. */
struct pts_sightings {
	const struct pts_rank *rank;
	int64_t tid;
	struct pts_feed feeds[PTS_FEEDS];
	struct pts_mix profile; /* Of all samples outside MPI that have been read. */
	bool has_reasons;	/* eBPF saw why it was off the CPU. */
};

/* What serves to read the sightings of many threads, one after another. It starts with the first
 * four set, and the rest zero. */
struct pts_spotter {
	const struct pts_examination *examination;
	struct pts_stack_names *stacks;
	const char *unknown; /* The namer's PTS_UNKNOWN_CODE. */
	size_t ahead;	     /* So many sightings are read at a time, up to the end of a chunk. */
	struct pts_table causes; /* By kernel stack. */
};

void pts_sightings_release(struct pts_sightings *sightings);
/* Reads on, until the feeds hold all that they have of span. What is earlier may go. */
PTS_MUST_CHECK int pts_sightings_reach(struct pts_sightings *sightings, struct pts_spotter *spotter,
				       struct pts_span span, struct pts_err *err);

/* Takes the next one if it is no later than until. It is valid until more are read. */
static inline const struct pts_sighting *pts_feed_take(struct pts_feed *feed, int64_t until)
{
	if (feed->next == feed->ahead.count || feed->ahead.items[feed->next].at > until)
		return NULL;
	return &feed->ahead.items[feed->next++];
}

#endif
