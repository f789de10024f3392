/*
 * Orders and their answers, as files of the control folder. Orders are numbered from 1, and every
 * node takes them in that order, so that two controllers cannot leave the nodes at odds.
 */
#ifndef PTS_CONTROL_ORDER_H
#define PTS_CONTROL_ORDER_H

#include <stdbool.h>

#include "base/clock.h"
#include "base/error.h"

/* Agents look for orders at the multiples of this on the wall clock. */
#define PTS_ORDER_POLL_NS (500 * PTS_NS_PER_MS)
#define PTS_MAX_ORDER_ARGUMENT 1000
#define PTS_MAX_ANSWER_DETAIL (64 << 20)

struct pts_order {
	int64_t number;
	int64_t at; /* On CLOCK_REALTIME: the look at which all nodes are to carry it out. */
	char action[32];
	char argument[PTS_MAX_ORDER_ARGUMENT + 1]; /* One line; may be empty. */
	bool is_old; /* It was given before this agent started, and nobody waits for an answer. */
};

struct pts_answer {
	bool is_done;
	int ranks, world_size; /* The node's living ranks, and the largest world among them. */
	struct pts_err said;   /* Why it was not done; or a remark, which may be empty. */
	char *detail;	       /* The action's own bytes, and a NUL. The answer's owner frees it. */
	size_t detail_size;
};

/* Sets order->number and order->at. */
PTS_MUST_CHECK int pts_order_post(int control, struct pts_order *order);
/* Leaves its number in use, and nothing to do. */
void pts_order_withdraw(int control, int64_t number);
/* -ENOENT if there is no such order yet, and -EINVAL for a file that is none. */
PTS_MUST_CHECK int pts_order_read(int control, int64_t number, struct pts_order *out);

PTS_MUST_CHECK int pts_answer_post(int control, int64_t number, const char *node,
				   const struct pts_answer *answer);
/* Reads and removes it. False if there is none that can be read. */
bool pts_answer_take(int control, int64_t number, const char *node, struct pts_answer *out);

#endif
