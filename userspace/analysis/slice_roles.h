/* What an MPI function means for the waiting, beyond what its events tell. */
#ifndef PTS_ANALYSIS_SLICE_ROLES_H
#define PTS_ANALYSIS_SLICE_ROLES_H

#include "analysis/slice.h"

enum pts_trait {
	PTS_TRAIT_POLLS = 1,
	PTS_TRAIT_PROBES = 2,
	PTS_TRAIT_SYNCHRONOUS = 4,
	PTS_TRAIT_LOCAL = 8,	  /* Collective by the standard, yet it waits for nobody. */
	PTS_TRAIT_JOINT_IO = 16,  /* All who opened the file read or write together. */
	PTS_TRAIT_FINALIZES = 32, /* It lies outside the rank's span. */
};

struct pts_role {
	const struct pts_site *site;
	enum pts_pattern pattern; /* If it is a collective. */
	unsigned int traits;
};

struct pts_role pts_role_of(const struct pts_site *site);

#endif
