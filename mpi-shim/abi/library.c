#include "mpi-shim/abi/library.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/cleanup.h"
#include "mpi-shim/core/sites.h"

#define LONGEST_VERSION 65536 /* Above the limit of any library of these ABIs. */

struct pts_mpi pts_mpi;

bool pts_library_bind(void *library, const char *soname)
{
	bool complete = true;

#define BIND_QUERY(name)                                                                           \
	pts_mpi.name = dlsym(library, "PMPI_" #name);                                              \
	complete = complete && pts_mpi.name;
	PTS_MPI_QUERIES(BIND_QUERY)

/* If the program has its own copy of a handle's object, that is the one in use. */
#define BIND_HANDLE(name)                                                                          \
	void *global_##name = dlsym(RTLD_DEFAULT, #name);                                          \
	pts_mpi.name = global_##name ? global_##name : dlsym(library, #name);                      \
	complete = complete && pts_mpi.name;
	PTS_MPI_HANDLES(BIND_HANDLE)

	pts_mpi.library = library;
	pts_mpi_soname = soname;
	return complete;
}

/* The texts start "Open MPI v4.1.4, package: ..." and "MPICH Version:\t4.0.2\n...". */
void pts_library_name(char *name, size_t size)
{
	PTS_AUTO(memory) char *text = calloc(1, LONGEST_VERSION);
	char product[32], version[32];
	int length;

	if (!text || pts_mpi.Get_library_version(text, &length) != MPI_SUCCESS)
		snprintf(name, size, "%s", pts_mpi_soname);
	else if (sscanf(text, "Open MPI v%31[^, \n]", version) == 1)
		snprintf(name, size, "Open MPI %s", version);
	else if (sscanf(text, "%31s Version : %31s", product, version) == 2)
		snprintf(name, size, "%s %s", product, version);
	else
		snprintf(name, size, "%.*s", (int)strcspn(text, ",\n"), text);
}

int pts_error_class(int code)
{
	int class = MPI_ERR_UNKNOWN;

	pts_mpi.Error_class(code, &class);
	return class;
}
