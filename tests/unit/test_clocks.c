/* Clock alignment, on generated logs whose true times are known. */
#include "clock_checks.h"
#include "merge/clock_graph.h"

#define HOUR FAKE_S(3600)
#define TURN FAKE_US(60) /* Longer than any message takes. */

/* Adds what is sent in one step of the job. */
typedef void pattern(struct fake_cluster *cluster, int64_t time);

static void both_ways_along_a_chain(struct fake_cluster *cluster, int64_t time)
{
	for (int n = 1; n < cluster->count; n++) {
		fake_cluster_send(cluster, n - 1, n, time += TURN);
		fake_cluster_send(cluster, n, n - 1, time += TURN);
	}
}

static void one_way_along_a_chain(struct fake_cluster *cluster, int64_t time)
{
	for (int n = cluster->count - 1; n > 0; n--)
		fake_cluster_send(cluster, n, n - 1, time += TURN);
}

static void one_way_round_a_ring(struct fake_cluster *cluster, int64_t time)
{
	for (int n = 0; n < cluster->count; n++)
		fake_cluster_send(cluster, n, (n + 1) % cluster->count, time += TURN);
}

static void at_random(struct fake_cluster *cluster, int64_t time)
{
	for (int i = 0; i < 2 * cluster->count; i++) {
		int src = fake_cluster_random(cluster, cluster->count);
		int hop = 1 + fake_cluster_random(cluster, cluster->count - 1);

		fake_cluster_send(cluster, src, (src + hop) % cluster->count, time += TURN);
	}
}

static void in_two_pairs(struct fake_cluster *cluster, int64_t time)
{
	for (int n = 0; n < 4; n++)
		fake_cluster_send(cluster, n, n ^ 1, time += TURN);
}

static void allreduce(struct fake_cluster *cluster, int64_t time)
{
	for (int n = 0; n < cluster->count; n++)
		fake_cluster_collective(cluster, n, "MPI_Allreduce", 8,
					time - fake_cluster_random(cluster, FAKE_US(200)),
					time + FAKE_LATENCY +
						fake_cluster_random(cluster, FAKE_LATENCY));
}

static void repeat(struct fake_cluster *cluster, pattern *step, int64_t from, int64_t to,
		   int64_t period)
{
	for (int64_t time = from; time < to - period; time += period)
		step(cluster, time + fake_cluster_random(cluster, period / 2));
}

static void throughout(struct fake_cluster *cluster, pattern *step, int64_t period)
{
	repeat(cluster, step, FAKE_INIT, cluster->length, period);
}

static void an_hour_of_random_traffic_aligns_to_microseconds(void **state)
{
	for (uint64_t seed = 1; seed <= 4; seed++) {
		PTS_AUTO(cluster)
		struct fake_cluster *cluster = fake_cluster_create(2 + seed, HOUR, seed);

		throughout(cluster, at_random, FAKE_S(2));
		assert_aligned(cluster, *state, FAKE_US(20), FAKE_US(500));
		assert_int_equal(fake_teardown(state) ?: fake_setup(state), 0);
	}
}

static void a_short_job_aligns_as_well(void **state)
{
	PTS_AUTO(cluster) struct fake_cluster *cluster = fake_cluster_create(3, FAKE_MS(400), 5);

	throughout(cluster, at_random, FAKE_MS(1));
	assert_aligned(cluster, *state, FAKE_US(10), FAKE_US(100));
}

static void nodes_that_talk_only_through_others_are_aligned(void **state)
{
	PTS_AUTO(cluster) struct fake_cluster *cluster = fake_cluster_create(6, HOUR, 6);

	throughout(cluster, both_ways_along_a_chain, FAKE_S(2));
	assert_aligned(cluster, *state, FAKE_US(50), FAKE_US(600));
}

static void corrections_do_not_grow_along_a_long_chain(void **state)
{
	PTS_AUTO(cluster) struct fake_cluster *cluster = fake_cluster_create(60, HOUR, 23);

	throughout(cluster, both_ways_along_a_chain, FAKE_S(10));
	assert_aligned(cluster, *state, 60 * FAKE_US(10), 60 * FAKE_US(300));
}

static void a_one_way_ring_bounds_both_sides(void **state)
{
	PTS_AUTO(cluster) struct fake_cluster *cluster = fake_cluster_create(4, HOUR, 7);

	throughout(cluster, one_way_round_a_ring, FAKE_S(1));
	assert_aligned(cluster, *state, FAKE_US(50), FAKE_US(400));
}

static void many_nodes_are_aligned_by_some_of_their_links(void **state)
{
	PTS_AUTO(cluster) struct fake_cluster *cluster = fake_cluster_create(40, FAKE_S(3), 8);

	throughout(cluster, at_random, FAKE_MS(12));

	PTS_AUTO(profile) struct pts_profile *profile = merge_cluster(cluster, *state);

	assert_errors(cluster, profile, FAKE_US(30), FAKE_US(400));
	assert_table_in_order(profile);
}

static void collectives_alone_are_enough(void **state)
{
	PTS_AUTO(cluster) struct fake_cluster *cluster = fake_cluster_create(4, HOUR, 9);

	throughout(cluster, allreduce, FAKE_MS(300));
	assert_aligned(cluster, *state, FAKE_US(30), FAKE_US(300));
}

static void collectives_that_need_not_synchronize_are_no_evidence(void **state)
{
	for (int kind = 0; kind < 3; kind++) {
		PTS_AUTO(cluster) struct fake_cluster *cluster = fake_cluster_create(2, HOUR, 10);

		cluster->is_inter = kind == 2;
		for (int n = 0; n < 2; n++)
			fake_cluster_collective(cluster, n, kind ? "MPI_Allreduce" : "MPI_Bcast",
						kind == 1 ? 0 : 8, FAKE_S(1 + n),
						FAKE_S(1 + n) + TURN);

		PTS_AUTO(profile) struct pts_profile *profile = merge_cluster(cluster, *state);

		assert_rows(profile, "SELECT clock_method FROM run", "wall clock");
		assert_int_equal(fake_teardown(state) ?: fake_setup(state), 0);
	}
}

static void a_node_that_always_waits_keeps_its_good_wall_clock(void **state)
{
	PTS_AUTO(cluster) struct fake_cluster *cluster = fake_cluster_create(2, FAKE_S(60), 11);

	cluster->hosts[1] =
		(struct fake_host){ cluster->hosts[0].drift, .wall_error = FAKE_US(80) };
	for (int64_t time = FAKE_S(1); time < cluster->length; time += FAKE_S(1)) {
		fake_cluster_collective(cluster, 0, "MPI_Allreduce", 8, time, time + TURN);
		fake_cluster_collective(cluster, 1, "MPI_Allreduce", 8, time - FAKE_MS(100),
					time + TURN);
	}
	assert_aligned(cluster, *state, FAKE_US(100), FAKE_MS(110));
}

static void wall_clocks_that_are_far_off_or_step_do_no_harm(void **state)
{
	PTS_AUTO(cluster) struct fake_cluster *cluster = fake_cluster_create(4, HOUR, 12);

	cluster->hosts[1].wall_error = FAKE_S(1000);
	cluster->hosts[2].wall_error = -FAKE_S(1000);
	cluster->hosts[3].wall_step = FAKE_S(1000);
	cluster->hosts[0].wall_step = -FAKE_S(30);
	throughout(cluster, at_random, FAKE_S(2));
	assert_aligned(cluster, *state, FAKE_US(20), FAKE_US(500));
}

static void a_drift_that_changes_is_followed(void **state)
{
	PTS_AUTO(cluster) struct fake_cluster *cluster = fake_cluster_create(3, HOUR, 13);

	cluster->hosts[1].later_drift = 8e-6;
	throughout(cluster, at_random, FAKE_S(1));

	PTS_AUTO(profile) struct pts_profile *profile = merge_cluster(cluster, *state);

	assert_errors(cluster, profile, FAKE_US(30), FAKE_US(500));
	/* The turn falls between two knots, among some 40 of the 21,000 messages. */
	assert_in_range(count_early(cluster, profile), 0, 10);
	assert_table_in_order(profile);
}

static void a_drift_that_changes_more_than_assumed_widens_the_bound(void **state)
{
	PTS_AUTO(cluster) struct fake_cluster *cluster = fake_cluster_create(3, FAKE_S(600), 14);

	cluster->hosts[1].later_drift = 200e-6;
	throughout(cluster, at_random, FAKE_MS(200));

	PTS_AUTO(profile) struct pts_profile *profile = merge_cluster(cluster, *state);

	assert_errors(cluster, profile, FAKE_US(200), FAKE_MS(10));
	/* The turn is too sharp for a map to follow, so some receives have to be moved. */
	assert_table_in_order(profile);
}

static void a_long_silence_is_bridged(void **state)
{
	PTS_AUTO(cluster) struct fake_cluster *cluster = fake_cluster_create(3, HOUR, 15);

	repeat(cluster, at_random, FAKE_INIT, FAKE_S(20), FAKE_MS(100));
	repeat(cluster, at_random, HOUR - FAKE_S(20), HOUR, FAKE_MS(100));
	assert_aligned(cluster, *state, FAKE_US(50), FAKE_MS(20));
}

/* Nothing is matched after the gap, so the drift of the first ten minutes is carried on. */
static void a_killed_job_with_lost_events_is_aligned(void **state)
{
	PTS_AUTO(cluster) struct fake_cluster *cluster = fake_cluster_create(3, HOUR, 16);

	for (int n = 0; n < cluster->count; n++)
		cluster->hosts[n].killed = true;
	cluster->hosts[1].gap_from = FAKE_S(600);
	cluster->hosts[1].gap_to = FAKE_S(700);
	for (int64_t time = FAKE_S(1); time < HOUR; time += FAKE_S(1)) {
		at_random(cluster, time);
		allreduce(cluster, time + FAKE_MS(500));
	}

	PTS_AUTO(profile) struct pts_profile *profile = merge_cluster(cluster, *state);

	assert_errors(cluster, profile, FAKE_US(100), FAKE_MS(35));
	assert_table_in_order(profile);
}

/* One in each minute, and each rank's ends at another time. The drift turns long after the first.
 */
static struct fake_cluster *traced_in_windows(uint64_t seed)
{
	struct fake_cluster *cluster = fake_cluster_create(3, HOUR, seed);

	cluster->window_period = FAKE_S(60);
	cluster->hosts[1].later_drift = 2e-6;
	for (int n = 0; n < cluster->count; n++)
		cluster->hosts[n].window_length = FAKE_S(2 + n);
	return cluster;
}

static void messages_in_windows_align_across_the_gaps(void **state)
{
	PTS_AUTO(cluster) struct fake_cluster *cluster = traced_in_windows(24);

	throughout(cluster, at_random, FAKE_MS(250));

	PTS_AUTO(profile) struct pts_profile *profile = merge_cluster(cluster, *state);

	assert_errors(cluster, profile, FAKE_US(200), FAKE_MS(2));
	assert_rows(
		profile,
		"SELECT max(send_s) > 3540, max(recv_s - send_s) < 1e-4 FROM messages WHERE recv_s",
		"1|1");
}

static void collectives_in_windows_align_across_the_gaps(void **state)
{
	PTS_AUTO(cluster) struct fake_cluster *cluster = traced_in_windows(25);

	throughout(cluster, allreduce, FAKE_MS(250));
	assert_aligned(cluster, *state, FAKE_US(200), FAKE_MS(2));
}

static void one_way_traffic_is_put_in_order_but_has_no_bound(void **state)
{
	PTS_AUTO(cluster) struct fake_cluster *cluster = fake_cluster_create(5, HOUR, 17);

	cluster->hosts[2].wall_error = FAKE_S(1000);
	cluster->hosts[4].wall_error = FAKE_MS(900);
	throughout(cluster, one_way_along_a_chain, FAKE_S(1));

	PTS_AUTO(profile) struct pts_profile *profile = merge_cluster(cluster, *state);

	assert_in_order(cluster, profile);
	assert_rows(profile, "SELECT clock_method, clock_error_s FROM run", "MPI_Init|-");
	for (int n = 1; n < cluster->count; n++)
		assert_in_range(real_error(cluster, profile, 0, n), 0, FAKE_S(1.5));
}

static void a_group_apart_is_aligned_within_itself(void **state)
{
	PTS_AUTO(cluster) struct fake_cluster *cluster = fake_cluster_create(4, HOUR, 18);

	throughout(cluster, in_two_pairs, FAKE_S(1));

	PTS_AUTO(profile) struct pts_profile *profile = merge_cluster(cluster, *state);

	assert_in_order(cluster, profile);
	assert_in_range(real_error(cluster, profile, 2, 3), 0, FAKE_US(20));
	assert_rows(profile, "SELECT clock_method, clock_error_s IS NULL FROM nodes ORDER BY host",
		    "reference|0\nmessages|0\nwall clock|1\nwall clock|1");
}

static void without_traffic_wall_clocks_serve_and_are_marked(void **state)
{
	PTS_AUTO(cluster) struct fake_cluster *cluster = fake_cluster_create(3, FAKE_S(10), 19);

	cluster->hosts[1].wall_error = FAKE_MS(40);
	cluster->hosts[1].wall_step = FAKE_S(1000);
	cluster->hosts[2].wall_error = -FAKE_S(1000);

	PTS_AUTO(profile) struct pts_profile *profile = merge_cluster(cluster, *state);

	assert_in_range(real_error(cluster, profile, 0, 1), FAKE_MS(39), FAKE_MS(41));
	assert_in_range(real_error(cluster, profile, 0, 2), 0, FAKE_MS(3));
	assert_rows(profile, "SELECT clock_method, clock_error_s FROM nodes ORDER BY host",
		    "reference|0\nwall clock|-\nMPI_Init|-");
	assert_rows(profile, "SELECT clock_error_s FROM run", "-");
	assert_note(profile, "wall clocks");
}

static void receives_are_moved_where_a_clock_jumped(void **state)
{
	PTS_AUTO(cluster) struct fake_cluster *cluster = fake_cluster_create(2, FAKE_S(10), 20);

	cluster->hosts[1].jump = FAKE_MS(50);
	throughout(cluster, both_ways_along_a_chain, FAKE_MS(2));

	PTS_AUTO(profile) struct pts_profile *profile = merge_cluster(cluster, *state);

	assert_table_in_order(profile);
	assert_rows(profile, "SELECT clock_method, clock_error_s FROM run", "messages|-");
	assert_note(profile, "may have jumped");
	assert_in_range(real_error(cluster, profile, 0, 1), 0, FAKE_MS(51));
	assert_true(llabs(aligned_time(cluster, profile, 1, FAKE_S(9)) -
			  aligned_time(cluster, profile, 0, FAKE_S(9))) < FAKE_US(50));
}

static void a_long_call_ends_by_the_aligned_clock(void **state)
{
	PTS_AUTO(cluster) struct fake_cluster *cluster = fake_cluster_create(2, HOUR, 21);

	cluster->hosts[0].drift = 0;
	repeat(cluster, at_random, FAKE_INIT, FAKE_S(1000), FAKE_S(1));
	fake_cluster_collective(cluster, 1, "MPI_Bcast", 8, FAKE_S(1000), FAKE_S(2000));
	repeat(cluster, at_random, FAKE_S(2001), HOUR, FAKE_S(1));

	PTS_AUTO(profile) struct pts_profile *profile = merge_cluster(cluster, *state);

	assert_rows(profile,
		    "SELECT abs(time_s - 1000) < 1e-4 FROM mpi_calls WHERE function = 'MPI_Bcast'"
		    " UNION ALL SELECT abs(end_s - 2000) < 1e-4 FROM calls"
		    " WHERE function = 'MPI_Bcast'",
		    "1\n1");
}

static void edit_profile(const struct fake_recording *recording, const char *sql)
{
	sqlite3 *db;

	assert_int_equal(sqlite3_open(fake_path(recording, "profile.db"), &db), SQLITE_OK);
	assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
	sqlite3_close(db);
}

static void later_readers_and_windows_take_the_maps_from_the_profile(void **state)
{
	PTS_AUTO(cluster) struct fake_cluster *cluster = fake_cluster_create(2, FAKE_S(60), 22);

	throughout(cluster, at_random, FAKE_MS(100));

	PTS_AUTO(profile) struct pts_profile *first = merge_cluster(cluster, *state);
	const int64_t computed = aligned_time(cluster, first, 1, FAKE_S(30));

	edit_profile(*state, "UPDATE _clock_knots SET shift_ns = shift_ns + 7");

	PTS_AUTO(profile)
	struct pts_profile *window = open_profile(*state, &(struct pts_window){ 10, 40 });

	assert_int_equal(aligned_time(cluster, window, 1, FAKE_S(30)), computed + 7);
	assert_int_equal(reported_error(window, -1), reported_error(first, -1));
	edit_profile(*state, "DELETE FROM _clock_knots");

	PTS_AUTO(profile) struct pts_profile *damaged = open_profile(*state, NULL);

	assert_int_equal(aligned_time(cluster, damaged, 1, FAKE_S(30)), computed);
}

static void logs_of_one_clock_need_no_aligning(void **state)
{
	fake_begin(*state);
	fake_rank(*state, 1, 1, 0, 2, FAKE_MS(10), FAKE_MS(20));
	fake_tick(*state, FAKE_MS(30), true);
	fake_node(*state, "beta", "ebpf", false);
	fake_rank(*state, 1, 1, 1, 2, FAKE_MS(10), FAKE_MS(20));
	fake_end(*state, FAKE_MS(30));

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile, "SELECT clock_method, clock_error_s FROM run", "one clock|0");
	assert_rows(profile, "SELECT count(*) FROM _clocks", "0");
}

static void a_wrong_wall_clock_cannot_put_the_ranks_outside_the_job(void **state)
{
	struct fake_recording *recording = *state;

	fake_job(recording, "auto");
	recording->wall_error = FAKE_S(1000);
	fake_node(recording, "beta", "ebpf", true);
	fake_rank(recording, 1, 1, 0, 1, FAKE_MS(10), FAKE_MS(20));
	fake_end(recording, FAKE_MS(30));

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(recording, NULL);

	assert_rows(profile, "SELECT start_s, end_s FROM ranks", "10|20");
}

static void evidence_takes_bounded_memory(void **state)
{
	const int count = 300;
	struct pts_clock_graph graph;
	bool added = pts_clock_graph_init(&graph, count, 0);

	(void)state;
	for (int pair = 0; pair < count * count; pair++)
		added &= pts_clock_graph_add(&graph, pair / count, 0, pair % count, 1);
	/* On a parabola, every transit is part of the hull. */
	for (int64_t i = 0; i < 100000; i++)
		added &= pts_clock_graph_add(&graph, 0, i * FAKE_MS(1), 1, i * FAKE_MS(1) + i * i);
	assert_true(added && pts_clock_graph_close(&graph));
	assert_in_range(pts_table_count(&graph.links), count, 20 * count);
	PTS_TABLE_EACH(struct pts_clock_link, link, &graph.links)
		assert_in_range(link->transits.capacity, 1, 4096);
	for (int i = 0; i < count; i++)
		assert_int_equal(graph.vertices[i].group, 0);
	pts_clock_graph_release(&graph);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_TEST(an_hour_of_random_traffic_aligns_to_microseconds),
		FAKE_TEST(a_short_job_aligns_as_well),
		FAKE_TEST(nodes_that_talk_only_through_others_are_aligned),
		FAKE_TEST(corrections_do_not_grow_along_a_long_chain),
		FAKE_TEST(a_one_way_ring_bounds_both_sides),
		FAKE_TEST(many_nodes_are_aligned_by_some_of_their_links),
		FAKE_TEST(collectives_alone_are_enough),
		FAKE_TEST(collectives_that_need_not_synchronize_are_no_evidence),
		FAKE_TEST(a_node_that_always_waits_keeps_its_good_wall_clock),
		FAKE_TEST(wall_clocks_that_are_far_off_or_step_do_no_harm),
		FAKE_TEST(a_drift_that_changes_is_followed),
		FAKE_TEST(a_drift_that_changes_more_than_assumed_widens_the_bound),
		FAKE_TEST(a_long_silence_is_bridged),
		FAKE_TEST(a_killed_job_with_lost_events_is_aligned),
		FAKE_TEST(messages_in_windows_align_across_the_gaps),
		FAKE_TEST(collectives_in_windows_align_across_the_gaps),
		FAKE_TEST(one_way_traffic_is_put_in_order_but_has_no_bound),
		FAKE_TEST(a_group_apart_is_aligned_within_itself),
		FAKE_TEST(without_traffic_wall_clocks_serve_and_are_marked),
		FAKE_TEST(receives_are_moved_where_a_clock_jumped),
		FAKE_TEST(a_long_call_ends_by_the_aligned_clock),
		FAKE_TEST(later_readers_and_windows_take_the_maps_from_the_profile),
		FAKE_TEST(logs_of_one_clock_need_no_aligning),
		FAKE_TEST(a_wrong_wall_clock_cannot_put_the_ranks_outside_the_job),
		FAKE_TEST(evidence_takes_bounded_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
