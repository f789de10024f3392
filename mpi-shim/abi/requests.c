#include "mpi-shim/abi/request_table.h"

#include "mpi-shim/core/shown.h"

PTS_SAME_PLACE(pts_shared_request, op, pts_request_entry, request.operation.op);
PTS_SAME_PLACE(pts_shared_request, peer, pts_request_entry, request.operation.peer);
PTS_SAME_PLACE(pts_shared_request, tag, pts_request_entry, request.operation.tag);
PTS_SAME_PLACE(pts_shared_request, comm, pts_request_entry, request.operation.comm);
PTS_SAME_PLACE(pts_shared_request, bytes, pts_request_entry, request.operation.bytes);
PTS_SAME_PLACE(pts_shared_request, flags, pts_request_entry, request.flags);
PTS_SAME_PLACE(pts_shared_request, turn, pts_request_entry, request.turn);
PTS_SAME_PLACE(pts_shared_request, older, pts_request_entry, older);

uint64_t pts_requests_added;
struct pts_request_table pts_requests;

static bool make_slot(struct pts_map *map)
{
	if (pts_map_has_room(map))
		return true;
	struct pts_map_slot *slots = pts_shown_allocate(pts_map_next_size(map) * sizeof(*slots));

	if (!slots)
		return false;
	pts_map_grow_into(map, slots);
	pts_shown_tables()->slots = (uintptr_t)slots;
	pts_shown_tables()->slot_count = map->mask + 1;
	pts_shown_tables()->null_request = PTS_HANDLE(MPI_REQUEST_NULL);
	return true;
}

bool pts_request_make_room(void)
{
	if (!pts_requests.spares)
		pts_requests.spares = pts_shown_allocate(sizeof(*pts_requests.spares));
	if (pts_requests.spares && make_slot(&pts_requests.newest))
		return true;
	pts_process_lacks_memory();
	return false;
}

static void activate(struct pts_request *request, uint64_t number)
{
	PTS_ADD(request->starter->thread->shared->requests, 1);
	request->flags |= PTS_REQUEST_ACTIVE;
	if (request->operation.op == PTS_OP_COLLECTIVE && request->operation.comm)
		request->turn = request->operation.comm->collectives + 1;
	request->number = number || request->operation.op == PTS_OP_NONE
				  ? number
				  : ++pts_requests.last_number;
}

uint64_t pts_request_add(uint64_t handle, const struct pts_operation *operation,
			 const struct pts_tally *starter, unsigned flags, uint64_t number)
{
	bool mutex = pts_lock_tables();
	struct pts_request_entry *entry = pts_request_insert(handle), unkept;
	struct pts_request *request = entry ? &entry->request : &unkept.request;

	*request = (struct pts_request){ *operation, starter, 0, flags };
	if (!(flags & PTS_REQUEST_PERSISTENT))
		activate(request, number);
	number = request->number;
	if (entry)
		pts_comm_hold(operation->comm);
	pts_unlock_tables(mutex);
	return number;
}

uint64_t pts_request_new_number(void)
{
	bool mutex = pts_lock_tables();
	uint64_t number = ++pts_requests.last_number;

	pts_unlock_tables(mutex);
	return number;
}

bool pts_request_start(uint64_t handle, const struct pts_tally *starter, struct pts_request *out)
{
	bool mutex = pts_lock_tables();
	struct pts_request_entry *entry = pts_map_find(&pts_requests.newest, handle);
	bool found = entry && (entry->request.flags & PTS_REQUEST_PERSISTENT);

	if (found) {
		entry->request.starter = starter;
		activate(&entry->request, 0);
		*out = entry->request;
	}
	pts_unlock_tables(mutex);
	return found;
}

static bool is_active(const struct pts_request_entry *entry)
{
	return entry && (entry->request.flags & PTS_REQUEST_ACTIVE);
}

void pts_request_cancel(uint64_t handle)
{
	bool mutex = pts_lock_tables();
	struct pts_request_entry *entry = pts_map_find(&pts_requests.newest, handle);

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
	bool active = is_active(pts_map_find(&pts_requests.newest, handle));

	pts_unlock_tables(mutex);
	return active;
}

bool pts_request_end(uint64_t handle, uint64_t horizon, bool freed, struct pts_request *out)
{
	bool mutex = pts_lock_tables();
	struct pts_request_entry *newest = pts_map_find(&pts_requests.newest, handle);
	struct pts_request_entry *entry = newest ? pts_request_choose(newest, horizon) : NULL;

	if (entry) {
		*out = entry->request;
		if (freed || !(out->flags & PTS_REQUEST_PERSISTENT)) {
			pts_request_erase(pts_map_slot(&pts_requests.newest, handle), entry);
		} else {
			entry->request.flags = PTS_REQUEST_PERSISTENT;
			pts_comm_hold(out->operation.comm);
		}
	}
	pts_unlock_tables(mutex);
	return entry;
}

static bool trace_if_open_receive(struct pts_thread *thread, const struct pts_request_entry *entry,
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

	for (size_t i = 0; pts_requests.newest.count && i <= pts_requests.newest.mask && complete;
	     i++) {
		const struct pts_request_entry *newest = pts_requests.newest.slots[i].value,
					       *entry = newest;

		while (entry && complete) {
			complete = trace_if_open_receive(thread, entry, now);
			entry = entry->older == newest ? NULL : entry->older;
		}
	}
	pts_unlock_tables(mutex);
	return complete;
}
