/* Keeps the account of what recording costs each process, logs it, and grants ranks their events.
 */
#ifndef PTS_AGENT_COSTS_H
#define PTS_AGENT_COSTS_H

#include "agent/governor.h"
#include "agent/processes.h"

struct pts_costs {
	struct pts_governor governor;
	int64_t interrupt_ns;
	pid_t loader;	/* Its CPU time counts as the agent's. 0 if there is none. */
	bool is_frozen; /* Nothing is billed then, and no flush is due. */
	/* What follows is private. */
	int64_t agent_ns, loader_ns; /* After the latest round. */
	int64_t now, logged_at;	     /* The start of this round, and of the latest that logged. */
	int64_t realtime;
	bool logs;
	int ranks, most_ranks;
	bool rank_has_ended;	 /* Since the latest flush. */
	uint32_t flushed_number; /* Of the newest process then. */
};

/* Takes 2.5 ms. */
void pts_costs_init(struct pts_costs *costs, const struct pts_settings *settings);
/* For a process that enters MPI_Init. */
void pts_costs_add_rank(struct pts_process *process);
/* After a time of tracing all calls: the rank's budget starts afresh. */
void pts_costs_excuse(struct pts_process *process);

/* A round is these three. start is on the log's clock; writes is set if a flush will follow. */
void pts_costs_begin_round(struct pts_costs *costs, int64_t start, bool writes);
/* On the process's worker, after its samples and before its rank is closed. */
void pts_costs_log(const struct pts_costs *costs, struct pts_process *process);
void pts_costs_end_round(struct pts_costs *costs, struct pts_processes *all);

/* Leaves so much time out of the ages of the job and its ranks. */
void pts_costs_postpone(struct pts_costs *costs, struct pts_processes *all, int64_t ns);

/* False while a rank is new, or may soon need a grant of events. */
bool pts_costs_can_wait(const struct pts_costs *costs, const struct pts_processes *all);

/* Asked once a second. An old job's flushes are rare, but an ending is written at once. */
bool pts_costs_flush_is_due(const struct pts_costs *costs, const struct pts_processes *all);
void pts_costs_note_flush(struct pts_costs *costs, const struct pts_processes *all);

#endif
