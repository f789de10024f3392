/* Names an MPI_COMM_WORLD from what its launcher left each rank, without any message. */
#ifndef PTS_SHIM_CORE_WORLD_H
#define PTS_SHIM_CORE_WORLD_H

#include <stdbool.h>
#include <stdint.h>

/* Call it before MPI_Init, which changes the environment. Hydra starts only MPICH's ranks. */
uint64_t pts_world_from_launcher(bool may_be_hydra);
/* For a world of one rank, which may have inherited the environment of another. */
uint64_t pts_world_of_its_own(void);

#endif
