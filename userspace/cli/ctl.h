/* The actions of ptsample ctl. */
#ifndef PTS_CLI_CTL_H
#define PTS_CLI_CTL_H

#include "control/roll_call.h"

struct pts_ctl_request {
	const char *dir, *action;
	const char *argument; /* "" if the action takes none. */
};

struct pts_ctl_action {
	const char *name;
	const char *argument; /* As the help names it; NULL for none, "[NAME]" if it is optional. */
	const char *help;
	int patience_s; /* For the nodes' answers; 0 for the usual. */
	/* Fails for an argument that is wrong whatever the job. May be NULL. */
	int (*check)(const char *argument, struct pts_err *err);
	/* Runs before the nodes are listed, if any answered: prints, or follows up. May be NULL. */
	int (*conclude)(const struct pts_ctl_request *request, struct pts_roll_call *call,
			struct pts_err *err);
};

extern const struct pts_ctl_action pts_ctl_freeze, pts_ctl_thaw;
extern const struct pts_ctl_action pts_ctl_pause, pts_ctl_resume, pts_ctl_rate, pts_ctl_trace;
extern const struct pts_ctl_action pts_ctl_probe, pts_ctl_unprobe;

extern const struct pts_ctl_action pts_ctl_stacks;

#endif
