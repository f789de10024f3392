/* Which of a node's processes a freeze stops. */
#ifndef PTS_AGENT_FREEZE_CHOICE_H
#define PTS_AGENT_FREEZE_CHOICE_H

#include "agent/hold.h"
#include "agent/processes.h"

/*
 * Adds the ranks and their descendants: MPI processes, the others that a launcher has numbered, or
 * without either the whole command. Never a launcher, its daemons, or what has started them.
 */
PTS_MUST_CHECK int pts_freeze_choose(const struct pts_processes *all, struct pts_hold *hold,
				     struct pts_err *err);
/* Whether an MPI rank has come since. */
bool pts_freeze_misses_a_rank(const struct pts_processes *all, const struct pts_hold *hold);

#endif
