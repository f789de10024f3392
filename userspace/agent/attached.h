/*
 * A job that was started without us. No shim tells of its ranks, so a rank is a process that has
 * an MPI library, and its MPI state is what its stacks show.
 */
#ifndef PTS_AGENT_ATTACHED_H
#define PTS_AGENT_ATTACHED_H

#include "agent/mpi_code.h"
#include "agent/stacks.h"

struct pts_attached_site {
	int64_t object, address;
	struct pts_mpi_name function;
};

/* How a thread left its CPU. */
enum pts_departure {
	PTS_LEFT_ASLEEP,
	PTS_LEFT_PREEMPTED,
	PTS_LEFT_YIELDING,
	PTS_LEFT_RUNNABLE, /* One of the last two: perf does not tell which. */
};

struct pts_attached_rank {
	struct pts_rank_row row; /* As it was logged, but for its texts. */
	struct pts_object *library;
	struct pts_table
		callees;	/* From a place in the code to the struct pts_mpi_name it calls. */
	struct pts_table sites; /* From a struct pts_attached_site to its uint32_t id. */
	PTS_ARRAY(const struct pts_attached_site *) by_id; /* The first has id 1. */
	int yields;					   /* Of its main thread, in a row. */
	int64_t doubtful_ns; /* Its time off the CPU that may have been MPI's. */
	bool is_told_to_yield, is_finalizing;
};

/* These two are for the main thread. Does nothing unless all->is_attached. */
void pts_attached_find_ranks(struct pts_processes *all);
/* For a process that ran before we came, once its threads are listed. */
void pts_attached_take_in(struct pts_process *process);
void pts_attached_rank_free(struct pts_attached_rank *rank); /* Accepts NULL. */

/* NULL for an id that the rank has not given. */
static inline const struct pts_attached_site *
pts_attached_site(const struct pts_attached_rank *rank, uint32_t id)
{
	return id && id <= rank->by_id.count ? rank->by_id.items[id - 1] : NULL;
}

/*
 * The rest is for the thread that has the process, which must be an attached rank.
 *
 * Sets *site if the stack is inside MPI, and then returns the frame of the call; else returns 0.
 */
size_t pts_attached_find_site(struct pts_process *process, struct pts_unwound *unwound,
			      int64_t time, uint32_t *site);
/* After a sample has got its site. */
void pts_attached_see_sample(const struct pts_sample *sample);
/* The likely site of a thread's time off the CPU, or 0. */
uint32_t pts_attached_see_absence(struct pts_process *process, pid_t tid, int64_t end,
				  int64_t duration_ns, enum pts_departure departure);
/* For any process, after a drain: ends its record, and a sleep that it is still in. */
void pts_attached_let_go(struct pts_process *process, int64_t now);

#endif
