#include "cli/catch_up.h"

#include <argz.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>

#include "base/progress.h"
#include "control/folder.h"
#include "control/roll_call.h"
#include "recording/records.h"

/* A status is up to a second old itself, and logs and statuses are written at whole seconds. */
#define TOLERATED_LAG_S 1.5
#define LIVING_STATUS_S 3
#define PATIENCE_NS (3 * PTS_NS_PER_S)

struct ages {
	double lag_s;	 /* Of a log behind its status: one file system's clock has dated both. */
	double status_s; /* Of the newest, by our clock. */
};

static double written_at(int control, const char *prefix, const char *node, const char *suffix)
{
	char name[PATH_MAX];
	struct stat file;

	snprintf(name, sizeof(name), "%s%s%s", prefix, node, suffix);
	/* NFS checks its cache when a file is opened, but not for a stat. */
	PTS_AUTO(fd) int fd = openat(control, name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0 || fstat(fd, &file))
		return NAN;
	return (double)file.st_mtim.tv_sec + pts_seconds(file.st_mtim.tv_nsec);
}

static struct ages ages_of(int control)
{
	struct ages ages = { 0, INFINITY };
	size_t size;
	PTS_AUTO(memory) char *nodes = pts_control_nodes(control, &size);

	for (const char *node = nodes; node; node = argz_next(nodes, size, node)) {
		double status = written_at(control, "", node, PTS_STATUS_SUFFIX);
		double log = written_at(control, "../" PTS_NODE_LOG_PREFIX, node, PTS_LOG_SUFFIX);

		ages.lag_s = fmax(ages.lag_s, status - log);
		ages.status_s = fmin(ages.status_s,
				     fabs(pts_seconds(pts_clock_ns(CLOCK_REALTIME)) - status));
	}
	return ages;
}

/* Gives -EAGAIN if only some nodes did. */
static int order_flush(const char *dir)
{
	PTS_TASK("asking the job for its latest figures", 0);
	PTS_AUTO(roll_call) struct pts_roll_call *call = NULL;
	struct pts_err ignored; /* The older figures serve. */
	int rc = pts_roll_call(dir, "flush", "", PATIENCE_NS, &call, &ignored);

	if (rc)
		return rc;
	PTS_EACH(reply, &call->replies)
		if (reply->state != PTS_REPLY_GONE && !reply->answer.is_done)
			return -EAGAIN;
	return 0;
}

const char *pts_catch_up(const char *dir, char note[PTS_RUNNING_NOTE_SIZE])
{
	PTS_AUTO(fd) int control = -1;
	struct pts_err ignored; /* The reader will say what is wrong with the folder. */

	if (pts_control_open(dir, &control, &ignored))
		return NULL;
	const struct ages ages = ages_of(control);
	bool is_behind = ages.lag_s > TOLERATED_LAG_S;
	int rc = is_behind ? order_flush(dir) : 0;
	bool has_answered = is_behind && (!rc || rc == -EAGAIN);

	/* A job that was killed leaves its statuses behind. The recording's own notes cover that.
	 */
	if (rc == -ESRCH || (!has_answered && ages.status_s > LIVING_STATUS_S))
		return NULL;
	if (!rc)
		snprintf(note, PTS_RUNNING_NOTE_SIZE,
			 "The job is still running; these are its figures so far.");
	else
		snprintf(note, PTS_RUNNING_NOTE_SIZE,
			 "The job is still running; its figures are up to %.0f s old, as %s.",
			 ages.lag_s + 1,
			 rc == -EAGAIN || rc == -ETIMEDOUT
				 ? "not all nodes answered"
				 : "you cannot write to its control folder");
	return note;
}
