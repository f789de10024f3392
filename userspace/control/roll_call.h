/* A controller's side of an order: gives it, and gathers what each node made of it. */
#ifndef PTS_CONTROL_ROLL_CALL_H
#define PTS_CONTROL_ROLL_CALL_H

#include "base/array.h"
#include "base/cleanup.h"
#include "control/order.h"

enum pts_reply_state {
	PTS_REPLY_SILENT,
	PTS_REPLY_GONE, /* Its part of the job ended first. */
	PTS_REPLY_ANSWERED
};

struct pts_reply {
	const char *node; /* As in its log's name. */
	enum pts_reply_state state;
	struct pts_answer answer; /* All zeros unless it answered. */
};

struct pts_roll_call {
	PTS_ARRAY(struct pts_reply) replies; /* In order of the nodes' names. */
	char *nodes;
};

/*
 * Waits until each node has answered or ended, for at most patience_ns. Fails, with cause and cure,
 * if the order cannot be given or no node answers: with -ESRCH if the job has finished, and -EACCES
 * if the user may not steer it.
 */
PTS_MUST_CHECK int pts_roll_call(const char *dir, const char *action, const char *argument,
				 int64_t patience_ns, struct pts_roll_call **out,
				 struct pts_err *err);
void pts_roll_call_free(struct pts_roll_call *call); /* Accepts NULL. */
PTS_DEFINE_DROP(roll_call, struct pts_roll_call, pts_roll_call_free)

#endif
