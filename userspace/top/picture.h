/* The whole job at one moment: the statuses of its nodes, named, added up and judged. */
#ifndef PTS_TOP_PICTURE_H
#define PTS_TOP_PICTURE_H

#include <math.h>

#include "reports/metric.h"
#include "top/namer.h"
#include "top/watch.h"

struct pts_top_node {
	const struct pts_watched_node *watched;
	bool is_live;
	float figures[PTS_NODE_FIGURES]; /* All NAN unless it is live. */
	size_t ranks;
	double compute, apart; /* Its ranks' mean share, and how far that is from the median. */
	int counters[PTS_MAX_COUNTERS]; /* Where its status has each of the picture's, or -1. */
};

struct pts_top_rank {
	const struct pts_top_node *node;
	const struct pts_status *status;
	const struct pts_status_rank *row;
	enum pts_rank_state state;
	bool is_running; /* Else it has no figures. */
	const struct pts_top_place *site;
	const struct pts_top_function *hottest, *hottest_own; /* The second is outside MPI. */
	double hottest_share;				      /* Of its CPU time. */
	double apart; /* How far its share of compute is from the median. */
	struct pts_result metrics[PTS_MAX_OWN_METRICS];
};

struct pts_top_finding {
	const char *kind;
	const struct pts_top_rank *rank; /* These two may be NULL. */
	const struct pts_top_node *node;
	char culprit[256];
	double share; /* Of the time, which mending it would gain. NAN for a deadlock. */
	char evidence[1024];
};

struct pts_top_spread {
	double median, sum; /* NAN if no rank has the figure. */
	const struct pts_top_rank *least, *most;
};

/* All zeros is an empty one. It points into the watch and the namer. */
struct pts_top_picture {
	const struct pts_watch *watch;
	int64_t now;
	PTS_ARRAY(struct pts_top_node) nodes;
	PTS_ARRAY(struct pts_top_rank) ranks;
	PTS_ARRAY(const struct pts_top_function *) functions; /* The hottest first. */
	PTS_ARRAY(struct pts_top_finding) findings;	      /* The costliest first. */
	size_t states[PTS_RANK_STATES];
	size_t unheard; /* Ranks of the largest world that no status tells of. */
	bool is_mpi;
	bool is_judged;		 /* Else it is too young for all findings but a deadlock. */
	double job_s, sampled_s; /* The second is the most that any rank's samples reach back. */
	double cpus;		 /* Kept busy by all functions together. */
	struct pts_top_spread compute, mpi, off_cpu, messages, message_bytes;
	const char *counters[PTS_MAX_COUNTERS];
	size_t counter_count;
	const struct pts_own_metrics *metrics;
};

/* Replaces the picture. Gives -EINVAL for a faulty metric. metrics must outlive it. */
PTS_MUST_CHECK int pts_top_picture_take(struct pts_top_picture *picture,
					const struct pts_watch *watch, struct pts_top_namer *namer,
					const struct pts_own_metrics *metrics, struct pts_err *err);
void pts_drop_top_picture(struct pts_top_picture *picture);

/* Adds its findings. Those that memory has no room for are left out. */
void pts_top_judge(struct pts_top_picture *picture);
/* A deadlock replaces all other findings: nothing else matters, and most are its symptoms. */
void pts_top_judge_deadlock(struct pts_top_picture *picture);
/* "rank 3", or "process 4711" for one that has no rank. */
struct pts_figure pts_top_rank_label(const struct pts_top_rank *rank);

static inline double pts_top_figure(const struct pts_top_rank *rank, enum pts_rank_figure figure)
{
	return rank->is_running ? rank->row->last[figure] : NAN;
}

#endif
