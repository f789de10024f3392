/* ptsample ctl DIR freeze and thaw. A freeze stands only if it has reached the whole job. */
#include "cli/ctl.h"
#include "control/folder.h"
#include "control/pact.h"

/* The nodes that answered the freeze need no longer; the others thaw by themselves. */
#define CALL_OFF_PATIENCE_NS (4 * PTS_ORDER_POLL_NS)

static int check_limit(const char *argument, struct pts_err *err)
{
	int64_t ns;

	return pts_pact_parse_limit(argument, &ns, err);
}

/* Gives the number of the freeze that all nodes are in. */
static int find_agreement(const struct pts_roll_call *call, int64_t *freeze, struct pts_err *err)
{
	long ranks = 0, world_size = 0;

	*freeze = 0;
	PTS_EACH(reply, &call->replies) {
		if (reply->state == PTS_REPLY_GONE)
			continue;
		if (!reply->answer.is_done)
			return pts_fail(err, -EIO, "not all nodes froze");
		int64_t own = strtoll(reply->answer.detail, NULL, 10);

		if (*freeze && own != *freeze)
			return pts_fail(err, -EAGAIN, "an earlier freeze was just ending");
		*freeze = own;
		ranks += reply->answer.ranks;
		if (reply->answer.world_size > world_size)
			world_size = reply->answer.world_size;
	}
	return ranks < world_size ? pts_fail(err, -EIO, "not all ranks were reached") : 0;
}

static int confirm(const char *dir, int64_t freeze, const struct pts_roll_call *call,
		   struct pts_err *err)
{
	PTS_AUTO(fd) int control = -1;
	int rc = pts_control_open(dir, &control, err);

	if (rc)
		return rc;
	rc = pts_pact_confirm(control, freeze, call);
	if (rc)
		return pts_fail(err, rc, "cannot write to %s/" PTS_CONTROL_FOLDER ": %m", dir);
	/* We may have been held up for longer than the nodes wait. */
	PTS_EACH(reply, &call->replies)
		if (reply->answer.is_done && pts_pact_pulse(control, reply->node) == -ENOENT)
			return pts_fail(err, -EAGAIN, "a node has thawed meanwhile");
	return 0;
}

static void call_off(const char *dir, struct pts_roll_call *call)
{
	PTS_AUTO(roll_call) struct pts_roll_call *thaw = NULL;
	struct pts_err unused;
	bool is_heard = !pts_roll_call(dir, "thaw", "", CALL_OFF_PATIENCE_NS, &thaw, &unused);

	PTS_EACH(reply, &call->replies) {
		if (!reply->answer.is_done)
			continue;
		reply->answer.is_done = false;
		pts_err_set(&reply->answer.said, is_heard ? "thawed again" : "thaws by itself");
	}
}

static int conclude(const struct pts_ctl_request *request, struct pts_roll_call *call,
		    struct pts_err *err)
{
	struct pts_err why;
	int64_t freeze;
	int rc = find_agreement(call, &freeze, &why) ?: confirm(request->dir, freeze, call, &why);

	if (!rc)
		return 0;
	call_off(request->dir, call);
	return pts_fail(err, rc, "%s, so the freeze is called off and the job runs on", why.text);
}

const struct pts_ctl_action pts_ctl_freeze = {
	.name = "freeze",
	.argument = "[SECONDS]",
	.help = "Stop all ranks, for at most SECONDS (3600)",
	.patience_s = PTS_FREEZE_PATIENCE_S,
	.check = check_limit,
	.conclude = conclude,
};

const struct pts_ctl_action pts_ctl_thaw = { "thaw", NULL, "Let them go on" };
