/*
 * What keeps the nodes of a freeze together. A freeze has the number of the order that began it.
 * Its controller confirms it with a file that lists the nodes, and it holds only while that file is
 * there. Each node beats a pulse, and watches that of the next in the list.
 */
#ifndef PTS_CONTROL_PACT_H
#define PTS_CONTROL_PACT_H

#include <limits.h>

#include "control/roll_call.h"

#define PTS_FREEZE_PATIENCE_S 5 /* Of a controller, for the nodes' answers. */
#define PTS_FREEZE_CONFIRM_S 8	/* Of a node, for the confirmation. */
#define PTS_FREEZE_PULSE_S 5	/* For a sign of life from an agent. */

/* Reads the argument of a freeze: the time after which it ends by itself. "" is the usual one. */
PTS_MUST_CHECK int pts_pact_parse_limit(const char *text, int64_t *ns, struct pts_err *err);

/* For the nodes that have answered. */
PTS_MUST_CHECK int pts_pact_confirm(int control, int64_t freeze, const struct pts_roll_call *call);
/* False unless the freeze is confirmed with node in it. The last node's next is the first. */
bool pts_pact_find_next(int control, int64_t freeze, const char *node, char next[NAME_MAX + 1]);
bool pts_pact_holds(int control, int64_t freeze);
/* For a node that has not seen the confirmation: whether that has come and gone. */
bool pts_pact_was_broken(int control, int64_t freeze);
/* Has all nodes thaw. It writes no file, so it works on a full disk. */
void pts_pact_break(int control, int64_t freeze, const char *node);

/* beat is above 0, and differs from the one before. */
PTS_MUST_CHECK int pts_pact_beat(int control, const char *node, int64_t beat);
/* The node's latest beat; -ENOENT if it has broken the pact, and 0 if it cannot be read now. */
int64_t pts_pact_pulse(int control, const char *node);

#endif
