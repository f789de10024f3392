/* Scripts a slice for a machine that is known by its figures: LogGP, its curves, and its links. */
#ifndef PTS_ANALYSIS_REPLAY_NETWORK_H
#define PTS_ANALYSIS_REPLAY_NETWORK_H

#include "analysis/machine.h"
#include "analysis/replay_script.h"

/* A route, completed. Times are ns. */
struct pts_way {
	const struct pts_curve *one_way;
	double small;	 /* An empty message, from call to return. */
	double overhead; /* At each end of that. */
	double per_byte, burst_bytes, eager_limit;
	bool is_shared; /* By the ranks of a node. Else a rank copies its own messages. */
};

/* When the two ends of a message may return, and what it takes of their CPUs. */
struct pts_passing {
	struct pts_need announced, arrived, sent;
	float sending, receiving;
};

struct pts_network {
	const struct pts_machine *machine;
	const struct pts_model *model;
	struct pts_way ways[PTS_REACHES];
	int32_t *node_of; /* Like the model's ranks. */
	double *links;	  /* Out of and into each node, and then into each rank. */
	struct pts_script script;

	PTS_ARRAY(struct pts_passing) passings; /* By transfer. */
	PTS_ARRAY(struct pts_passing) leavings; /* By member: arrived and sending. */
	int32_t *members;			/* By node, of one meeting. */
};

/* Whether a replay can use it. */
bool pts_route_is_known(const struct pts_route *route);

/*
 * network starts as all zeros, and is released after any outcome. With no ranks_per_node the ranks
 * stay on their nodes. Each of these returns false without memory.
 */
PTS_MUST_CHECK bool pts_network_open(struct pts_network *network, const struct pts_model *model,
				     int ranks_per_node);
/* Lets the links forget all that they were given. */
void pts_network_drain(struct pts_network *network);
/* machine must outlive the slices that are scripted with it. */
void pts_network_describe(struct pts_network *network, const struct pts_machine *machine);
/* Replaces network->script. */
PTS_MUST_CHECK bool pts_network_script(struct pts_network *network, const struct pts_slice *slice);
void pts_network_release(struct pts_network *network);

/* For that: adds the meeting's tasks, and fills its members' leavings. */
void pts_network_meet(struct pts_network *network, const struct pts_slice *slice,
		      const struct pts_meeting *meeting);
/* What one message takes beyond an empty one, apart from the time for which it waits for a link. */
double pts_way_copying(const struct pts_way *way, double bytes);

static inline int32_t pts_network_node(const struct pts_network *network,
				       const struct pts_rank *rank)
{
	return network->node_of[rank - network->model->ranks.items];
}

static inline int32_t pts_link_out(int32_t node)
{
	return 2 * node;
}

static inline int32_t pts_link_in(int32_t node)
{
	return 2 * node + 1;
}

static inline struct pts_task pts_way_task(const struct pts_way *way, int32_t first_link,
					   int32_t second_link, double bytes)
{
	return (struct pts_task){ { first_link, second_link },
				  (float)(bytes * way->per_byte),
				  (float)(way->burst_bytes * way->per_byte) };
}

#endif
