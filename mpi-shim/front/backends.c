#include "mpi-shim/front/backends.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>

#include "mpi-shim/connect.h"
#include "mpi-shim/numbering.h"
#include "mpi-shim/objects.h"

/* Every MPI 3 library has it; serial stubs and tools that wrap MPI do not. */
#define MARK_OF_MPI "PMPI_Get_library_version"

static void *recorded_library;
static const struct pts_backend *loaded;

static bool ends_with(const char *text, const char *end)
{
	size_t length = strlen(text), end_length = strlen(end);

	return length >= end_length && !strcmp(text + length - end_length, end);
}

/* Open MPI 3 to 5 are version 40. The libraries that share MPICH's ABI are version 12. */
static const char *abi_of(void *library, const char *soname)
{
	if (dlsym(library, "ompi_mpi_comm_world"))
		return ends_with(soname, ".so.40") ? "openmpi" : NULL;
	return ends_with(soname, ".so.12") ? "mpich" : NULL;
}

static bool find_front_folder(char folder[PATH_MAX])
{
	struct pts_object front;

	if (!pts_object_at((uintptr_t)find_front_folder, &front) || !realpath(front.path, folder))
		return false;
	*strrchr(folder, '/') = '\0';
	return true;
}

static const struct pts_backend *load(const char *abi)
{
	char folder[PATH_MAX], path[PATH_MAX + 32];

	if (!find_front_folder(folder))
		return NULL;
	snprintf(path, sizeof(path), "%s/" PTS_SHIM_FILE_PREFIX "%s.so", folder, abi);
	void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	const struct pts_backend *backend = handle ? dlsym(handle, PTS_BACKEND_SYMBOL) : NULL;

	return backend && backend->numbering == PTS_NUMBERING ? backend : NULL;
}

/* The MPI library behind a definition, which may be that of another tool. */
static uintptr_t mark_behind(const struct pts_definition *definition)
{
	void *scope = pts_library_open((uintptr_t)definition->address);
	void *mark = scope ? dlsym(scope, MARK_OF_MPI) : NULL;

	if (!mark && definition->global)
		mark = dlsym(RTLD_NEXT, MARK_OF_MPI);
	return (uintptr_t)mark;
}

/* Takes no lock, as dlopen() holds one: threads that race here do the same work twice. */
static const char *adopt(void *library, const char *soname)
{
	const char *abi = library ? abi_of(library, soname) : NULL;
	void *earlier = NULL;

	if (!abi)
		return "its ABI is unknown; use Open MPI 3 or later, or an MPI with MPICH's ABI";
	if (!__atomic_compare_exchange_n(&recorded_library, &earlier, library, false,
					 __ATOMIC_RELAXED, __ATOMIC_RELAXED) &&
	    earlier != library)
		return "the process uses another MPI library too; load only one";
	if (__atomic_load_n(&loaded, __ATOMIC_ACQUIRE))
		return NULL;
	const struct pts_backend *backend = load(abi);
	if (!backend)
		return "ptsample has no back end for it; build ptsample with its mpicc in PATH";
	if (!backend->open(library, soname))
		return "it lacks functions of MPI 3; use a newer release";
	__atomic_store_n(&loaded, backend, __ATOMIC_RELEASE);
	return NULL;
}

const struct pts_backend *pts_backend_for(const struct pts_definition *definition, bool explain)
{
	struct pts_object object;

	if (!getenv(PTS_ENV_JOB))
		return NULL;
	uintptr_t mark = mark_behind(definition);
	if (!pts_object_at(mark ? mark : (uintptr_t)definition->address, &object))
		return NULL;
	const char *obstacle = adopt(pts_library_open(mark), object.soname);
	if (obstacle && explain)
		pts_connect_note("MPI calls to %.80s are not recorded: %s", object.soname,
				 obstacle);
	return obstacle ? NULL : loaded;
}
