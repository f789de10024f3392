/* The waits and tests, and MPI_Request_free. */
#ifndef PTS_SHIM_ABI_COMPLETION_H
#define PTS_SHIM_ABI_COMPLETION_H

#include "mpi-shim/abi/messages.h"

#define PTS_FEW_REQUESTS 16

/* A call nulls the handles that it completes, so they are saved before it. */
struct pts_waiting {
	int count;
	uint64_t horizon;
	const MPI_Request *requests; /* The program's. */
	MPI_Request *saved;
	MPI_Status *statuses; /* The program's, or ours if it wants none. */
	void *scratch;
	size_t scratch_size;
	MPI_Request few_requests[PTS_FEW_REQUESTS];
	MPI_Status few_statuses[PTS_FEW_REQUESTS];
};

/* Points saved at room for the handles, and returns room for the statuses; NULL without memory. */
MPI_Status *pts_waiting_borrow(struct pts_call *call, struct pts_waiting *waiting, int count);
void pts_waiting_give_back(struct pts_call *call, struct pts_waiting *waiting);

/* If so, pts_waiting_begin() needs no call. */
PTS_INLINE bool pts_waiting_is_usual(int count, const MPI_Request *requests)
{
	return PTS_LIKELY(requests) && PTS_LIKELY(count > 0 && count <= PTS_FEW_REQUESTS);
}

/* Returns the statuses to pass on. Both ABIs have one value for ignoring one status or many. */
PTS_INLINE MPI_Status *pts_waiting_begin(struct pts_call *call, struct pts_waiting *waiting,
					 int count, const MPI_Request *requests,
					 MPI_Status *statuses)
{
	MPI_Status *own = waiting->few_statuses;

	waiting->saved = waiting->few_requests;
	waiting->scratch = NULL;
	if (requests && count > PTS_FEW_REQUESTS)
		own = pts_waiting_borrow(call, waiting, count);
	if (PTS_UNLIKELY(!requests) || !own)
		count = 0;
	/* As volatile, since a string instruction would take longer to start than a poll. */
	for (int i = 0; i < count; i++)
		waiting->saved[i] = PTS_LOAD(requests[i]);
	waiting->count = count;
	waiting->requests = requests;
	waiting->horizon = PTS_LOAD(pts_requests_added);
	waiting->statuses = statuses == MPI_STATUS_IGNORE && count > 0 ? own : statuses;
	return waiting->statuses;
}

PTS_INLINE void pts_waiting_end(struct pts_call *call, struct pts_waiting *waiting)
{
	if (PTS_UNLIKELY(waiting->scratch))
		pts_waiting_give_back(call, waiting);
}

/* For a request that succeeded. False if it needs the long way. */
PTS_INLINE bool pts_completed_plainly(struct pts_call *call, const struct pts_waiting *waiting,
				      int i, const MPI_Status *status)
{
	bool freed = waiting->requests[i] != waiting->saved[i];

	/* A test also succeeds on a request that is not active, and then counts as failed. */
	if (PTS_UNLIKELY(!freed) && call->trace == PTS_TRACE_UNDECIDED)
		return false;
	pts_call_decide(call);
	return pts_message_complete(call, PTS_HANDLE(waiting->saved[i]), waiting->horizon, freed,
				    status);
}

/* code is the call's result. The other pointers are its outputs, which a failure may leave unset.
 */
void pts_completed_one(struct pts_call *call, const struct pts_waiting *waiting, int code,
		       const int *index); /* NULL for the only request. */
void pts_completed_all(struct pts_call *call, const struct pts_waiting *waiting, int code);
void pts_completed_some(struct pts_call *call, const struct pts_waiting *waiting, int code,
			const int *count, const int *indices);
void pts_freed_request(struct pts_call *call, const struct pts_waiting *waiting);

PTS_INLINE void pts_completed_only(struct pts_call *call, const struct pts_waiting *waiting,
				   int code)
{
	if (PTS_UNLIKELY(code != MPI_SUCCESS) || PTS_UNLIKELY(!waiting->count) ||
	    PTS_UNLIKELY(!pts_completed_plainly(call, waiting, 0, waiting->statuses)))
		pts_completed_one(call, waiting, code, NULL);
}

#endif
