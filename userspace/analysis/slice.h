/*
 * A slice: a stretch of the run for all ranks, in memory, with each call joined to the calls that
 * it depended on. A slice holds a bounded number of calls, so analyses can walk it at will and
 * still stream the run. Times are ns since the job started.
 */
#ifndef PTS_ANALYSIS_SLICE_H
#define PTS_ANALYSIS_SLICE_H

#include "merge/span.h"
#include "merge/stacks.h"

#define PTS_NOWHERE (-1)

/* A call that took part in a message or a collective. */
struct pts_party {
	int32_t lane;  /* PTS_NOWHERE if the call was not traced or not matched, or is yet to come.
			*/
	int32_t step;  /* In that lane; PTS_NOWHERE also if the call is in another slice. */
	int64_t enter; /* Known whenever lane is. */
};

/* A message. For a blocking call, the two parties of its side are the same. */
struct pts_transfer {
	struct pts_party send, sent;	/* The calls that started and completed the send. */
	struct pts_party post, receive; /* Those that posted and completed the receive. */
	int64_t bytes;
	int32_t src, dst;    /* Ranks; known even where a party is not. */
	bool is_synchronous; /* MPI_Ssend and its kin: it cannot complete before the post. */
};

/* A one-sided transfer, from rank src to rank dst. Either may have made the call. */
struct pts_access {
	int64_t enter, bytes;
	int32_t src, dst;
};

/* Who must have entered a collective before a member can leave it. */
enum pts_pattern {
	PTS_PATTERN_BARRIER,	/* All. */
	PTS_PATTERN_ALL_TO_ALL, /* All. Also Allreduce, Allgather and making a communicator. */
	PTS_PATTERN_FROM_ROOT,	/* The root. */
	PTS_PATTERN_TO_ROOT,	/* For the root, all. For the others, nobody. */
	PTS_PATTERN_PREFIX,	/* Some of the others: scans and neighbourhood collectives. */
};

struct pts_member {
	struct pts_party join, leave; /* They differ for a non-blocking collective. */
	int64_t bytes_out, bytes_in;
	int32_t meeting;
};

/* One collective operation. It lists every member whose entry is known, in this slice or not. */
struct pts_meeting {
	enum pts_pattern pattern;
	const char *function; /* "MPI_Allreduce" */
	int32_t first_member, members;
	int32_t size;	/* Of the communicator: more than members if some are unknown. */
	int32_t root;	/* Among the slice's members, or PTS_NOWHERE. */
	bool is_global; /* The communicator holds all ranks of its world. */
};

/* What a call did. index is a transfer's, or for the last two a member's. */
struct pts_act {
	enum {
		PTS_ACT_SEND,
		PTS_ACT_SENT,
		PTS_ACT_POST,
		PTS_ACT_PROBE, /* It returned because the message, received later, had come. */
		PTS_ACT_RECEIVE,
		PTS_ACT_JOIN,
		PTS_ACT_LEAVE
	} kind;
	int32_t index;
};

enum pts_wait_kind {
	PTS_WAIT_NONE,
	PTS_WAIT_LATE_SENDER,
	PTS_WAIT_LATE_RECEIVER,
	PTS_WAIT_BARRIER,
	PTS_WAIT_ALL_TO_ALL,
	PTS_WAIT_LATE_BROADCAST,
	PTS_WAIT_EARLY_REDUCE,
	PTS_WAIT_KINDS
};

/*
 * The computation since the step before, and then one MPI call. A loop of failed polls and the call
 * that ended it are one step.
 */
struct pts_step {
	int64_t enter, exit;
	int64_t work_ns; /* Of exit - enter: the program's own work between polls. An estimate. */
	const struct pts_site
		*site;		 /* NULL in a last step, of no length, that only ends its lane. */
	int32_t first_act, acts; /* In its lane's acts, in the order in which they happened. */

	/* Set by pts_slice_mark_waits(). The call waited from enter until waited_until. */
	int64_t waited_until;
	struct pts_party late; /* For whom. */
	enum pts_wait_kind wait;
	bool is_unresolved; /* A partner is unknown, so it may have waited longer. */

	/* Set by pts_regions_assign(): what the time before the call and in it was made of. */
	int32_t before;
	int32_t inside; /* PTS_NOWHERE unless the kernel held the thread up there. */
};

/* A thread that calls MPI. It has the same index in every slice; main threads come first. */
struct pts_lane {
	const struct pts_rank *rank;
	int64_t tid;
	bool is_main;
	int64_t from; /* Where the computation before its first step starts. */
	PTS_ARRAY(struct pts_step) steps;
	PTS_ARRAY(struct pts_act) acts;
};

/* Why time passed. All but the first are seen in the kernel. */
enum pts_cause {
	PTS_CAUSE_COMPUTE,
	PTS_CAUSE_PREEMPTED,
	PTS_CAUSE_PAGE_FAULTS,
	PTS_CAUSE_RECLAIM,
	PTS_CAUSE_DISK,
	PTS_CAUSE_RETRANSMITS,
	PTS_CAUSE_ASLEEP,
	PTS_CAUSES
};

/* Whether the kernel held a thread up. To compute or to sleep is the program's own choice. */
static inline bool pts_cause_holds_up(enum pts_cause cause)
{
	return cause != PTS_CAUSE_COMPUTE && cause != PTS_CAUSE_ASLEEP;
}

struct pts_ingredient {
	enum pts_cause cause;
	/* Both are the namer's copies, and compare by address. */
	const char *function; /* The innermost. PTS_UNKNOWN_CODE if no sample tells. */
	const char *culprit;  /* The process that had the CPU, or the interface; else NULL. */
	double share;	      /* Those of a region add up to 1. */
	/* function with its callers, or NULL. A region may list a function once for each path. */
	const struct pts_path *path;
	bool is_outside; /* Of what --region has chosen. */
};

/*
 * Intervals of one lane that are taken to be made of the same: one that is long enough to have
 * samples of its own, or many short ones between the same call sites, whose samples are pooled.
 */
struct pts_region {
	const struct pts_ingredient *ingredients;
	int32_t count;
	int32_t lane;
};

/*
 * A call is in the slice in which it returns. So the lanes of successive slices join without a gap,
 * unless events are missing between them.
 */
struct pts_slice {
	const struct pts_model *model;
	struct pts_span span;
	bool continues; /* Each lane starts where it ended in the slice before. */
	/*
	 * At least 1. Where only a part of the run is examined, a slice also stands for the time
	 * around it: the sum of weight times a figure of each slice estimates that of the run.
	 */
	double weight;
	PTS_ARRAY(struct pts_lane) lanes;
	PTS_ARRAY(struct pts_transfer) transfers;
	PTS_ARRAY(struct pts_meeting) meetings;
	PTS_ARRAY(struct pts_member) members;
	PTS_ARRAY(struct pts_region) regions;
	PTS_ARRAY(struct pts_access) accesses; /* Those that were entered in it. */
};

static inline bool pts_party_is_known(struct pts_party party)
{
	return party.lane != PTS_NOWHERE;
}

static inline bool pts_party_is_here(struct pts_party party)
{
	return party.lane != PTS_NOWHERE && party.step != PTS_NOWHERE;
}

/* party is here. */
static inline const struct pts_step *pts_party_step(const struct pts_slice *slice,
						    struct pts_party party)
{
	return &slice->lanes.items[party.lane].steps.items[party.step];
}

/* Whether the member's call is a global synchronization, which ends a superstep. */
static inline bool pts_member_synchronizes(const struct pts_slice *slice,
					   const struct pts_member *member)
{
	const struct pts_meeting *meeting = &slice->meetings.items[member->meeting];

	return meeting->is_global && member->join.step == member->leave.step &&
	       (meeting->pattern == PTS_PATTERN_BARRIER ||
		meeting->pattern == PTS_PATTERN_ALL_TO_ALL);
}

/* The computation before a step of the lane. */
static inline struct pts_span pts_step_lead(const struct pts_lane *lane,
					    const struct pts_step *step)
{
	return (struct pts_span){ step == lane->steps.items ? lane->from : step[-1].exit,
				  step->enter };
}

/* The part of the call's first ns that was MPI's, and not the work between polls. */
static inline int64_t pts_step_mpi_ns(const struct pts_step *step, int64_t ns)
{
	if (!step->work_ns)
		return ns;
	return ns -
	       llround((double)ns * (double)step->work_ns / (double)(step->exit - step->enter));
}

static inline int64_t pts_step_wait_ns(const struct pts_step *step)
{
	return step->wait ? pts_step_mpi_ns(step, step->waited_until - step->enter) : 0;
}

#endif
