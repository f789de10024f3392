/*
 * The operations behind request and message handles. Handles are not unique: libraries give one to
 * all operations that finish at once, and another thread may get a handle that a wait has just
 * freed, before that wait returns.
 */
#ifndef PTS_SHIM_ABI_REQUESTS_H
#define PTS_SHIM_ABI_REQUESTS_H

#include "mpi-shim/abi/operation.h"

enum pts_request_flag {
	PTS_REQUEST_PERSISTENT = PTS_SHARED_REQUEST_PERSISTENT,
	PTS_REQUEST_ACTIVE = PTS_SHARED_REQUEST_ACTIVE,
	PTS_REQUEST_CANCELLING = 4,
	PTS_REQUEST_NO_STATUS = 8, /* A receive whose buffer size, in bytes_in, must do instead. */
};

struct pts_request {
	struct pts_operation operation;
	const struct pts_tally *starter; /* May belong to another thread. */
	uint64_t number;		 /* As in events; 0 if the operation is PTS_OP_NONE. */
	unsigned flags;
	uint64_t turn; /* Of a collective: its number on its communicator. */
};

/* How many were ever added. Read before a call, it hides those that others add during the call. */
extern uint64_t pts_requests_added __attribute__((visibility("hidden")));

/* Returns the number of the request: a new one if it is active and number is 0. */
uint64_t pts_request_add(uint64_t handle, const struct pts_operation *operation,
			 const struct pts_tally *starter, unsigned flags, uint64_t number);
uint64_t pts_request_new_number(void);
/* Activates a persistent request, and copies it. */
bool pts_request_start(uint64_t handle, const struct pts_tally *starter, struct pts_request *out);
void pts_request_cancel(uint64_t handle);
bool pts_request_is_active(uint64_t handle);
/*
 * Ends the request, and copies it as it was. A persistent one stays, inactive, unless it is freed.
 * After true, call pts_request_release().
 */
bool pts_request_end(uint64_t handle, uint64_t horizon, bool freed, struct pts_request *out);

static inline void pts_request_release(const struct pts_request *request)
{
	bool mutex = pts_lock_tables();
	bool destroy = pts_comm_let_go(request->operation.comm);

	pts_unlock_tables(mutex);
	if (destroy)
		pts_comm_destroy(request->operation.comm);
}

#endif
