/*
 * A day on a simulated clock. The rank is made up; the policy, the writer and the merge are real.
 * It spends 25% of its time in MPI and 10% off the CPU, and calls MPI from 50 sites.
 * It is alone on a node of 128 CPUs, which strangers keep busy.
 */
#include <math.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "agent/budget.h"
#include "agent/governor.h"
#include "agent/series.h"
#include "mpi-shim/hash.h"
#include "profile_checks.h"

#define DAY_NS (86400 * PTS_NS_PER_S)
#define TICK_NS PTS_BUDGET_TICK_NS
#define START (1700000000 * PTS_NS_PER_S)
#define MPI_SHARE 0.25
#define OFF_CPU_SHARE 0.1
#define STACKS 2000
#define CALL_NS 3
#define EVENT_NS 25
#define AGENT_EVENT_NS 40
#define SAMPLE_NS 15000
#define CPUS 128
#define KERNEL_FUNCTIONS 200
#define TID FAKE_TID(1)

struct program {
	int64_t calls_per_tick;
	int64_t sizes; /* How many different ones its messages have. */
	int threads, sites;
	int calls_per_comm; /* 0 if it makes no communicators. */
	int counters;
};

struct day {
	struct program program;
	struct fake_recording *recording;
	struct pts_governor governor;
	struct pts_budget budget;
	struct pts_spending spending;
	uint64_t draws, shut_in;
	int64_t now, traced_until, next_sample, next_absence;
	int64_t calls, untraced, gap; /* Not yet logged. */
	struct pts_cost_row logged;
	int64_t last_window, comms;
	struct pts_series_set series;
	int64_t read_at, flushed_at;
};

static int64_t draw(struct day *day, int64_t limit)
{
	return (int64_t)(pts_hash(0, day->draws++) % (uint64_t)limit);
}

static void log_calls(struct day *day, int64_t count)
{
	int64_t spacing = TICK_NS / day->program.calls_per_tick;
	int64_t duration = (int64_t)(MPI_SHARE * (double)spacing), jitter = duration / 4;

	if (day->gap)
		FAKE_EVENT(day->recording, 1, TID, .time = day->now, .op = PTS_OP_GAP,
			   .flags = PTS_EVENT_BY_BUDGET, .peer = PTS_PEER_NONE, .bytes = day->gap);
	day->gap = 0;
	day->last_window = day->now;
	for (int64_t i = 0; i < count; i++) {
		if (day->program.calls_per_comm && i % day->program.calls_per_comm == 0)
			FAKE_ROW(day->recording, COMM, comm, 1, day->now + i * spacing,
				 ++day->comms, draw(day, INT64_MAX), 1);
		FAKE_EVENT(day->recording, 1, TID,
			   .time = day->now + i * spacing + draw(day, jitter),
			   .duration_ns = duration - jitter + draw(day, 2 * jitter),
			   .site = 1 + i % day->program.sites, .peer = PTS_PEER_NONE,
			   .comm = day->comms, .bytes = 8 * (1 + draw(day, day->program.sizes)));
	}
	day->traced_until = day->now + count * spacing;
}

/* As the shim does: once it has run out, it waits for another window. */
static void call_mpi(struct day *day)
{
	struct pts_rank_usage *usage = &day->spending.shim;
	int64_t calls = day->program.calls_per_tick;
	int64_t granted = (int64_t)(pts_budget_first_allowance(&day->governor.settings) +
				    day->budget.allowance);
	int64_t traced = day->shut_in == day->budget.window ? 0 : granted - usage->events;

	traced = MIN(MAX(traced, 0), calls);
	if (traced)
		log_calls(day, traced);
	if (traced < calls)
		day->shut_in = day->budget.window;
	day->calls += calls;
	day->untraced += calls - traced;
	day->gap += calls - traced;
	usage->events += traced;
	usage->cost_ns += calls * CALL_NS + traced * EVENT_NS;
	day->spending.agent_ns += traced * AGENT_EVENT_NS;
}

/* Half of each absence is a sleep, and half a wait for the CPU. */
static void log_causes(struct day *day, int64_t duration)
{
	FAKE_ROW(day->recording, DELAY, delay, 1, day->next_absence, TID, duration / 2,
		 draw(day, 2), PTS_RUNNER_PROCESS, 0, pts_text(draw(day, 2) ? "backup" : "cron"));
	FAKE_ROW(day->recording, CHARGE, charge, 1, day->next_absence, TID, 1 + draw(day, STACKS),
		 .blocked_ns = duration / 2, .minor_faults = draw(day, 1000));
}

static void log_counters(struct day *day, int64_t period)
{
	struct pts_counted_row row = { day->next_sample, period, 1 + draw(day, STACKS),
				       .known = (1 << day->program.counters) - 1 };

	for (int i = 0; i < day->program.counters; i++)
		row.values[i] = draw(day, period);
	fake_row(day->recording, pts_stream_of(PTS_KIND_COUNTED, 1), &row);
}

static void take_samples(struct day *day)
{
	int64_t factor = day->governor.samples.factor;
	int64_t period = PTS_NS_PER_S / PTS_DEFAULT_RATE_HZ * factor, pool = PTS_NS_PER_MS * factor;

	for (; day->next_sample < day->now + TICK_NS;
	     day->next_sample += (int64_t)((double)period / (1 - OFF_CPU_SHARE))) {
		bool in_mpi = (double)draw(day, 1000) < 1000 * MPI_SHARE / (1 - OFF_CPU_SHARE);

		for (int thread = 0; thread < day->program.threads; thread++, in_mpi = false)
			FAKE_ROW(day->recording, SAMPLE, sample, 1,
				 .time = day->next_sample + draw(day, 50000), .tid = TID + thread,
				 .weight_ns = period, .stack = 1 + draw(day, STACKS),
				 .site = in_mpi ? 1 + draw(day, day->program.sites) : 0,
				 .timed = in_mpi && day->next_sample < day->traced_until,
				 .cpu = thread);
		if (day->program.counters)
			log_counters(day, period);
		day->spending.sampler_ns += SAMPLE_NS;
	}
	while (day->next_absence < day->now + TICK_NS) {
		int64_t duration = pool + draw(day, pool);

		FAKE_ROW(day->recording, OFF_CPU, off_cpu, 1, .time = day->next_absence, .tid = TID,
			 .duration_ns = duration);
		log_causes(day, duration);
		day->next_absence += (int64_t)((double)duration / OFF_CPU_SHARE);
	}
}

static void log_cost(struct day *day)
{
	const struct pts_cost_row total = { day->now, 0, day->spending.shim.cost_ns,
					    day->spending.sampler_ns, day->spending.agent_ns };

	FAKE_ROW(day->recording, COST, cost, 1, day->now, day->now - day->logged.time,
		 total.shim_ns - day->logged.shim_ns, total.sampler_ns - day->logged.sampler_ns,
		 total.agent_ns - day->logged.agent_ns, PTS_DEFAULT_BUDGET_PPM,
		 day->governor.samples.factor);
	day->logged = total;
}

static void log_counts(struct day *day)
{
	for (int site = day->program.sites; site > 0; site--) {
		int64_t calls = day->calls / site, untraced = MIN(day->untraced / site, calls);
		int64_t small = draw(day, calls + 1);

		FAKE_ROW(day->recording, COUNT, count, 1, day->now, site, calls,
			 8 * (calls + draw(day, calls * day->program.sizes + 1)), untraced);
		FAKE_ROW(day->recording, SIZE, size, 1, day->now, site, 4, small);
		FAKE_ROW(day->recording, SIZE, size, 1, day->now, site, 5, calls - small);
		day->calls -= calls;
		day->untraced -= untraced;
	}
}

static void log_kernels_sums(struct day *day)
{
	int64_t interval = day->now - day->flushed_at;
	int64_t period = PTS_NS_PER_S / PTS_DEFAULT_RATE_HZ * day->governor.samples.factor;

	for (int i = 0; i < 2 * CPUS + KERNEL_FUNCTIONS; i++) {
		int64_t ticks = 1 + draw(day, interval / period / 2 + 1);

		if (i < 2 * CPUS)
			FAKE_ROW(day->recording, TALLY, tally, 0, day->now, interval, PTS_TALLY_CPU,
				 i / 2, PTS_RUNNER_PROCESS, ticks, ticks * period,
				 pts_text(i % 2 ? "backup" : "solver"));
		else
			FAKE_ROW(day->recording, TALLY, tally, 0, day->now, interval,
				 PTS_TALLY_KERNEL_FUNCTION, draw(day, 4000), 0, ticks,
				 ticks * period);
	}
	for (int thread = 0; thread < day->program.threads; thread++)
		FAKE_ROW(day->recording, USAGE, usage, 1, day->now, interval + draw(day, period),
			 .minor_faults = draw(day, 100000), .preemptions = draw(day, 1000),
			 .sleeps = draw(day, 1000), .sent_bytes = draw(day, 1 << 30));
	day->flushed_at = day->now;
}

static void read_node(struct day *day)
{
	static const enum pts_metric metrics[] = { PTS_METRIC_CPU_USER, PTS_METRIC_CPU_KERNEL,
						   PTS_METRIC_CPU_INTERRUPTS, PTS_METRIC_CPU_IDLE };
	int64_t clock = day->recording->node_clock, now = day->now - draw(day, PTS_NS_PER_MS);
	int64_t steps = (now - day->read_at) / (10 * PTS_NS_PER_MS);

	if (day->series.readings > pts_ration_readings(now) ||
	    !pts_pace_is_due(&day->governor.settings.pace, TICK_NS,
			     START + day->read_at + TICK_NS / 2, START + day->now))
		return;
	for (int cpu = 0; cpu < CPUS; cpu++) {
		char name[12];

		snprintf(name, sizeof(name), "%d", cpu);
		for (size_t i = 0; i < PTS_COUNT(metrics); i++)
			pts_series_add(pts_series_of(&day->series, metrics[i], name, 0),
				       clock + day->read_at, clock + now, draw(day, steps / 2 + 1));
	}
	day->read_at = now;
}

static void drain(struct day *day)
{
	struct pts_governor *governor = &day->governor;

	day->spending.now = START + day->now;
	pts_governor_advance(governor, day->spending.now);
	read_node(day);
	if (day->now % (TICK_NS * governor->flushes.factor) == 0)
		log_cost(day);
	if (pts_governor_flush_is_due(governor, day->spending.now)) {
		log_counts(day);
		log_kernels_sums(day);
		fake_tick(day->recording, day->now, false);
		pts_governor_review(governor, day->recording->node, 1, day->spending.now);
	}
	day->spending.event_bytes = pts_governor_event_bytes(day->recording->node);
	pts_budget_review(&day->budget, &governor->settings, &day->spending);
}

static void live(struct day *day)
{
	const struct pts_settings settings = { .rate_hz = PTS_DEFAULT_RATE_HZ,
					       .budget_ppm = PTS_DEFAULT_BUDGET_PPM,
					       .pace = { START, PTS_DEFAULT_THIN_AFTER_NS } };

	pts_governor_init(&day->governor, &settings, START);
	day->spending = (struct pts_spending){ .joined = START, .shim.event_ns = EVENT_NS };
	day->shut_in = UINT64_MAX;
	fake_begin(day->recording);
	day->series.writer = day->recording->node;
	fake_rank(day->recording, 1, 7, 0, 1, 0, DAY_NS);
	for (int site = 1; site <= day->program.sites; site++)
		fake_site(day->recording, 1, site, "MPI_Send");
	for (int id = 1; id <= STACKS; id++)
		FAKE_ROW(day->recording, FRAME, frame, 0, .id = id, .caller = id / 8,
			 .address = id);
	while (day->now < DAY_NS) {
		call_mpi(day);
		take_samples(day);
		day->now += TICK_NS;
		drain(day);
	}
	log_cost(day);
	log_counts(day);
	print_message("%.1f MB of node statistics\n",
		      (double)pts_writer_tally(day->series.writer, PTS_KIND_READING).bytes / 1e6);
	pts_series_release(&day->series);
	fake_end(day->recording, DAY_NS);
}

static double number_of(const struct pts_profile *profile, const char *sql)
{
	return strtod(rows_of(profile, sql), NULL);
}

/* rows_of() gives a real times 1000. */
static void assert_share_of_day(const struct pts_profile *profile, const char *sql, double share)
{
	double found = number_of(profile, sql) / 1000 / pts_seconds(DAY_NS);

	if (!(fabs(found - share) < 0.02 * share))
		fail_msg("%s gives %g of the day, not %g", sql, found, share);
}

static void check_day(struct fake_recording *recording, struct program program)
{
	struct day day = { program, recording };
	struct stat log;

	live(&day);
	assert_int_equal(stat(fake_path(recording, "node-alpha.ptlog"), &log), 0);
	print_message("%.1f MB, %.1f bytes an event, samples 1 in %u, a flush in %u s\n",
		      (double)log.st_size / 1e6, day.spending.event_bytes,
		      day.governor.samples.factor, day.governor.flushes.factor);
	assert_in_range(log.st_size, 1, 50000000);
	assert_in_range(day.last_window, DAY_NS - 1024 * PTS_NS_PER_S, DAY_NS);

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(recording, NULL);

	assert_int_equal((int64_t)number_of(profile, "SELECT sum(calls) FROM mpi_calls"),
			 program.calls_per_tick * (DAY_NS / TICK_NS));
	assert_share_of_day(profile, "SELECT mpi_s FROM ranks", MPI_SHARE);
	assert_share_of_day(profile, "SELECT off_cpu_s FROM ranks", OFF_CPU_SHARE);
	assert_share_of_day(profile, "SELECT sum(self_s) FROM functions",
			    program.threads * (1 - OFF_CPU_SHARE));
	assert_rows(profile, "SELECT overhead_pct BETWEEN 1e-4 AND 1, complete FROM run", "1|1");
}

static void a_day_of_ping_pong_takes_under_50_mb(void **state)
{
	check_day(*state, (struct program){ 200000, 1, 1, 50 });
}

static void a_day_of_molecular_dynamics_takes_under_50_mb(void **state)
{
	check_day(*state, (struct program){ 500, 10000, 1, 50, .counters = 8 });
}

static void a_day_of_many_threads_and_sites_takes_under_50_mb(void **state)
{
	check_day(*state, (struct program){ 500, INT64_C(1) << 30, 16, 1000 });
}

static void a_day_of_new_communicators_takes_under_50_mb(void **state)
{
	check_day(*state, (struct program){ 500, 1, 1, 50, .calls_per_comm = 1 });
}

/* The others take longer, and run with any argument. */
int main(int argc, char **argv)
{
	const struct CMUnitTest quick[] = {
		FAKE_TEST(a_day_of_many_threads_and_sites_takes_under_50_mb),
	};
	const struct CMUnitTest slow[] = {
		FAKE_TEST(a_day_of_ping_pong_takes_under_50_mb),
		FAKE_TEST(a_day_of_molecular_dynamics_takes_under_50_mb),
		FAKE_TEST(a_day_of_new_communicators_takes_under_50_mb),
	};

	(void)argv;
	return argc > 1 ? cmocka_run_group_tests(slow, NULL, NULL)
			: cmocka_run_group_tests(quick, NULL, NULL);
}
