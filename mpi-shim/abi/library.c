#include "mpi-shim/abi/library.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/cleanup.h"
#include "mpi-shim/core/sites.h"

#define LONGEST_VERSION 65536 /* Above the limit of any library of these ABIs. */

struct pts_mpi pts_mpi;

#ifdef OPEN_MPI
/* If the program has its own copy of a handle's object, that is the one in use. */
static void *find_handle(void *library, const char *name)
{
	return dlsym(RTLD_DEFAULT, name) ?: dlsym(library, name);
}
#endif

bool pts_library_bind(void *library, const char *soname)
{
	bool complete = true;

#define BIND_QUERY(name)                                                                           \
	pts_mpi.name = dlsym(library, "PMPI_" #name);                                              \
	complete = complete && pts_mpi.name;
	PTS_MPI_QUERIES(BIND_QUERY)

#define BIND_HANDLE(name)                                                                          \
	pts_mpi.name = find_handle(library, #name);                                                \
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

uint64_t pts_ask_size(MPI_Datatype type)
{
	MPI_Count size = 0;

	pts_mpi.Type_size_x(type, &size);
	return size > 0 ? size : 0;
}

#ifdef OPEN_MPI
struct pts_type_size pts_type_sizes[PTS_TYPE_SLOTS];

void pts_learn_type_sizes(void)
{
	/* Of two that want one slot, the later gets it. Fortran's may be unusable, so are left out.
	 */
	static const char *const names[] = {
		"ompi_mpi_packed",
		"ompi_mpi_unsigned_char",
		"ompi_mpi_unsigned",
		"ompi_mpi_unsigned_long",
		"ompi_mpi_unsigned_long_long",
		"ompi_mpi_int32_t",
		"ompi_mpi_uint32_t",
		"ompi_mpi_int64_t",
		"ompi_mpi_uint64_t",
		"ompi_mpi_long",
		"ompi_mpi_long_long_int",
		"ompi_mpi_float",
		"ompi_mpi_char",
		"ompi_mpi_int",
		"ompi_mpi_double",
		"ompi_mpi_byte",
	};

	for (size_t i = 0; i < PTS_COUNT(names); i++) {
		MPI_Datatype type = find_handle(pts_mpi.library, names[i]);

		if (type)
			*pts_type_slot(type) = (struct pts_type_size){ type, pts_ask_size(type) };
	}
	dlerror(); /* Our failed look-ups are not the program's. */
}
#else
void pts_learn_type_sizes(void)
{
}
#endif
