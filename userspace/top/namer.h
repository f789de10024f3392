/* Names the places that statuses speak of, from the files as this machine sees them. */
#ifndef PTS_TOP_NAMER_H
#define PTS_TOP_NAMER_H

#include "control/status.h"

/* A function of a file, or an MPI call. There is one for each, and the picture tallies in it. */
struct pts_top_function {
	const char *name, *object;
	bool is_mpi;
	double cpus; /* Kept busy by it, over all ranks. */
	size_t ranks;
	uint32_t spots; /* Of the rank in hand. */
};

struct pts_top_place {
	struct pts_top_function *function;
	const char *file; /* NULL if it is not known. */
	int line;
};

/* All zeros is an empty one. */
struct pts_top_namer {
	struct pts_table files, places, functions;
	const struct pts_status *status;
	struct pts_table files_by_id; /* Those of that status. */
};

/* Places are those of this status from now on. */
void pts_top_namer_turn_to(struct pts_top_namer *namer, const struct pts_status *status);
/* The code at a place, whatever it calls. NULL without memory. */
const struct pts_top_place *pts_top_name_code(struct pts_top_namer *namer,
					      const struct pts_status_place *place);
/* The MPI function if the spot is in one. NULL without memory. */
struct pts_top_function *pts_top_name_spot(struct pts_top_namer *namer,
					   const struct pts_status_place *spot);
/* Starts afresh if it holds too much. What it has given is then void. */
void pts_top_namer_trim(struct pts_top_namer *namer);
void pts_drop_top_namer(struct pts_top_namer *namer);

#endif
