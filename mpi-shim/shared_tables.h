/*
 * The shim's own tables lie in the shared memory, so that the agent can see what a rank that stands
 * still has under way, at no cost to one that runs. These are the agent's views of them. Links are
 * the rank's addresses; one that leads elsewhere is to a part for which there was no room.
 */
#ifndef PTS_SHIM_SHARED_TABLES_H
#define PTS_SHIM_SHARED_TABLES_H

#include <stddef.h>
#include <stdint.h>

#define PTS_SHOWN_REQUESTS 128

#define PTS_SAME_PLACE(view, seen, own, field)                                                     \
	_Static_assert(offsetof(struct view, seen) == offsetof(struct own, field), #field)

struct pts_shared_tables {
	uint64_t base;		    /* The address of the header. */
	uint64_t flows;		    /* One for each rank of the world. */
	uint64_t comms;		    /* The last record that was made. */
	uint64_t slots, slot_count; /* Of the requests. */
	uint64_t null_request;
	uint32_t library_threads; /* Those that MPI_Init started. */
	uint32_t allows_threads;  /* MPI_THREAD_MULTIPLE. */
	uint32_t incomplete;	  /* Some calls are missing from the totals. */
};

/* What a function may wait for, and so which fields of pts_shared_awaited its calls set. */
enum pts_awaits {
	PTS_AWAITS_UNKNOWN,
	PTS_AWAITS_NOTHING,    /* A poll. */
	PTS_AWAITS_SEND,       /* comm and tag. The peer is in the state. */
	PTS_AWAITS_RECEIVE,    /* Likewise. */
	PTS_AWAITS_EXCHANGE,   /* As a receive, and send_peer and send_tag. */
	PTS_AWAITS_COLLECTIVE, /* comm. */
	PTS_AWAITS_ONE,	       /* The first of requests. */
	PTS_AWAITS_ALL,	       /* count and requests. */
	PTS_AWAITS_ANY,
};

/* comm and requests are handles. */
struct pts_shared_awaited {
	uint64_t comm;
	int32_t tag, count;
	int32_t send_peer, send_tag;
	uint64_t requests[PTS_SHOWN_REQUESTS];
};

struct pts_shared_flows {
	struct pts_shared_flow {
		uint64_t messages, unseen;
		uint32_t hash_sum;
	} sent, received;
};

/* It outlasts its communicator, until another takes its place. */
struct pts_shared_comm {
	uint32_t id;
	uint8_t unseen, inter;
	int32_t rank, local_size, peers;
	uint32_t last_state; /* The low half of the state word in its last collective. */
	uint64_t key, collectives, handle, earlier;
};

struct pts_shared_slot {
	uint64_t handle, request;
};

#define PTS_SHARED_REQUEST_PERSISTENT 1
#define PTS_SHARED_REQUEST_ACTIVE 2

struct pts_shared_request {
	uint32_t op;
	int32_t peer, tag;
	uint64_t comm, bytes, unseen[4];
	uint32_t flags;
	uint64_t turn, serial;
	uint64_t older; /* Those of one handle form a circle. */
};

#endif
