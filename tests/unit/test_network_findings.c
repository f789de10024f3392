/* The rules about links and small messages, on tables whose right answers are worked out by hand.
 */
#include "merge/database.h"
#include "profile_checks.h"

/* Ranks 0 and 1, on the hosts a and b, run for 10 s and spend 8 and 9 s of it in MPI. */
#define JOB                                                                                        \
	"INSERT INTO ranks (rank, host, wall_s, mpi_s) VALUES (0, 'a', 10, 8), (1, 'b', 10, 9);"   \
	"INSERT INTO mpi_calls VALUES (0, 'MPI_Send', 1e6, 0, 8), (1, 'MPI_Recv', 1e6, 0, 9);"
#define TOTAL(host, metric, instance, value, capacity)                                             \
	"INSERT INTO node_totals VALUES ('" host "', '" metric "', '" instance "', " #value        \
	", '', 0, " #capacity ", 12, null);"
#define TCP(host, metric, value) TOTAL(host, "tcp." metric, "", value, null)
/* From a to b. Only the sender's capacity is known. */
#define LINK(kind, name, bytes, capacity)                                                          \
	TOTAL("a", kind ".tx_bytes", name, bytes, capacity)                                        \
	TOTAL("b", kind ".rx_bytes", name, bytes, null)
#define MESSAGES(count, bytes, moving_s)                                                           \
	"INSERT INTO node_traffic (host, route, messages, bytes, moving_s)"                        \
	" SELECT *, " #count ", " #bytes ", " #moving_s                                            \
	" FROM (VALUES ('a', 'out'), ('b', 'in'));"
#define SITE(rank, function, caller, calls, size, seconds)                                         \
	"INSERT INTO mpi_sites (rank, function, site, caller, calls, bytes, time_s)"               \
	" VALUES (" #rank ", '" function "', '" caller "', '" caller "', " #calls ", " #calls      \
	" * " #size ", " #seconds ");"                                                             \
	"INSERT INTO mpi_sizes SELECT " #rank ", '" function "', '" caller "', " #size ", " #size  \
	", " #calls " WHERE " #size ";"
#define TIMEOUTS(seconds)                                                                          \
	"INSERT INTO rank_kernel (rank, retransmit_s) VALUES (0, 0), (1, 0);"                      \
	"INSERT INTO net_losses VALUES ('a', 'eth0', 'retransmit', 'timeout', 9, " #seconds ");"
#define DROPS(host, reason, packets)                                                               \
	"INSERT INTO net_losses VALUES ('" host "', 'eth0', 'drop', '" reason "', " #packets ", "  \
	"0);"
#define RESENT(segments) TCP("a", "sent", 1e5) TCP("a", "retransmits", segments)
#define ONE_HOST "UPDATE ranks SET host = 'a';"

#define OURS " WHERE (kind GLOB 'network-*' OR kind = 'small-messages')"
#define FINDINGS "SELECT format('%s %s %s %.3f', kind, host, culprit, seconds) FROM findings"
#define CHECKS "SELECT format('%s: %s', outcome, detail) FROM checks"

static void assert_lines(const char **scripts, const char *lines, const char *expected)
{
	PTS_AUTO(connection) sqlite3 *db = analyse_tables(JOB, scripts);

	assert_string_equal(rows_in(db, lines), expected);
}

#define SCRIPTS(...) ((const char *[]){ __VA_ARGS__, NULL })
#define assert_findings(expected, ...) assert_lines(SCRIPTS(__VA_ARGS__), FINDINGS OURS, expected)
#define assert_checks(expected, ...) assert_lines(SCRIPTS(__VA_ARGS__), CHECKS OURS, expected)

static void a_link_costs_its_bytes_over_its_capacity_but_no_more_than_the_wait(void **state)
{
	(void)state;
	assert_findings("network-bandwidth a eth0 6.000", LINK("net", "eth0", 6e8, 1e8),
			MESSAGES(100, 6e8, 6.5));
	assert_findings("network-bandwidth a mlx5_0:1 8.000", LINK("ib", "mlx5_0:1", 9e10, 1e10),
			MESSAGES(100, 9e10, 9));
	assert_findings("", LINK("net", "eth0", 6e8, 1e8), MESSAGES(100, 6e8, 6.5),
			"UPDATE ranks SET mpi_s = 0.1 WHERE rank = 1");
}

static void traffic_that_is_not_mpis_counts_only_if_it_fills_mpis_link(void **state)
{
	(void)state;
	assert_findings("", LINK("net", "eth0", 6e8, 1e8), MESSAGES(10, 1e3, 1));
	assert_findings("network-bandwidth a eth0 8.000", LINK("net", "eth0", 9e8, 1e8),
			MESSAGES(10, 1e3, 1));
	assert_findings("", LINK("net", "eth0", 9e8, 1e8), LINK("ib", "mlx5_0:1", 4e9, 1e10),
			MESSAGES(100, 4e9, 0.5));
	assert_findings("", LINK("net", "lo", 9e8, 1e8));
}

static void a_free_cpu_gains_nothing_of_the_time_that_the_link_needs(void **state)
{
	(void)state;
	assert_lines(
		SCRIPTS(LINK("net", "eth0", 6e8, 1e8), MESSAGES(100, 6e8, 6.5),
			"UPDATE ranks SET compute_s = 1, off_cpu_s = 9 - mpi_s;"
			"INSERT INTO threads (rank, thread, cpu_s) VALUES (0, 0, 10), (1, 0, 3);"
			"INSERT INTO rank_kernel (rank) VALUES (0), (1);"
			"INSERT INTO preemptions VALUES (1, 'process', 'hog', NULL, 7, 7)"),
		FINDINGS " WHERE kind IN ('network-bandwidth', 'cpu-contention')",
		"network-bandwidth a eth0 6.000\ncpu-contention b hog 4.000");
}

static void without_a_capacity_long_large_transfers_tell(void **state)
{
	(void)state;
	assert_findings("network-bandwidth a eth0 5.000", LINK("net", "eth0", 6e8, null),
			MESSAGES(100, 6e8, 5));
	assert_findings("network-bandwidth a eth0 7.000", LINK("net", "eth0", 6e8, null),
			SITE(0, "MPI_Alltoall", "fft", 100, 6e6, 7));
	assert_findings("", LINK("net", "eth0", 6e5, null), MESSAGES(100, 6e5, 5));
	assert_findings("", LINK("net", "eth0", 6e8, null), MESSAGES(100, 6e8, 5),
			"INSERT INTO rank_totals (rank, metric, instance, in_span)"
			" VALUES (1, 'rank.run_delay', '', 2)");
}

static void loss_costs_its_stalls_and_is_blamed_on_the_link_that_dropped(void **state)
{
#define LOSSY LINK("net", "eth0", 6e8, null) MESSAGES(100, 6e8, 7) RESENT(900)
	(void)state;
	assert_findings("network-loss b eth0 5.300", LOSSY, TIMEOUTS(5),
			TCP("a", "recoveries", 100), DROPS("b", "NETFILTER_DROP", 30),
			DROPS("a", "NO_SOCKET", 500));
	assert_findings("network-loss a eth0 5.000", LOSSY, TCP("a", "timeouts", 20),
			TCP("a", "probes", 10));
	assert_findings("network-loss a eth0 8.000", LOSSY, TIMEOUTS(50),
			DROPS("b", "NETFILTER_DROP", 2));
	assert_findings("network-loss b mlx5_0:1 2.000", LINK("ib", "mlx5_0:1", 1e9, 1e10),
			TOTAL("b", "ib.errors", "mlx5_0:1", 1500, 0),
			TOTAL("b", "ib.drops", "mlx5_0:1", 500, 0));
}

static void neither_a_full_queue_nor_a_stray_probe_is_loss(void **state)
{
	(void)state;
	assert_findings("", LINK("net", "eth0", 6e8, 1e10), RESENT(400), TIMEOUTS(2),
			"INSERT INTO rank_totals (rank, metric, instance, in_span)"
			" VALUES (1, 'rank.run_delay', '', 1)");
	assert_findings("network-bandwidth a eth0 6.000", LINK("net", "eth0", 6e8, 1e8),
			MESSAGES(100, 6e8, 7), RESENT(9000), TIMEOUTS(3),
			TOTAL("a", "net.queue_drops", "eth0", 9000, 0));
	assert_findings("", LINK("net", "eth0", 6e8, 1e10), RESENT(20), TCP("a", "probes", 20));
}

static void small_messages_cost_their_time_less_slack_and_our_own(void **state)
{
	(void)state;
	assert_findings("small-messages b halo 3.000", SITE(1, "MPI_Recv", "halo", 1e6, 8, 4));
	assert_findings("small-messages a halo 3.460", SITE(0, "MPI_Send", "halo", 5e5, 8, 4),
			"INSERT INTO costs (rank, shim_s, sampler_s) VALUES (0, 1, 0.1)");
	assert_findings("small-messages a halo 3.840", SITE(0, "MPI_Send", "halo", 5e5, 8, 4),
			"INSERT INTO rank_totals (rank, metric, instance, in_span)"
			" VALUES (1, 'rank.run_delay', '', 0.4)");
	assert_findings("", SITE(0, "MPI_Send", "halo", 1e6, 1024, 4));
	assert_findings("", SITE(0, "MPI_File_write", "dump", 1e6, 8, 4));
}

static void a_wait_is_shared_among_the_requests(void **state)
{
	(void)state;
	assert_findings("small-messages a start 4.000", SITE(0, "MPI_Isend", "start", 3e5, 8, 1),
			SITE(0, "MPI_Irecv", "bulk", 1e5, 4096, 1),
			SITE(0, "MPI_Waitall", "finish", 1e5, 0, 4));
}

static void a_message_costs_no_more_than_is_usual_on_its_route(void **state)
{
#define SLOW_CALLS SITE(0, "MPI_Recv", "halo", 1e6, 8, 8)
	(void)state;
	assert_findings("small-messages a halo 1.000", SLOW_CALLS, ONE_HOST);
	assert_findings("small-messages a halo 3.000", SLOW_CALLS,
			LINK("ib", "mlx5_0:1", 1e8, 1e10));
	assert_findings("small-messages a halo 3.400", SLOW_CALLS,
			"INSERT INTO pairs VALUES (0, 0, 9e5, 0), (0, 1, 1e5, 0)");
	assert_findings("small-messages a dot 2.500", SITE(0, "MPI_Allreduce", "dot", 1e5, 8, 8));
	assert_findings("", SITE(0, "MPI_Recv", "halo", 1e4, 8, 8));
}

#define REPLAYED(scenario, gain_s)                                                                 \
	"INSERT INTO nodes (host, sampler) SELECT host, 'ebpf' FROM ranks;"                        \
	"INSERT INTO rank_waits SELECT rank, 0, mpi_s, 0, 1, 0 FROM ranks;"                        \
	"INSERT INTO examined VALUES (100, 10, 1, NULL);"                                          \
	"INSERT INTO replays VALUES ('recorded', 10, 0), ('" scenario "', 10 - " #gain_s           \
	", " #gain_s ");"

static void the_replay_gives_the_gain_of_a_cause_that_stands_alone(void **state)
{
#define SLOW LINK("net", "eth0", 6e8, 1e8) MESSAGES(100, 6e8, 6.5) REPLAYED("network-bandwidth", 4)
	(void)state;
	assert_findings("network-bandwidth a eth0 4.000", SLOW);
	assert_findings("network-bandwidth a eth0 6.000", SLOW,
			"UPDATE rank_waits SET preempted_s = 1");
	assert_findings("network-bandwidth a eth0 6.000", SLOW,
			"INSERT INTO replays VALUES ('network-loss', 8, 2)");
	assert_findings("network-loss a eth0 3.000", LOSSY, TIMEOUTS(5),
			REPLAYED("network-loss", 3));
	assert_findings("small-messages a halo 3.000\nsmall-messages a edge 1.000",
			SITE(0, "MPI_Send", "halo", 1e6, 8, 6),
			SITE(0, "MPI_Send", "edge", 1e6, 8, 2), REPLAYED("small-messages", 4));
}

static void what_cannot_be_measured_is_not_ruled_out(void **state)
{
#define QUIET_LINK LINK("net", "eth0", 2e7, 1e8) MESSAGES(100, 2e7, 0.1) RESENT(0)
	(void)state;
	assert_checks("ruled out: 2.0%\nruled out: under 1%\nruled out: under 1%", QUIET_LINK);
	assert_checks("ruled out: under 1%", ONE_HOST);
	assert_checks("not measured: no node statistics\nnot measured: no node statistics\n"
		      "ruled out: under 1%",
		      "");
	assert_checks("not measured: link speed unknown\nruled out: under 1%\nruled out: under 1%",
		      LINK("net", "eth0", 6e8, null), MESSAGES(100, 6e8, 2), RESENT(0));
	assert_checks("not measured: MPI not timed\nnot measured: MPI not timed\n"
		      "not measured: MPI not timed",
		      QUIET_LINK, SITE(0, "MPI_Send", "halo", 1e6, 8, null),
		      "UPDATE ranks SET mpi_s = NULL");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_link_costs_its_bytes_over_its_capacity_but_no_more_than_the_wait),
		cmocka_unit_test(traffic_that_is_not_mpis_counts_only_if_it_fills_mpis_link),
		cmocka_unit_test(a_free_cpu_gains_nothing_of_the_time_that_the_link_needs),
		cmocka_unit_test(without_a_capacity_long_large_transfers_tell),
		cmocka_unit_test(loss_costs_its_stalls_and_is_blamed_on_the_link_that_dropped),
		cmocka_unit_test(neither_a_full_queue_nor_a_stray_probe_is_loss),
		cmocka_unit_test(small_messages_cost_their_time_less_slack_and_our_own),
		cmocka_unit_test(a_wait_is_shared_among_the_requests),
		cmocka_unit_test(a_message_costs_no_more_than_is_usual_on_its_route),
		cmocka_unit_test(the_replay_gives_the_gain_of_a_cause_that_stands_alone),
		cmocka_unit_test(what_cannot_be_measured_is_not_ruled_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
