#include "recording/node_logs.h"

#include <argz.h>
#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <poll.h>

#include "base/clock.h"
#include "recording/reader.h"

/* A living agent writes once a second. */
#define SILENCE_NS (3 * PTS_NS_PER_S)
#define PAUSE_MS 20

/* Returns the log's length, or 0 if there is nothing to wait for. */
static int64_t unended_length(const char *path)
{
	PTS_AUTO(log) struct pts_log *log = NULL;
	struct pts_err err;

	if (pts_log_open(path, &log, &err))
		return 0;
	PTS_AUTO(cursor)
	struct pts_cursor *ticks = pts_cursor_open(log, pts_stream_of(PTS_KIND_TICK, 0));

	for (const struct pts_tick_row *tick; ticks && (tick = pts_cursor_next(ticks));)
		if (tick->last)
			return 0;
	return pts_log_length(log) + 1;
}

static int is_node_log(const struct dirent *entry)
{
	return entry->d_type != DT_FIFO &&
	       !fnmatch(PTS_NODE_LOG_PREFIX "*" PTS_LOG_SUFFIX, entry->d_name, 0);
}

char *pts_node_logs_list(const char *folder, size_t *size)
{
	PTS_AUTO(memory) struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_node_log, versionsort);
	char *names = NULL;

	*size = 0;
	for (int i = 0; i < count; i++) {
		argz_add(&names, size, entries[i]->d_name);
		free(entries[i]);
	}
	if (!names)
		*size = 0;
	return names;
}

int pts_node_logs_await(const char *folder, int64_t timeout_ns, struct pts_err *err)
{
	size_t size;
	PTS_AUTO(memory) char *names = pts_node_logs_list(folder, &size);
	int64_t start = pts_clock_ns(CLOCK_MONOTONIC), last_growth = start;
	const char *unended = NULL;

	for (const char *name = names; name; name = argz_next(names, size, name)) {
		char path[PATH_MAX + NAME_MAX + 2];

		snprintf(path, sizeof(path), "%s/%s", folder, name);
		for (int64_t length, before = 0; (length = unended_length(path)); before = length) {
			int64_t now = pts_clock_ns(CLOCK_MONOTONIC);

			if (before && length != before)
				last_growth = now;
			if (now - start > timeout_ns || now - last_growth > SILENCE_NS) {
				unended = unended ?: name;
				break;
			}
			poll(NULL, 0, PAUSE_MS);
		}
	}
	if (!unended)
		return 0;
	return pts_fail(
		err, -ETIMEDOUT,
		"the recording is incomplete: %s has no end; check that the disk has room, and "
		"that node's dmesg for a killed agent",
		unended);
}
