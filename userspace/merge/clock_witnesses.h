/* The ranks of a node share its clock, so in a large recording a few can speak for all. */
#ifndef PTS_MERGE_CLOCK_WITNESSES_H
#define PTS_MERGE_CLOCK_WITNESSES_H

#include "merge/model.h"

bool pts_rank_has_events(const struct pts_rank *rank);

/*
 * Makes *few a view of the model with the witnesses as its only ranks: for each clock one of each
 * world, and both ends of some traffic with other clocks. Free few->ranks.items and nothing else,
 * after a failure too.
 */
PTS_MUST_CHECK int pts_clocks_choose_witnesses(const struct pts_model *model, int reference,
					       struct pts_model *few, struct pts_err *err);

#endif
