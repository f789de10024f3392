/*
 * What a rank waits for, and what it has under way that others may wait for. It is plain data: the
 * first pts_stall_size() bytes may be written to a file as they are. See docs/hangs.md.
 */
#ifndef PTS_RECORDING_STALL_H
#define PTS_RECORDING_STALL_H

#include <stddef.h>
#include <stdint.h>

#define PTS_MAX_STALL_FACTS 1024

/* The values of these enums are those of the log. */
enum pts_stall_kind {
	PTS_STALL_NONE,	     /* It is outside MPI, or polls. */
	PTS_STALL_OPAQUE,    /* It is in a call, and what would end that is not known. */
	PTS_STALL_ALL,	     /* The call ends when all its awaited facts are settled. */
	PTS_STALL_ANY,	     /* When one of them is. */
	PTS_STALL_FINALIZED, /* It has entered MPI_Finalize. */
	PTS_STALL_EXITED,    /* It has ended without. */
};

enum pts_stall_flag {
	PTS_STALL_HAS_THREADS = 1, /* Another of its threads may yet call MPI. */
	PTS_STALL_PARTIAL = 2,	   /* A peer may lack its PTS_FACT_SENT or PTS_FACT_RECEIVED. */
};

enum pts_fact_kind {
	PTS_FACT_SEND, /* Started and not yet seen to end, as are the next three. */
	PTS_FACT_RECEIVE,
	PTS_FACT_COLLECTIVE, /* count is its number on comm, from 1. */
	PTS_FACT_OTHER,
	/* It is one of comm's peer members, and has entered count collectives, the last as tag. */
	PTS_FACT_MEMBER,
	/* count messages so far, a blocking send included; tag sums their pts_channel_hash(). */
	PTS_FACT_SENT,
	PTS_FACT_RECEIVED,
};

enum pts_fact_flag {
	PTS_FACT_AWAITED = 1,
	PTS_FACT_LARGE = 2, /* A send that no library would finish before its receive is posted. */
};

struct pts_fact {
	uint32_t kind, flags;
	int32_t peer, tag; /* As in an event. A collective's tag is a hash of its function, or 0. */
	int64_t comm;	   /* Its key. */
	int64_t count;
};

struct pts_stall {
	int64_t world; /* As in pts_rank_row. */
	int32_t world_rank;
	uint32_t kind, flags;
	uint32_t site;	  /* Of its call, or 0. */
	int64_t still_ns; /* For at least this long it has begun no call, stopped time aside. */
	uint64_t fact_count;
	struct pts_fact facts[]; /* None for a rank that has only just stopped. */
};

static inline size_t pts_stall_size(uint64_t fact_count)
{
	return sizeof(struct pts_stall) + fact_count * sizeof(struct pts_fact);
}

#endif
