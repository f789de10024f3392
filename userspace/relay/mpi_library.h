/*
 * For our programs that are built for each MPI. They load its library only when they run, so that
 * a machine without it can still install them.
 */
#ifndef PTS_RELAY_MPI_LIBRARY_H
#define PTS_RELAY_MPI_LIBRARY_H

#include <dlfcn.h>
#include <mpi.h>

#include "base/cleanup.h"

#ifdef OPEN_MPI
#define PTS_MPI_HANDLE(library, constant, symbol) dlsym(library, symbol)
#define PTS_MPI_LIBRARIES "libmpi.so.40"
#else
#define PTS_MPI_HANDLE(library, constant, symbol) (constant)
#define PTS_MPI_LIBRARIES "libmpi.so.12", "libmpi_cray.so.12", "libmpich.so.12"
#endif

/* NULL if there is none. */
static inline void *pts_open_mpi_library(void)
{
	static const char *const names[] = { PTS_MPI_LIBRARIES };
	void *library = NULL;

	for (size_t i = 0; !library && i < PTS_COUNT(names); i++)
		library = dlopen(names[i], RTLD_LAZY | RTLD_GLOBAL);
	return library;
}

#endif
