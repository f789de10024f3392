/* Only a process that the launcher has started can tell which MPI suits it. */
#include <stdio.h>
#include <unistd.h>

#include "base/figure.h"
#include "base/system.h"
#include "gauge/protocol.h"
#include "launch/suitable_mpi.h"

int main(void)
{
	const char *mpi = pts_suitable_mpi();
	char path[PATH_MAX];
	struct pts_err err;

	if (!mpi) {
		puts(PTS_GAUGE_FAULT "the launcher offers no MPI; give mpirun, or srun with "
				     "--mpi=pmix or --mpi=pmi2");
		return 0;
	}
	if (!pts_private_path(PTS_FIGURE("ptsample-gauge-%s", mpi).text, path, &err))
		execl(path, path, NULL);
	printf(PTS_GAUGE_FAULT "ptsample was built without %s; build it with MPICC set\n", mpi);
	return 0;
}
