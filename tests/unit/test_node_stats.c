/* The collectors read a made-up /proc and /sys at 0 s and 2 s, and the merge gives their totals. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "agent/stats_collectors.h"
#include "agent/topology.h"
#include "profile_checks.h"

#define TOTALS(which)                                                                              \
	"SELECT metric, instance, printf('%.10g', value), CAST(capacity AS INTEGER)"               \
	" FROM node_totals WHERE " which " ORDER BY 1, 2"
#define MIB (1 << 20)

static struct fake_recording *recording;
static struct pts_series_set series;
static struct pts_stats_source source;
static struct pts_profile *profile;

static int setup(void **state)
{
	if (fake_setup(state))
		return -1;
	recording = *state;
	fake_job(recording, "auto");
	fake_node(recording, "alpha", "perf", false);
	fake_rank(recording, 1, 1, 0, 1, FAKE_MS(1000), FAKE_MS(2000));
	series = (struct pts_series_set){ recording->node };
	source = (struct pts_stats_source){ recording->dir, &series, recording->node_clock };
	return 0;
}

static int teardown(void **state)
{
	pts_profile_free(PTS_MOVE(profile));
	pts_stats_source_release(&source);
	pts_series_release(&series);
	return fake_teardown(state);
}

static void put_file(const char *name, const char *text)
{
	PTS_AUTO(memory) char *path = strdup(fake_path(recording, name));

	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	FILE *out = fopen(path, "we");

	assert_non_null(out);
	fputs(text, out);
	assert_int_equal(fclose(out), 0);
}

static void two_seconds_pass(void)
{
	source.now += FAKE_MS(2000);
}

static void merge(void)
{
	fake_end(recording, FAKE_MS(2000));
	profile = open_profile(recording, NULL);
}

static void sample(int cpu, int ms, int site, int kernel_stack)
{
	FAKE_ROW(recording, SAMPLE, sample, 1, FAKE_MS(1500), FAKE_TID(1), FAKE_MS(ms), .stack = 1,
		 .kernel_stack = kernel_stack, .site = site, .cpu = cpu);
}

static void a_cpus_time_is_divided_between_the_job_and_the_rest(void **state)
{
	(void)state;
	put_file("proc/stat", "cpu  9 9 9 9 9 9 9 9 0 0\ncpu0 5 5 5 5 5 5 5 5 0 0\n"
			      "cpu2 0 0 0 0 0 0 0 0 0 0\nintr 7\n");
	pts_collect_cpu(&source);
	two_seconds_pass();
	put_file("proc/stat", "cpu  9 9 9 9 9 9 9 9 0 0\ncpu0 105 25 25 25 15 10 10 25 50 0\n"
			      "cpu2 0 0 0 200 0 0 0 0 0 0\nintr 7\n");
	pts_collect_cpu(&source);
	fake_site(recording, 1, 1, "MPI_Send");
	FAKE_ROW(recording, FRAME, frame, 0, .id = 1);
	sample(0, 600, 0, 0);
	sample(0, 200, 1, 0);
	sample(0, 100, 0, 1);
	merge();
	assert_rows(profile, "SELECT * FROM cpu_times",
		    "alpha|0|600|200|200|100|400|200|300\nalpha|2|0|0|0|0|0|0|2000");
	assert_rows(profile, "SELECT cpu_busy_pct / 1000 FROM nodes", "37.5");
}

static void a_node_counts_neither_loopback_nor_a_bond_on_its_interfaces(void **state)
{
	(void)state;
	put_file("sys/class/net/eth0/speed", "1000\n");
	put_file("sys/class/net/bond0/speed", "-1\n");
	put_file("sys/class/net/bond0/lower_eth0", "");
	put_file("proc/net/dev", "Inter-| Receive\n face |bytes\n"
				 "    lo: 0 0 0 0 0 0 0 0 0 0 0 0\n"
				 " bond0: 0 0 0 0 0 0 0 0 0 0 0 0\n"
				 "  eth0:100 1 0 0 0 0 0 0 200 2 0 0\n");
	put_file("proc/net/snmp", "Ip: A\nIp: 1\nTcp: A\nTcp: 1 2 3 -1 5 6 7 8 9 10 20 30 0\n");
	pts_collect_interfaces(&source);
	pts_collect_tcp(&source);
	two_seconds_pass();
	put_file("proc/net/dev", "    lo: 7 1 0 0 0 0 0 0 7 1 0 0\n"
				 " bond0: 900 0 0 0 0 0 0 0 5000 0 0 0\n"
				 "  eth0:1000 4 1 2 0 0 0 0 5200 9 3 4\n");
	put_file("proc/net/snmp", "Tcp: A\nTcp: 1 2 3 -1 5 6 7 8 9 15 28 33 0\n");
	pts_collect_interfaces(&source);
	pts_collect_tcp(&source);
	merge();
	assert_rows(profile, "SELECT net_tx_bytes, net_rx_bytes, retransmits FROM nodes",
		    "5000|900|3");
	assert_rows(profile, TOTALS("instance = 'eth0' OR metric GLOB 'tcp.[s]*'"),
		    "net.drops|eth0|6|-\nnet.errors|eth0|4|-\nnet.rx_bytes|eth0|900|125000000\n"
		    "net.rx_packets|eth0|3|-\nnet.tx_bytes|eth0|5000|125000000\n"
		    "net.tx_packets|eth0|7|-\ntcp.sent||8|-");
}

static void only_a_real_device_is_believed_to_run_at_ten_gigabits(void **state)
{
	(void)state;
	put_file("sys/class/net/eth0/speed", "10000\n");
	put_file("sys/class/net/eth0/device", "");
	put_file("sys/class/net/veth0/speed", "10000\n");
	put_file("proc/net/dev", "eth0: 0 0 0 0 0 0 0 0 0 0 0 0\nveth0: 0 0 0 0 0 0 0 0 0 0 0 0\n");
	pts_collect_interfaces(&source);
	two_seconds_pass();
	put_file("proc/net/dev", "eth0: 0 0 0 0 0 0 0 0 5 0 0 0\nveth0: 0 0 0 0 0 0 0 0 7 0 0 0\n");
	pts_collect_interfaces(&source);
	merge();
	assert_rows(profile,
		    "SELECT instance, CAST(capacity AS INTEGER) FROM node_totals"
		    " WHERE metric = 'net.tx_bytes'",
		    "eth0|1250000000\nveth0|-");
}

static void tcp_repairs_are_found_by_their_names(void **state)
{
#define NAMES                                                                                      \
	"TcpExt: TCPRenoRecovery TCPSackRecoveryFail TCPSackRecovery TCPLossProbes TCPTimeouts\n"
	(void)state;
	put_file("proc/net/snmp", "Tcp: A\nTcp: 1 2 3 -1 5 6 7 8 9 10 20 30 0\n");
	put_file("proc/net/netstat", NAMES "TcpExt: 1 1 1 1 1\nIpExt: A\nIpExt: 9\n");
	pts_collect_tcp(&source);
	two_seconds_pass();
	put_file("proc/net/netstat", NAMES "TcpExt: 2 500 31 8 4\nIpExt: A\nIpExt: 9\n");
	pts_collect_tcp(&source);
	merge();
	assert_rows(profile, TOTALS("value > 0"),
		    "tcp.probes||7|-\ntcp.recoveries||31|-\ntcp.timeouts||3|-");
}

static void infiniband_counts_words_of_four_bytes(void **state)
{
#define PORT "sys/class/infiniband/mlx5_0/ports/1/"
	(void)state;
	put_file(PORT "rate", "2.5 Gb/sec (1X SDR)\n");
	for (int reading = 0; reading < 2; reading++, two_seconds_pass()) {
		put_file(PORT "counters/port_xmit_data", reading ? "1010\n" : "10\n");
		put_file(PORT "counters/port_rcv_data", reading ? "5\n" : "999\n"); /* Reset. */
		put_file(PORT "counters/port_xmit_wait", reading ? "8\n" : "1\n");
		pts_collect_infiniband(&source);
		pts_collect_infiniband_details(&source);
	}
	merge();
	assert_rows(profile, TOTALS("1"),
		    "ib.rx_bytes|mlx5_0/1|0|312500000\nib.tx_bytes|mlx5_0/1|4000|312500000\n"
		    "ib.waits|mlx5_0/1|7|-");
}

static void the_tightest_cgroup_above_the_process_is_watched(void **state)
{
#define JOB "sys/fs/cgroup/slurm/job_7/"
	(void)state;
	put_file("proc/5/cgroup", "0::/slurm/job_7/task_0\n");
	put_file("sys/fs/cgroup/slurm/memory.max", "8388608\n");
	put_file(JOB "memory.max", "max\n");
	put_file(JOB "memory.high", "4194304\n");
	put_file(JOB "task_0/memory.max", "max\n");
	put_file(JOB "memory.current", "3145728\n");
	pts_cgroup_consider(&source, 5);
	for (int reading = 0; reading < 2; reading++, two_seconds_pass()) {
		put_file(JOB "memory.events", reading ? "low 9\nhigh 4\nmax 2\noom_kill 1\n"
						      : "low 0\nhigh 1\nmax 0\noom_kill 0\n");
		put_file(JOB "memory.pressure",
			 reading ? "some avg10=1.00 total=750000\nfull total=1"
				 : "some avg10=0.00 total=250000\n");
		pts_collect_cgroup(&source);
	}
	merge();
	assert_rows(profile, TOTALS("1"),
		    "cgroup.limit_hits|job_7|5|-\ncgroup.memory|job_7|3145728|4194304\n"
		    "cgroup.memory_pressure|job_7|0.5|-\ncgroup.oom_kills|job_7|1|-");
}

static void the_lowest_cpu_quota_above_the_process_is_watched(void **state)
{
	(void)state;
	put_file("proc/5/cgroup", "0::/pod/box/task\n");
	put_file("sys/fs/cgroup/pod/cpu.max", "100000 25000\n");
	put_file("sys/fs/cgroup/pod/box/cpu.max", "200000 100000\n");
	put_file("sys/fs/cgroup/pod/box/task/cpu.max", "max 100000\n");
	pts_quota_consider(&source, 5);
	for (int reading = 0; reading < 2; reading++, two_seconds_pass()) {
		put_file("sys/fs/cgroup/pod/box/cpu.stat",
			 reading ? "nr_throttled 9\nthrottled_usec 1750000\n"
				 : "nr_throttled 1\nthrottled_usec 250000\n");
		pts_collect_quota(&source);
	}
	merge();
	assert_rows(profile, TOTALS("1"), "cgroup.throttled|box|1.5|-");
}

static void memory_and_whole_disks_are_read(void **state)
{
	(void)state;
	put_file("sys/block/sda/stat", "");
	put_file("proc/meminfo", "MemTotal: 8192 kB\nMemFree: 1 kB\nMemAvailable:  2048 kB\n");
	for (int reading = 0; reading < 2; reading++, two_seconds_pass()) {
		put_file("proc/vmstat", reading ? "zpswpout 9\npswpout 3\n" : "pswpout 1\n");
		put_file("proc/diskstats", reading ? "  8 0 sda 2 0 12 0 2 0 24 0 0 600 0\n"
						     "  8 1 sda1 2 0 12 0 2 0 24 0 0 600 0\n"
						   : "  8 0 sda 1 0 10 0 1 0 20 0 0 100 0\n");
		pts_collect_memory(&source);
		pts_collect_reclaim(&source);
		pts_collect_disks(&source);
	}
	merge();
	assert_rows(
		profile, TOTALS("1"),
		"disk.busy|sda|0.5|1\ndisk.read_bytes|sda|1024|-\ndisk.written_bytes|sda|2048|-\n"
		"memory.used||6291456|8388608\nswap.out||8192|-");
}

static void a_rank_counts_from_its_start_whatever_its_name(void **state)
{
	const struct pts_stats_process process = { .number = 1, .pid = 5, .start = source.now };

	(void)state;
	put_file("proc/5/stat", "5 (a) R 1\n2) S 1 5 5 0 -1 4194304 800 9 6 9 0 0\n");
	put_file("proc/5/schedstat", "900000000 300000000 12\n");
	put_file("proc/5/status", "VmRSS:\t   4 kB\nnonvoluntary_ctxt_switches:\t10\n");
	two_seconds_pass();
	assert_int_equal(pts_collect_process(&source, &process, true), 4096);
	merge();
	assert_rows(profile,
		    "SELECT metric, value / 1000, in_span / 1000 FROM rank_totals ORDER BY 1",
		    "rank.major_faults|6|3\nrank.minor_faults|800|400\nrank.preemptions|10|5\n"
		    "rank.resident|4096|-\nrank.run_delay|0.3|0.15");
}

static void what_cannot_be_read_is_null_with_a_reason(void **state)
{
	(void)state;
	pts_collect_cpu(&source);
	pts_collect_interfaces(&source);
	pts_collect_tcp(&source);
	pts_collect_pressure(&source);
	merge();
	assert_rows(profile, "SELECT cpu_busy_pct, net_tx_bytes, retransmits FROM nodes", "-|-|-");
	assert_rows(profile,
		    "SELECT subject FROM unmeasured WHERE reason GLOB '/proc/*' ORDER BY 1",
		    "CPU\nTCP\nnetwork\npressure");
}

static void placement_accounts_for_the_resident_size(void **state)
{
	const struct pts_stats_process self = { .number = 1, .pid = getpid() };
	char *pages = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char name[64], maps[64];

	(void)state;
	memset(pages, 1, MIB);
	snprintf(name, sizeof(name), "proc/%d/maps", self.pid);
	snprintf(maps, sizeof(maps), "1000-9000 r-xp 0\n%p-%p rw-p 0\n", pages, pages + MIB);
	put_file(name, maps);
	for (int node = 0; node < 16; node++) {
		snprintf(name, sizeof(name), "sys/devices/system/node/node%d", node);
		put_file(name, "");
	}
	pts_collect_placement(&source, &self, MIB);
	munmap(pages, MIB);
	if (pts_table_count(&series.lacks))
		skip();
	merge();
	assert_rows(profile, "SELECT count(*), CAST(sum(peak) AS INTEGER) FROM rank_totals",
		    "1|1048576");
}

static void burn_and_stop(void)
{
	prctl(PR_SET_NAME, "a (hog");
	while (pts_clock_ns(CLOCK_PROCESS_CPUTIME_ID) < FAKE_MS(105))
		continue;
	raise(SIGSTOP);
	_exit(0);
}

static void a_process_outside_the_job_is_named(void **state)
{
	const struct pts_table job = { 0 };
	struct pts_bystanders bystanders = { &job };

	(void)state;
	source.root = "";
	pts_collect_bystanders(&source, &bystanders);

	pid_t hog = fork();

	assert_true(hog >= 0);
	if (!hog)
		burn_and_stop();
	waitpid(hog, NULL, WUNTRACED);
	two_seconds_pass();
	pts_collect_bystanders(&source, &bystanders);
	kill(hog, SIGKILL);
	waitpid(hog, NULL, 0);
	pts_bystanders_release(&bystanders);
	merge();
	assert_rows(
		profile,
		"SELECT kind, seconds BETWEEN 0.1 AND 0.15 FROM cpu_others WHERE name = 'a (hog'",
		"process|1");
}

static void the_binding_that_held_longest_is_placed_in_the_topology(void **state)
{
	(void)state;
	setenv("HWLOC_SYNTHETIC", "pack:2 [numa] l3:1(size=8388608) core:2 pu:2", 1);

	struct pts_topology *topology = pts_topology_start(&series);

	assert_int_equal(pts_topology_log(topology, true), 2);
	pts_topology_free(topology);
	FAKE_ROW(recording, BINDING, binding, 0, FAKE_MS(0), 1, pts_text("0-7"));
	FAKE_ROW(recording, BINDING, binding, 0, FAKE_MS(1100), 1, pts_text("2-3,6"));
	FAKE_ROW(recording, BINDING, binding, 0, FAKE_MS(1900), 1, pts_text("0"));
	merge();
	assert_rows(profile, "SELECT * FROM topology WHERE cpu = 6", "alpha|6|3|1|1|-|-|8388608|1");
	assert_rows(profile, "SELECT * FROM bindings", "0|2-3,6|3|2|0,1|1");
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_cpus_time_is_divided_between_the_job_and_the_rest),
		TEST(a_node_counts_neither_loopback_nor_a_bond_on_its_interfaces),
		TEST(only_a_real_device_is_believed_to_run_at_ten_gigabits),
		TEST(tcp_repairs_are_found_by_their_names),
		TEST(infiniband_counts_words_of_four_bytes),
		TEST(the_tightest_cgroup_above_the_process_is_watched),
		TEST(the_lowest_cpu_quota_above_the_process_is_watched),
		TEST(memory_and_whole_disks_are_read),
		TEST(a_rank_counts_from_its_start_whatever_its_name),
		TEST(what_cannot_be_read_is_null_with_a_reason),
		TEST(placement_accounts_for_the_resident_size),
		TEST(a_process_outside_the_job_is_named),
		TEST(the_binding_that_held_longest_is_placed_in_the_topology),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
