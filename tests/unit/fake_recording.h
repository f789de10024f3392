/*
 * Writes a recording by hand, through the real writer. Every time given here, in rows too, is in ns
 * since the job started. A failure fails the test.
 */
#ifndef PTS_TESTS_FAKE_RECORDING_H
#define PTS_TESTS_FAKE_RECORDING_H

#include <stdbool.h>

#include "base/clock.h"
#include "recording/writer.h"

#define FAKE_MS(ms) ((int64_t)((ms)*PTS_NS_PER_MS))
#define FAKE_NEVER (-1)
/* The pid of a process, and so the tid of its main thread. */
#define FAKE_TID(process) (1000 * (process))

struct fake_recording {
	char dir[64];
	struct pts_writer *job, *node;
	int64_t node_clock; /* The node's CLOCK_MONOTONIC when the job started. */
	/* A test may set how far the next remote node's clock is ahead, and any wall clock. */
	int64_t skew, wall_error;
};

/* cmocka fixtures: *state is a recording in a new temporary folder, with no log yet. */
int fake_setup(void **state);
int fake_teardown(void **state);
#define FAKE_TEST(test) cmocka_unit_test_setup_teardown(test, fake_setup, fake_teardown)

/* Begins the job log, for the command "solver -n 'a b'". trace is "auto", "all" or "off". */
void fake_job(struct fake_recording *recording, const char *trace);
/*
 * Begins a node's log, which takes the rows from now on. A remote node has a clock of its own. A
 * host's second log is "HOST+2".
 */
void fake_node(struct fake_recording *recording, const char *host, const char *sampler,
	       bool remote);
/* fake_job() with "auto", and fake_node() for the local node "alpha" with "ebpf". */
void fake_begin(struct fake_recording *recording);

/* row is the struct of the stream's kind. */
void fake_row(struct fake_recording *recording, struct pts_stream stream, const void *row);
/* FAKE_ROW(recording, SAMPLE, sample, process, .time = 5, .weight_ns = 1) */
#define FAKE_ROW(recording, KIND, kind, process, ...)                                              \
	fake_row(recording, pts_stream_of(PTS_KIND_##KIND, process),                               \
		 &(struct pts_##kind##_row){ __VA_ARGS__ })
#define FAKE_EVENT(recording, process, tid, ...)                                                   \
	fake_row(recording, (struct pts_stream){ PTS_KIND_EVENT, process, tid },                   \
		 &(struct pts_event_row){ __VA_ARGS__ })

void fake_process(struct fake_recording *recording, uint32_t process, uint32_t parent,
		  int64_t start);
/* A process that is a rank from init until finalize, which may be FAKE_NEVER. */
void fake_rank(struct fake_recording *recording, uint32_t process, int64_t world, int world_rank,
	       int world_size, int64_t init, int64_t finalize);
/* A call site in no file. */
void fake_site(struct fake_recording *recording, uint32_t process, int64_t id,
	       const char *function);

/* Adds a tick and writes the node's rows. last makes it the end marker. */
void fake_tick(struct fake_recording *recording, int64_t time, bool last);
/* Ends the current node's log, and the job with status 0. */
void fake_end(struct fake_recording *recording, int64_t time);

/* The path of a file in the folder, valid until the next call. */
const char *fake_path(const struct fake_recording *recording, const char *file);

#endif
