#include "fake_trace.h"

#include <dlfcn.h>
#include <limits.h>
#include <math.h>
#include <sys/stat.h>

#include "profile_checks.h"

#define PROGRAM_OBJECT 1
#define PROCESS(lane) ((uint32_t)(lane)->rank + 1)
#define TID(lane) FAKE_TID((int64_t)PROCESS(lane))
#define ROW(lane, KIND, kind, ...)                                                                 \
	FAKE_ROW((lane)->trace->recording, KIND, kind, PROCESS(lane), __VA_ARGS__)
#define CALL(lane, until, function, ...)                                                           \
	do {                                                                                       \
		const struct pts_event_row rows[] = { __VA_ARGS__ };                               \
		fake_call(lane, until, function, rows, PTS_COUNT(rows));                           \
	} while (0)

FAKE_FUNCTION(program)

static int64_t ns_of(double ms)
{
	return llround(ms * PTS_NS_PER_MS);
}

static int64_t address_of(fake_function *function)
{
	Dl_info self;

	assert_true(dladdr(function, &self));
	return (char *)function - (char *)self.dli_fbase;
}

/* The profiled program is the test itself. */
static void describe_program(struct fake_recording *recording)
{
	char self[PATH_MAX];
	struct stat status;

	assert_non_null(realpath("/proc/self/exe", self));
	assert_int_equal(stat(self, &status), 0);
	FAKE_ROW(recording, OBJECT, object, 0, .id = PROGRAM_OBJECT, .size = status.st_size,
		 .mtime_ns = status.st_mtim.tv_sec * PTS_NS_PER_S + status.st_mtim.tv_nsec,
		 .path = pts_text(self));
}

struct fake_lane *fake_trace_begin(struct fake_trace *trace, struct fake_recording *recording,
				   int ranks)
{
	return fake_trace_begin_worlds(trace, recording, ranks, ranks);
}

struct fake_lane *fake_trace_begin_worlds(struct fake_trace *trace,
					  struct fake_recording *recording, int ranks,
					  int world_size)
{
	assert_in_range(ranks, 1, FAKE_MAX_RANKS);
	*trace = (struct fake_trace){ recording, .ranks = ranks, .world_size = world_size };
	fake_begin(recording);
	describe_program(recording);
	for (int rank = 0; rank < ranks; rank++) {
		trace->lanes[rank] =
			(struct fake_lane){ trace, rank, .comm = FAKE_WORLD, .caller = program };
		fake_rank(recording, rank + 1, 1 + rank / world_size, rank % world_size, world_size,
			  0, FAKE_NEVER);
	}
	fake_comm(trace, (1U << world_size) - 1);
	return trace->lanes;
}

void fake_trace_end(struct fake_trace *trace)
{
	int64_t end = 0;

	for (const struct fake_lane *lane = trace->lanes; lane < trace->lanes + trace->ranks;
	     lane++) {
		int64_t now = ns_of(lane->now);

		ROW(lane, RANK, rank, now, PTS_RANK_FINALIZING, 1 + lane->rank / trace->world_size,
		    lane->rank % trace->world_size, trace->world_size, TID(lane),
		    pts_text("Fake MPI 1.0"), pts_text("libmpi.so.1"));
		ROW(lane, USAGE, usage, .time = now, .duration_ns = now);
		end = now > end ? now : end;
	}
	fake_end(trace->recording, end + PTS_NS_PER_MS);
}

int fake_comm(struct fake_trace *trace, unsigned members)
{
	int id = ++trace->comms;

	for (int rank = 0; rank < trace->ranks; rank++)
		if (members >> rank % trace->world_size & 1)
			ROW(&trace->lanes[rank], COMM, comm, .id = id, .key = 100 + id,
			    .size = __builtin_popcount(members));
	return id;
}

static int frame_of(struct fake_trace *trace, fake_function *function, int caller)
{
	for (int i = 0; i < trace->frame_count; i++)
		if (trace->frames[i].function == function && trace->frames[i].caller == caller)
			return i + 1;
	assert_true(trace->frame_count < (int)PTS_COUNT(trace->frames));
	trace->frames[trace->frame_count].function = function;
	trace->frames[trace->frame_count++].caller = caller;
	FAKE_ROW(trace->recording, FRAME, frame, 0, 0, trace->frame_count, caller, PROGRAM_OBJECT,
		 address_of(function));
	return trace->frame_count;
}

/* program, the lane's caller if that is another, and function unless it is NULL. */
static int stack_of(const struct fake_lane *lane, fake_function *function)
{
	int stack = frame_of(lane->trace, program, 0);

	if (lane->caller != program)
		stack = frame_of(lane->trace, lane->caller, stack);
	return function ? frame_of(lane->trace, function, stack) : stack;
}

static int site_of(struct fake_lane *lane, const char *function)
{
	for (int i = 0; i < lane->site_count; i++)
		if (lane->sites[i].caller == lane->caller &&
		    !strcmp(lane->sites[i].function, function))
			return i + 1;
	assert_true(lane->site_count < (int)PTS_COUNT(lane->sites));
	lane->sites[lane->site_count].function = function;
	lane->sites[lane->site_count++].caller = lane->caller;
	ROW(lane, SITE, site, 0, lane->site_count, PROGRAM_OBJECT, address_of(lane->caller),
	    pts_text(function));
	return lane->site_count;
}

/* Moves the clock on, with a sample in the middle of each ms. */
static void run(struct fake_lane *lane, double until, int stack, int site, bool timed)
{
	assert_true(until >= lane->now);
	for (int64_t ns = ns_of(lane->now); ns < ns_of(until); ns += PTS_NS_PER_MS) {
		int64_t left = ns_of(until) - ns;
		int64_t weight = left < PTS_NS_PER_MS ? left : PTS_NS_PER_MS;

		ROW(lane, SAMPLE, sample, ns + weight / 2, TID(lane), weight, stack, .site = site,
		    .timed = timed);
	}
	lane->now = until;
}

void fake_compute(struct fake_lane *lane, double until, fake_function *function)
{
	run(lane, until, stack_of(lane, function), 0, false);
}

void fake_preempted(struct fake_lane *lane, double until, const char *culprit)
{
	int64_t ns = ns_of(until) - ns_of(lane->now);

	ROW(lane, OFF_CPU, off_cpu, ns_of(until), TID(lane), ns, .preempted = 1);
	ROW(lane, DELAY, delay, ns_of(until), TID(lane), ns, .preempted = 1,
	    .runner = PTS_RUNNER_PROCESS, .name = pts_text(culprit));
	lane->now = until;
}

static void add_event(const struct fake_lane *lane, double until, struct pts_event_row row)
{
	row.time = ns_of(lane->now);
	row.duration_ns = ns_of(until) - row.time;
	fake_row(lane->trace->recording,
		 (struct pts_stream){ PTS_KIND_EVENT, PROCESS(lane), TID(lane) }, &row);
}

void fake_untraced(struct fake_lane *lane, double until, const char *function)
{
	int site = site_of(lane, function);

	ROW(lane, COUNT, count, ns_of(lane->now), site, .calls = 1, .untraced = 1);
	run(lane, until, stack_of(lane, NULL), site, false);
	add_event(lane, until,
		  (struct pts_event_row){
			  .op = PTS_OP_GAP, .flags = PTS_EVENT_BY_BUDGET, .bytes = 1 });
}

void fake_call(struct fake_lane *lane, double until, const char *function,
	       const struct pts_event_row *rows, size_t count)
{
	int site = site_of(lane, function);
	int64_t bytes = 0;

	for (size_t i = 0; i < count; i++) {
		struct pts_event_row row = rows[i];

		row.site = site;
		row.comm = row.comm ?: lane->comm;
		row.flags |= i ? PTS_EVENT_SAME_CALL : 0;
		add_event(lane, until, row);
		bytes += row.bytes;
		if (row.op == PTS_OP_SEND)
			ROW(lane, PAIR, pair, ns_of(lane->now), row.peer, 1, row.bytes);
	}
	ROW(lane, COUNT, count, ns_of(lane->now), site, 1, bytes);
	run(lane, until, stack_of(lane, NULL), site, true);
}

static struct pts_event_row message(const struct fake_lane *lane, int op, int peer, int64_t bytes)
{
	return (struct pts_event_row){
		.op = op, .comm = lane->comm, .peer = peer, .tag = lane->tag, .bytes = bytes
	};
}

static struct pts_event_row collective(int root, int64_t bytes)
{
	return (struct pts_event_row){
		.op = PTS_OP_COLLECTIVE, .peer = root, .bytes = bytes, .bytes_in = bytes
	};
}

void fake_send(struct fake_lane *lane, double until, int to, int64_t bytes)
{
	CALL(lane, until, "MPI_Send", message(lane, PTS_OP_SEND, to, bytes));
}

void fake_ssend(struct fake_lane *lane, double until, int to, int64_t bytes)
{
	CALL(lane, until, "MPI_Ssend", message(lane, PTS_OP_SEND, to, bytes));
}

void fake_recv(struct fake_lane *lane, double until, int from, int64_t bytes)
{
	CALL(lane, until, "MPI_Recv", message(lane, PTS_OP_RECEIVE, from, bytes));
}

void fake_sendrecv(struct fake_lane *lane, double until, int to, int from, int64_t bytes)
{
	CALL(lane, until, "MPI_Sendrecv", message(lane, PTS_OP_SEND, to, bytes),
	     message(lane, PTS_OP_RECEIVE, from, bytes));
}

void fake_collective(struct fake_lane *lane, double until, const char *function, int root,
		     int64_t bytes)
{
	CALL(lane, until, function, collective(root, bytes));
}

void fake_barrier(struct fake_lane *lane, double until)
{
	fake_collective(lane, until, "MPI_Barrier", PTS_PEER_NONE, 0);
}

void fake_allreduce(struct fake_lane *lane, double until, int64_t bytes)
{
	fake_collective(lane, until, "MPI_Allreduce", PTS_PEER_NONE, bytes);
}

static int start(struct fake_lane *lane, const char *function, struct pts_event_row first,
		 struct pts_event_row last)
{
	first.request = last.request = ++lane->request_count;
	lane->requests[last.request % PTS_COUNT(lane->requests)] = last;
	fake_call(lane, lane->now, function, &first, 1);
	return lane->request_count;
}

int fake_isend(struct fake_lane *lane, int to, int64_t bytes)
{
	return start(lane, "MPI_Isend", message(lane, PTS_OP_SEND, to, bytes),
		     message(lane, PTS_OP_DONE, to, 0));
}

int fake_irecv(struct fake_lane *lane, int from, int64_t bytes)
{
	return start(lane, "MPI_Irecv", message(lane, PTS_OP_POST, from, 0),
		     message(lane, PTS_OP_RECEIVE, from, bytes));
}

int fake_icollective(struct fake_lane *lane, const char *function, int root, int64_t bytes)
{
	return start(lane, function, collective(root, bytes), message(lane, PTS_OP_DONE, root, 0));
}

static struct pts_event_row complete(struct fake_lane *lane, int request)
{
	struct pts_event_row *open = &lane->requests[request % PTS_COUNT(lane->requests)];
	const struct pts_event_row row = *open;

	assert_int_equal(row.request, request);
	open->request = 0;
	return row;
}

void fake_wait(struct fake_lane *lane, double until, int request)
{
	CALL(lane, until, "MPI_Wait", complete(lane, request));
}

void fake_waitall(struct fake_lane *lane, double until)
{
	struct pts_event_row rows[PTS_COUNT(lane->requests)];
	size_t count = 0;

	for (int request = 1; request <= lane->request_count; request++)
		if (lane->requests[request % PTS_COUNT(rows)].request == request)
			rows[count++] = complete(lane, request);
	fake_call(lane, until, "MPI_Waitall", rows, count);
}

void fake_poll(struct fake_lane *lane, double until, int request, fake_function *work)
{
	int site = site_of(lane, "MPI_Test");

	add_event(lane, until,
		  (struct pts_event_row){ .site = site, .op = PTS_OP_POLLS, .bytes = 1000 });
	ROW(lane, COUNT, count, ns_of(lane->now), site, 1000);
	while (lane->now < until) {
		run(lane, fmin(lane->now + 1, until), stack_of(lane, NULL), site, false);
		if (work)
			fake_compute(lane, fmin(lane->now + 1, until), work);
	}
	CALL(lane, until, "MPI_Test", complete(lane, request));
}
