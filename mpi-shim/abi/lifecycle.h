/* The start and end of MPI in this process. */
#ifndef PTS_SHIM_ABI_LIFECYCLE_H
#define PTS_SHIM_ABI_LIFECYCLE_H

#include "mpi-shim/abi/comms.h"

/* Before the call that starts MPI is entered, so that the call itself can be traced. */
void pts_prepare_init(void);
void pts_prepare_pcontrol(int level);
void pts_initialized(struct pts_call *call);
void pts_finalizing(const struct pts_call *call);

#if MPI_VERSION >= 4
void pts_session_started(struct pts_call *call, MPI_Session session);
#endif

#endif
