/* Hand-worked cases in which a finding's gain comes from the replay, and in which it cannot. */
#include "fake_trace.h"
#include "profile_checks.h"

#define GAINS "SELECT kind, culprit, seconds, method FROM findings ORDER BY kind, culprit"

FAKE_FUNCTION(solve)

/*
 * Ten steps of 100 ms of work, in which the ranks take turns at losing 100 ms. Each loses 500 ms,
 * and the run of 2 s would take 1 s.
 */
static void losses_in_turn_add_up(void **state)
{
	struct fake_trace trace;
	struct fake_lane *lanes = fake_trace_begin(&trace, *state, 2);

	for (int step = 0; step < 10; step++)
		for (int rank = 0; rank < 2; rank++) {
			fake_compute(&lanes[rank], 200 * step + 100, solve);
			if (step % 2 == rank)
				fake_preempted(&lanes[rank], 200 * step + 200, "hog");
			fake_barrier(&lanes[rank], 200 * step + 200);
		}
	fake_trace_end(&trace);

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(trace.recording, NULL);

	assert_rows(profile, GAINS, "cpu-contention|hog|1000|replay without that time");
	assert_rows(profile, "SELECT total(seconds) FROM preemptions GROUP BY rank", "500\n500");
}

/* Two ranks and 10 s, all of them examined and replayed exactly. */
static const char replayed_job[] =
	"INSERT INTO run (mpi_library) VALUES ('Open MPI 4.1.4');"
	"INSERT INTO nodes (host, cpus, sampler) VALUES ('n1', 4, 'ebpf');"
	"INSERT INTO ranks (rank, host, wall_s, compute_s, mpi_s, off_cpu_s)"
	" VALUES (0, 'n1', 10, 5, 2, 3), (1, 'n1', 10, 5, 2, 3);"
	"INSERT INTO threads (rank, thread, cpu_s) SELECT rank, 0, 7 FROM ranks;"
	"INSERT INTO rank_kernel (rank) SELECT rank FROM ranks;"
	"INSERT INTO rank_waits SELECT rank, 2, 0, 0, 1, 0 FROM ranks;"
	"INSERT INTO examined VALUES (100, 10, 1, NULL);"
	"INSERT INTO replays VALUES ('recorded', 10, 0);";

/* Each rank loses 3 s: rank 0 to a hog, and rank 1 mostly to rank 0. The path has 3 s and 2 s. */
static const char two_rivals[] =
	"INSERT INTO preemptions VALUES (0, 'process', 'hog', NULL, 3, 3),"
	" (1, 'process', 'hog', NULL, 0.75, 0.75), (1, 'rank', 'rank 0', NULL, 2.25, 2.25);"
	"INSERT INTO critical_parts VALUES (0, '', 'preempted', '', 3), (1, '', 'preempted', '', "
	"2);"
	"INSERT INTO replays VALUES ('cpu-contention', 6, 4);";

static void assert_gains(const char *cause, const char *change, const char *expected)
{
	sqlite3 *db = analyse_tables(replayed_job, (const char *const[]){ cause, change, NULL });

	assert_string_equal(rows_in(db, GAINS), expected);
	sqlite3_close(db);
}

static void kinds_with_one_symptom_share_its_gain(void **state)
{
	(void)state;
	assert_gains(two_rivals, NULL,
		     "binding|rank 0|1200|replay without that time\n"
		     "cpu-contention|hog|2800|replay without that time");
}

static void the_estimate_stays_where_the_replay_cannot_tell(void **state)
{
	static const char *const doubts[] = {
		"UPDATE examined SET fraction = 0.4",
		"UPDATE replays SET seconds = 9.4 WHERE scenario = 'recorded'",
		"UPDATE rank_waits SET unknown_s = 1.5",
		"UPDATE nodes SET sampler = 'timer'",
		"INSERT INTO threads (rank, thread, cpu_s) SELECT rank, 1, 7 FROM ranks",
	};

	(void)state;
	for (size_t i = 0; i < PTS_COUNT(doubts); i++)
		assert_gains(two_rivals, doubts[i],
			     "cpu-contention|hog|750|time in the run queue, by who ran");
}

/* Of 4 s of faults, the quarter that touches each page once is no gain. */
static void first_touches_stay(void **state)
{
	(void)state;
	assert_gains(
		"INSERT INTO rank_totals (rank, metric, instance, value, peak) VALUES"
		" (1, 'rank.minor_faults', '', 4096, 0), (1, 'rank.most_resident', '', 0, 4194304);"
		"INSERT INTO kernel_stacks (rank, function, stack, self_s)"
		" VALUES (1, 'solve', 'asm_exc_page_fault', 4);"
		"INSERT INTO critical_parts VALUES (1, 'solve', 'page-faults', '', 4);"
		"INSERT INTO replays VALUES ('page-faults', 8, 2)",
		NULL, "page-faults|-|1500|replay without that time");
}

static void a_memory_bound_function_gains_what_its_replay_does(void **state)
{
	static const char chase[] =
		"INSERT INTO memory_estimates (rank, function, seconds, main_s, far_pct, chase_pct,"
		" footprint_low_bytes, cache_bytes) SELECT rank, 'solve', 5, 5, 80, 80, 1e9, 1e7"
		" FROM ranks";

	(void)state;
	assert_gains(chase, NULL, "memory-bound|solve|4000|estimate from sampled instructions");
	assert_gains(chase, "INSERT INTO _memory_replays VALUES ('solve', 5.6)",
		     "memory-bound|solve|5600|estimate from sampled instructions, then replay");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_TEST(losses_in_turn_add_up),
		cmocka_unit_test(kinds_with_one_symptom_share_its_gain),
		cmocka_unit_test(the_estimate_stays_where_the_replay_cannot_tell),
		cmocka_unit_test(first_touches_stay),
		cmocka_unit_test(a_memory_bound_function_gains_what_its_replay_does),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
