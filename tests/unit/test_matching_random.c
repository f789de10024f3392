/*
 * Random programs on a simulated MPI, which knows where each message went. All messages have one
 * size, so only their order tells them apart. An operation is named by the step that began it.
 */
#include "merge/matching.h"
#include "profile_checks.h"

enum {
	RANKS = 3,
	THREADS = 2,
	STEPS = 1500,
	SEEDS = 100,
	STEP_NS = 100,
	SKEW_NS = 40 * STEP_NS, /* From each rank to the next. */
};

struct operation {
	bool is_send, is_receive;
	bool is_open; /* Its request has not ended. */
	bool is_cancelled, is_logged, is_reported;
	int rank, comm, peer, tag, request;
	struct operation *partner;
	int64_t end_ns;
};

struct simulation {
	struct fake_recording *recording;
	unsigned seed;
	bool is_lossy;
	int step, requests[RANKS], losing[RANKS][THREADS];
	bool lost[RANKS][THREADS];
	struct operation operations[STEPS];
};

static int roll(struct simulation *sim, int sides)
{
	return rand_r(&sim->seed) % sides;
}

static int64_t now(const struct simulation *sim, int rank)
{
	return (int64_t)sim->step * STEP_NS + rank * SKEW_NS;
}

static void close_gap(struct simulation *sim, int rank, int thread)
{
	if (sim->lost[rank][thread])
		FAKE_EVENT(sim->recording, rank + 1, FAKE_TID(rank + 1) + thread, now(sim, rank),
			   .op = PTS_OP_GAP);
	sim->lost[rank][thread] = false;
}

/* On any of the rank's threads. Each rank has ids of its own for the communicators. */
static bool log_call(struct simulation *sim, const struct operation *own, int op)
{
	const struct operation *sent = op == PTS_OP_RECEIVE ? own->partner : NULL;
	int rank = own->rank, thread = roll(sim, THREADS);

	if (sim->is_lossy && !roll(sim, 1000))
		sim->losing[rank][thread] = 1 + roll(sim, 10);
	if (sim->losing[rank][thread]) {
		sim->losing[rank][thread]--;
		sim->lost[rank][thread] = true;
		return false;
	}
	close_gap(sim, rank, thread);
	FAKE_EVENT(sim->recording, rank + 1, FAKE_TID(rank + 1) + thread, now(sim, rank), 10,
		   .op = op, .comm = 1 + own->comm + rank, .peer = sent ? sent->rank : own->peer,
		   .tag = sent ? sent->tag : own->tag, .request = own->request);
	return true;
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
	for (struct operation *other = sim->operations; other < own && !own->partner; other++) {
		if (!other->partner && !other->is_cancelled &&
		    (fits(own, other) || fits(other, own))) {
			own->partner = other;
			other->partner = own;
		}
	}
}

static void start(struct simulation *sim, bool is_send)
{
	struct operation *own = &sim->operations[sim->step];

	*own = (struct operation){ is_send, !is_send, .rank = roll(sim, RANKS) };
	own->comm = roll(sim, 2);
	own->peer = is_send || roll(sim, 3) ? roll(sim, RANKS) : PTS_PEER_ANY;
	own->tag = is_send || roll(sim, 3) ? roll(sim, 2) : PTS_TAG_ANY;
	match_with_oldest(sim, own);
	own->is_open = (!is_send && !own->partner) || roll(sim, 2);
	if (own->is_open)
		own->request = ++sim->requests[own->rank];
	else
		own->end_ns = now(sim, own->rank) + 10;
	own->is_logged = log_call(sim, own,
				  is_send	 ? PTS_OP_SEND
				  : own->is_open ? PTS_OP_POST
						 : PTS_OP_RECEIVE);
}

static void finish(struct simulation *sim, struct operation *own)
{
	int op = own->is_send ? PTS_OP_DONE : PTS_OP_RECEIVE;

	if (!own->is_open)
		return;
	if (sim->is_lossy && own->is_receive && !roll(sim, 100))
		op = PTS_OP_ABANDONED;
	else if (!own->partner && (own->is_receive || !roll(sim, 4)))
		op = PTS_OP_CANCELLED;
	own->is_open = false;
	own->is_cancelled = op == PTS_OP_CANCELLED;
	own->end_ns = now(sim, own->rank) + 10;
	if (!log_call(sim, own, op) && own->is_cancelled)
		own->is_logged = false;
}

static void simulate(struct simulation *sim)
{
	fake_begin(sim->recording);
	for (int rank = 0; rank < RANKS; rank++) {
		fake_rank(sim->recording, rank + 1, 1, rank, RANKS, 0, FAKE_MS(10));
		fake_site(sim->recording, rank + 1, 1, "MPI_Cancel");
		for (int comm = 0; comm < 2; comm++)
			FAKE_ROW(sim->recording, COMM, comm, rank + 1, .id = 1 + comm + rank,
				 .key = comm);
	}
	for (sim->step = 1; sim->step < STEPS; sim->step++) {
		if (roll(sim, 2))
			start(sim, roll(sim, 2));
		else
			finish(sim,
			       &sim->operations[sim->step - 1 - roll(sim, pts_min(sim->step, 60))]);
	}
	for (int i = STEPS; i--; sim->step++)
		finish(sim, &sim->operations[i]);
	for (int i = 0; i < RANKS * THREADS; i++)
		close_gap(sim, i / THREADS, i % THREADS);
	fake_end(sim->recording, FAKE_MS(10));
}

/* Returns the number of matches. */
static int check(struct simulation *sim)
{
	PTS_AUTO(model) struct pts_model *model = NULL;
	PTS_AUTO(matching) struct pts_matching *matching = NULL;
	const struct pts_message *message;
	struct pts_err err;
	int matches = 0;

	assert_int_equal(pts_model_load(sim->recording->dir, &model, &err), 0);
	assert_int_equal(pts_matching_open(model, &matching, &err), 0);
	while (pts_matching_next(matching, &message, &err) > 0) {
		struct operation *send =
			&sim->operations[(message->send.start_ns - message->src * SKEW_NS) /
					 STEP_NS];

		assert_true(send->is_send && !send->is_reported && send->peer == message->dst);
		send->is_reported = true;
		matches += message->matched;
		if (message->matched)
			assert_int_equal(message->receive.end_ns,
					 send->partner ? send->partner->end_ns : -1);
		else
			assert_true(sim->is_lossy || !send->partner);
	}
	for (const struct operation *own = sim->operations; own < sim->operations + STEPS; own++)
		if (own->is_send && own->is_logged)
			assert_int_equal(own->is_reported, !own->is_cancelled);
	return matches;
}

static int run_seeds(bool is_lossy)
{
	static struct simulation sim;
	int matches = 0;

	for (unsigned seed = 1; seed <= SEEDS; seed++) {
		void *recording;

		assert_int_equal(fake_setup(&recording), 0);
		sim = (struct simulation){ recording, seed, is_lossy };
		simulate(&sim);
		matches += check(&sim);
		assert_int_equal(fake_teardown(&recording), 0);
	}
	return matches;
}

static void every_message_finds_its_receive(void **state)
{
	(void)state;
	assert_true(run_seeds(false) > 200 * SEEDS);
}

static void losses_never_cause_a_wrong_match(void **state)
{
	(void)state;
	assert_true(run_seeds(true) > 30 * SEEDS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_message_finds_its_receive),
		cmocka_unit_test(losses_never_cause_a_wrong_match),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
