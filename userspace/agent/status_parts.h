/* What the files of the status writer share. */
#ifndef PTS_AGENT_STATUS_PARTS_H
#define PTS_AGENT_STATUS_PARTS_H

#include <math.h>

#include "agent/rank_reader_glance.h"
#include "agent/recorder.h"

/* A shorter one gives no figures worth showing. */
#define PTS_SHORTEST_INTERVAL_NS (250 * PTS_NS_PER_MS)

/* One writing. */
struct pts_status_turn {
	struct pts_recorder *recorder;
	struct pts_status_draft *draft;
	int64_t now;
	size_t spots_per_rank;
	struct pts_table objects; /* The ids of those that the draft speaks of. */
	/* By the node's statistics: the busiest process outside the job. */
	char bystander[PTS_RIVAL_NAME_SIZE];
	double bystander_cpus;
};

struct pts_watched {
	struct pts_status_rank row; /* As last written; its texts are of that draft. */
	char name[PTS_TASK_NAME_SIZE];
	struct pts_rank_glance glance;
	int64_t time, cpu_ns;
	int64_t in_call_since, frozen_in_call_ns, sampled_since;
	float statistics[PTS_RANK_FIGURES]; /* What the node's statistics say of it. */
};

/* Fills the head's figures, and the statistics of each watched process. */
void pts_status_of_node(struct pts_status_turn *turn);
/* Brings watched->row up to date for a living process, and adds its spots to the draft. */
void pts_status_of_process(struct pts_status_turn *turn, struct pts_process *process,
			   struct pts_watched *watched);

/* Adds an interval to a trend, and returns the seconds that the trend then stands for. */
static inline double pts_status_follow(float *trend, const float *last, size_t count,
				       double trend_s, double interval_s)
{
	trend_s = fmin(trend_s + interval_s, PTS_STATUS_TREND_S);
	double weight = fmin(interval_s / trend_s, 1);

	for (size_t i = 0; i < count; i++)
		trend[i] = isnan(trend[i]) ? last[i]
					   : (float)(trend[i] + (last[i] - trend[i]) * weight);
	return trend_s;
}

#endif
