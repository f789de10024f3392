/* Judges who waits for whom, and which ranks can never go on. docs/hangs.md gives the rules. */
#ifndef PTS_ANALYSIS_DEADLOCK_H
#define PTS_ANALYSIS_DEADLOCK_H

#include <stdbool.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "base/error.h"
#include "recording/stall.h"

/* So long must every rank of a deadlock have stood still: they are not seen at one instant. */
#define PTS_DEADLOCK_PATIENCE_NS (2 * PTS_NS_PER_S)
#define PTS_NOBODY SIZE_MAX

enum pts_hold_reason {
	PTS_HOLD_NONE,
	PTS_HOLD_UNDER_WAY,  /* The other side has done its part, as far as is known. */
	PTS_HOLD_NO_SEND,    /* For a message that has not been sent. */
	PTS_HOLD_OTHER_SEND, /* The same, but one with another tag or communicator has. */
	PTS_HOLD_NO_RECEIVE,
	PTS_HOLD_ANY_SOURCE,
	PTS_HOLD_NOT_ENTERED,
	PTS_HOLD_OTHER_COLLECTIVE
};

/* What holds up one rank. Ranks are indexes into the list that was judged. */
struct pts_holdup {
	enum pts_hold_reason reason;
	bool is_stuck;	/* It waits for ever. False for one that has finalized or exited. */
	size_t blocker; /* Whom it waits for, or PTS_NOBODY. If it is stuck, for one that is too. */
	size_t first_awaited,
		awaited_count;	     /* All those; the waiters of a collective share them. */
	const struct pts_fact *fact; /* What it waits for, or NULL. */
};

struct pts_deadlock {
	struct pts_holdup *holds; /* One for each rank. */
	PTS_ARRAY(size_t) awaited;
	size_t stuck; /* How many ranks are. If 0, there is no deadlock, and the rest is empty. */
	/*
	 * The oldest deadlock. Each rank waits for the next, and the last for the first, unless it
	 * has finalized or exited.
	 */
	PTS_ARRAY(size_t) chain;
	int64_t hung_ns;
};

/*
 * stalls are all of about one instant, in any order, and must outlive *out. Ranks that are left out
 * count as running. Only fact_count is trusted. The time taken is linear in the number of ranks.
 */
PTS_MUST_CHECK int pts_deadlock_judge(const struct pts_stall *const *stalls, size_t count,
				      struct pts_deadlock **out, struct pts_err *err);
void pts_deadlock_free(struct pts_deadlock *deadlock); /* Accepts NULL. */
PTS_DEFINE_DROP(deadlock, struct pts_deadlock, pts_deadlock_free)

#endif
