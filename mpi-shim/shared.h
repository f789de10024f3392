/*
 * The memory that a rank shares with its agent: a header, then blocks that are only ever appended.
 * Each field has one writer, so the rank needs no atomic read-modify-write to count.
 */
#ifndef PTS_SHIM_SHARED_H
#define PTS_SHIM_SHARED_H

#include <stdint.h>

#include "mpi-shim/shared_tables.h"

#define PTS_SHARED_MAGIC UINT64_C(0x346d696873737470) /* "ptsshim4": changes with the layout. */
#define PTS_CACHE_LINE 64
#define PTS_SIZE_BUCKETS 64
#define PTS_PEERS_PER_BLOCK 64

#define PTS_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define PTS_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* Volatile, because the compiler forgets all that it holds in registers at an atomic access. */
#define PTS_LOAD(field) (*(const volatile __typeof__(field) *)&(field))
#define PTS_STORE(field, value) ((void)(*(volatile __typeof__(field) *)&(field) = (value)))
/* For a field with one writer. It becomes one instruction, where a volatile one takes three. */
#define PTS_ADD(field, amount) ((void)((field) += (amount)))
/* Whoever acquires a value also sees all that was written before it was published. */
#define PTS_PUBLISH(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)
#define PTS_ACQUIRE(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)

struct pts_shared_identity {
	uint64_t world;
	int32_t world_rank, world_size;
	uint32_t main_tid;
	char library[64], library_file[64];
};

/* What the shim adds to a call on this machine, in picoseconds. */
struct pts_shared_costs {
	uint32_t call, poll;	 /* When it is only counted. */
	uint32_t request, event; /* On top of that. */
};

/* Stamps are on the clock that the agent's welcome chose; 0 is "not yet". */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each side has its own cache lines. */
struct pts_shared_header {
	_Alignas(PTS_CACHE_LINE) uint64_t magic;
	uint64_t used;	      /* Publishes the blocks below this offset. */
	uint64_t initialized; /* Publishes identity. */
	uint64_t finalizing;
	uint64_t exhausted;	   /* 1 once something went uncounted for lack of memory. */
	uint64_t drains;	   /* The agent's sign of life. */
	uint64_t switches_address; /* Where a probe finds the count of MPI_Pcontrol's switches. */
	struct pts_shared_identity identity;
	struct pts_shared_costs costs; /* Published by initialized. */
	struct pts_shared_tables tables;
	/*
	 * The agent's, for --trace auto. The rank may write this many events in all, beyond the
	 * welcome's. Once it has run out it only counts, until window changes.
	 */
	_Alignas(PTS_CACHE_LINE) uint64_t allowance;
	uint64_t window;
	/* The agent's orders. After one it changes window, and clears each thread's open_until. */
	uint32_t trace_order; /* 1 more than the mode that replaces the welcome's, or 0. */
	uint32_t paused;
};

enum pts_block_kind {
	PTS_BLOCK_SITE = 1,
	PTS_BLOCK_COUNTER,
	PTS_BLOCK_PAIRS,
	PTS_BLOCK_THREAD,
	PTS_BLOCK_TABLES,
	PTS_BLOCK_SWITCHES,
};

struct pts_block {
	uint32_t kind;
	uint32_t size; /* Of the whole block: a multiple of the cache line. */
};

/* Sites are numbered from 1 in the order of their blocks. */
struct pts_shared_site {
	struct pts_block block;
	uint64_t return_address;
	uint64_t first_called;
	char function[64];
	uint32_t awaits; /* An enum pts_awaits. */
};

struct pts_shared_totals {
	uint64_t calls, bytes, untraced;
	uint64_t last_size, last_bucket; /* The shim's own: most sites have one size. */
	uint64_t sizes[PTS_SIZE_BUCKETS];
};

/* One thread's share of a site. */
struct pts_shared_counter {
	struct pts_block block;
	uint64_t site;
	uint64_t polls; /* 1 if the function is a poll. */
	struct pts_shared_totals totals;
};

struct pts_shared_pair {
	uint64_t messages, bytes; /* A cancelled send is taken off again, modulo 2^64. */
};

/* What one thread sent to some consecutive ranks. */
struct pts_shared_pairs {
	struct pts_block block;
	uint64_t first_peer;
	struct pts_shared_pair to[PTS_PEERS_PER_BLOCK];
};

#define PTS_SWITCH_RING 4096
#define PTS_FIRST_SWITCHES 8192
#define PTS_SWITCH_TAKEN UINT64_MAX

/*
 * When MPI_Pcontrol turned recording off and on, in turn. A span with recording on that finds no
 * room or no allowance is not listed, unless the agent takes it while it lasts.
 */
struct pts_shared_switches {
	struct pts_block block;
	uint64_t head;		 /* Publishes the stamps before it. */
	uint64_t unlisted;	 /* Such spans that have ended, ever. */
	uint64_t unlisted_since; /* Of the one that lasts, or 0. Both sides swap it atomically. */
	uint64_t stamps[PTS_SWITCH_RING]; /* The lowest bit is set for on. */
	uint64_t tail;			  /* The agent's, as is the next. */
	uint64_t allowance;		  /* For head, beyond PTS_FIRST_SWITCHES. */
};

/* Not an event: it describes comm, with its key in request, size in bytes, inter in bytes_in. */
#define PTS_SHARED_OP_COMM 0xffff

/* The fields are those of pts_event_row. */
struct pts_shared_event {
	uint64_t start, end;
	uint64_t bytes, bytes_in, request;
	uint32_t site, comm;
	int32_t peer, tag;
	uint32_t tid; /* A ring passes to a new thread when its owner ends. */
	uint16_t op, flags;
};

/* The ring fills the rest of the block, and its length is a power of two. */
struct pts_shared_thread {
	struct pts_block block;
	uint64_t state;	     /* See state.h. The upper half is the peer, as in an event. */
	uint64_t entered;    /* The start of the call, while state has PTS_STATE_TIMED. */
	uint64_t head;	     /* Publishes the events before it. */
	uint64_t open_until; /* head may reach it without a look at the agent's orders. */
	uint64_t lost;	     /* Calls dropped, ever. */
	uint64_t gap;	     /* Calls dropped or left out that no PTS_OP_GAP tells of yet. */
	uint64_t polls, polls_start; /* The run of failed polls that is still open. */
	uint32_t polls_site;
	uint32_t tid;
	uint64_t gap_flags;  /* For that PTS_OP_GAP. */
	uint64_t requests;   /* Started, ever. */
	uint64_t stalled_ns; /* Spent waiting for room in the ring. */
	struct pts_shared_awaited awaited;
	uint64_t unrecorded_calls; /* Begun, ever, while MPI_Pcontrol had recording off. */
	_Alignas(PTS_CACHE_LINE) uint64_t tail; /* The agent has copied the events before it. */
	_Alignas(PTS_CACHE_LINE) struct pts_shared_event ring[];
};

#endif
