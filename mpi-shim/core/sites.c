#include "mpi-shim/core/sites.h"

#include <stdlib.h>

#include "base/cleanup.h"
#include "mpi-shim/errno_guard.h"
#include "mpi-shim/objects.h"

const char *pts_mpi_soname;

static enum pts_origin origin_of(uintptr_t return_address)
{
	static const struct {
		const char *prefix;
		enum pts_origin origin;
	} libraries[] = {
		{ "libmpi_mpifh", PTS_FROM_FORTRAN_BINDING },
		{ "libmpi_usempi", PTS_FROM_FORTRAN_BINDING },
		{ "libmpichfort", PTS_FROM_FORTRAN_BINDING },
		{ "libmpifort", PTS_FROM_FORTRAN_BINDING },
		{ "mca_", PTS_FROM_MPI },
		{ "libmca_", PTS_FROM_MPI },
		{ PTS_SHIM_FILE_PREFIX, PTS_FROM_SHIM },
	};
	struct pts_object object;

	if (!pts_object_at(return_address - 1, &object))
		return PTS_FROM_PROGRAM;
	for (size_t i = 0; i < PTS_COUNT(libraries); i++)
		if (!strncmp(object.soname, libraries[i].prefix, strlen(libraries[i].prefix)))
			return libraries[i].origin;
	return strcmp(object.soname, pts_mpi_soname) ? PTS_FROM_PROGRAM : PTS_FROM_MPI;
}

struct pts_tally *pts_tally_obtain(struct pts_thread *thread, uintptr_t return_address,
				   uint32_t function)
{
	uint64_t key = pts_site_key(return_address, function);
	struct pts_tally *tally = pts_map_find(&thread->tallies, key);

	if (tally)
		return tally;
	PTS_KEEP_ERRNO;

	tally = malloc(sizeof(*tally));
	if (!tally || !pts_map_put(&thread->tallies, key, tally)) {
		free(tally);
		pts_process_lacks_memory();
		return NULL;
	}
	*tally = (struct pts_tally){
		.origin = origin_of(return_address),
		.return_address = return_address,
		.function = function,
		.thread = thread,
	};
	return tally;
}

/* The process's id for the tally's site; 0 without memory. Needs the lock. */
static uint32_t obtain_site(const struct pts_tally *tally)
{
	uint64_t key = pts_site_key(tally->return_address, tally->function);
	uintptr_t id = (uintptr_t)pts_map_find(&pts_process.sites, key);

	if (id)
		return id;
	id = pts_process.sites.count + 1;
	if (!pts_map_put(&pts_process.sites, key, (void *)id)) {
		pts_process_lacks_memory();
		return 0;
	}
	struct pts_shared_site *site = pts_process_add_block(PTS_BLOCK_SITE, sizeof(*site));
	if (!site) {
		pts_map_remove(&pts_process.sites, key);
		return 0;
	}
	site->return_address = tally->return_address;
	site->first_called = pts_process.connected ? pts_stamp() : 0;
	memcpy(site->function, pts_function_names[tally->function], PTS_NAME_SIZE);
	site->awaits = pts_function_awaits[tally->function];
	return id;
}

struct pts_tally *pts_tally_open(struct pts_tally *tally, bool polls)
{
	if (!tally || tally->totals)
		return tally;
	struct pts_shared_counter *counter = NULL;

	pthread_mutex_lock(&pts_process.lock);
	tally->site = obtain_site(tally);
	if (tally->site)
		counter = pts_process_add_block(PTS_BLOCK_COUNTER, sizeof(*counter));
	if (counter) {
		counter->site = tally->site;
		counter->polls = polls;
		tally->totals = &counter->totals;
	}
	pts_process_publish_blocks();
	pthread_mutex_unlock(&pts_process.lock);
	return counter ? tally : NULL;
}

struct pts_tally *pts_tally_stand_in(struct pts_tally *tally)
{
	if (tally->stand_in)
		return tally->stand_in;
	PTS_KEEP_ERRNO;

	tally->stand_in = malloc(sizeof(*tally));
	if (!tally->stand_in) {
		pts_process_lacks_memory();
		return NULL;
	}
	*tally->stand_in = *tally;
	tally->stand_in->totals = &tally->thread->unrecorded_totals;
	return tally->stand_in;
}
