/* The MPI library as the shim itself uses it, and all that differs between the ABIs. */
#ifndef PTS_SHIM_ABI_LIBRARY_H
#define PTS_SHIM_ABI_LIBRARY_H

/* Old binaries still call the functions that MPI 3 removed. */
#define OMPI_OMIT_MPI1_COMPAT_DECLS 0
#include <mpi.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "mpi-shim/shared.h"

#define PTS_MPI_QUERIES(X)                                                                         \
	X(Cart_shift)                                                                              \
	X(Cartdim_get)                                                                             \
	X(Comm_get_parent)                                                                         \
	X(Comm_group)                                                                              \
	X(Comm_remote_group)                                                                       \
	X(Comm_test_inter)                                                                         \
	X(Dist_graph_neighbors_count)                                                              \
	X(Error_class)                                                                             \
	X(Get_library_version)                                                                     \
	X(Graph_neighbors_count)                                                                   \
	X(Group_free)                                                                              \
	X(Group_rank)                                                                              \
	X(Group_size)                                                                              \
	X(Group_translate_ranks)                                                                   \
	X(Initialized)                                                                             \
	X(Query_thread)                                                                            \
	X(Topo_test)                                                                               \
	X(Type_size_x)

#ifdef OPEN_MPI
/* Its handles are addresses in a library that we do not link, so they are looked up. */
#define PTS_MPI_HANDLES(X)                                                                         \
	X(ompi_mpi_byte)                                                                           \
	X(ompi_mpi_comm_null)                                                                      \
	X(ompi_mpi_comm_self)                                                                      \
	X(ompi_mpi_comm_world)                                                                     \
	X(ompi_mpi_op_no_op)                                                                       \
	X(ompi_request_null)
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)pts_mpi.global)
#define PTS_MAY_USE_HYDRA false
#define PTS_EXCHANGE_HAS_STATUS true
#else
#define PTS_MPI_HANDLES(X)
#define PTS_MAY_USE_HYDRA true
/* MPICH 4.0 completes an MPI_Isendrecv with the status of some earlier request. */
#define PTS_EXCHANGE_HAS_STATUS false
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): name is being declared. */
#define PTS_DECLARE_QUERY(name) __typeof__(PMPI_##name) *name;
#define PTS_DECLARE_HANDLE(name) void *name;
/* NOLINTEND(bugprone-macro-parentheses) */

extern struct pts_mpi {
	void *library;
	PTS_MPI_QUERIES(PTS_DECLARE_QUERY)
	PTS_MPI_HANDLES(PTS_DECLARE_HANDLE)
} pts_mpi __attribute__((visibility("hidden")));

/* Handles are pointers or integers. */
#define PTS_HANDLE(handle)                                                                         \
	((uint64_t)(uintptr_t)(handle) & (UINT64_MAX >> (64 - 8 * sizeof(handle))))
/* Marks the handle of a file or message, which may equal a handle of another type. */
#define PTS_OTHER_HANDLE(handle) (PTS_HANDLE(handle) | UINT64_C(1) << 63)

bool pts_library_bind(void *library, const char *soname);
/* Gives "Open MPI 4.1.4" or the like. */
void pts_library_name(char *name, size_t size);
int pts_error_class(int code);

/* Once MPI runs. */
void pts_learn_type_sizes(void);

#ifdef OPEN_MPI
#define PTS_TYPE_SLOTS 256
#define PTS_TYPE_SPACING 512 /* The size of a predefined type's object. */

/* Of common predefined types only, since a handle of any other may be freed and used again. */
extern struct pts_type_size {
	MPI_Datatype type;
	uint64_t size;
} pts_type_sizes[PTS_TYPE_SLOTS] __attribute__((visibility("hidden")));

static inline struct pts_type_size *pts_type_slot(MPI_Datatype type)
{
	return &pts_type_sizes[(uintptr_t)type / PTS_TYPE_SPACING % PTS_TYPE_SLOTS];
}

/* 0 if MPI must be asked. */
static inline uint64_t pts_known_size(MPI_Datatype type)
{
	return PTS_LIKELY(pts_type_slot(type)->type == type) ? pts_type_slot(type)->size : 0;
}
#else
/* The ABI's handles for basic types are 0x4c00SSNN, where SS is the size. */
static inline uint64_t pts_known_size(MPI_Datatype type)
{
	return (uint32_t)type >> 16 == 0x4c00 ? (uint32_t)type >> 8 & 0xff : 0;
}
#endif

uint64_t pts_ask_size(MPI_Datatype type);

/* Only for arguments that MPI has accepted and used. It ignores the type of no elements. */
static inline uint64_t pts_bytes(MPI_Count count, MPI_Datatype type)
{
	if (PTS_UNLIKELY(count <= 0))
		return 0;
	uint64_t size = pts_known_size(type);

	return (uint64_t)count * (PTS_LIKELY(size) ? size : pts_ask_size(type));
}

/* A status's layout is part of the ABI, and reading it costs far less than asking. */
static inline uint64_t pts_status_bytes(const MPI_Status *status)
{
#ifdef OPEN_MPI
	return status->_ucount;
#else
	return (uint64_t)((uint32_t)status->count_hi_and_cancelled >> 1) << 32 |
	       (uint32_t)status->count_lo;
#endif
}

static inline bool pts_status_cancelled(const MPI_Status *status)
{
#ifdef OPEN_MPI
	return status->_cancelled;
#else
	return status->count_hi_and_cancelled & 1;
#endif
}

/* The status to pass on: the program's, unless it wants none. */
static inline MPI_Status *pts_status_or(MPI_Status *status, MPI_Status *own)
{
	if (status != MPI_STATUS_IGNORE)
		return status;
	*own = (MPI_Status){ 0 };
	return own;
}

/* A receive that was too short fails, yet it has taken its message. */
static inline bool pts_took_message(int code)
{
	return PTS_LIKELY(code == MPI_SUCCESS) || pts_error_class(code) == MPI_ERR_TRUNCATE;
}

#endif
