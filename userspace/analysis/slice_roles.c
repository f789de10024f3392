#include "analysis/slice_roles.h"

#include <fnmatch.h>

/* The first that fits counts. Any other collective needs something of all members. */
static const struct {
	const char *functions;
	enum pts_pattern pattern;
	unsigned int traits;
} roles[] = {
	{ "MPI_Test*", .traits = PTS_TRAIT_POLLS },
	{ "MPI_Win_test", .traits = PTS_TRAIT_POLLS },
	{ "MPI_Parrived", .traits = PTS_TRAIT_POLLS },
	{ "MPI_Request_get_status", .traits = PTS_TRAIT_POLLS },
	{ "MPI_I*probe", .traits = PTS_TRAIT_POLLS | PTS_TRAIT_PROBES },
	{ "*probe", .traits = PTS_TRAIT_PROBES },
	{ "*ssend*", .traits = PTS_TRAIT_SYNCHRONOUS },
	{ "MPI_Finalize", .traits = PTS_TRAIT_FINALIZES },
	{ "MPI_Comm_free", .traits = PTS_TRAIT_LOCAL },
	{ "MPI_File_*_begin", PTS_PATTERN_PREFIX },
	{ "MPI_File_*_end", PTS_PATTERN_PREFIX },
	{ "MPI_File_*_all*", PTS_PATTERN_PREFIX, PTS_TRAIT_JOINT_IO },
	{ "MPI_File_*_ordered*", PTS_PATTERN_PREFIX, PTS_TRAIT_JOINT_IO },
	{ "*barrier*", PTS_PATTERN_BARRIER },
	{ "MPI_Win_fence", PTS_PATTERN_BARRIER },
	{ "*neighbor*", PTS_PATTERN_PREFIX },
	{ "*scan*", PTS_PATTERN_PREFIX },
	{ "*reduce_scatter*", PTS_PATTERN_ALL_TO_ALL },
	{ "*all*", PTS_PATTERN_ALL_TO_ALL },
	{ "*bcast*", PTS_PATTERN_FROM_ROOT },
	{ "*scatter*", PTS_PATTERN_FROM_ROOT },
	{ "*reduce*", PTS_PATTERN_TO_ROOT },
	{ "*gather*", PTS_PATTERN_TO_ROOT },
	/* The log does not tell which collective a persistent request stands for. */
	{ "MPI_Start*", PTS_PATTERN_PREFIX },
};

struct pts_role pts_role_of(const struct pts_site *site)
{
	for (size_t i = 0; i < PTS_COUNT(roles); i++)
		if (!fnmatch(roles[i].functions, site->function, FNM_CASEFOLD))
			return (struct pts_role){ site, roles[i].pattern, roles[i].traits };
	return (struct pts_role){ site, PTS_PATTERN_ALL_TO_ALL };
}
