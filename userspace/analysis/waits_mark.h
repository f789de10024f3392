/* Decides for each call of a slice how long it waited, and for whom. docs/waits.md has the rules.
 */
#ifndef PTS_ANALYSIS_WAITS_MARK_H
#define PTS_ANALYSIS_WAITS_MARK_H

#include "analysis/slice.h"

/* Every library sends this much without the receiver's help, unless the send is synchronous. */
#define PTS_ALWAYS_EAGER_BYTES 256

/*
 * Sets wait, waited_until and late in every step; one that did not wait has waited_until equal to
 * enter and an unknown late. is_unresolved is only ever raised, so the producer may raise it first.
 */
void pts_slice_mark_waits(struct pts_slice *slice);

/* As in waits.kind: "late-sender". NULL for PTS_WAIT_NONE. */
const char *pts_wait_kind_name(enum pts_wait_kind kind);

#endif
