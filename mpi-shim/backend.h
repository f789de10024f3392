/*
 * What the front and a back end know of each other.
 *
 * Functions are numbered so that MPI_X is even and MPI_X_c follows it. Function f has the names
 * 2f (MPI_) and 2f + 1 (PMPI_); Fortran's names come after all those.
 */
#ifndef PTS_SHIM_BACKEND_H
#define PTS_SHIM_BACKEND_H

/* Offsets into struct pts_thread_local, for the stubs. */
#define PTS_TLS_NAME 0
#define PTS_TLS_FORTRAN_FUNCTION 4
#define PTS_TLS_FORTRAN_SLOT 8
#define PTS_TLS_FORTRAN_RETURN 16

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stdint.h>

#define PTS_EXPORT __attribute__((visibility("default")))
#define PTS_NAME_SIZE 56
#define PTS_BACKEND_SYMBOL "pts_backend"

/* Where a wrapper was called from: in the code, and on the stack. */
struct pts_caller {
	uintptr_t return_address, frame;
};

#define PTS_CALLER                                                                                 \
	((struct pts_caller){ (uintptr_t)__builtin_return_address(0),                              \
			      (uintptr_t)__builtin_dwarf_cfa() })

struct pts_thread_local {
	uint32_t name; /* The name that was called last. */
	/* The latest call of a Fortran name: its function, and its return address with its place.
	 */
	uint32_t fortran_function;
	const uintptr_t *fortran_slot;
	uintptr_t fortran_return;
	uint64_t *state; /* What the sampler follows. */
	struct pts_thread *thread;
	struct pts_caller caller; /* Of a call that a quick wrapper hands over. */
};

/* It lives in the front, which is loaded at start-up and so is sure of room for this model. */
extern PTS_EXPORT __thread struct pts_thread_local pts_shim_tls
	__attribute__((tls_model("initial-exec")));

/* In the front. The node may have had no agent when the process started, to ask for the timer. */
PTS_EXPORT void pts_shim_agent_joined(void);
/* In the front. For MPI_Pcontrol, which regions and user counters heed too. */
PTS_EXPORT void pts_shim_switch_markers(bool is_on);

struct pts_backend {
	uint64_t numbering; /* Differs between builds that number the functions differently. */
	/* library is a handle from dlopen(). False if it lacks a function that the shim needs. */
	bool (*open)(void *library, const char *soname);
	void *const *wrappers; /* By function; NULL where this ABI has none. */
	void **next;	       /* By name: what the wrapper calls. The front fills it. */
};
#endif

#endif
