/*
 * The memory in which a process shares its regions and counters with its agent: a header, then
 * blocks that are only ever appended. It is apart from a rank's, as it needs no MPI.
 */
#ifndef PTS_SHIM_MARKERS_SHARED_H
#define PTS_SHIM_MARKERS_SHARED_H

#include <stdbool.h>

#include "mpi-shim/shared.h"

#define PTS_MARKERS_MAGIC UINT64_C(0x316b72616d737470) /* "ptsmark1": changes with the layout. */
#define PTS_MARKER_NAMES 1024
#define PTS_MARKER_NAME_BYTES 127
#define PTS_MARKER_DEPTH 64
#define PTS_MARKER_BUCKETS 64
#define PTS_MARKER_LENGTHS 4
#define PTS_MARKER_SCALE_BITS 32

enum pts_marker_trouble {
	PTS_TROUBLE_NO_NAME,
	PTS_TROUBLE_LONG_NAME,
	PTS_TROUBLE_MANY_NAMES,
	PTS_TROUBLE_DEEP,
	PTS_TROUBLE_NOT_BEGUN,
	PTS_TROUBLE_NOT_ENDED,
	PTS_TROUBLE_BAD_VALUE,
	PTS_TROUBLE_MEMORY,
	PTS_TROUBLES
};

/* What can stop the clock of a process's regions. */
enum pts_marker_hold {
	PTS_HOLD_PAUSED = 1,
	PTS_HOLD_PCONTROL = 2,
	PTS_HOLD_FROZEN = 4,
};
#define PTS_HOLD_BITS 3
#define PTS_HOLDS ((1u << PTS_HOLD_BITS) - 1)

struct pts_markers_header {
	_Alignas(PTS_CACHE_LINE) uint64_t magic;
	uint64_t used;		     /* Publishes the blocks below this offset. */
	uint32_t visit_ps, value_ps; /* What a region's two calls cost, and a counter's one. */
	/* The first name with each trouble; PTS_MARKER_NO_NAME if it has none. */
	uint32_t troubles[PTS_TROUBLES];
	/* The agent's. */
	_Alignas(PTS_CACHE_LINE) uint64_t scale; /* ns in 2^PTS_MARKER_SCALE_BITS stamps. */
	uint64_t quota;				 /* See pts_marker_visits.written. */
	uint64_t cut;	/* A visit that began before this stamp may have a piece in the log. */
	uint64_t clock; /* Written by both sides; see pts_marker_clock(). */
};

#define PTS_MARKER_NO_NAME UINT32_MAX

enum pts_marker_block_kind {
	PTS_MARKER_BLOCK_NAME = 1,
	PTS_MARKER_BLOCK_THREAD,
	PTS_MARKER_BLOCK_VISITS,
	PTS_MARKER_BLOCK_VALUES,
};

/* Names are numbered from 1 in the order of their blocks, and threads from 0. */
struct pts_marker_name {
	struct pts_block block;
	uint32_t is_counter;
	char text[PTS_MARKER_NAME_BYTES + 1];
};

struct pts_marker_bucket {
	uint64_t calls, sum_ns;
};

/* One thread's share of a region. */
struct pts_marker_visits {
	struct pts_block block;
	uint32_t name, thread;
	/* By pts_marker_length(). A visit goes to the ring while this is below the quota. */
	uint64_t written[PTS_MARKER_LENGTHS];
	struct pts_marker_bucket buckets[PTS_MARKER_BUCKETS]; /* As in pts_mark_total_row. */
};

struct pts_marker_batch {
	uint64_t turn, count; /* The count publishes the rest. */
	uint64_t stamp;	      /* Of the last value. */
	double sum, min, max, last;
};

/*
 * One thread's share of a counter. The thread fills the batch that turn names. The agent advances
 * turn only once that batch is in use, when the other is final; so neither ever waits.
 */
struct pts_marker_values {
	struct pts_block block;
	uint32_t name;
	uint64_t turn;
	struct pts_marker_batch batches[2];
};

struct pts_marker_frame {
	uint64_t start, clock; /* A stamp, and pts_marker_clock() then. */
	uint32_t name;
};

struct pts_marker_visit {
	uint64_t start, end;
	uint32_t tid;
	uint16_t name, depth;
};

/* The ring's length is a power of two. A block passes to a new thread when its owner ends. */
struct pts_marker_thread {
	struct pts_block block;
	uint32_t capacity, tid;
	uint64_t head;		 /* Publishes the visits before it. */
	uint64_t depth;		 /* Publishes the frames below it. */
	uint64_t visits, values; /* Ever, for the account of costs. */
	struct pts_marker_frame frames[PTS_MARKER_DEPTH];
	_Alignas(PTS_CACHE_LINE) uint64_t tail; /* The agent has copied the visits before it. */
	_Alignas(PTS_CACHE_LINE) struct pts_marker_visit ring[];
};

/*
 * The time that regions count, at the stamp now. The low bits of clock are the holds. While there
 * are any, the rest is the time at which it stopped; otherwise, how far it is behind.
 */
static inline uint64_t pts_marker_clock(uint64_t clock, uint64_t now)
{
	return clock & PTS_HOLDS ? clock >> PTS_HOLD_BITS : now - (clock >> PTS_HOLD_BITS);
}

static inline bool pts_marker_is_paused(uint64_t clock)
{
	return clock & (PTS_HOLD_PAUSED | PTS_HOLD_PCONTROL);
}

/* The attempts are few, as the agent must not depend on what the other side does. */
static inline void pts_marker_hold(struct pts_markers_header *header, enum pts_marker_hold hold,
				   bool holds, uint64_t now)
{
	uint64_t old = PTS_LOAD(header->clock);

	for (int attempt = 0; attempt < 100 && !(old & hold) == holds; attempt++) {
		uint64_t time = pts_marker_clock(old, now), bits = (old & PTS_HOLDS) ^ hold;
		uint64_t rest = bits ? time : now > time ? now - time : 0;

		if (__atomic_compare_exchange_n(&header->clock, &old, rest << PTS_HOLD_BITS | bits,
						false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
			return;
	}
}

/* Between two stamps, or two readings of pts_marker_clock(). */
static inline uint64_t pts_marker_ns(uint64_t from, uint64_t to, uint64_t scale)
{
	unsigned __int128 stamps = (int64_t)(to - from) > 0 ? to - from : 0;

	return (uint64_t)(stamps * scale >> PTS_MARKER_SCALE_BITS) & INT64_MAX;
}

/* Never 0, which stands for an unknown duration. */
static inline unsigned pts_marker_bucket_of(uint64_t ns)
{
	return 64 - __builtin_clzll(ns | 1);
}

/* 0 under a millisecond, and 1 more for each further factor of 16. */
static inline unsigned pts_marker_length(uint64_t ns)
{
	return (ns >> 20 > 0) + (ns >> 24 > 0) + (ns >> 28 > 0);
}

#endif
