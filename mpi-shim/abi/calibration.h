/* Measures what the shim adds to a call on this machine. */
#ifndef PTS_SHIM_ABI_CALIBRATION_H
#define PTS_SHIM_ABI_CALIBRATION_H

#include "mpi-shim/shared.h"

/*
 * Takes some tens of microseconds, and calls nothing of MPI. It must come before the first request
 * and before pts_flows_start(). Leaves costs alone without memory.
 */
void pts_calibrate(struct pts_shared_costs *costs);

#endif
