/* What OTF2 calls each kind of MPI function. */
#include <fnmatch.h>

#include "reports/export/otf2/archive.h"

#define COLLECTIVE(name, op, role)                                                                 \
	{                                                                                          \
		"MPI_?(I)" name "?(_init)?(_c)", OTF2_COLLECTIVE_OP_##op, OTF2_REGION_ROLE_##role  \
	}

static const struct kind {
	const char *pattern;
	int collective;
	OTF2_RegionRole role;
} kinds[] = {
	COLLECTIVE("Barrier", BARRIER, BARRIER),
	COLLECTIVE("Allreduce", ALLREDUCE, COLL_ALL2ALL),
	COLLECTIVE("Bcast", BCAST, COLL_ONE2ALL),
	COLLECTIVE("Reduce", REDUCE, COLL_ALL2ONE),
	COLLECTIVE("Gather", GATHER, COLL_ALL2ONE),
	COLLECTIVE("Gatherv", GATHERV, COLL_ALL2ONE),
	COLLECTIVE("Scatter", SCATTER, COLL_ONE2ALL),
	COLLECTIVE("Scatterv", SCATTERV, COLL_ONE2ALL),
	COLLECTIVE("Allgather", ALLGATHER, COLL_ALL2ALL),
	COLLECTIVE("Allgatherv", ALLGATHERV, COLL_ALL2ALL),
	COLLECTIVE("Alltoall", ALLTOALL, COLL_ALL2ALL),
	COLLECTIVE("Alltoallv", ALLTOALLV, COLL_ALL2ALL),
	COLLECTIVE("Alltoallw", ALLTOALLW, COLL_ALL2ALL),
	COLLECTIVE("Reduce_scatter", REDUCE_SCATTER, COLL_ALL2ALL),
	COLLECTIVE("Reduce_scatter_block", REDUCE_SCATTER_BLOCK, COLL_ALL2ALL),
	COLLECTIVE("Scan", SCAN, COLL_OTHER),
	COLLECTIVE("Exscan", EXSCAN, COLL_OTHER),
	COLLECTIVE("@(Comm_@(dup*|idup*|split*|create)|@(Cart|Graph|Dist_graph)_create*|Cart_sub)",
		   CREATE_HANDLE, COLL_OTHER),
	{ "MPI_*@(send|recv|probe)*", PTS_OTF2_NO_COLLECTIVE, OTF2_REGION_ROLE_POINT2POINT },
	{ "MPI_File_*", PTS_OTF2_NO_COLLECTIVE, OTF2_REGION_ROLE_FILE_IO },
	{ "*", PTS_OTF2_NO_COLLECTIVE, OTF2_REGION_ROLE_FUNCTION },
};

static const struct kind *kind_of(const char *function)
{
	const struct kind *kind = kinds;

	while (kind < &kinds[PTS_COUNT(kinds) - 1] &&
	       fnmatch(kind->pattern, function, FNM_EXTMATCH | FNM_CASEFOLD) != 0)
		kind++;
	return kind;
}

int pts_otf2_collective(const char *function)
{
	return kind_of(function)->collective;
}

OTF2_RegionRole pts_otf2_role(const char *function)
{
	return kind_of(function)->role;
}
