/* How long each stretch of a slice takes under a scenario, apart from waiting. */
#ifndef PTS_ANALYSIS_REPLAY_WORK_H
#define PTS_ANALYSIS_REPLAY_WORK_H

#include "analysis/replay.h"
#include "analysis/replay_cast.h"
#include "analysis/replay_own.h"
#include "analysis/serial.h"

/* What a scenario leaves of a region, as parts of its recorded length. */
struct pts_work_region {
	float kept;    /* In its place. */
	float evened;  /* Computation that is balanced. */
	float spread;  /* Serial work that all ranks share. */
	float blurred; /* Time in the kernel that stays with its lane, but not in its place. */
	float held;    /* Inside a call: the part that is left of what the kernel added. */
};

/* A price under a scenario, and how far the legs' stalls and jitter still count. */
struct pts_work_price {
	struct pts_price price;
	float stall, jitter;
};

/* The intervals between the same two call sites, in all ranks of a world. */
struct pts_work_passage {
	int32_t world;
	int32_t lanes, last_lane;
	int32_t visits, fewest, most; /* Of a lane. */
	double count, evened_ns;
};

/* All zeros is an empty one. */
struct pts_work {
	/* The outcome, by mark of a lane. */
	PTS_ARRAY(struct pts_timing) timings;

	PTS_ARRAY(struct pts_work_region) regions;
	PTS_ARRAY(struct pts_work_price) prices;
	struct pts_index passage_index;
	PTS_ARRAY(struct pts_work_passage) passages;
	PTS_ARRAY(int32_t) passage_of; /* By mark of a lane. */
	PTS_ARRAY(int32_t) pool_of;    /* By mark of a lane: the pool of the time before it. */
	PTS_ARRAY(double) pools;       /* By world for the slice's start, and then by meeting. */
};

/* What all scenarios share of one slice. */
struct pts_stage {
	const struct pts_slice *slice;
	const struct pts_cast *cast;
	struct pts_own_machine own;
	struct pts_serial serial;
};

/* Once for each slice, if any scenario shares work. Returns false without memory, as the next do.
 */
PTS_MUST_CHECK bool pts_work_find_pools(struct pts_work *work, const struct pts_stage *stage);
/* The same, if any balances. */
PTS_MUST_CHECK bool pts_work_find_passages(struct pts_work *work, const struct pts_stage *stage);
/*
 * script has the prices. owed is by lane: computation that was handed to a lane which had no step
 * to do it before. It is kept from slice to slice.
 */
PTS_MUST_CHECK bool pts_work_time(struct pts_work *work, const struct pts_stage *stage,
				  const struct pts_scenario *scenario,
				  const struct pts_script *script, double *owed);
void pts_work_release(struct pts_work *work);

#endif
