/* Finds ranks and communicators in a list of stalls. Ranks are indexes into it. */
#ifndef PTS_ANALYSIS_DEADLOCK_CAST_H
#define PTS_ANALYSIS_DEADLOCK_CAST_H

#include "analysis/deadlock.h"
#include "base/table.h"

struct pts_stall_member {
	size_t rank;
	const struct pts_fact *fact;
};

/* Some members of a communicator, as a vertex and in pts_deadlock.awaited. Zeros until needed. */
struct pts_stall_party {
	size_t vertex, first, count;
	size_t blocker;
	bool has_blocker;
};

struct pts_stall_comm {
	PTS_ARRAY(struct pts_stall_member) members;
	bool is_whole; /* All members are listed, with all that they have sent. */
	int64_t fewest_entered;
	struct pts_stall_party everyone, laggards;
};

struct pts_stall_cast {
	struct pts_table ranks, comms, turns;
};

/* False without memory. Release the cast in either case. */
bool pts_stall_cast_list(struct pts_stall_cast *cast, const struct pts_stall *const *stalls,
			 size_t count);
void pts_stall_cast_release(struct pts_stall_cast *cast);

/* These look in the world of stall. PTS_NOBODY or NULL if there is none. */
size_t pts_stall_cast_rank(const struct pts_stall_cast *cast, const struct pts_stall *stall,
			   int32_t peer);
struct pts_stall_comm *pts_stall_cast_comm(const struct pts_stall_cast *cast,
					   const struct pts_stall *stall, int64_t key);
/* A member that has called another function where stall called this collective. */
size_t pts_stall_cast_dissenter(const struct pts_stall_cast *cast, const struct pts_stall *stall,
				const struct pts_fact *collective);

#endif
