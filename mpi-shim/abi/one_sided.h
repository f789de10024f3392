/* Access to another rank's window. These follow a call that MPI accepted. */
#ifndef PTS_SHIM_ABI_ONE_SIDED_H
#define PTS_SHIM_ABI_ONE_SIDED_H

#include "mpi-shim/abi/operation.h"

/* op is PTS_OP_PUT or PTS_OP_GET. */
void pts_access(struct pts_call *call, enum pts_op op, MPI_Win window, int target, MPI_Count count,
		MPI_Datatype type, struct pts_mode mode);
/* Fetches count elements, and unless fetch_only sends as many. */
void pts_fetch_and_update(struct pts_call *call, MPI_Win window, int target, MPI_Count count,
			  MPI_Datatype type, bool fetch_only, struct pts_mode mode);

#endif
