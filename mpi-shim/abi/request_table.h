/* The table behind requests.h. All of this needs the lock. */
#ifndef PTS_SHIM_ABI_REQUEST_TABLE_H
#define PTS_SHIM_ABI_REQUEST_TABLE_H

#include "mpi-shim/abi/requests.h"

/* The entries of one handle form a circle, in which the oldest follows the newest. */
struct pts_request_entry {
	struct pts_request request;
	uint64_t serial;
	struct pts_request_entry *older, *newer;
};

extern struct pts_request_table {
	struct pts_map newest;		  /* By handle. */
	struct pts_request_entry *spares; /* Linked by older. */
	uint64_t last_number;
} pts_requests __attribute__((visibility("hidden")));

/* Provides a spare entry, and a slot for it. False without memory. Keeps errno. */
bool pts_request_make_room(void);

/* An entry whose request is yet to be filled in; NULL without memory. */
PTS_INLINE struct pts_request_entry *pts_request_insert(uint64_t handle)
{
	if (!(PTS_LIKELY(pts_requests.spares) &&
	      PTS_LIKELY(pts_map_has_room(&pts_requests.newest))) &&
	    !pts_request_make_room())
		return NULL;
	struct pts_request_entry *entry = pts_requests.spares, *next_spare = entry->older;
	struct pts_request_entry *newest = pts_map_exchange(&pts_requests.newest, handle, entry);

	if (PTS_UNLIKELY(newest)) {
		entry->older = newest;
		entry->newer = newest->newer;
		newest->newer->older = entry;
		newest->newer = entry;
	} else {
		entry->older = entry->newer = entry;
	}
	pts_requests.spares = next_spare;
	entry->serial = pts_requests_added + 1;
	PTS_ADD(pts_requests_added, 1);
	return entry;
}

PTS_INLINE void pts_request_erase(struct pts_map_slot *slot, struct pts_request_entry *entry)
{
	struct pts_request_entry *older = entry->older, *newer = entry->newer;

	if (PTS_LIKELY(older == entry)) {
		pts_map_vacate(&pts_requests.newest, slot);
	} else {
		if (slot->value == entry)
			slot->value = older;
		older->newer = newer;
		newer->older = older;
	}
	entry->older = pts_requests.spares;
	pts_requests.spares = entry;
}

PTS_INLINE bool pts_request_may_share_handle(const struct pts_request_entry *entry)
{
	enum pts_op op = entry->request.operation.op;

	return entry->request.flags == PTS_REQUEST_ACTIVE && op != PTS_OP_POST && op != PTS_OP_READ;
}

/* The entry that a handle stood for at the horizon, or NULL. */
PTS_INLINE struct pts_request_entry *pts_request_choose(struct pts_request_entry *newest,
							uint64_t horizon)
{
	struct pts_request_entry *oldest = newest->newer, *entry = newest;

	while (PTS_UNLIKELY(entry->serial > horizon)) {
		if (entry == oldest)
			return NULL;
		entry = entry->older;
	}
	/* Operations that share a handle cannot be told apart; programs mostly wait in order. */
	return PTS_UNLIKELY(entry != oldest) && pts_request_may_share_handle(entry) &&
			       pts_request_may_share_handle(oldest)
		       ? oldest
		       : entry;
}

#endif
