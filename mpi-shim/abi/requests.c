#include "mpi-shim/abi/requests.h"

#include <stdlib.h>

#include "mpi-shim/errno_guard.h"

/* The entries of one handle form a circle, in which the oldest follows the newest. */
struct entry {
	struct pts_request request;
	uint64_t serial;
	struct entry *older, *newer;
};

uint64_t pts_requests_added;

static struct pts_map newest_by_handle;
static struct entry *spares; /* Linked by older. */
static uint64_t last_number;

static struct entry *allocate(void)
{
	struct entry *entry = spares;

	if (entry) {
		spares = entry->older;
		return entry;
	}
	PTS_KEEP_ERRNO;

	return malloc(sizeof(*entry));
}

static void recycle(struct entry *entry)
{
	entry->older = spares;
	spares = entry;
}

static struct entry *insert(uint64_t handle)
{
	struct entry *entry = pts_map_make_room(&newest_by_handle) ? allocate() : NULL;

	if (!entry)
		return NULL;
	struct entry *newest = pts_map_exchange(&newest_by_handle, handle, entry);

	entry->older = newest ? newest : entry;
	entry->newer = newest ? newest->newer : entry;
	entry->older->newer = entry;
	entry->newer->older = entry;
	PTS_ADD(pts_requests_added, 1);
	entry->serial = pts_requests_added;
	return entry;
}

static void erase(uint64_t handle, struct entry *newest, struct entry *entry)
{
	if (entry->older == entry)
		pts_map_remove(&newest_by_handle, handle);
	else if (entry == newest)
		pts_map_put(&newest_by_handle, handle, entry->older);
	entry->older->newer = entry->newer;
	entry->newer->older = entry->older;
	recycle(entry);
}

static void activate(struct pts_request *request, uint64_t number)
{
	PTS_ADD(request->starter->thread->shared->requests, 1);
	request->flags |= PTS_REQUEST_ACTIVE;
	request->number = number || request->operation.op == PTS_OP_NONE ? number : ++last_number;
}

uint64_t pts_request_add(uint64_t handle, const struct pts_operation *operation,
			 const struct pts_tally *starter, unsigned flags, uint64_t number)
{
	bool mutex = pts_lock_tables();
	struct entry *entry = insert(handle), unkept;
	struct pts_request *request = entry ? &entry->request : &unkept.request;

	*request = (struct pts_request){ *operation, starter, 0, flags };
	if (!(flags & PTS_REQUEST_PERSISTENT))
		activate(request, number);
	number = request->number;
	if (entry)
		pts_comm_hold(operation->comm);
	else
		pts_process_lacks_memory();
	pts_unlock_tables(mutex);
	return number;
}

void pts_requests_restart_numbers(void)
{
	last_number = 0;
}

uint64_t pts_request_new_number(void)
{
	bool mutex = pts_lock_tables();
	uint64_t number = ++last_number;

	pts_unlock_tables(mutex);
	return number;
}

bool pts_request_start(uint64_t handle, const struct pts_tally *starter, struct pts_request *out)
{
	bool mutex = pts_lock_tables();
	struct entry *entry = pts_map_find(&newest_by_handle, handle);
	bool found = entry && (entry->request.flags & PTS_REQUEST_PERSISTENT);

	if (found) {
		entry->request.starter = starter;
		activate(&entry->request, 0);
		*out = entry->request;
	}
	pts_unlock_tables(mutex);
	return found;
}

static bool is_active(const struct entry *entry)
{
	return entry && (entry->request.flags & PTS_REQUEST_ACTIVE);
}

void pts_request_cancel(uint64_t handle)
{
	bool mutex = pts_lock_tables();
	struct entry *entry = pts_map_find(&newest_by_handle, handle);

	if (is_active(entry) && !(entry->request.flags & PTS_REQUEST_CANCELLING)) {
		entry->request.flags |= PTS_REQUEST_CANCELLING;
		if (entry->request.operation.op == PTS_OP_SEND)
			pts_flow_doubt(PTS_OP_SEND, entry->request.operation.peer, 1);
	}
	pts_unlock_tables(mutex);
}

bool pts_request_is_active(uint64_t handle)
{
	bool mutex = pts_lock_tables();
	bool active = is_active(pts_map_find(&newest_by_handle, handle));

	pts_unlock_tables(mutex);
	return active;
}

static bool may_share_handle(const struct entry *entry)
{
	enum pts_op op = entry->request.operation.op;

	return entry->request.flags == PTS_REQUEST_ACTIVE && op != PTS_OP_POST && op != PTS_OP_READ;
}

static struct entry *choose(struct entry *newest, uint64_t horizon)
{
	struct entry *oldest = newest->newer, *entry = newest;

	while (entry->serial > horizon) {
		if (entry == oldest)
			return NULL;
		entry = entry->older;
	}
	/* Operations that share a handle cannot be told apart; programs mostly wait in order. */
	return may_share_handle(entry) && may_share_handle(oldest) ? oldest : entry;
}

bool pts_request_end(uint64_t handle, uint64_t horizon, bool freed, struct pts_request *out)
{
	bool mutex = pts_lock_tables();
	struct entry *newest = pts_map_find(&newest_by_handle, handle);
	struct entry *entry = newest ? choose(newest, horizon) : NULL;

	if (entry) {
		*out = entry->request;
		if (freed || !(out->flags & PTS_REQUEST_PERSISTENT)) {
			erase(handle, newest, entry);
		} else {
			entry->request.flags = PTS_REQUEST_PERSISTENT;
			pts_comm_hold(out->operation.comm);
		}
	}
	pts_unlock_tables(mutex);
	return entry;
}

static bool trace_if_open_receive(struct pts_thread *thread, const struct entry *entry,
				  uint64_t now)
{
	const struct pts_operation *post = &entry->request.operation;

	if (!is_active(entry) || post->op != PTS_OP_POST)
		return true;
	/* Waiting for the agent would hold the tables; and the call that follows needs room too. */
	if (!post->comm || !pts_ring_has_last_room(thread, 2 + PTS_RING_MARGIN + PTS_RING_RESERVE))
		return false;
	pts_operation_announce(thread, post->comm, now);
	*pts_ring_next(thread) = (struct pts_shared_event){
		.start = now,
		.end = now,
		.request = entry->request.number,
		.site = entry->request.starter->site,
		.comm = post->comm->id,
		.peer = post->peer,
		.tag = post->tag,
		.tid = thread->tid,
		.op = PTS_OP_POST,
		.flags = PTS_EVENT_STILL_OPEN,
	};
	pts_ring_publish(thread);
	return true;
}

bool pts_trace_open_receives(struct pts_thread *thread, uint64_t now)
{
	bool mutex = pts_lock_tables(), complete = true;

	for (size_t i = 0; newest_by_handle.count && i <= newest_by_handle.mask && complete; i++) {
		const struct entry *newest = newest_by_handle.slots[i].value, *entry = newest;

		while (entry && complete) {
			complete = trace_if_open_receive(thread, entry, now);
			entry = entry->older == newest ? NULL : entry->older;
		}
	}
	pts_unlock_tables(mutex);
	return complete;
}
