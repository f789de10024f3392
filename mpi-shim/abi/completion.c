#include "mpi-shim/abi/completion.h"

#include <stdlib.h>

#include "mpi-shim/errno_guard.h"

/* The buffer leaves the thread for the call, as a callback may wait too. */
MPI_Status *pts_waiting_borrow(struct pts_call *call, struct pts_waiting *waiting, int count)
{
	struct pts_thread *thread = call->thread;
	size_t size = count * (sizeof(MPI_Status) + sizeof(MPI_Request));

	if (!thread->scratch || thread->scratch_size < size) {
		PTS_KEEP_ERRNO;

		free(thread->scratch);
		thread->scratch_size = 2 * size;
		thread->scratch = malloc(thread->scratch_size);
		if (!thread->scratch) {
			pts_process_lacks_memory();
			return NULL;
		}
	}
	MPI_Status *statuses = thread->scratch;

	waiting->scratch = thread->scratch;
	waiting->scratch_size = thread->scratch_size;
	waiting->saved = (MPI_Request *)(statuses + count);
	thread->scratch = NULL;
	return statuses;
}

void pts_waiting_give_back(struct pts_call *call, struct pts_waiting *waiting)
{
	struct pts_thread *thread = call->thread;

	if (thread->scratch) {
		PTS_KEEP_ERRNO;

		free(thread->scratch);
	}
	thread->scratch = waiting->scratch;
	thread->scratch_size = waiting->scratch_size;
}

/* This thread's tally for the site that started the request. */
static const struct pts_tally *starting_site(const struct pts_call *call,
					     const struct pts_request *request)
{
	const struct pts_tally *starter = request->starter;

	if (PTS_LIKELY(starter->thread == call->thread))
		return starter;
	if (starter->stand_in == starter)
		return NULL;
	return pts_tally_open(
		pts_tally_obtain(call->thread, starter->return_address, starter->function), false);
}

static void credit(const struct pts_call *call, const struct pts_request *request, uint64_t bytes)
{
	const struct pts_tally *tally = starting_site(call, request);

	if (tally)
		pts_totals_add_bytes(tally->totals, bytes);
}

static void take_back_send(const struct pts_call *call, const struct pts_request *request)
{
	const struct pts_operation *send = &request->operation;
	const struct pts_tally *tally = starting_site(call, request);

	if (tally)
		PTS_ADD(tally->totals->bytes, -send->bytes);
	pts_operation_count_message(call, send, -1);
}

/* status is NULL if the request failed or was freed. */
static void record_end(struct pts_call *call, const struct pts_request *request,
		       const MPI_Status *status)
{
	const struct pts_operation *start = &request->operation;
	struct pts_operation end = pts_operation_on(PTS_OP_DONE, start->comm);

	end.peer = start->peer;
	end.tag = start->tag;
	if (!status) {
		if (start->op == PTS_OP_POST)
			end.op = PTS_OP_ABANDONED;
	} else if ((request->flags & PTS_REQUEST_CANCELLING) && pts_status_cancelled(status)) {
		end.op = PTS_OP_CANCELLED;
		if (start->op == PTS_OP_SEND)
			take_back_send(call, request);
	} else if (request->flags & PTS_REQUEST_NO_STATUS) {
		bool wildcard = start->peer == PTS_PEER_ANY || start->tag == PTS_TAG_ANY;

		end.op = wildcard ? PTS_OP_ABANDONED : PTS_OP_RECEIVE;
		end.bytes = wildcard ? 0 : start->bytes_in;
		credit(call, request, start->bytes_in);
	} else if (start->op == PTS_OP_POST) {
		end = pts_operation_arrival(start->comm, status);
		credit(call, request, end.bytes);
	} else if (start->op == PTS_OP_READ) {
		credit(call, request, pts_status_bytes(status));
	}
	if (end.op == PTS_OP_ABANDONED || (!status && start->op == PTS_OP_SEND))
		pts_flow_doubt(start->op, start->peer, 1);
	else if (start->op == PTS_OP_SEND && (request->flags & PTS_REQUEST_CANCELLING))
		pts_flow_doubt(PTS_OP_SEND, start->peer, -1);
	pts_operation_record(call, &end, request->number);
}

static void end_any_request(struct pts_call *call, const struct pts_waiting *waiting, int i,
			    const MPI_Status *status)
{
	uint64_t handle = PTS_HANDLE(waiting->saved[i]);
	bool freed = waiting->requests[i] != waiting->saved[i];
	struct pts_request request;

	/* Tests also succeed on requests that are null or inactive, and those count as failed. */
	if (call->trace == PTS_TRACE_UNDECIDED && (freed || pts_request_is_active(handle)))
		pts_call_decide(call);
	if (!pts_request_end(handle, waiting->horizon, freed, &request))
		return;
	if ((request.flags & PTS_REQUEST_ACTIVE) && request.operation.op != PTS_OP_NONE)
		record_end(call, &request, status);
	pts_request_release(&request);
}

PTS_INLINE void end_request(struct pts_call *call, const struct pts_waiting *waiting, int i,
			    const MPI_Status *status)
{
	if (!status || !pts_completed_plainly(call, waiting, i, status))
		end_any_request(call, waiting, i, status);
}

/* After a failure that names no request, the handles tell which are gone. */
static void end_vanished(struct pts_call *call, const struct pts_waiting *waiting)
{
	for (int i = 0; i < waiting->count; i++)
		if (waiting->requests[i] != waiting->saved[i])
			end_request(call, waiting, i, NULL);
}

void pts_completed_one(struct pts_call *call, const struct pts_waiting *waiting, int code,
		       const int *index)
{
	if (!pts_took_message(code)) {
		end_vanished(call, waiting);
		return;
	}
	int i = index ? *index : 0;

	if (i >= 0 && i < waiting->count)
		end_request(call, waiting, i, waiting->statuses);
}

/* Statuses hold errors only if the call's result says so. indices may be NULL. */
static void end_listed(struct pts_call *call, const struct pts_waiting *waiting, int code,
		       int count, const int *indices)
{
	for (int k = 0; k < count && k < waiting->count; k++) {
		const MPI_Status *status = &waiting->statuses[k];
		int i = indices ? indices[k] : k;

		if (code == MPI_SUCCESS || pts_took_message(status->MPI_ERROR))
			end_request(call, waiting, i, status);
		else if (pts_error_class(status->MPI_ERROR) != MPI_ERR_PENDING)
			end_request(call, waiting, i, NULL);
	}
}

static bool has_statuses(int code)
{
	return code == MPI_SUCCESS || pts_error_class(code) == MPI_ERR_IN_STATUS;
}

void pts_completed_all(struct pts_call *call, const struct pts_waiting *waiting, int code)
{
	if (has_statuses(code))
		end_listed(call, waiting, code, waiting->count, NULL);
	else
		end_vanished(call, waiting);
}

void pts_completed_some(struct pts_call *call, const struct pts_waiting *waiting, int code,
			const int *count, const int *indices)
{
	if (has_statuses(code))
		end_listed(call, waiting, code, *count, indices);
	else
		end_vanished(call, waiting);
}

void pts_freed_request(struct pts_call *call, const struct pts_waiting *waiting)
{
	struct pts_request request;

	if (!waiting->count ||
	    !pts_request_end(PTS_HANDLE(*waiting->saved), waiting->horizon, true, &request))
		return;
	/* Anything but a receive goes on to an end that nobody sees. */
	if ((request.flags & PTS_REQUEST_ACTIVE) && request.operation.op == PTS_OP_POST)
		record_end(call, &request, NULL);
	pts_request_release(&request);
}
