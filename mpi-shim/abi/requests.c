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
	struct entry *newest = pts_map_find(&newest_by_handle, handle), *entry = allocate();

	if (!entry)
		return NULL;
	if (!pts_map_put(&newest_by_handle, handle, entry)) {
		recycle(entry);
		return NULL;
	}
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
	request->flags |= PTS_REQUEST_ACTIVE;
	request->number = number || request->operation.op == PTS_OP_NONE ? number : ++last_number;
}

uint64_t pts_request_add(uint64_t handle, const struct pts_operation *operation,
			 const struct pts_tally *starter, unsigned flags, uint64_t number)
{
	struct pts_request request = { *operation, starter, 0, flags };

	pts_lock_tables();
	struct entry *entry = insert(handle);

	if (!(flags & PTS_REQUEST_PERSISTENT))
		activate(&request, number);
	if (entry) {
		entry->request = request;
		pts_comm_hold(operation->comm);
	} else {
		pts_process_lacks_memory();
	}
	pts_unlock_tables();
	return request.number;
}

uint64_t pts_request_new_number(void)
{
	pts_lock_tables();
	uint64_t number = ++last_number;

	pts_unlock_tables();
	return number;
}

bool pts_request_start(uint64_t handle, const struct pts_tally *starter, struct pts_request *out)
{
	pts_lock_tables();
	struct entry *entry = pts_map_find(&newest_by_handle, handle);
	bool found = entry && (entry->request.flags & PTS_REQUEST_PERSISTENT);

	if (found) {
		entry->request.starter = starter;
		activate(&entry->request, 0);
		*out = entry->request;
	}
	pts_unlock_tables();
	return found;
}

void pts_request_cancel(uint64_t handle)
{
	pts_lock_tables();
	struct entry *entry = pts_map_find(&newest_by_handle, handle);

	if (entry && (entry->request.flags & PTS_REQUEST_ACTIVE))
		entry->request.flags |= PTS_REQUEST_CANCELLING;
	pts_unlock_tables();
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
	pts_lock_tables();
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
	pts_unlock_tables();
	return entry;
}

void pts_request_release(const struct pts_request *request)
{
	pts_lock_tables();
	bool destroy = pts_comm_let_go(request->operation.comm);

	pts_unlock_tables();
	if (destroy)
		pts_comm_destroy(request->operation.comm);
}
