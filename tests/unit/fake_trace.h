/*
 * Writes a hand-worked trace of one node, rank by rank. Each rank has a clock that starts at 0.
 * Whatever it does lasts from there until the given time, in ms, and is sampled every ms:
 *
 *	FAKE_FUNCTION(solve)
 *
 *	struct fake_trace trace;
 *	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;
 *
 *	fake_compute(a, 30, solve);
 *	fake_send(a, 31, 1, 8);
 *	fake_recv(b, 32, 0, 8);		// Waits from 0 to 30.
 *	fake_trace_end(&trace);
 */
#ifndef PTS_TESTS_FAKE_TRACE_H
#define PTS_TESTS_FAKE_TRACE_H

#include "fake_recording.h"

#define FAKE_MAX_RANKS 16
#define FAKE_WORLD 1
#define FAKE_BIG (1 << 20) /* A message that is not sent eagerly. */

typedef void fake_function(void);

/* Defines a function for samples and call sites to be in. Its name is the one in the profile. */
#define FAKE_FUNCTION(name)                                                                        \
	static void name(void)                                                                     \
	{                                                                                          \
		static volatile int unlike_any_other;                                              \
		unlike_any_other++;                                                                \
	}

struct fake_lane {
	struct fake_trace *trace;
	int rank;
	double now; /* In ms. A test may move it on, which leaves time without samples. */

	/* A test may set these, for what follows. */
	int comm, tag;	       /* At first FAKE_WORLD and 0. */
	fake_function *caller; /* Of MPI and of what computes. At first "program". */

	struct {
		const char *function;
		fake_function *caller;
	} sites[32];
	struct pts_event_row requests[64]; /* The rows that will complete them. */
	int site_count, request_count;
};

struct fake_trace {
	struct fake_recording *recording;
	struct fake_lane lanes[FAKE_MAX_RANKS];
	int ranks, world_size, comms, frame_count;
	struct {
		fake_function *function;
		int caller;
	} frames[64];
};

/* Calls fake_begin(). Returns the lanes, by rank. A rank's process is its number plus 1. */
struct fake_lane *fake_trace_begin(struct fake_trace *trace, struct fake_recording *recording,
				   int ranks);
/* The lanes fill one world after another. The last may lack ranks, as when their logs are lost. */
struct fake_lane *fake_trace_begin_worlds(struct fake_trace *trace,
					  struct fake_recording *recording, int ranks,
					  int world_size);
/* Each rank enters MPI_Finalize where its clock stands. Calls fake_end(). */
void fake_trace_end(struct fake_trace *trace);
/* A communicator of the ranks whose bits are set, for a lane's comm. Peers stay world ranks. */
int fake_comm(struct fake_trace *trace, unsigned members);

void fake_compute(struct fake_lane *lane, double until, fake_function *function);
/* Outside MPI, the process called culprit has the rank's CPU. */
void fake_preempted(struct fake_lane *lane, double until, const char *culprit);
/* Calls that the budget left out: time in this MPI function that only samples tell of. */
void fake_untraced(struct fake_lane *lane, double until, const char *function);

/* Any call, with a row for each operation. Their time, duration, site and comm are filled in. */
void fake_call(struct fake_lane *lane, double until, const char *function,
	       const struct pts_event_row *rows, size_t count);
void fake_send(struct fake_lane *lane, double until, int to, int64_t bytes);
void fake_ssend(struct fake_lane *lane, double until, int to, int64_t bytes);
void fake_recv(struct fake_lane *lane, double until, int from, int64_t bytes);
void fake_sendrecv(struct fake_lane *lane, double until, int to, int from, int64_t bytes);
/* root may be PTS_PEER_NONE. The rank gives and gets bytes. */
void fake_collective(struct fake_lane *lane, double until, const char *function, int root,
		     int64_t bytes);
void fake_barrier(struct fake_lane *lane, double until);
void fake_allreduce(struct fake_lane *lane, double until, int64_t bytes);

/* These take no time, and return a request. */
int fake_isend(struct fake_lane *lane, int to, int64_t bytes);
int fake_irecv(struct fake_lane *lane, int from, int64_t bytes);
int fake_icollective(struct fake_lane *lane, const char *function, int root, int64_t bytes);

void fake_wait(struct fake_lane *lane, double until, int request);
/* Completes all open requests, in the order of their start. */
void fake_waitall(struct fake_lane *lane, double until);
/* Calls MPI_Test until it succeeds. With work, which may be NULL, every other ms is spent there. */
void fake_poll(struct fake_lane *lane, double until, int request, fake_function *work);

#endif
