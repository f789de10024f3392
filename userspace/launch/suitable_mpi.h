#ifndef PTS_LAUNCH_SUITABLE_MPI_H
#define PTS_LAUNCH_SUITABLE_MPI_H

/* "openmpi" or "mpich", by what the launcher has told this process. NULL if it offers no MPI. */
const char *pts_suitable_mpi(void);

#endif
