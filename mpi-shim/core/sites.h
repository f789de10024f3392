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
	const struct pts_thread *thread;
};

extern const char pts_function_names[][PTS_NAME_SIZE];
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

/* Counts one transfer. */
static inline void pts_tally_add_bytes(const struct pts_tally *tally, uint64_t bytes)
{
	int bucket = bytes ? 64 - __builtin_clzll(bytes) : 0;

	PTS_ADD(tally->totals->bytes, bytes);
	PTS_ADD(tally->totals->sizes[bucket % PTS_SIZE_BUCKETS], 1);
}

#endif
