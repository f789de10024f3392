#include "control/roll_call.h"

#include <argz.h>
#include <fcntl.h>
#include <poll.h>
#include <pwd.h>
#include <sys/stat.h>

#include "control/folder.h"

#define PAUSE_MS 20

void pts_roll_call_free(struct pts_roll_call *call)
{
	if (!call)
		return;
	PTS_EACH(reply, &call->replies)
		free(reply->answer.detail);
	free(call->replies.items);
	free(call->nodes);
	free(call);
}

static int fail_finished(const char *dir, struct pts_err *err)
{
	return pts_fail(err, -ESRCH, "the job of %s has finished; see ptsample report %s", dir,
			dir);
}

static int explain_refusal(const char *dir, int control, int code, struct pts_err *err)
{
	struct stat folder;

	if (code == -ENOENT)
		return fail_finished(dir, err);
	if (code != -EACCES || fstat(control, &folder) || folder.st_uid == geteuid())
		return pts_fail(err, code, "cannot write an order to %s/" PTS_CONTROL_FOLDER ": %m",
				dir);
	const struct passwd *owner = getpwuid(folder.st_uid);

	return pts_fail(err, code,
			"the job of %s belongs to %s; only those who may write to "
			"%s/" PTS_CONTROL_FOLDER " can steer it",
			dir, owner ? owner->pw_name : "another user", dir);
}

/* Returns the number of nodes that are still silent. */
static size_t listen_once(struct pts_roll_call *call, int control, int64_t number)
{
	int fresh = pts_control_reopen(control);
	size_t silent = 0;

	pts_drop_fd(&fresh);
	PTS_EACH(reply, &call->replies) {
		if (reply->state != PTS_REPLY_SILENT)
			continue;
		PTS_AUTO(file)
		FILE *status = pts_control_read(control, "%s" PTS_STATUS_SUFFIX, reply->node);
		bool is_gone = !status && (errno == ENOENT || errno == ESTALE);

		if (pts_answer_take(control, number, reply->node, &reply->answer))
			reply->state = PTS_REPLY_ANSWERED;
		else if (is_gone)
			reply->state = PTS_REPLY_GONE;
		else
			silent++;
	}
	return silent;
}

static bool any_has(const struct pts_roll_call *call, enum pts_reply_state state)
{
	PTS_EACH(reply, &call->replies)
		if (reply->state == state)
			return true;
	return false;
}

static bool list_nodes(struct pts_roll_call *call, int control)
{
	size_t size;

	call->nodes = pts_control_nodes(control, &size);
	for (const char *node = call->nodes; node; node = argz_next(call->nodes, size, node)) {
		struct pts_reply *reply = PTS_PUSH(&call->replies);

		if (!reply)
			return false;
		reply->node = node;
	}
	return true;
}

int pts_roll_call(const char *dir, const char *action, const char *argument, int64_t patience_ns,
		  struct pts_roll_call **out, struct pts_err *err)
{
	PTS_AUTO(roll_call) struct pts_roll_call *call = calloc(1, sizeof(*call));
	PTS_AUTO(fd) int control = -1;
	struct pts_order order = { 0 };
	int rc = call ? pts_control_open(dir, &control, err) : pts_fail_memory(err);

	if (rc)
		return rc;
	snprintf(order.action, sizeof(order.action), "%s", action);
	snprintf(order.argument, sizeof(order.argument), "%s", argument);
	/* An agent that starts after the order gives no answer, so it must not be on the list. */
	if (!list_nodes(call, control))
		return pts_fail_memory(err);
	rc = pts_order_post(control, &order);
	if (rc)
		return explain_refusal(dir, control, rc, err);

	int64_t give_up = pts_clock_ns(CLOCK_MONOTONIC) + patience_ns;

	while (listen_once(call, control, order.number) && pts_clock_ns(CLOCK_MONOTONIC) < give_up)
		poll(NULL, 0, PAUSE_MS);
	if (any_has(call, PTS_REPLY_ANSWERED)) {
		*out = PTS_MOVE(call);
		return 0;
	}
	if (!any_has(call, PTS_REPLY_SILENT))
		return fail_finished(dir, err);
	pts_order_withdraw(control, order.number);
	return pts_fail(err, -ETIMEDOUT,
			"no node answered in %.0f s, and the order is withdrawn; if the job was "
			"killed, see ptsample report %s",
			pts_seconds(patience_ns), dir);
}
