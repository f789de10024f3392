#include "agent/costs.h"

#include <math.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "agent/interrupt_cost.h"

/* A process that has ended holds memory until its rows are written. */
#define MOST_UNFLUSHED_PROCESSES 256
/* A rank with fewer in hand is granted more at every tick. */
#define AMPLE_EVENTS 32768
/* The cost of a rank's start must be told from that of its run, which takes short intervals. */
#define NEW_RANK_NS (500 * PTS_NS_PER_MS)
#define LEAST_STEP_NS PTS_NS_PER_S

void pts_costs_init(struct pts_costs *costs, const struct pts_settings *settings)
{
	*costs = (struct pts_costs){ .interrupt_ns = pts_interrupt_cost_ns() };
	pts_governor_init(&costs->governor, settings, pts_clock_ns(CLOCK_REALTIME));
}

void pts_costs_add_rank(struct pts_process *process)
{
	struct pts_bill *bill = &process->bill;

	bill->joined = pts_clock_ns(CLOCK_MONOTONIC);
	bill->sampler_at_joining_ns = bill->sampler_ns;
	bill->agent_at_joining_ns = bill->agent_ns;
}

void pts_costs_excuse(struct pts_process *process)
{
	pts_costs_add_rank(process);
	process->bill.excused = process->bill.shim;
	process->bill.budget = (struct pts_budget){ 0 };
}

void pts_costs_begin_round(struct pts_costs *costs, int64_t start, bool writes)
{
	int64_t realtime = pts_clock_ns(CLOCK_REALTIME);
	int64_t step = realtime - costs->realtime - (start - costs->now);

	/* A wall clock that is set must not age the job, as thinning is never undone. */
	if (costs->now && llabs(step) > LEAST_STEP_NS)
		costs->governor.settings.pace.start += step;
	pts_governor_advance(&costs->governor, realtime);

	int64_t interval = PTS_BUDGET_TICK_NS * costs->governor.flushes.factor;

	costs->logs =
		writes || (!costs->is_frozen && realtime / interval != costs->realtime / interval);
	costs->realtime = realtime;
	costs->now = start;
}

void pts_costs_log(const struct pts_costs *costs, struct pts_process *process)
{
	struct pts_bill *bill = &process->bill;
	const struct pts_cost_row *logged = &bill->logged;

	if (process->rank)
		bill->shim = pts_rank_reader_usage(process->rank);
	/* The command itself gets a row even if it only sleeps, so that its cost is known. */
	bool has_news = process->rank || bill->shim.cost_ns + bill->markers_ns != logged->shim_ns ||
			bill->sampler_ns != logged->sampler_ns ||
			(!logged->time && !process->parent);

	if (!has_news || (!costs->logs && !process->ended))
		return;
	const struct pts_cost_row total = {
		.time = process->ended ? MIN(process->end, costs->now) : costs->now,
		.shim_ns = bill->shim.cost_ns + bill->markers_ns,
		.sampler_ns = bill->sampler_ns,
		.agent_ns = bill->agent_ns,
		.hooks_ns = bill->hooks_ns,
		.shed_samples = bill->shed_samples,
	};
	const struct pts_cost_row row = {
		.time = total.time,
		.interval_ns = MAX(total.time - MAX(costs->logged_at, process->start), 0),
		.shim_ns = total.shim_ns - logged->shim_ns,
		.sampler_ns = total.sampler_ns - logged->sampler_ns,
		.agent_ns = total.agent_ns - logged->agent_ns,
		.budget_ppm = costs->governor.settings.budget_ppm,
		.thinning = costs->governor.samples.factor,
		.hooks_ns = total.hooks_ns - logged->hooks_ns,
		.shed_samples = total.shed_samples - logged->shed_samples,
	};

	pts_writer_append(process->writer, pts_stream_of(PTS_KIND_COST, process->number), &row);
	bill->logged = total;
}

static int64_t nanoseconds(struct timeval time)
{
	return time.tv_sec * PTS_NS_PER_S + time.tv_usec * 1000;
}

/* Each of our wake-ups interrupts whoever has the CPU, and no clock of ours counts that. */
static int64_t agent_ns_so_far(struct pts_costs *costs)
{
	struct rusage usage = { 0 };
	struct timespec loader;
	clockid_t clock;

	getrusage(RUSAGE_SELF, &usage);
	if (costs->loader && !clock_getcpuclockid(costs->loader, &clock) &&
	    !clock_gettime(clock, &loader))
		costs->loader_ns = loader.tv_sec * PTS_NS_PER_S + loader.tv_nsec;
	else
		costs->loader = 0;
	return nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime) +
	       usage.ru_nvcsw * costs->interrupt_ns + costs->loader_ns;
}

/* Ranks pay. A node without any has only the processes that ran. */
static bool pays(const struct pts_process *process, int ranks)
{
	return ranks ? pts_process_is_rank(process) : process->bill.was_sampled;
}

/* Returns the number of ranks. */
static int bill_agents_time(struct pts_costs *costs, struct pts_processes *all)
{
	int64_t total = agent_ns_so_far(costs);
	/* Our own start came before the job's. */
	int64_t common = costs->agent_ns ? total - costs->agent_ns : 0;
	int ranks = 0, sampled = 0;

	costs->agent_ns = total;
	PTS_TABLE_EACH(struct pts_process, process, &all->by_number) {
		struct pts_bill *bill = &process->bill;
		int64_t own =
			pts_process_is_rank(process) ? process->drain_cpu_ns - bill->drains_ns : 0;

		common -= own;
		bill->agent_ns += costs->is_frozen ? 0 : own;
		bill->drains_ns = process->drain_cpu_ns;
		bill->was_sampled = bill->sampled_ns != bill->sampled_before_ns;
		bill->sampled_before_ns = bill->sampled_ns;
		ranks += pts_process_is_rank(process);
		sampled += bill->was_sampled;
	}
	PTS_TABLE_EACH(struct pts_process, process, &all->by_number)
		if (!costs->is_frozen && pays(process, ranks))
			process->bill.agent_ns += MAX(common, 0) / MAX(ranks ?: sampled, 1);
	return ranks;
}

static void grant_events(const struct pts_costs *costs, struct pts_process *process,
			 double event_bytes)
{
	struct pts_bill *bill = &process->bill;
	/* Threads that run side by side are sampled side by side, so their costs do not add up. */
	double busy_threads =
		fmax((double)bill->sampled_ns / (double)MAX(costs->now - process->start, 1), 1);
	struct pts_spending spending = {
		.joined = costs->realtime - (costs->now - bill->joined),
		.now = costs->realtime,
		.shim = bill->shim,
		.sampler_ns = (int64_t)((double)(bill->sampler_ns - bill->sampler_at_joining_ns) /
					busy_threads) +
			      bill->markers_ns,
		.agent_ns = bill->agent_ns - bill->agent_at_joining_ns,
		.event_bytes = event_bytes,
		.has_markers = process->markers,
	};

	spending.shim.events -= bill->excused.events;
	spending.shim.cost_ns -= bill->excused.cost_ns;
	pts_budget_review(&bill->budget, &costs->governor.settings, &spending);
	pts_rank_reader_grant(process->rank, bill->budget.allowance + bill->excused.events,
			      bill->budget.window);
}

void pts_costs_end_round(struct pts_costs *costs, struct pts_processes *all)
{
	int ranks = bill_agents_time(costs, all);
	double event_bytes = pts_governor_event_bytes(all->log->writer);
	uint64_t switches = pts_ration_switches(&costs->governor.settings.pace, costs->realtime);

	costs->rank_has_ended |= ranks < costs->ranks;
	costs->ranks = ranks;
	costs->most_ranks = MAX(costs->most_ranks, ranks);
	if (costs->logs)
		costs->logged_at = costs->now;
	/* Here, and not on the workers, so that a window opens for all ranks at once. */
	PTS_TABLE_EACH(struct pts_process, process, &all->by_number) {
		if (!process->rank)
			continue;
		pts_rank_reader_allow_switches(process->rank, switches);
		if (costs->governor.settings.trace == PTS_TRACE_AUTO)
			grant_events(costs, process, event_bytes);
	}
}

void pts_costs_postpone(struct pts_costs *costs, struct pts_processes *all, int64_t ns)
{
	costs->governor.settings.pace.start += ns;
	PTS_TABLE_EACH(struct pts_process, process, &all->by_number)
		if (process->rank)
			process->bill.joined += ns;
}

static bool needs_attention(const struct pts_costs *costs, const struct pts_process *process)
{
	const struct pts_settings *settings = &costs->governor.settings;
	const struct pts_bill *bill = &process->bill;
	uint64_t granted = pts_budget_first_allowance(settings) + bill->budget.allowance +
			   bill->excused.events;

	return process->ended || process->asks_for_drain ||
	       costs->now - bill->joined < NEW_RANK_NS ||
	       (settings->trace == PTS_TRACE_AUTO &&
		(uint64_t)bill->shim.events + AMPLE_EVENTS > granted);
}

bool pts_costs_can_wait(const struct pts_costs *costs, const struct pts_processes *all)
{
	PTS_TABLE_EACH(struct pts_process, process, &all->by_number)
		if ((process->rank && needs_attention(costs, process)) ||
		    !pts_marker_reader_can_wait(process->markers))
			return false;
	return costs->ranks > 0;
}

bool pts_costs_flush_is_due(const struct pts_costs *costs, const struct pts_processes *all)
{
	return costs->rank_has_ended ||
	       all->last_number - costs->flushed_number > MOST_UNFLUSHED_PROCESSES ||
	       (!costs->is_frozen &&
		pts_governor_flush_is_due(&costs->governor, pts_clock_ns(CLOCK_REALTIME)));
}

void pts_costs_note_flush(struct pts_costs *costs, const struct pts_processes *all)
{
	costs->rank_has_ended = false;
	costs->flushed_number = all->last_number;
	pts_governor_review(&costs->governor, all->log->writer, costs->most_ranks, costs->realtime);
}
