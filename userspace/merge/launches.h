/* Groups processes by the rank that their launcher gave them, and picks those that are ranks. */
#ifndef PTS_MERGE_LAUNCHES_H
#define PTS_MERGE_LAUNCHES_H

#include "merge/model.h"

struct pts_launch_id {
	int64_t world, rank;
};

struct pts_launch {
	struct pts_launch_id id;
	int size;
	struct pts_node *node;
	PTS_ARRAY(uint32_t) processes; /* Ascending. */
	/*
	 * False for the daemon of another launcher, as when mpirun uses srun. In a recording with
	 * MPI ranks, true only where it fills a gap in one of their worlds.
	 */
	bool is_rank;
};

/* Fills launches with struct pts_launch. The model must have its MPI ranks, and no others. */
PTS_MUST_CHECK int pts_launches_find(const struct pts_model *model, struct pts_table *launches,
				     struct pts_err *err);
void pts_launches_release(struct pts_table *launches);

#endif
