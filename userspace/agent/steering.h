/* The agent's side of the control folder: it takes orders, has them carried out, and answers. */
#ifndef PTS_AGENT_STEERING_H
#define PTS_AGENT_STEERING_H

#include <stdio.h>

#include "agent/node_log.h"
#include "control/order.h"

struct pts_recorder;

/* All zeros is a stopped one. */
struct pts_steering {
	const char *dir, *node; /* NULL unless it has joined the folder. */
	int control, status;	/* Descriptors: the folder, and this node's status file. */
	int64_t last_order, last_old_order;
	int64_t last_look; /* In PTS_ORDER_POLL_NS on the wall clock. */
};

/*
 * Carries out one action, on the main thread between rounds. Returns 0, perhaps with a remark in
 * said, or fails with cause and cure. What it writes to detail reaches the controller.
 */
typedef int pts_action(struct pts_recorder *recorder, const struct pts_order *order, FILE *detail,
		       struct pts_err *said);

/* A failure leaves a note, and a job that cannot be steered. dir and log outlive steering. */
void pts_steering_start(struct pts_steering *steering, const char *dir, struct pts_node_log *log);
void pts_steering_stop(struct pts_steering *steering);
/* Call it at least as often as PTS_ORDER_POLL_NS. */
void pts_steering_tick(struct pts_recorder *recorder);

#endif
