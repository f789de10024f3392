/* Node statistics: runs each collector when it is due. Only for the agent's main thread. */
#ifndef PTS_AGENT_STATS_H
#define PTS_AGENT_STATS_H

#include "agent/processes.h"
#include "agent/series.h"
#include "agent/settings.h"

struct pts_stats;

/*
 * Takes the first readings. The caller's ticks serve up to the default rate; for a higher one this
 * adds a timer to wake_epoll, with NULL as its data. Gives NULL if statistics are off or memory is
 * short, which the other functions accept.
 */
struct pts_stats *pts_stats_start(const struct pts_settings *settings,
				  struct pts_series_set *series, const struct pts_processes *job,
				  bool names_other_processes, int wake_epoll);
void pts_stats_free(struct pts_stats *stats);

/* Takes the readings that are due; with last, all of them. */
void pts_stats_tick(struct pts_stats *stats, bool last);
/* In place of a tick: takes no readings, and leaves so much time out of the job's age. */
void pts_stats_postpone(struct pts_stats *stats, int64_t ns);
/* Reads a process out of turn: as it enters MPI_Init, and before it is gone. May be NULL. */
void pts_stats_look_at(struct pts_stats *stats, const struct pts_process *process);

#endif
