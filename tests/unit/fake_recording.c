#include "fake_recording.h"

#include <ftw.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include "recording/layout.h"

#define JOB_CLOCK (1000 * PTS_NS_PER_S)
#define REMOTE_CLOCK (77 * PTS_NS_PER_S)
#define JOB_REALTIME (1700000000 * PTS_NS_PER_S)

int fake_setup(void **state)
{
	struct fake_recording *recording = calloc(1, sizeof(*recording));

	*state = recording;
	if (!recording)
		return -1;
	/* The name has what URIs and formats take as their own. */
	snprintf(recording->dir, sizeof(recording->dir), "%s", "/tmp/ptsample a?b#c%41-XXXXXX");
	return mkdtemp(recording->dir) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

int fake_teardown(void **state)
{
	PTS_AUTO(memory) struct fake_recording *recording = *state;

	pts_writer_free(recording->job);
	pts_writer_free(recording->node);
	return nftw(recording->dir, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

const char *fake_path(const struct fake_recording *recording, const char *file)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", recording->dir, file);
	return path;
}

static void flush(struct pts_writer *writer)
{
	struct pts_err err;

	if (pts_writer_flush(writer, &err))
		fail_msg("%s", err.text);
}

static void create(struct fake_recording *recording, const char *file, struct pts_writer **writer)
{
	struct pts_err err;

	if (*writer)
		flush(*writer);
	pts_writer_free(PTS_MOVE(*writer));
	if (pts_writer_create(fake_path(recording, file), writer, &err))
		fail_msg("%s", err.text);
}

void fake_job(struct fake_recording *recording, const char *trace)
{
	static const char words[] = "solver\0-n\0a b";
	const struct pts_job_row row = {
		.time = JOB_CLOCK,
		.realtime = JOB_REALTIME,
		.words = { words, sizeof(words) },
		.host = pts_text("alpha"),
		.boot_id = pts_text("local"),
		.trace = pts_text(trace),
	};

	create(recording, PTS_JOB_LOG, &recording->job);
	pts_writer_append(recording->job, pts_stream_of(PTS_KIND_JOB, 0), &row);
	flush(recording->job);
}

void fake_node(struct fake_recording *recording, const char *host, const char *sampler, bool remote)
{
	char file[NAME_MAX];

	snprintf(file, sizeof(file), PTS_NODE_LOG_PREFIX "%s" PTS_LOG_SUFFIX, host);
	create(recording, file, &recording->node);
	recording->node_clock = remote ? REMOTE_CLOCK + recording->skew : JOB_CLOCK;
	FAKE_ROW(recording, NODE, node, 0, .realtime = JOB_REALTIME + recording->wall_error,
		 .cpus = 4, .rate_hz = 100, .host = { host, strcspn(host, "+") },
		 .boot_id = pts_text(remote ? host : "local"), .sampler = pts_text(sampler));
}

void fake_begin(struct fake_recording *recording)
{
	fake_job(recording, "auto");
	fake_node(recording, "alpha", "ebpf", false);
}

void fake_row(struct fake_recording *recording, struct pts_stream stream, const void *row)
{
	int64_t copy[32] = { 0 };

	assert_true(pts_layout_of(stream.kind)->row_size <= sizeof(copy));
	memcpy(copy, row, pts_layout_of(stream.kind)->row_size);
	copy[0] = (int64_t)((uint64_t)copy[0] + recording->node_clock);
	pts_writer_append(recording->node, stream, copy);
}

void fake_process(struct fake_recording *recording, uint32_t process, uint32_t parent,
		  int64_t start)
{
	FAKE_ROW(recording, PROCESS, process, process, .time = start, .pid = FAKE_TID(process),
		 .parent = parent, .name = pts_text("solver"));
	FAKE_ROW(recording, THREAD, thread, process, .time = start, .tid = FAKE_TID(process),
		 .change = PTS_THREAD_STARTED, .name = pts_text("solver"));
}

void fake_rank(struct fake_recording *recording, uint32_t process, int64_t world, int world_rank,
	       int world_size, int64_t init, int64_t finalize)
{
	struct pts_rank_row row = {
		.time = init,
		.phase = PTS_RANK_INITIALIZED,
		.world = world,
		.world_rank = world_rank,
		.world_size = world_size,
		.main_tid = FAKE_TID(process),
		.library = pts_text("Fake MPI 1.0"),
		.library_file = pts_text("libmpi.so.1"),
	};

	fake_process(recording, process, 0, 0);
	fake_row(recording, pts_stream_of(PTS_KIND_RANK, process), &row);
	row.time = finalize;
	row.phase = PTS_RANK_FINALIZING;
	if (finalize != FAKE_NEVER)
		fake_row(recording, pts_stream_of(PTS_KIND_RANK, process), &row);
}

void fake_site(struct fake_recording *recording, uint32_t process, int64_t id, const char *function)
{
	FAKE_ROW(recording, SITE, site, process, .id = id, .address = id,
		 .function = pts_text(function));
}

void fake_tick(struct fake_recording *recording, int64_t time, bool last)
{
	FAKE_ROW(recording, TICK, tick, 0, .time = time,
		 .realtime = JOB_REALTIME + time + recording->wall_error, .last = last);
	flush(recording->node);
}

void fake_end(struct fake_recording *recording, int64_t time)
{
	const struct pts_job_end_row row = { .time = JOB_CLOCK + time };

	fake_tick(recording, time, true);
	pts_writer_append(recording->job, pts_stream_of(PTS_KIND_JOB_END, 0), &row);
	flush(recording->job);
}
