/* Call sites, and each thread's counts for them. */
#ifndef PTS_SHIM_CORE_SITES_H
#define PTS_SHIM_CORE_SITES_H

#include "mpi-shim/backend.h"
#include "mpi-shim/core/thread.h"

/* Whose code a call returns to. */
enum pts_origin {
	PTS_FROM_PROGRAM,
	PTS_FROM_FORTRAN_BINDING,
	PTS_FROM_MPI,
	PTS_FROM_SHIM, /* A tail call, by another tool's wrapper or by an error handler. */
};

/* One thread's record of one function called from one address. Never freed. */
struct pts_tally {
	struct pts_shared_totals *totals; /* NULL until the tally is opened. */
	uint32_t site;
	enum pts_origin origin;
	uintptr_t return_address;
	uint32_t function;
	struct pts_thread *thread;
	struct pts_tally *stand_in; /* For it while recording is off. A stand-in is its own. */
};

extern const char pts_function_names[][PTS_NAME_SIZE];
extern const uint8_t pts_function_awaits[];
extern const char *pts_mpi_soname;

static inline uint64_t pts_site_key(uintptr_t return_address, uint32_t function)
{
	return return_address ^ (uint64_t)function << 48;
}

/* Finds or makes a tally. NULL without memory. Keeps errno, as does the next. */
struct pts_tally *pts_tally_obtain(struct pts_thread *thread, uintptr_t return_address,
				   uint32_t function);
/* Gives the tally its site and its counts. Accepts NULL, and returns it without memory. */
struct pts_tally *pts_tally_open(struct pts_tally *tally, bool polls);

/* For an open tally: one with the same site, whose counts go nowhere. NULL without memory. */
struct pts_tally *pts_tally_stand_in(struct pts_tally *tally);

static inline uint64_t pts_size_bucket(uint64_t bytes)
{
	return (bytes ? 64 - __builtin_clzll(bytes) : 0) % PTS_SIZE_BUCKETS;
}

/* Counts one transfer. */
static inline void pts_totals_add_bytes(struct pts_shared_totals *totals, uint64_t bytes)
{
	uint64_t bucket = totals->last_bucket;

	if (!PTS_LIKELY(bytes == totals->last_size)) {
		bucket = pts_size_bucket(bytes);
		totals->last_size = bytes;
		totals->last_bucket = bucket;
	}
	PTS_ADD(totals->bytes, bytes);
	PTS_ADD(totals->sizes[bucket], 1);
}

#endif
