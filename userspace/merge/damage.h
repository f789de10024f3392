/* Damage inside a chunk shows only when it is read, and so in any share of a merge. */
#ifndef PTS_MERGE_DAMAGE_H
#define PTS_MERGE_DAMAGE_H

#include "merge/reduce.h"

/* Writes what this process has met, once its threads have ended. */
void pts_damage_save(struct pts_reduction *reduction);
/* Tells the model's logs, and the user, what all shares have met. */
PTS_MUST_CHECK int pts_damage_note(struct pts_reduction *reduction, struct pts_err *err);

#endif
