/* The rules for CPUs, memory and files, on made-up tables whose answers are worked out by hand. */
#include "profile_checks.h"

/* Two ranks that compute for all of 10 s, each on its own CPU of a node with four. */
static const char healthy_job[] =
	"INSERT INTO run (mpi_library) VALUES ('Open MPI 4.1.4');"
	"INSERT INTO nodes (host, cpus) VALUES ('n1', 4);"
	"INSERT INTO ranks (rank, host, wall_s, compute_s, mpi_s, off_cpu_s)"
	" VALUES (0, 'n1', 10, 10, 0, 0), (1, 'n1', 10, 10, 0, 0);"
	"INSERT INTO threads (rank, thread, cpu_s) SELECT rank, 0, 10 FROM ranks;"
	"INSERT INTO bindings SELECT rank, rank, 1, 1, '0', 1 FROM ranks;"
	"INSERT INTO rank_cpus SELECT rank, rank, 10, 0, 0 FROM ranks;"
	"INSERT INTO cpu_times SELECT host, rank, 10, 0, 0, 0, 0, 0, 0 FROM ranks;"
	"INSERT INTO rank_totals (rank, metric, instance, value, peak, in_span)"
	" SELECT rank, 'rank.' || column1, '', column2, column2, column2 FROM ranks, (VALUES"
	"  ('run_delay', 0), ('minor_faults', 1024), ('most_resident', 4194304),"
	"  ('disk_read_bytes', 0), ('disk_written_bytes', 0));";

#define EBPF "INSERT INTO rank_kernel (rank) SELECT rank FROM ranks;"
#define SPLIT(rank, compute, mpi, off)                                                             \
	"UPDATE ranks SET compute_s = " #compute ", mpi_s = " #mpi ", off_cpu_s = " #off           \
	" WHERE rank = " #rank "; UPDATE threads SET cpu_s = " #compute " WHERE rank = " #rank ";"
#define PREEMPTED(rank, kind, culprit, seconds)                                                    \
	"INSERT INTO preemptions VALUES (" #rank ", '" kind "', '" culprit "', NULL, " #seconds    \
	", " #seconds ");"
#define BLOCKED(rank, function, reason, seconds)                                                   \
	"INSERT INTO blocking VALUES (" #rank ", '" function "', '', '" reason "', '', " #seconds  \
	", " #seconds ");"
#define COUNTED(rank, metric, value)                                                               \
	"UPDATE rank_totals SET value = " #value ", in_span = " #value " WHERE rank = " #rank      \
	" AND metric = 'rank." metric "';"
#define NODE(metric, instance, value)                                                              \
	"INSERT INTO node_totals (host, metric, instance, value) VALUES ('n1', '" metric           \
	"', '" instance "', " #value ");"

/* Rank 1 is off the CPU for 4 s, for which rank 0 waits. */
#define RANK_1_LATE SPLIT(0, 6, 4, 0), SPLIT(1, 6, 0, 4)
#define ONE_CPU                                                                                    \
	SPLIT(0, 5, 0, 5), SPLIT(1, 5, 0, 5),                                                      \
		"UPDATE bindings SET cpus = '0'; UPDATE rank_cpus SET cpu = 0"

static sqlite3 *db;

static int release(void **state)
{
	(void)state;
	sqlite3_close(db);
	db = NULL;
	return 0;
}

#define analyse(...) analyse_with((const char *const[]){ __VA_ARGS__, NULL })

static void analyse_with(const char *const *changes)
{
	release(NULL);
	db = analyse_tables(healthy_job, changes);
}

#define assert_answer(sql, expected) assert_string_equal(rows_in(db, sql), expected)
/* Seconds are shown as milliseconds. */
#define assert_findings(expected)                                                                  \
	assert_answer("SELECT kind, rank, culprit, seconds FROM findings", expected)
#define assert_first(column, expected)                                                             \
	assert_answer("SELECT " column " FROM findings LIMIT 1", expected)
#define assert_check(kind, expected)                                                               \
	assert_answer("SELECT outcome, detail FROM checks WHERE kind = '" kind "'", expected)

static void a_healthy_job_rules_all_out(void **state)
{
	(void)state;
	analyse(SPLIT(1, 9.8, 0, 0.2), EBPF, PREEMPTED(1, "process", "cron", 0.2));
	assert_findings("");
	assert_check("cpu-contention", "ruled out|2.0%");
	assert_check("binding", "ruled out|under 1%");
	assert_check("page-faults", "ruled out|under 1%");
	assert_check("memory-pressure", "ruled out|under 1%");
	assert_check("io", "ruled out|under 1%");
	assert_answer("SELECT count(*) FROM temp.sqlite_schema", "0");
}

static void a_large_share_of_a_moment_is_ruled_out_by_its_length(void **state)
{
	(void)state;
	analyse("UPDATE ranks SET wall_s = 0.1", SPLIT(0, 0.1, 0, 0), SPLIT(1, 0.07, 0, 0.03), EBPF,
		PREEMPTED(1, "process", "cron", 0.03));
	assert_check("cpu-contention", "ruled out|under 50 ms");
}

static void without_statistics_nothing_is_ruled_out(void **state)
{
	(void)state;
	analyse("DELETE FROM rank_totals; DELETE FROM bindings; DELETE FROM cpu_times");
	assert_findings("");
	assert_answer("SELECT count(*) FROM checks WHERE detail = 'no node statistics' AND"
		      " outcome = 'not measured' AND kind IN"
		      " ('cpu-contention', 'binding', 'page-faults', 'memory-pressure', 'io')",
		      "5");
}

static void a_hog_costs_what_it_takes_from_the_busiest_rank(void **state)
{
	(void)state;
	analyse(RANK_1_LATE, EBPF, PREEMPTED(1, "process", "%s''); --", 3),
		PREEMPTED(1, "kernel", "kworker", 1));
	assert_findings("cpu-contention|1|%s'); --|4000");
	assert_first(
		"evidence",
		"Rank 1 on n1 waited 4.00 s for a CPU, 75% of it behind the process %s'); --.");

	analyse(SPLIT(0, 9, 1, 0), SPLIT(1, 6, 0, 4), EBPF, PREEMPTED(1, "process", "hog", 4));
	assert_findings("cpu-contention|1|hog|1000");
}

static void our_own_agent_is_not_excused(void **state)
{
	(void)state;
	analyse(RANK_1_LATE, EBPF, PREEMPTED(1, "ptsample", "ptsample-agent", 4));
	assert_findings("cpu-contention|1|ptsample-agent|4000");
	assert_first("advice LIKE '%--rate%'", "1");
}

static void under_perf_faults_cost_no_more_than_the_ranks_own_kernel_time(void **state)
{
	(void)state;
	analyse(SPLIT(0, 5, 5, 0), COUNTED(1, "minor_faults", 1024000),
		"UPDATE nodes SET sampler = 'perf'; UPDATE cpu_times SET kernel_s = 4;"
		"UPDATE rank_cpus SET kernel_s = 2 WHERE rank = 1");
	assert_findings("page-faults|1|-|1998");
}

static void a_hog_beside_a_rank_that_only_waits_costs_nothing(void **state)
{
	(void)state;
	analyse(SPLIT(1, 1, 8, 1), EBPF, PREEMPTED(1, "process", "hog", 5));
	assert_findings("");
	assert_check("cpu-contention", "ruled out|50% of a rank with slack");
}

static void preemption_inside_mpi_holds_up_an_exchange(void **state)
{
	(void)state;
	analyse(SPLIT(0, 0, 10, 0), SPLIT(1, 0, 10, 0), EBPF, PREEMPTED(1, "process", "hog", 5));
	assert_findings("cpu-contention|1|hog|5000");
}

static void without_ebpf_the_busiest_process_on_the_ranks_cpu_is_named(void **state)
{
	(void)state;
	analyse(RANK_1_LATE, COUNTED(1, "run_delay", 4),
		"INSERT INTO cpu_others VALUES"
		" ('n1', 1, 'process', 'hog', 3), ('n1', 3, 'process', 'elsewhere', 10)");
	assert_findings("cpu-contention|1|hog|4000");
}

static void a_binding_that_the_samples_belie_is_no_crowd(void **state)
{
	(void)state;
	analyse(RANK_1_LATE, COUNTED(1, "run_delay", 4), "UPDATE bindings SET cpus = '0'");
	assert_findings("cpu-contention|1|-|4000");
}

static void each_node_has_its_own_cpus_and_sampler(void **state)
{
	(void)state;
	analyse(ONE_CPU, RANK_1_LATE, COUNTED(1, "run_delay", 4),
		"INSERT INTO nodes (host, cpus) VALUES ('n2', 4);"
		"UPDATE ranks SET host = 'n2' WHERE rank = 1;"
		"INSERT INTO rank_kernel (rank) VALUES (0); INSERT INTO cpu_others VALUES"
		" ('n1', 0, 'process', 'elsewhere', 9), ('n2', 0, 'process', 'hog', 4)");
	assert_findings("cpu-contention|1|hog|4000");
	assert_first("host", "n2");
}

static void steal_and_quotas_have_their_own_names(void **state)
{
	(void)state;
	analyse(RANK_1_LATE, "UPDATE cpu_times SET compute_s = 7, steal_s = 3 WHERE cpu = 1");
	assert_findings("cpu-contention|1|hypervisor steal|3000");

	analyse(RANK_1_LATE, EBPF, PREEMPTED(1, "process", "bystander", 4),
		NODE("cgroup.throttled", "box", 3));
	assert_findings("cpu-contention|1|CPU quota|4000");
}

static void ranks_on_one_cpu_are_binding_and_not_contention(void **state)
{
	(void)state;
	analyse(ONE_CPU, EBPF, PREEMPTED(0, "rank", "rank 1", 5),
		PREEMPTED(1, "rank", "rank 0", 5));
	assert_findings("binding|0|rank 1|5000");
	assert_first("advice GLOB '*mpirun --bind-to core*'", "1");

	analyse(ONE_CPU, COUNTED(0, "run_delay", 5), COUNTED(1, "run_delay", 5),
		"UPDATE nodes SET cpus = 1; UPDATE run SET mpi_library = 'MPICH 4.0.2'");
	assert_findings("binding|0|rank 1|5000");
	assert_first("evidence GLOB '*2 ranks on 1 CPU.*', advice GLOB '*mpiexec -ppn 1*'", "1|1");
}

static void turns_spent_spinning_for_the_other_rank_are_lost_too(void **state)
{
	(void)state;
	analyse(SPLIT(0, 2, 6, 2), SPLIT(1, 2, 6, 2), EBPF, PREEMPTED(0, "rank", "rank 1", 5),
		PREEMPTED(1, "rank", "rank 0", 5));
	assert_findings("binding|0|rank 1|8000");
}

static void crowded_threads_gain_as_far_as_cpus_are_spare(void **state)
{
#define FOUR_THREADS                                                                               \
	SPLIT(0, 2.5, 0, 7.5), SPLIT(1, 2.5, 0, 7.5), COUNTED(0, "run_delay", 7.5),                \
		COUNTED(1, "run_delay", 7.5),                                                      \
		"INSERT INTO threads (rank, thread, cpu_s)"                                        \
		" SELECT rank, column1, 2.5 FROM ranks, (VALUES (1), (2), (3));"
	(void)state;
	analyse(FOUR_THREADS);
	assert_findings("binding|0|rank 0|5000");
	analyse(FOUR_THREADS, "UPDATE nodes SET cpus = 64");
	assert_findings("binding|0|rank 0|7500");
	assert_first("advice GLOB '*PE=4*'", "1");
	analyse(FOUR_THREADS, "UPDATE nodes SET cpus = 2");
	assert_findings("");
}

static void hardware_threads_of_one_core_count_only_while_a_core_is_free(void **state)
{
#define CORES(of_cpu)                                                                              \
	SPLIT(0, 9, 1, 0), SPLIT(1, 9, 1, 0),                                                      \
		"INSERT INTO topology (host, cpu, core)"                                           \
		" SELECT 'n1', column1, " of_cpu " FROM (VALUES (0), (1), (2), (3))"
	(void)state;
	analyse(CORES("column1 / 2"));
	assert_findings("binding|0|rank 1|3000");
	analyse(CORES("column1 % 2"));
	assert_findings("");
	analyse(CORES("0"));
	assert_findings("");
}

static void only_faults_beyond_the_resident_size_count(void **state)
{
#define FAULTING                                                                                   \
	SPLIT(0, 5, 5, 0), EBPF, COUNTED(1, "minor_faults", 1024000),                              \
		"INSERT INTO faults VALUES (1, 'fill', 1024000, 0, 3, 0); INSERT "                 \
		"INTO kernel_stacks VALUES"                                                        \
		" (1, 'fill', 'asm_exc_page_fault;clear_page', 3), (1, 'munmap', "                 \
		"'__vm_munmap', 1),"                                                               \
		" (1, 'writev', 'vfs_writev;sock_write_iter', 1);"
	(void)state;
	analyse(FAULTING);
	assert_findings("page-faults|1|fill|3996");
	analyse(FAULTING, "UPDATE rank_totals SET peak = 1000 * peak");
	assert_findings("");

	analyse(SPLIT(0, 5, 5, 0), COUNTED(1, "minor_faults", 1024000),
		"UPDATE cpu_times SET kernel_s = 2 WHERE cpu = 1");
	assert_findings("page-faults|1|-|1998");
}

#define READING                                                                                    \
	RANK_1_LATE, EBPF, COUNTED(1, "disk_read_bytes", 1000), BLOCKED(1, "load", "disk", 4),     \
		"INSERT INTO disk_io VALUES (1, 'load', 1000, 0, 4);"

static void reading_again_in_a_full_cgroup_is_memory_pressure(void **state)
{
	(void)state;
	analyse(READING, NODE("cgroup.limit_hits", "job", 9), NODE("cgroup.refetched", "job", 750));
	assert_findings("memory-pressure|1|cgroup job|3000\nio|1|load|1000");
	analyse(READING, NODE("cgroup.limit_hits", "job", 9), NODE("cgroup.refetched", "job", 0));
	assert_findings("io|1|load|4000");
	analyse(READING, NODE("cgroup.limit_hits", "job", 0), NODE("cgroup.refetched", "job", 750));
	assert_findings("io|1|load|4000");
}

static void swapping_is_memory_pressure(void **state)
{
	(void)state;
	analyse(RANK_1_LATE, EBPF, NODE("swap.in", "", 4096),
		"UPDATE rank_kernel SET reclaim_s = 1, swap_in_s = 2 WHERE rank = 1");
	assert_findings("memory-pressure|1|node memory|3000");
}

static void without_ebpf_a_sleep_is_io_only_while_a_disk_works_for_the_job(void **state)
{
#define WRITING RANK_1_LATE, COUNTED(1, "disk_written_bytes", 1000), NODE("disk.busy", "sda", 3)
	(void)state;
	analyse(WRITING, NODE("disk.written_bytes", "sda", 2000));
	assert_findings("io|1|-|3000");
	analyse(WRITING, NODE("disk.written_bytes", "sda", 1e6));
	assert_findings("");
	assert_check("io", "not measured|needs eBPF");
}

static void the_costliest_comes_first(void **state)
{
	(void)state;
	analyse(SPLIT(0, 4, 6, 0), SPLIT(1, 4, 0, 6), EBPF, PREEMPTED(1, "process", "hog", 2),
		PREEMPTED(1, "rank", "rank 0", 1), BLOCKED(1, "%n''", "disk", 3));
	assert_findings("io|1|%n'|3000\ncpu-contention|1|hog|2000\nbinding|1|rank 0|1000");
	assert_first("evidence", "Rank 1 on n1 spent 3.00 s on files, 100% in %n'.");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_healthy_job_rules_all_out),
		cmocka_unit_test(a_large_share_of_a_moment_is_ruled_out_by_its_length),
		cmocka_unit_test(without_statistics_nothing_is_ruled_out),
		cmocka_unit_test(a_hog_costs_what_it_takes_from_the_busiest_rank),
		cmocka_unit_test(our_own_agent_is_not_excused),
		cmocka_unit_test(under_perf_faults_cost_no_more_than_the_ranks_own_kernel_time),
		cmocka_unit_test(a_hog_beside_a_rank_that_only_waits_costs_nothing),
		cmocka_unit_test(preemption_inside_mpi_holds_up_an_exchange),
		cmocka_unit_test(without_ebpf_the_busiest_process_on_the_ranks_cpu_is_named),
		cmocka_unit_test(a_binding_that_the_samples_belie_is_no_crowd),
		cmocka_unit_test(each_node_has_its_own_cpus_and_sampler),
		cmocka_unit_test(steal_and_quotas_have_their_own_names),
		cmocka_unit_test(ranks_on_one_cpu_are_binding_and_not_contention),
		cmocka_unit_test(turns_spent_spinning_for_the_other_rank_are_lost_too),
		cmocka_unit_test(crowded_threads_gain_as_far_as_cpus_are_spare),
		cmocka_unit_test(hardware_threads_of_one_core_count_only_while_a_core_is_free),
		cmocka_unit_test(only_faults_beyond_the_resident_size_count),
		cmocka_unit_test(reading_again_in_a_full_cgroup_is_memory_pressure),
		cmocka_unit_test(swapping_is_memory_pressure),
		cmocka_unit_test(without_ebpf_a_sleep_is_io_only_while_a_disk_works_for_the_job),
		cmocka_unit_test(the_costliest_comes_first),
	};

	return cmocka_run_group_tests(tests, NULL, release);
}
