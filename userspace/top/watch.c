#include "top/watch.h"

#include <argz.h>
#include <math.h>
#include <poll.h>

#include "base/cleanup.h"
#include "control/folder.h"
#include "merge/store.h"

#define READ_ATTEMPTS 3
#define PAUSE_MS 100
#define START_MS 2000
/* A status that bears the viewer's own time is fresh. Any other may be, by a clock that is off. */
#define FRESH_S 1.5

void pts_drop_watch(struct pts_watch *watch)
{
	PTS_TABLE_EACH(struct pts_watched_node, node, &watch->nodes)
		free(node->status.head);
	pts_table_clear(&watch->nodes);
}

static bool bears_our_time(const struct pts_status_head *head)
{
	return fabs(pts_seconds(pts_clock_ns(CLOCK_REALTIME)) - pts_seconds(head->realtime)) <
	       FRESH_S;
}

static bool read_node(struct pts_watched_node *node, int control, int64_t now)
{
	const struct pts_status_head *before = node->status.head;
	struct pts_status status = { 0 };

	node->error = -EBADMSG;
	for (int attempt = 0; attempt < READ_ATTEMPTS && node->error == -EBADMSG; attempt++)
		node->error = pts_status_read(control, node->name, &status);
	if (!status.head || (before && before->sequence == status.head->sequence)) {
		free(status.head);
		return false;
	}
	node->has_shown_life = before || bears_our_time(status.head);
	node->changed_at = now;
	free(node->status.head);
	node->status = status;
	return true;
}

static void add_new_nodes(struct pts_watch *watch, int control, int64_t now)
{
	size_t size;
	PTS_AUTO(memory) char *names = pts_control_nodes(control, &size);

	for (const char *name = names; name; name = argz_next(names, size, name)) {
		bool is_new;
		struct pts_watched_node *node =
			pts_table_obtain(&watch->nodes, name, strlen(name), sizeof(*node), &is_new);

		if (node && is_new)
			*node = (struct pts_watched_node){ pts_table_key(node), .changed_at = now };
	}
}

static bool update_node(struct pts_watched_node *node, int control, int64_t now)
{
	const struct pts_watched_node before = *node;
	bool is_new = control >= 0 && read_node(node, control, now);

	node->has_ended = control < 0 || node->error == -ENOENT;
	node->is_silent = !node->has_ended && now - node->changed_at >= PTS_WATCH_SILENCE_NS;
	return is_new || node->has_ended != before.has_ended || node->is_silent;
}

bool pts_watch_poll(struct pts_watch *watch, int64_t now)
{
	PTS_AUTO(fd) int control = -1;
	struct pts_err ignored; /* Whatever has become of the folder, nothing more will come. */
	bool had_ended = watch->has_ended, has_changed = false;

	watch->has_ended = pts_control_open(watch->dir, &control, &ignored) != 0;
	if (!watch->has_ended)
		add_new_nodes(watch, control, now);
	PTS_TABLE_EACH(struct pts_watched_node, node, &watch->nodes)
		has_changed |= update_node(node, control, now);
	return has_changed || had_ended != watch->has_ended;
}

static bool is_settled(const struct pts_watch *watch)
{
	PTS_TABLE_EACH(struct pts_watched_node, node, &watch->nodes) {
		bool has_figures = node->has_shown_life && !isnan(node->status.head->interval_s);

		if (!has_figures && !node->is_silent && !node->has_ended &&
		    node->error != -EACCES && node->error != -EPROTO)
			return false;
	}
	return true;
}

static int explain_blindness(const struct pts_watch *watch, struct pts_err *err)
{
	int error = 0;

	PTS_TABLE_EACH(struct pts_watched_node, node, &watch->nodes) {
		if (node->status.head)
			return 0;
		error = node->error;
	}
	if (error == -EACCES)
		return pts_fail(err, error,
				"the status files in %s/" PTS_CONTROL_FOLDER
				" are closed to you; ask the job's owner for read access",
				watch->dir);
	if (error == -EPROTO)
		return pts_fail(err, error,
				"another version of ptsample records %s; watch it with that one",
				watch->dir);
	return 0;
}

/* A job that was started a moment ago has no folder yet, or looks like one that has finished. */
static int await_job(const char *dir, struct pts_err *err)
{
	char merged[PATH_MAX];

	snprintf(merged, sizeof(merged), "%s/" PTS_PROFILE_FILE, dir);
	for (int waited_ms = 0;; waited_ms += PAUSE_MS) {
		PTS_AUTO(fd) int control = -1;
		struct pts_err refusal;
		int rc = pts_control_open(dir, &control, &refusal);

		if (!rc)
			return 0;
		if ((rc != -ESRCH && rc != -ENOENT) || waited_ms >= START_MS ||
		    !access(merged, F_OK))
			return pts_fail(err, rc, "%s", refusal.text);
		poll(NULL, 0, PAUSE_MS);
	}
}

int pts_watch_begin(struct pts_watch *watch, int64_t patience_ns, struct pts_err *err)
{
	int rc = await_job(watch->dir, err);
	int64_t start = pts_clock_ns(CLOCK_MONOTONIC);

	if (rc)
		return rc;
	for (int64_t now = start;; now = pts_clock_ns(CLOCK_MONOTONIC)) {
		pts_watch_poll(watch, now);
		if (now - start >= patience_ns || is_settled(watch))
			return explain_blindness(watch, err);
		poll(NULL, 0, PAUSE_MS);
	}
}
