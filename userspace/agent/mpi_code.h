/* Where an executable file has MPI functions, and where it calls them. */
#ifndef PTS_AGENT_MPI_CODE_H
#define PTS_AGENT_MPI_CODE_H

#include "agent/objects.h"

struct pts_mpi_name {
	char text[48]; /* Filled up with NULs. */
};

/*
 * The C name for a symbol of any binding: MPI_Comm_rank for pmpi_comm_rank_f08_. False for any
 * other symbol, and for the functions that the shim leaves alone.
 */
bool pts_mpi_name_of(const char *symbol, struct pts_mpi_name *out);

/* Any thread. Reads the file at the first call. NULL if it cannot. Lives as long as object. */
const struct pts_mpi_code *pts_mpi_code_of(struct pts_objects *objects, struct pts_object *object);
void pts_mpi_code_free(struct pts_mpi_code *code); /* Accepts NULL. */

/* "Open MPI", "MPICH" or "MPI" if the file implements MPI; else NULL. */
const char *pts_mpi_code_library(const struct pts_mpi_code *code);
/* Whether the library has the function. A program's own mpi_helper_ only looks like one. */
bool pts_mpi_code_offers(const struct pts_mpi_code *library, const struct pts_mpi_name *name);
/* False if the next two never find anything. */
bool pts_mpi_code_has_any(const struct pts_mpi_code *code);
/* The function that an address, as linked, lies in; or NULL. */
const struct pts_mpi_name *pts_mpi_code_at(const struct pts_mpi_code *code, uint64_t address);
/* What the call that ends at last_byte leads to; or NULL. Reads the file. */
const struct pts_mpi_name *pts_mpi_code_callee(const struct pts_mpi_code *code,
					       const struct pts_image *image, uint64_t last_byte);

#endif
