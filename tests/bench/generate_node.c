/* What the agent and eBPF add to a log of the made-up job, in the amounts of a quiet node. */
#include <inttypes.h>

#include "generate.h"
#include "recording/metrics.h"

#define READINGS_PER_FLUSH 4
#define COSTS_PER_FLUSH 8
#define DELAYS_PER_FLUSH 4
#define KERNEL_FUNCTIONS 100
#define CPUS_PER_PACKAGE 32
#define DELAY_NS INT64_C(50000)
#define FAULTS_PER_CHARGE INT64_C(20)
#define NAME_SIZE 32

/* The kernel's frames follow the program's: two chains of CHAIN, outermost first. */
#define CHAIN 3
#define FAULT_STACK (FUNCTIONS + CHAIN)
#define POLL_STACK (FUNCTIONS + 2 * CHAIN)
static const char *const kernel_frames[2 * CHAIN] = {
	"asm_exc_page_fault", "handle_mm_fault", "clear_page_erms",
	"do_syscall_64",      "do_epoll_wait",	 "schedule",
};

static const char *const daemons[] = { "kworker/u256:1", "ksoftirqd", "slurmstepd", "systemd",
				       "ptsample-agent", "sshd",      "rcu_sched" };

/* Series that are not listed never move, and so have no readings. */
static const int64_t usual_value[PTS_METRIC_LIMIT] = {
	[PTS_METRIC_CPU_USER] = 23,
	[PTS_METRIC_CPU_KERNEL] = 1,
	[PTS_METRIC_NODE_TX_BYTES] = 100 << 20,
	[PTS_METRIC_NODE_RX_BYTES] = 100 << 20,
	[PTS_METRIC_NET_TX_BYTES] = 100 << 20,
	[PTS_METRIC_NET_RX_BYTES] = 100 << 20,
	[PTS_METRIC_NET_TX_PACKETS] = 70000,
	[PTS_METRIC_NET_RX_PACKETS] = 70000,
	[PTS_METRIC_TCP_SENT] = 70000,
	[PTS_METRIC_TCP_RECEIVED] = 70000,
	[PTS_METRIC_MEMORY_USED] = INT64_C(32) << 30,
	[PTS_METRIC_CGROUP_MEMORY] = INT64_C(30) << 30,
	[PTS_METRIC_RANK_RESIDENT] = 400 << 20,
	[PTS_METRIC_RANK_MOST_RESIDENT] = 450 << 20,
	[PTS_METRIC_RANK_MINOR_FAULTS] = 10,
	[PTS_METRIC_RANK_READ] = 1 << 20,
	[PTS_METRIC_RANK_WRITTEN] = 1 << 20,
	[PTS_METRIC_RANK_RUN_DELAY] = 1,
	[PTS_METRIC_RANK_PREEMPTIONS] = 1,
};

static void append(const struct node *node, enum pts_kind kind, int64_t process, const void *row)
{
	pts_writer_append(node->log, pts_stream_of(kind, process), row);
}

static bool is_of_cpu(enum pts_metric metric)
{
	return metric <= PTS_METRIC_CPU_IDLE;
}

static bool is_of_rank(enum pts_metric metric)
{
	return metric >= PTS_METRIC_RANK_RESIDENT;
}

static int64_t series_count(const struct node *node, enum pts_metric metric)
{
	if (is_of_cpu(metric) || is_of_rank(metric))
		return node->ranks;
	return metric != PTS_METRIC_CPU_OTHER;
}

static void log_series(const struct node *node, int64_t time)
{
	struct pts_series_row row = { time };
	char instance[NAME_SIZE];

	for (enum pts_metric metric = 0; metric < PTS_METRIC_LIMIT; metric++) {
		const struct pts_metric_info *info = &pts_metrics[metric];

		for (int64_t i = 0; i < series_count(node, metric); i++) {
			snprintf(instance, sizeof(instance), "%" PRId64, is_of_cpu(metric) ? i : 0);
			row.id++;
			row.process = is_of_rank(metric) ? i + 1 : 0;
			row.is_level = info->is_level;
			row.steps = info->steps;
			row.metric = pts_text(info->name);
			row.instance = pts_text(*info->instance ? instance : "");
			append(node, PTS_KIND_SERIES, 0, &row);
		}
	}
}

static void log_kernel_code(const struct node *node, int64_t time)
{
	char name[NAME_SIZE];

	for (int64_t i = 0; i < KERNEL_FUNCTIONS; i++) {
		bool is_frame = i < (int64_t)PTS_COUNT(kernel_frames);

		snprintf(name, sizeof(name), "kernel_work_%" PRId64, i);
		append(node, PTS_KIND_KERNEL_SYMBOL, 0,
		       &(struct pts_kernel_symbol_row){
			       time, i + 1, pts_text(is_frame ? kernel_frames[i] : name) });
		if (is_frame)
			append(node, PTS_KIND_FRAME, 0,
			       &(struct pts_frame_row){ time, FUNCTIONS + i + 1,
							i % CHAIN ? FUNCTIONS + i : 0, 0, i + 1,
							PTS_FRAME_KERNEL });
	}
}

void log_node_start(const struct node *node, int64_t time)
{
	char cpus[NAME_SIZE];

	log_series(node, time);
	log_kernel_code(node, time);
	for (int64_t cpu = 0; cpu < node->ranks; cpu++) {
		int64_t package = cpu / CPUS_PER_PACKAGE;

		snprintf(cpus, sizeof(cpus), "%" PRId64, cpu);
		append(node, PTS_KIND_CPU, 0,
		       &(struct pts_cpu_row){ time, cpu, cpu, package, package, 32 << 10, 1 << 20,
					      64 << 20, package });
		append(node, PTS_KIND_BINDING, 0,
		       &(struct pts_binding_row){ time, cpu + 1, pts_text(cpus) });
	}
}

static void log_readings(const struct node *node, int64_t time, int64_t interval)
{
	struct pts_reading_row row = { time, 0, interval };

	for (enum pts_metric metric = 0; metric < PTS_METRIC_LIMIT; metric++)
		for (int64_t i = 0; i < series_count(node, metric); i++) {
			row.series++;
			row.value = usual_value[metric] +
				    noise(time, row.series, usual_value[metric] / 64 + 2);
			if (usual_value[metric])
				append(node, PTS_KIND_READING, 0, &row);
		}
}

static struct pts_bytes daemon_at(int64_t time, int64_t cpu)
{
	return pts_text(daemons[noise(time, cpu, PTS_COUNT(daemons))]);
}

static void log_tallies(const struct node *node, int64_t time, int64_t length)
{
	struct pts_tally_row row = { time, length, PTS_TALLY_CPU, .count = 1,
				     .sum_ns = PTS_NS_PER_S / RATE_HZ };

	for (row.id = 0; row.id < node->ranks; row.id++) {
		row.detail = PTS_RUNNER_PROCESS;
		row.name = daemon_at(time, row.id);
		append(node, PTS_KIND_TALLY, 0, &row);
	}
	row = (struct pts_tally_row){ time, length, PTS_TALLY_KERNEL_FUNCTION, .count = 1,
				      .sum_ns = row.sum_ns };
	for (row.id = 1; row.id <= KERNEL_FUNCTIONS; row.id++)
		append(node, PTS_KIND_TALLY, 0, &row);
	append(node, PTS_KIND_TALLY, 0,
	       &(struct pts_tally_row){ time, length, PTS_TALLY_RETRANSMIT, .count = 1,
					.name = pts_text("0") });
}

static void log_delays(const struct node *node, int64_t process, int64_t from, int64_t length)
{
	for (int64_t i = 0; i < DELAYS_PER_FLUSH; i++) {
		int64_t part = length / DELAYS_PER_FLUSH;
		int64_t time = from + i * part + noise(from + i, process, part);

		append(node, PTS_KIND_DELAY, process,
		       &(struct pts_delay_row){ time, FIRST_PID + process, DELAY_NS, true,
						PTS_RUNNER_PROCESS, 0, daemon_at(time, process) });
		append(node, PTS_KIND_OFF_CPU, process,
		       &(struct pts_off_cpu_row){ time, FIRST_PID + process, DELAY_NS,
						  .preempted = true });
	}
}

static void log_process(const struct node *node, int64_t process, int64_t from, int64_t length)
{
	const int64_t end = from + length, part = length / COSTS_PER_FLUSH;
	const int64_t stack = stack_of_function(noise(from, process, FUNCTIONS));

	for (int64_t i = 1; i <= COSTS_PER_FLUSH; i++)
		append(node, PTS_KIND_COST, process,
		       &(struct pts_cost_row){ from + i * part, part, noise(i, from, part / 1000),
					       part / 500, part / 1000, 20000, 1 });
	log_delays(node, process, from, length);
	append(node, PTS_KIND_CHARGE, process,
	       &(struct pts_charge_row){ end, FIRST_PID + process, stack, FAULT_STACK,
					 .minor_faults = FAULTS_PER_CHARGE });
	append(node, PTS_KIND_CHARGE, process,
	       &(struct pts_charge_row){ end, FIRST_PID + process, stack_of_function(0), POLL_STACK,
					 .blocked_ns = DELAY_NS });
	append(node, PTS_KIND_USAGE, process,
	       &(struct pts_usage_row){ end, length, .minor_faults = FAULTS_PER_CHARGE,
					.preemptions = DELAYS_PER_FLUSH, .sleeps = 1,
					.sent_bytes = 4 << 20, .received_bytes = 4 << 20,
					.sent_packets = 3000, .received_packets = 3000 });
}

void log_node_flush(const struct node *node, int64_t from, int64_t to)
{
	const int64_t length = to - from, interval = length / READINGS_PER_FLUSH;

	for (int64_t i = 1; i <= READINGS_PER_FLUSH; i++)
		log_readings(node, from + i * interval, interval);
	log_tallies(node, to, length);
	for (int64_t process = 1; process <= node->ranks; process++)
		log_process(node, process, from, length);
}

int64_t kernel_stack_of_sample(int64_t rank, int64_t sample)
{
	return noise(sample, ~rank, 200) ? 0 : FAULT_STACK;
}
