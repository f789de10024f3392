/* What a call moves, and how that becomes counts and events. */
#ifndef PTS_SHIM_ABI_OPERATION_H
#define PTS_SHIM_ABI_OPERATION_H

#include "mpi-shim/abi/anchors.h"

#define PTS_NO_PAYLOAD UINT64_MAX /* Nothing for the site's bytes and sizes, at least for now. */

/* But for payload, the fields are those of pts_event_row. */
struct pts_operation {
	enum pts_op op;
	int peer, tag;
	struct pts_comm *comm; /* May be NULL. */
	uint64_t bytes, bytes_in;
	uint64_t payload; /* What counts as the call's bytes. */
};

/* How a call carries out its operation. */
struct pts_mode {
	const MPI_Request *request; /* NULL if it blocks. */
	bool persistent;
};

#define PTS_BLOCKING ((struct pts_mode){ NULL, false })
#define PTS_IMMEDIATE(request) ((struct pts_mode){ request, false })
#define PTS_PERSISTENT(request) ((struct pts_mode){ request, true })

/* An operation without data or peer. */
static inline struct pts_operation pts_operation_on(enum pts_op op, struct pts_comm *comm)
{
	return (struct pts_operation){
		.op = op, .peer = PTS_PEER_NONE, .comm = comm, .payload = PTS_NO_PAYLOAD
	};
}

/* Its communicator, its anchor and itself. */
#define PTS_EVENTS_PER_OPERATION 3

/* Tells the agent of a communicator, unless it knows. There must be room for one event. */
void pts_operation_announce(struct pts_thread *thread, struct pts_comm *comm, uint64_t now);
/* Writes what must come before a prepared call's next row: its communicator and its anchor. */
void pts_operation_introduce(const struct pts_call *call, enum pts_op op, struct pts_comm *comm,
			     int peer);
/* Adds a send or a receive to the totals of its peer; or with -1, takes it off. */
void pts_operation_count_message(const struct pts_call *call, const struct pts_operation *message,
				 int change);
/* Counts the operation and gives the call an event for it. request is its number, or 0. */
void pts_operation_record(struct pts_call *call, const struct pts_operation *operation,
			  uint64_t request);
/* Records the operation unless it is persistent, and remembers it if it has a request. */
void pts_operation_submit(struct pts_call *call, const struct pts_operation *operation,
			  struct pts_mode mode);
/* The arrival that status tells of; without payload, and PTS_OP_NONE for MPI_PROC_NULL. */
struct pts_operation pts_operation_arrival(struct pts_comm *comm, const MPI_Status *status);

#endif
