/* Names an MPI_COMM_WORLD without any message. */
#ifndef PTS_SHIM_CORE_WORLD_H
#define PTS_SHIM_CORE_WORLD_H

#include "mpi-shim/identity.h"

/* For a world of one rank, which may have inherited the environment of another. */
uint64_t pts_world_of_its_own(void);

#endif
