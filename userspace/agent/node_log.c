#include "agent/node_log.h"

#include <ctype.h>
#include <stdarg.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/system.h"

#define MAX_NOTES 100

/* A node can have several logs: one for each agent that it has had. */
static int create_file(struct pts_node_log *log, const char *folder, const char *host,
		       struct pts_err *err)
{
	char name[HOST_NAME_MAX + 1], path[PATH_MAX];

	snprintf(name, sizeof(name), "%s", host);
	for (char *c = name; *c; c++)
		if (!isalnum((unsigned char)*c) && !strchr("-.", *c))
			*c = '_';
	for (int attempt = 1;; attempt++) {
		char number[16] = "";

		if (attempt > 1)
			snprintf(number, sizeof(number), "+%d", attempt);
		snprintf(log->name, sizeof(log->name), "%s%s", name, number);
		snprintf(path, sizeof(path), "%s/" PTS_NODE_LOG_PREFIX "%s" PTS_LOG_SUFFIX, folder,
			 log->name);
		int rc = pts_writer_create(path, &log->writer, err);

		if (rc != -EEXIST)
			return rc;
	}
}

int pts_node_log_create(struct pts_node_log *log, const char *folder, const char *sampler,
			int rate_hz, struct pts_err *err)
{
	struct utsname system;
	char boot_id[PTS_BOOT_ID_SIZE];

	uname(&system);
	pts_boot_id(boot_id);
	int rc = create_file(log, folder, system.nodename, err);

	if (rc)
		return rc;
	struct pts_node_row row = {
		.time = pts_clock_ns(CLOCK_MONOTONIC),
		.realtime = pts_clock_ns(CLOCK_REALTIME),
		.cpus = sysconf(_SC_NPROCESSORS_ONLN),
		.rate_hz = rate_hz,
		.host = pts_text(system.nodename),
		.boot_id = pts_text(boot_id),
		.sampler = pts_text(sampler),
		.kernel = pts_text(system.release),
		.lacks_off_cpu = log->lacks_off_cpu,
	};

	pts_writer_append(log->writer, pts_stream_of(PTS_KIND_NODE, 0), &row);
	return pts_writer_flush(log->writer, err);
}

void pts_node_log_release(struct pts_node_log *log)
{
	pts_writer_free(PTS_MOVE(log->writer));
	pts_table_clear(&log->notes);
}

void pts_node_log_note(struct pts_node_log *log, const char *format, ...)
{
	char text[sizeof(struct pts_err)];
	va_list args;
	bool is_new;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);

	PTS_HOLD(&log->lock);

	if (pts_table_count(&log->notes) >= MAX_NOTES ||
	    !pts_table_obtain(&log->notes, text, strlen(text), 0, &is_new) || !is_new)
		return;
	struct pts_note_row row = { pts_clock_ns(CLOCK_MONOTONIC), pts_text(text) };

	pts_writer_append(log->writer, pts_stream_of(PTS_KIND_NOTE, 0), &row);
}

void pts_node_log_fall_short(struct pts_node_log *log, const char *why)
{
	char text[sizeof(struct pts_err)];
	PTS_HOLD(&log->lock);

	if (log->shortfall)
		return;
	log->shortfall = why;
	snprintf(text, sizeof(text), "The recording is incomplete: %s.", why);
	struct pts_note_row row = { pts_clock_ns(CLOCK_MONOTONIC), pts_text(text), true };

	pts_writer_append(log->writer, pts_stream_of(PTS_KIND_NOTE, 0), &row);
}

int pts_node_log_flush(struct pts_node_log *log, bool last, struct pts_err *err)
{
	struct pts_tick_row tick = { pts_clock_ns(CLOCK_MONOTONIC), pts_clock_ns(CLOCK_REALTIME),
				     log->lost_samples, log->lost_events, last };

	log->lost_samples = log->lost_events = 0;
	pts_writer_append(log->writer, pts_stream_of(PTS_KIND_TICK, 0), &tick);
	int rc = pts_writer_flush(log->writer, err);

	return !rc && last && log->shortfall ? pts_fail(err, -EIO, "%s", log->shortfall) : rc;
}
