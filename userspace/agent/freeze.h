/* Stops the node's ranks on order, and sees to it that they go on. Only for the main thread. */
#ifndef PTS_AGENT_FREEZE_H
#define PTS_AGENT_FREEZE_H

#include "agent/steering.h"

/* All zeros is a node that runs. Times are on CLOCK_MONOTONIC. */
struct pts_freeze {
	int64_t since;	   /* 0 unless it is frozen. */
	int64_t thawed_at; /* The end of the latest freeze, or 0. */
	/* What follows is private. */
	struct pts_hold *hold;
	int64_t number; /* See control/pact.h. */
	int64_t missed; /* One from before this agent, unless a thaw has followed it. */
	int64_t confirm_by, expires_at, checked_at, postponed_until, flush_after_ns;
	int64_t last_look;
	bool is_confirmed;
	char next[NAME_MAX + 1]; /* The node whose pulse we watch. */
	int64_t pulse, pulse_seen_at;
	struct pts_err cause; /* Of the latest thaw, unless that was ordered. */
};

/* Ask with &recorder->freeze. The ranks of a frozen node neither run nor hang. */
static inline bool pts_is_frozen(const struct pts_freeze *freeze)
{
	return freeze->since;
}

/* The detail of a freeze's answer is its number, in decimal. */
pts_action pts_freeze_action, pts_thaw_action;

/* Call it after pts_steering_tick(). */
void pts_freeze_tick(struct pts_recorder *recorder);
/* For an agent that ends, before it leaves the control folder. Thaws all nodes, if it is frozen. */
void pts_freeze_abandon(struct pts_recorder *recorder, const char *cause);

#endif
