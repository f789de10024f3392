/* Picks and loads the back end that suits the MPI library. A process records one library. */
#ifndef PTS_SHIM_FRONT_BACKENDS_H
#define PTS_SHIM_FRONT_BACKENDS_H

#include "mpi-shim/backend.h"
#include "mpi-shim/front/definitions.h"

/* NULL if calls of this definition must pass through. With explain, the agent is told why. */
const struct pts_backend *pts_backend_for(const struct pts_definition *definition, bool explain);

#endif
