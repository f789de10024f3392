/* Which ranks speak for their node's clock. */
#include "fake_recording.h"
#include "merge/clock_witnesses.h"
#include "profile_checks.h"

#define NODES 3
#define RANKS_PER_NODE 4
#define RANKS (NODES * RANKS_PER_NODE)
#define SECONDS 10
#define NOBODY (-1)

/* The peer to which a rank sends in a second of the run. */
typedef int pattern(int rank, int second);

static void write_rank(struct fake_recording *recording, int rank, pattern *peer_of)
{
	const uint32_t process = rank % RANKS_PER_NODE + 1;

	fake_rank(recording, process, 1, rank, RANKS, 0, SECONDS * PTS_NS_PER_S);
	fake_row(recording, (struct pts_stream){ PTS_KIND_EVENT, process, FAKE_TID(process) },
		 &(struct pts_event_row){ 0 });
	for (int second = 1; second <= SECONDS; second++)
		if (peer_of(rank, second) != NOBODY)
			FAKE_ROW(recording, PAIR, pair, process, .time = second * PTS_NS_PER_S,
				 .peer = peer_of(rank, second), .messages = 1);
}

/* A bit for each rank. */
static unsigned witnesses_of(struct fake_recording *recording, pattern *peer_of)
{
	static const char *const hosts[NODES] = { "alpha", "beta", "gamma" };
	PTS_AUTO(model) struct pts_model *model = NULL;
	struct pts_model few;
	struct pts_err err;
	unsigned ranks = 0;

	fake_job(recording, "all");
	for (int node = 0; node < NODES; node++) {
		fake_node(recording, hosts[node], "ebpf", node > 0);
		for (int i = 0; i < RANKS_PER_NODE; i++)
			write_rank(recording, node * RANKS_PER_NODE + i, peer_of);
		fake_tick(recording, SECONDS * PTS_NS_PER_S, true);
	}
	assert_int_equal(pts_model_load(recording->dir, &model, &err), 0);
	assert_int_equal(pts_clocks_choose_witnesses(model, 0, &few, &err), 0);
	PTS_EACH(rank, &few.ranks)
		ranks |= 1U << rank->rank;
	free(few.ranks.items);
	return ranks;
}

static int silence(int rank, int second)
{
	(void)rank, (void)second;
	return NOBODY;
}

static void without_messages_one_rank_of_each_node_gives_its_collectives(void **state)
{
	assert_int_equal(witnesses_of(*state, silence), 1 << 0 | 1 << 4 | 1 << 8);
}

/* Ranks 0 and 4 talk once, ranks 2 and 7 always; 5 and 10, the only way to the third node, once. */
static int mixed(int rank, int second)
{
	if (rank == 2 || rank == 7)
		return 9 - rank;
	if (second == 1 && (rank == 0 || rank == 4))
		return 4 - rank;
	return second == 1 && (rank == 5 || rank == 10) ? 15 - rank : NOBODY;
}

static void brief_traffic_serves_only_where_none_is_steady(void **state)
{
	assert_int_equal(witnesses_of(*state, mixed), 1 << 2 | 1 << 7 | 1 << 5 | 1 << 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			without_messages_one_rank_of_each_node_gives_its_collectives, fake_setup,
			fake_teardown),
		cmocka_unit_test_setup_teardown(brief_traffic_serves_only_where_none_is_steady,
						fake_setup, fake_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
