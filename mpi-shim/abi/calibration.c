/* Runs the wrappers' own code around no call at all, on a thread record that the agent never sees.
 */
#include "mpi-shim/abi/calibration.h"

#include <stdlib.h>
#include <sys/param.h>

#include "mpi-shim/abi/completion.h"
#include "mpi-shim/abi/habits.h"
#include "mpi-shim/abi/point_to_point.h"

#define ROUNDS 64   /* Of two calls each. */
#define BATCHES 200 /* About 2 ms in all. */
#define RING_LENGTH 256
#define PS_PER_NS 1000
#define SITE 1
#define CALLER ((struct pts_caller){ SITE, PTS_CALLER.frame })
#define COMM MPI_COMM_WORLD

struct stage {
	struct pts_thread thread;
	struct pts_tally tally;
	struct pts_shared_totals totals;
	struct pts_shared_pairs pairs, *pair_blocks[1];
	uint64_t window;
	/* Room for two records that end in arrays. */
	struct pts_comm comm;
	int world_rank;
	_Alignas(struct pts_shared_thread) char shared[sizeof(struct pts_shared_thread) +
						       RING_LENGTH *
							       sizeof(struct pts_shared_event)];
};

static int do_nothing(const void *argument)
{
	(void)argument;
	return MPI_SUCCESS;
}

/* Stands for the library, which the compiler cannot see into either. */
static int (*volatile library)(const void *) = do_nothing;
static MPI_Request request;
static MPI_Status status;

static PTS_APART void send_in_general(void)
{
	struct pts_call call;

	if (!pts_enter(&call, PTS_CALL_TIMED, CALLER))
		return;
	pts_habit_note(&call, PTS_OP_SEND, COMM, 0, MPI_BYTE);
	pts_await(&call, PTS_HANDLE(COMM), 0);
	library(NULL);
	pts_send(&call, PTS_ENVELOPE(COMM, 0, 0), 1, MPI_BYTE, PTS_BLOCKING);
	pts_leave(&call, PTS_CALL_TIMED);
}

static void send_message(void)
{
	struct pts_habit *habit;

	if (pts_habit_enter(&habit, CALLER, PTS_OP_SEND, COMM, 0, MPI_BYTE))
		pts_habit_leave_send(habit, library(NULL), 0, 1);
	else
		send_in_general();
}

static void post_receive(void)
{
	struct pts_call call;

	if (!pts_enter(&call, PTS_CALL_TIMED, CALLER))
		return;
	memset(&request, 1, sizeof(MPI_Request));
	library(&request);
	pts_post(&call, PTS_ENVELOPE(COMM, 0, 0), PTS_IMMEDIATE(&request));
	pts_leave(&call, PTS_CALL_TIMED);
}

static void wait_for_receive(void)
{
	struct pts_waiting waiting;
	struct pts_call call;

	if (!pts_enter(&call, PTS_CALL_TIMED, CALLER))
		return;
	int code = library(pts_waiting_begin(&call, &waiting, 1, &request, &status));

	memset(&request, 0, sizeof(MPI_Request));
	pts_completed_only(&call, &waiting, code);
	pts_waiting_end(&call, &waiting);
	pts_leave(&call, PTS_CALL_TIMED);
}

static void fail_to_poll(void)
{
	struct pts_quick_poll poll;
	struct pts_waiting waiting;

	if (!pts_quick_enter_poll(&poll, CALLER))
		return;
	library(pts_waiting_begin(NULL, &waiting, 1, &request, MPI_STATUS_IGNORE));
	if (!pts_quick_leave_failed_poll(&poll))
		pts_quick_leave(poll.thread, poll.shared);
}

/* Lowers *best to the picoseconds of one call in a batch. */
static void time_calls(void (*first)(void), void (*second)(void), int64_t *best)
{
	int64_t start = pts_clock_ns(CLOCK_MONOTONIC);

	for (int i = 0; i < ROUNDS; i++) {
		first();
		second();
	}
	int64_t picoseconds = (pts_clock_ns(CLOCK_MONOTONIC) - start) * PS_PER_NS / ROUNDS / 2;

	*best = MIN(*best, picoseconds);
}

static bool set_stage(struct stage *stage)
{
	struct pts_comm *comm = &stage->comm;

	memset(stage, 0, sizeof(*stage));
	stage->thread = (struct pts_thread){
		.shared = (void *)stage->shared,
		.window = &stage->window,
		.joined = true,
		.capacity = RING_LENGTH,
		.limit = RING_LENGTH,
		.pairs = stage->pair_blocks,
		.pair_blocks = 1,
		.comm_handle = PTS_HANDLE(COMM),
		.comms_version = pts_comms_version,
		.comm = comm,
	};
	stage->pair_blocks[0] = &stage->pairs;
	stage->tally = (struct pts_tally){ .totals = &stage->totals,
					   .return_address = SITE,
					   .thread = &stage->thread };
	*comm = (struct pts_comm){ .announced = true, .peers = 1, .holders = 1 };
	stage->world_rank = PTS_KNOWN_RANK;
	comm->world_ranks = &stage->world_rank;
	pts_flows_start(1);
	return pts_map_put(&stage->thread.tallies, pts_site_key(SITE, pts_shim_tls.name / 2),
			   &stage->tally);
}

/* The kinds take turns, so that each meets the moments when the processor is least disturbed. */
static void measure(struct stage *stage, struct pts_shared_costs *costs)
{
	int64_t counted = INT64_MAX, with_request = INT64_MAX, poll = INT64_MAX, traced = INT64_MAX;

	stage->thread.shared->open_until = RING_LENGTH;
	for (int batch = 0; batch < BATCHES; batch++) {
		stage->thread.shut_in = stage->window;
		time_calls(send_message, send_message, &counted);
		time_calls(post_receive, wait_for_receive, &with_request);
		time_calls(fail_to_poll, fail_to_poll, &poll);
		stage->thread.shut_in = PTS_NO_WINDOW;
		stage->thread.head = 0;
		time_calls(send_message, send_message, &traced);
	}
	costs->call = counted;
	costs->poll = poll;
	costs->request = 2 * MAX(with_request - counted, 0);
	costs->event = MAX(traced - counted, 0);
}

void pts_calibrate(struct pts_shared_costs *costs)
{
	struct stage *stage = aligned_alloc(PTS_CACHE_LINE, sizeof(*stage));
	struct pts_thread *thread = pts_shim_tls.thread;

	if (stage && !pts_process.is_off && set_stage(stage)) {
		/* After a gap, the first traced call would end it on the wrong thread. */
		bool skipped = pts_process.skipped;

		pts_process.skipped = false;
		pts_shim_tls.thread = &stage->thread;
		measure(stage, costs);
		pts_process.skipped = skipped;
		pts_shim_tls.thread = thread;
		pts_requests.last_number = 0;
		free(stage->thread.tallies.slots);
	}
	free(stage);
}
