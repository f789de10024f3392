/* Unwinds samples, interns their stacks, and logs both. */
#ifndef PTS_AGENT_STACKS_H
#define PTS_AGENT_STACKS_H

#include "agent/frames.h"
#include "agent/processes.h"

/* All zeros but for the log is an empty one. */
struct pts_stacks {
	struct pts_node_log *log;
	struct pts_frames frames;
	struct pts_counting *counting; /* NULL if no event is counted. */
};

/* The one kind of sample that any sampler gives. */
struct pts_sample {
	struct pts_process *process;
	pid_t tid;
	int cpu;
	int64_t time, weight_ns;
	uint32_t state;			/* The low half of the thread's MPI state word. */
	struct pts_registers registers; /* All 0 if the thread has no user mode. */
	const struct pts_stack_piece *pieces;
	size_t piece_count;
	const uint32_t *kernel_symbols; /* Innermost first. */
	size_t kernel_depth;
	uint32_t site; /* Set when it is recorded: from the state, or else from the stack. */
	struct pts_code innermost; /* Likewise. */
};

/*
 * For the thread that has the sample's process. Returns an address of the sampled stack that would
 * have made the stack longer, or 0.
 */
uint64_t pts_stacks_record(struct pts_stacks *stacks, struct pts_sample *sample);
/* The same, but gives the sample's row in place of logging it. */
uint64_t pts_stacks_describe(struct pts_stacks *stacks, struct pts_sample *sample,
			     struct pts_sample_row *out);
void pts_stacks_release(struct pts_stacks *stacks);

#endif
