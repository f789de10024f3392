/*
 * Random programs on a simulated MPI, which knows where each message went. All messages have one
 * size, so only their order tells them apart. An operation is named by the step that began it.
 */
#include "merge/matching.h"
#include "profile_checks.h"

enum {
	RANKS = 3,
	COMMS = 2,
	MOST_THREADS = 2,
	MOST_STEPS = 100000,
	STEP_NS = 100,
	SKEW_NS = 40 * STEP_NS, /* From each rank to the next. */
	END_NS = 2 * MOST_STEPS * STEP_NS,
};

static const int64_t comm_keys[COMMS] = { 0x3c6ef372fe94f82b, 0x510e527fade682d1 };

struct scenario {
	int seeds, steps, threads, tags;
	int phase;  /* The usual steps until all messages are received; 0 for never. */
	int window; /* The usual calls in a window, and steps between two; 0 to trace all. */
	bool is_lossy, cancels_sends;
};

struct operation {
	bool is_send, is_receive;
	bool is_open; /* Its request has not ended. */
	bool is_cancelled, is_logged, is_reported;
	int rank, comm, peer, tag, request;
	int start_window, end_window; /* Of its rank; 0 where it was not traced. */
	struct operation *partner;
	int64_t end_ns;
};

struct totals {
	int64_t messages;
	uint32_t sum;
	int anchored; /* The rank's gaps when it last had a row. */
	bool in_doubt;
};

struct rank {
	int requests, gaps;
	int allowance;
	bool is_always_traced;
	int losing[MOST_THREADS], missing[MOST_THREADS];
	bool has_skipped;
	struct totals sent[RANKS], received[RANKS];
};

struct simulation {
	struct fake_recording *recording;
	struct scenario scenario;
	unsigned seed;
	int step, phase_start, next_window;
	struct rank ranks[RANKS];
	struct operation operations[MOST_STEPS];
};

struct result {
	int messages, matches;
	int in_windows, matches_in_windows; /* With the send and the whole receive traced. */
};

static int roll(struct simulation *sim, int sides)
{
	return rand_r(&sim->seed) % sides;
}

static int64_t now(const struct simulation *sim, int rank)
{
	return (int64_t)sim->step * STEP_NS + rank * SKEW_NS;
}

#define LOG(sim, rank, thread, ...)                                                                \
	FAKE_EVENT((sim)->recording, (rank) + 1, FAKE_TID((rank) + 1) + (thread), now(sim, rank),  \
		   __VA_ARGS__)

/* Each rank has ids of its own for the communicators. */
static int comm_id(int comm, int rank)
{
	return 1 + comm + rank;
}

/* ending is a request that the present call completes. */
static void close_gap(struct simulation *sim, int rank, int thread, const struct operation *ending)
{
	struct rank *self = &sim->ranks[rank];

	if (!self->missing[thread] && !(self->has_skipped && sim->scenario.window))
		return;
	LOG(sim, rank, thread, .op = PTS_OP_GAP, .bytes = self->missing[thread],
	    .flags = sim->scenario.window ? PTS_EVENT_BY_BUDGET : 0);
	self->missing[thread] = 0;
	self->has_skipped = false;
	self->gaps++;
	for (int i = sim->step; sim->scenario.window && i-- > sim->phase_start;) {
		const struct operation *open = &sim->operations[i];

		if (open->rank == rank && open->is_receive && (open->is_open || open == ending))
			LOG(sim, rank, thread, .op = PTS_OP_POST, .flags = PTS_EVENT_STILL_OPEN,
			    .comm = comm_id(open->comm, rank), .peer = open->peer, .tag = open->tag,
			    .request = open->request);
	}
}

static bool is_traced(struct simulation *sim, struct rank *self, int thread)
{
	if (sim->scenario.window)
		return self->is_always_traced || self->allowance-- > 0;
	if (sim->scenario.is_lossy && !roll(sim, 1000))
		self->losing[thread] = 1 + roll(sim, 10);
	return self->losing[thread]-- <= 0;
}

static void anchor(struct simulation *sim, int rank, int thread, int op, int peer)
{
	struct rank *self = &sim->ranks[rank];
	struct totals *totals = op == PTS_OP_SEND ? &self->sent[peer] : &self->received[peer];

	if (totals->anchored != self->gaps && !totals->in_doubt && sim->scenario.window)
		LOG(sim, rank, thread, .peer = peer, .bytes = totals->messages,
		    .op = op == PTS_OP_SEND ? PTS_OP_SENT_BEFORE : PTS_OP_RECEIVED_BEFORE,
		    .bytes_in = totals->sum);
	totals->anchored = self->gaps;
}

static void add_message(struct totals *totals, const struct operation *send, int change)
{
	totals->messages += change;
	totals->sum += change * pts_channel_hash(comm_keys[send->comm], send->tag);
}

static void keep_totals(struct rank *self, const struct operation *own, int op)
{
	if (op == PTS_OP_SEND || (op == PTS_OP_CANCELLED && own->is_send))
		add_message(&self->sent[own->peer], own, op == PTS_OP_SEND ? 1 : -1);
	if (op == PTS_OP_RECEIVE)
		add_message(&self->received[own->partner->rank], own->partner, 1);
	for (int peer = 0; op == PTS_OP_ABANDONED && peer < RANKS; peer++)
		self->received[peer].in_doubt |= own->peer == peer || own->peer == PTS_PEER_ANY;
}

/* On any of the rank's threads. Returns the window that has the call, or 0. */
static int log_call(struct simulation *sim, const struct operation *own, int op)
{
	const struct operation *sent = op == PTS_OP_RECEIVE ? own->partner : own;
	int rank = own->rank, thread = roll(sim, sim->scenario.threads);
	int peer = sent == own ? own->peer : sent->rank;
	struct rank *self = &sim->ranks[rank];
	bool traced = is_traced(sim, self, thread);

	if (traced) {
		close_gap(sim, rank, thread, own);
		if (op == PTS_OP_SEND || op == PTS_OP_RECEIVE)
			anchor(sim, rank, thread, op, peer);
		LOG(sim, rank, thread, 10, .op = op, .comm = comm_id(own->comm, rank), .peer = peer,
		    .tag = sent->tag, .request = own->request);
	} else {
		self->missing[thread]++;
		self->has_skipped = true;
	}
	keep_totals(self, own, op);
	return traced ? self->gaps + 1 : 0;
}

/* Windows open on all ranks at once, and each ends when its own allowance does. */
static void next_step(struct simulation *sim)
{
	const int usual = sim->scenario.window;

	assert_true(++sim->step < MOST_STEPS);
	if (!usual || sim->step < sim->next_window)
		return;
	sim->next_window = sim->step + RANKS * usual + roll(sim, 2 * RANKS * usual);
	for (int rank = 0; rank < RANKS; rank++)
		sim->ranks[rank].allowance = usual / 4 + roll(sim, 3 * usual / 2);
}

static bool fits(const struct operation *send, const struct operation *receive)
{
	return send->is_send && receive->is_receive && send->peer == receive->rank &&
	       send->comm == receive->comm &&
	       (receive->peer == PTS_PEER_ANY || receive->peer == send->rank) &&
	       (receive->tag == PTS_TAG_ANY || receive->tag == send->tag);
}

static void match_with_oldest(struct simulation *sim, struct operation *own)
{
	for (int i = sim->phase_start; i < sim->step && !own->partner; i++) {
		struct operation *other = &sim->operations[i];

		if (!other->partner && !other->is_cancelled &&
		    (fits(own, other) || fits(other, own))) {
			own->partner = other;
			other->partner = own;
		}
	}
}

static void start(struct simulation *sim, struct operation wanted)
{
	struct operation *own = &sim->operations[sim->step];

	*own = wanted;
	match_with_oldest(sim, own);
	own->is_open = (own->is_receive && !own->partner) || roll(sim, 2);
	if (own->is_open)
		own->request = ++sim->ranks[own->rank].requests;
	else
		own->end_ns = now(sim, own->rank) + 10;
	own->start_window = own->end_window = log_call(sim, own,
						       own->is_send   ? PTS_OP_SEND
						       : own->is_open ? PTS_OP_POST
								      : PTS_OP_RECEIVE);
	own->is_logged = own->start_window;
	next_step(sim);
}

static void start_any(struct simulation *sim, bool is_send)
{
	struct operation own = { is_send, !is_send, .rank = roll(sim, RANKS) };

	own.comm = roll(sim, COMMS);
	own.peer = is_send || roll(sim, 3) ? roll(sim, RANKS) : PTS_PEER_ANY;
	own.tag = is_send || roll(sim, 3) ? roll(sim, sim->scenario.tags) : PTS_TAG_ANY;
	start(sim, own);
}

static void finish(struct simulation *sim, struct operation *own)
{
	const struct scenario *scenario = &sim->scenario;
	int op = own->is_send ? PTS_OP_DONE : PTS_OP_RECEIVE;

	if (!own->is_open)
		return;
	if (scenario->is_lossy && own->is_receive && !roll(sim, scenario->window ? 1000 : 100))
		op = PTS_OP_ABANDONED;
	else if (!own->partner && (own->is_receive || (scenario->cancels_sends && !roll(sim, 4))))
		op = PTS_OP_CANCELLED;
	own->is_open = false;
	own->is_cancelled = op == PTS_OP_CANCELLED;
	own->end_ns = now(sim, own->rank) + 10;
	own->end_window = log_call(sim, own, op);
	if (!own->end_window && own->is_cancelled)
		own->is_logged = false;
	next_step(sim);
}

static void end_phase(struct simulation *sim)
{
	for (int i = sim->step; sim->scenario.phase && i-- > sim->phase_start;) {
		const struct operation *send = &sim->operations[i];

		while (send->is_send && !send->partner && !send->is_cancelled)
			start(sim, (struct operation){ .is_receive = true,
						       .rank = send->peer,
						       .comm = send->comm,
						       .peer = send->rank,
						       .tag = send->tag });
	}
	for (int i = sim->step; i-- > sim->phase_start;)
		finish(sim, &sim->operations[i]);
	sim->phase_start = sim->step;
}

static void simulate(struct simulation *sim)
{
	const struct scenario *scenario = &sim->scenario;

	fake_begin(sim->recording);
	for (int rank = 0; rank < RANKS; rank++) {
		fake_rank(sim->recording, rank + 1, 1, rank, RANKS, 0, END_NS);
		if (scenario->cancels_sends)
			fake_site(sim->recording, rank + 1, 1, "MPI_Cancel");
		for (int comm = 0; comm < COMMS; comm++)
			FAKE_ROW(sim->recording, COMM, comm, rank + 1, .id = comm_id(comm, rank),
				 .key = comm_keys[comm]);
		sim->ranks[rank].is_always_traced = !roll(sim, 5);
	}
	for (next_step(sim); sim->step < scenario->steps;) {
		if (scenario->phase && !roll(sim, scenario->phase))
			end_phase(sim);
		else if (roll(sim, 2))
			start_any(sim, roll(sim, 2));
		else
			finish(sim,
			       &sim->operations[sim->step - 1 - roll(sim, pts_min(sim->step, 60))]);
	}
	end_phase(sim);
	for (int i = 0; i < RANKS * MOST_THREADS; i++)
		close_gap(sim, i / MOST_THREADS, i % MOST_THREADS % scenario->threads, NULL);
	fake_end(sim->recording, END_NS);
}

static void check_message(struct simulation *sim, const struct pts_message *message,
			  struct result *result)
{
	struct operation *send =
		&sim->operations[(message->send.start_ns - message->src * SKEW_NS) / STEP_NS];
	const struct operation *receive = send->partner;
	bool in_windows =
		receive && receive->start_window && receive->start_window == receive->end_window;

	assert_true(send->is_send && !send->is_reported && send->peer == message->dst);
	send->is_reported = true;
	if (message->matched)
		assert_int_equal(message->receive.end_ns, receive ? receive->end_ns : -1);
	result->messages++;
	result->matches += message->matched;
	result->in_windows += in_windows;
	result->matches_in_windows += in_windows && message->matched;
}

static void check(struct simulation *sim, struct result *result)
{
	PTS_AUTO(model) struct pts_model *model = NULL;
	PTS_AUTO(matching) struct pts_matching *matching = NULL;
	const struct pts_message *message;
	struct pts_err err;

	assert_int_equal(pts_model_load(sim->recording->dir, &model, &err), 0);
	assert_int_equal(pts_matching_open(model, &matching, &err), 0);
	while (pts_matching_next(matching, &message, &err) > 0)
		check_message(sim, message, result);
	for (const struct operation *own = sim->operations; own < sim->operations + sim->step;
	     own++)
		if (own->is_send && own->is_logged)
			assert_int_equal(own->is_reported, !own->is_cancelled);
}

static struct result run(struct scenario scenario)
{
	static struct simulation sim;
	struct result result = { 0 };

	for (int seed = 1; seed <= scenario.seeds; seed++) {
		void *recording;

		assert_int_equal(fake_setup(&recording), 0);
		memset(&sim, 0, offsetof(struct simulation, operations[sim.step + 1]));
		sim.recording = recording;
		sim.scenario = scenario;
		sim.seed = seed;
		simulate(&sim);
		check(&sim, &result);
		assert_int_equal(fake_teardown(&recording), 0);
	}
	print_message("%d sends traced, %d with their receive, %d of those matched\n",
		      result.messages, result.in_windows, result.matches_in_windows);
	return result;
}

static void every_message_finds_its_receive(void **state)
{
	struct result result = run((struct scenario){ 50, 1500, 2, 2, .cancels_sends = true });

	(void)state;
	assert_true(result.in_windows > 20000);
	assert_int_equal(result.matches, result.in_windows);
}

static void losses_never_cause_a_wrong_match(void **state)
{
	struct result result =
		run((struct scenario){ 50, 1500, 2, 2, .is_lossy = true, .cancels_sends = true });

	(void)state;
	assert_true(result.matches > 3000);
}

static void nearly_all_messages_in_both_windows_match(void **state)
{
	struct result result = run((struct scenario){ 17, 90000, 1, 4, 100, .window = 1000 });

	(void)state;
	assert_true(result.messages > 200000);
	assert_true(result.matches_in_windows > 0.98 * result.in_windows);
}

static void short_windows_never_cause_a_wrong_match(void **state)
{
	struct result result = run((struct scenario){ 5, 30000, 1, 2, 300, .window = 30 });

	(void)state;
	assert_true(result.matches > 3000);
}

static void nor_do_threads_and_abandoned_receives_in_windows(void **state)
{
	struct result result =
		run((struct scenario){ 30, 5000, 2, 2, 100, .window = 100, .is_lossy = true });

	(void)state;
	assert_true(result.matches > 3000);
}

static void nor_do_cancelled_sends_in_windows(void **state)
{
	struct result result =
		run((struct scenario){ 5, 30000, 1, 2, 100, .window = 200, .cancels_sends = true });

	(void)state;
	assert_true(result.matches > 3000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_message_finds_its_receive),
		cmocka_unit_test(losses_never_cause_a_wrong_match),
		cmocka_unit_test(nearly_all_messages_in_both_windows_match),
		cmocka_unit_test(short_windows_never_cause_a_wrong_match),
		cmocka_unit_test(nor_do_threads_and_abandoned_receives_in_windows),
		cmocka_unit_test(nor_do_cancelled_sends_in_windows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
