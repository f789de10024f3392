/* Decides where each stub jumps: to a back end's wrapper, or straight to the library. */
#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

#include "mpi-shim/errno_guard.h"
#include "mpi-shim/front/backends.h"
#include "mpi-shim/hash.h"
#include "mpi-shim/numbering.h"
#include "mpi-shim/shared.h"

#define ROUTE_BITS 14
#define ROUTE_PROBES 16
#define ERROR_IN_ANY_ABI 16 /* MPI_ERR_OTHER in Open MPI, MPI_ERR_INTERN in MPICH. */

__thread struct pts_thread_local pts_shim_tls __attribute__((tls_model("initial-exec")));

_Static_assert(offsetof(struct pts_thread_local, name) == PTS_TLS_NAME, "");
_Static_assert(offsetof(struct pts_thread_local, fortran_function) == PTS_TLS_FORTRAN_FUNCTION, "");
_Static_assert(offsetof(struct pts_thread_local, fortran_slot) == PTS_TLS_FORTRAN_SLOT, "");
_Static_assert(offsetof(struct pts_thread_local, fortran_return) == PTS_TLS_FORTRAN_RETURN, "");

/* For the stubs. */
void *pts_front_targets[PTS_NAMES];
void *pts_front_find_target(uintptr_t caller);
void *pts_front_probe(uint32_t name, void *stub);

static const char names[PTS_NAMES][PTS_NAME_SIZE] = {
#include "mpi-shim/names.inc"
};

/* Targets by caller, for libraries loaded late: one module may use MPI, another a serial stub. */
static struct route {
	uint64_t key;
	void *target;
} routes[1 << ROUTE_BITS];

/* The key's route, or a free one, or NULL. */
static struct route *route_for(uint64_t key)
{
	size_t first = key * PTS_GOLDEN_RATIO >> (64 - ROUTE_BITS);

	for (size_t i = first; i < first + ROUTE_PROBES; i++) {
		struct route *route = &routes[i % (1 << ROUTE_BITS)];
		uint64_t found = PTS_LOAD(route->key);

		if (!found || found == key)
			return route;
	}
	return NULL;
}

static void remember_route(uint64_t key, void *target)
{
	struct route *route = route_for(key);
	uint64_t unused = 0;

	if (route && __atomic_compare_exchange_n(&route->key, &unused, key, false, __ATOMIC_RELAXED,
						 __ATOMIC_RELAXED))
		PTS_PUBLISH(route->target, target);
}

static int answer_no(int *flag)
{
	*flag = 0;
	return 0;
}

static void answer_no_in_fortran(int *flag, int *error)
{
	*error = answer_no(flag);
}

static int refuse(void)
{
	return ERROR_IN_ANY_ABI;
}

/* A weak reference finds our stub even without MPI. Such programs first ask whether MPI runs. */
static void *stand_in_for(const char *name)
{
	if (strstr(name, "MPI_Initialized") || strstr(name, "MPI_Finalized"))
		return answer_no;
	if (!strcmp(name, "mpi_initialized_") || !strcmp(name, "mpi_finalized_"))
		return answer_no_in_fortran;
	return refuse;
}

static bool starts_mpi(const char *name)
{
	name += *name == 'P';
	return !strcmp(name, "MPI_Init") || !strcmp(name, "MPI_Init_thread");
}

static void *wrapper_or_definition(uint32_t name, const struct pts_definition *definition)
{
	if (name >= 2 * PTS_FUNCTIONS)
		return definition->address;

	const struct pts_backend *backend = pts_backend_for(definition, starts_mpi(names[name]));
	void *next = NULL;

	if (!backend || !backend->wrappers[name / 2])
		return definition->address;
	__atomic_compare_exchange_n(&backend->next[name], &next, definition->address, false,
				    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
	return !next || next == definition->address ? backend->wrappers[name / 2]
						    : definition->address;
}

static void *resolve(uint32_t name, uintptr_t caller, uint64_t key)
{
	PTS_KEEP_ERRNO;
	struct pts_definition definition = pts_definition_find(names[name], caller);
	void *target = stand_in_for(names[name]);

	if (definition.address) {
		pts_library_open((uintptr_t)definition.address); /* The target must stay loaded. */
		target = wrapper_or_definition(name, &definition);
		if (definition.for_all_callers)
			PTS_PUBLISH(pts_front_targets[name], target);
		else
			remember_route(key, target);
	}
	dlerror(); /* Our failed look-ups are not the program's. */
	pts_shim_tls.name = name;
	return target;
}

void *pts_front_find_target(uintptr_t caller)
{
	uint32_t name = pts_shim_tls.name;
	uint64_t key = caller ^ (uint64_t)name << 48;
	const struct route *route = route_for(key);
	void *target = route && PTS_LOAD(route->key) == key ? PTS_ACQUIRE(route->target) : NULL;

	return target ? target : resolve(name, caller, key);
}

/* Runs inside the program's dlsym(). A failure leaves its message for the program's dlerror(). */
void *pts_front_probe(uint32_t name, void *stub)
{
	PTS_KEEP_ERRNO;

	if (!pts_definition_find(names[name], 0).address)
		return dlsym(RTLD_NEXT, names[name]);
	dlerror();
	return stub;
}
