/* The actions of ctl that change what is recorded. */
#include "agent/settings.h"
#include "cli/ctl.h"
#include "cli/options.h"
#include "loader/protocol.h"

static int check_rate(const char *argument, struct pts_err *err)
{
	long rate_hz;

	return pts_options_integer("rate", argument, 1, PTS_MAX_RATE_HZ, &rate_hz, err);
}

static int check_mode(const char *argument, struct pts_err *err)
{
	int rc = pts_options_choice("trace", argument, pts_trace_names, err);

	return rc < 0 ? rc : 0;
}

const struct pts_ctl_action pts_ctl_pause = { "pause", NULL, "Stop recording; the job runs on" };
const struct pts_ctl_action pts_ctl_resume = { "resume", NULL, "Record again" };
const struct pts_ctl_action pts_ctl_rate = { "rate", "HZ", "Take so many samples a second",
					     .check = check_rate };
const struct pts_ctl_action pts_ctl_trace = { "trace", "MODE", "Timed MPI events: auto, all or off",
					      .check = check_mode };
