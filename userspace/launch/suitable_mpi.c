#include "launch/suitable_mpi.h"

#include "base/cleanup.h"

/* Open MPI speaks PMIx, and the kin of MPICH the older PMI. */
const char *pts_suitable_mpi(void)
{
	static const char *const signs[][2] = {
		{ "OMPI_COMM_WORLD_RANK", "openmpi" },
		{ "PMI_RANK", "mpich" },
		{ "PMI_ID", "mpich" },
		{ "PALS_RANKID", "mpich" },
		{ "PMIX_RANK", "openmpi" },
	};

	for (size_t i = 0; i < PTS_COUNT(signs); i++)
		if (getenv(signs[i][0]))
			return signs[i][1];
	return NULL;
}
