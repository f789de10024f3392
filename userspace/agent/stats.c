#include "agent/stats.h"

#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/timerfd.h>

#include "agent/ration.h"
#include "agent/stats_collectors.h"
#include "agent/topology.h"

/* What has not changed in so many ticks is read once in so many, until it does. */
#define IDLE_TICKS 5
#define FIRST_LOOKS 10
#define UNSEEN_PART 8 /* Of a young command's life, one part in so many may go unread. */

struct watched {
	struct pts_stats_process process;
	int64_t resident, looked_at, placed_at;
	uint64_t binding_hash;
	int looks; /* At its binding, up to FIRST_LOOKS. */
};

struct turn {
	int64_t last;		  /* On CLOCK_REALTIME. */
	int64_t cost_ns;	  /* The CPU time of a turn of late. */
	int64_t count, unchanged; /* All turns, and the last ones that found no change. */
};

static void collect_first_bindings(struct pts_stats *stats);
static void collect_processes(struct pts_stats *stats);
static void collect_young_commands(struct pts_stats *stats);
static void collect_placement(struct pts_stats *stats);
static void collect_bystanders(struct pts_stats *stats);

/*
 * A collector runs on every so many ticks, and less often where it would take more than one part
 * in "rest" of a CPU, as on a node with hundreds of cores or ranks.
 */
static const struct collector {
	int ticks, rest;
	void (*of_node)(struct pts_stats_source *source);
	void (*of_job)(struct pts_stats *stats);
} collectors[] = {
	{ 1, 200, pts_collect_cpu },
	{ 1, 200, pts_collect_interfaces },
	{ 1, 200, pts_collect_infiniband },
	{ 1, 200, .of_job = collect_first_bindings },
	{ 10, 200, .of_job = collect_processes },
	{ 1, 200, .of_job = collect_young_commands },
	{ 20, 1000, pts_collect_tcp },
	{ 10, 1000, pts_collect_infiniband_details },
	{ 10, 1000, pts_collect_memory },
	{ 20, 1000, pts_collect_cgroup },
	{ 20, 1000, pts_collect_quota },
	{ 20, 1000, pts_collect_disks },
	{ 20, 1000, pts_collect_pressure },
	{ 40, 1000, pts_collect_reclaim },
	{ 100, 1000, pts_collect_queues },
	{ 20, 8000, .of_job = collect_bystanders },
	{ 20, 5000, .of_job = collect_placement },
};

struct pts_stats {
	struct pts_stats_source source;
	const struct pts_processes *job;
	struct pts_topology *topology;
	struct pts_bystanders bystanders;
	struct pts_table watched; /* By the process's number. */
	struct pts_pace pace;
	struct turn turns[PTS_COUNT(collectors)];
	int64_t tick_ns, started;
	int timer, ranks;
	bool names_other_processes;
};

/* The counters of a cgroup that is new to us need a starting point at once. */
static void consider_cgroups(struct pts_stats_source *source, pid_t pid)
{
	int64_t limit = source->cgroup_limit;
	double quota = source->quota_cpus;

	pts_cgroup_consider(source, pid);
	if (source->cgroup_limit != limit)
		pts_collect_cgroup(source);
	pts_quota_consider(source, pid);
	if (source->quota_cpus != quota)
		pts_collect_quota(source);
}

static void look_at(struct pts_stats *stats, const struct pts_process *process)
{
	struct watched *watched = pts_table_obtain(&stats->watched, &process->number,
						   sizeof(process->number), sizeof(*watched), NULL);

	if (!watched)
		return;
	bool is_first = !watched->process.number, is_rank = pts_process_is_rank(process);

	if (is_first || is_rank != watched->process.is_rank)
		consider_cgroups(&stats->source, process->pid);
	watched->process = (struct pts_stats_process){ process->number, process->pid,
						       process->start, is_rank, process->is_older };
	watched->looked_at = stats->source.now;
	watched->resident = pts_collect_process(&stats->source, &watched->process, is_first);
	pts_topology_log_binding(stats->topology, process->number, process->pid,
				 &watched->binding_hash);
	if (pts_topology_log(stats->topology, false) == 1 && watched->resident >= 0)
		pts_series_put(pts_series_of(stats->source.series, PTS_METRIC_RANK_NUMA, "0",
					     process->number),
			       stats->source.now, watched->resident);
}

void pts_stats_look_at(struct pts_stats *stats, const struct pts_process *process)
{
	if (!stats || !process || process->ended)
		return;
	stats->source.now = pts_clock_ns(CLOCK_MONOTONIC);
	pts_topology_log(stats->topology, false);
	look_at(stats, process);
}

static const struct pts_process *process_of(const struct pts_stats *stats,
					    const struct watched *watched)
{
	return pts_table_find(&stats->job->by_number, pts_table_key(watched), sizeof(uint32_t));
}

static void forget_the_departed(struct pts_stats *stats)
{
	PTS_TABLE_EACH(struct watched, watched, &stats->watched) {
		const struct pts_process *process = process_of(stats, watched);

		if (process && !process->ended)
			continue;
		pts_stats_close(&stats->source, "/proc/%d/", watched->process.pid);
		pts_series_forget(stats->source.series, watched->process.number);
		pts_table_remove(&stats->watched, watched);
	}
}

/* MPI_Init moves a rank from CPU to CPU to learn about them, so one early look may mislead. */
static void collect_first_bindings(struct pts_stats *stats)
{
	PTS_TABLE_EACH(struct watched, watched, &stats->watched) {
		const struct pts_process *process = process_of(stats, watched);

		if (process && process->rank && !process->ended && watched->looks < FIRST_LOOKS) {
			watched->looks++;
			pts_topology_log_binding(stats->topology, process->number, process->pid,
						 &watched->binding_hash);
		}
	}
}

/* Where there are MPI ranks, launchers and shells count for nothing. */
static void collect_processes(struct pts_stats *stats)
{
	int ranks = 0;

	forget_the_departed(stats);
	PTS_TABLE_EACH(struct pts_process, process, &stats->job->by_number)
		ranks += pts_process_is_rank(process);
	if (ranks > stats->ranks)
		stats->ranks = ranks;
	PTS_TABLE_EACH(struct pts_process, process, &stats->job->by_number)
		if (!process->ended && (pts_process_is_rank(process) || !ranks))
			look_at(stats, process);
}

/* Only a rank is read as it exits. The last second of another process may be all its life. */
static void collect_young_commands(struct pts_stats *stats)
{
	if (stats->ranks)
		return;
	PTS_TABLE_EACH(struct pts_process, process, &stats->job->by_number) {
		const struct watched *watched =
			pts_table_find(&stats->watched, &process->number, sizeof(process->number));
		int64_t unseen_ns = stats->source.now - (watched ? watched->looked_at : 0);

		if (!process->ended && !process->rank &&
		    unseen_ns > (stats->source.now - process->start) / UNSEEN_PART)
			look_at(stats, process);
	}
}

/* A few processes a turn: those whose placement is oldest. */
static void collect_placement(struct pts_stats *stats)
{
	for (int left = 8; left && pts_topology_log(stats->topology, false) > 1; left--) {
		struct watched *oldest = NULL;

		PTS_TABLE_EACH(struct watched, watched, &stats->watched)
			if (watched->placed_at < (oldest ? oldest->placed_at : stats->source.now))
				oldest = watched;
		if (!oldest)
			return;
		const struct pts_process *process = process_of(stats, oldest);

		oldest->placed_at = stats->source.now;
		if (process && !process->ended && oldest->resident > 0)
			pts_collect_placement(&stats->source, &oldest->process, oldest->resident);
	}
}

static void collect_bystanders(struct pts_stats *stats)
{
	if (stats->names_other_processes)
		pts_collect_bystanders(&stats->source, &stats->bystanders);
}

static bool is_due(const struct pts_stats *stats, size_t index, int64_t now)
{
	const struct collector *collector = &collectors[index];
	const struct turn *turn = &stats->turns[index];
	/* A user who asks for a higher rate is ready to pay for it. */
	double cost_ticks =
		(double)turn->cost_ns * collector->rest * PTS_DEFAULT_STATS_RATE_HZ / PTS_NS_PER_S;
	bool is_idle = collector->of_node && turn->unchanged >= IDLE_TICKS;
	int64_t ticks = is_idle ? MAX(collector->ticks, IDLE_TICKS) : collector->ticks;

	while ((double)ticks < cost_ticks)
		ticks *= 2;
	return now < turn->last ||
	       pts_pace_is_due(&stats->pace, ticks * stats->tick_ns, turn->last, now);
}

static bool has_logged_too_much(const struct pts_stats *stats)
{
	return stats->source.series->readings >
	       pts_ration_readings(stats->source.now - stats->started) * (stats->ranks ?: 1);
}

static void run_collector(struct pts_stats *stats, const struct collector *collector)
{
	if (collector->of_node)
		collector->of_node(&stats->source);
	else
		collector->of_job(stats);
}

/* Reading the CPU clock costs a good part of a quick turn, so few of those are timed. */
static void take_turn(struct pts_stats *stats, size_t index, int64_t now)
{
	struct turn *turn = &stats->turns[index];
	bool is_timed = collectors[index].ticks > 1 || turn->count++ % 16 == 1;
	int64_t before = is_timed ? pts_clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
	int64_t readings = stats->source.series->readings;

	run_collector(stats, &collectors[index]);
	if (is_timed)
		turn->cost_ns +=
			(pts_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before - turn->cost_ns) / 2;
	turn->unchanged = readings == stats->source.series->readings ? turn->unchanged + 1 : 0;
	turn->last = now;
}

static void take_turns(struct pts_stats *stats, bool all)
{
	int64_t now = pts_clock_ns(CLOCK_REALTIME);

	stats->source.now = pts_clock_ns(CLOCK_MONOTONIC);
	if (!all && has_logged_too_much(stats))
		return;
	for (size_t i = 0; i < PTS_COUNT(collectors); i++)
		if (all || is_due(stats, i, now))
			take_turn(stats, i, now);
}

static void clear_timer(const struct pts_stats *stats)
{
	uint64_t expirations;

	while (stats->timer >= 0 && read(stats->timer, &expirations, sizeof(expirations)) > 0)
		continue;
}

void pts_stats_tick(struct pts_stats *stats, bool last)
{
	if (!stats)
		return;
	clear_timer(stats);
	pts_topology_log(stats->topology, last);
	take_turns(stats, last);
}

void pts_stats_postpone(struct pts_stats *stats, int64_t ns)
{
	if (!stats)
		return;
	clear_timer(stats);
	stats->pace.start += ns;
	stats->started += ns;
}

static void start_timer(struct pts_stats *stats, int wake_epoll)
{
	const struct itimerspec ticks = { .it_interval.tv_nsec = stats->tick_ns,
					  .it_value.tv_nsec = stats->tick_ns };

	stats->timer = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK);
	if (timerfd_settime(stats->timer, TFD_TIMER_ABSTIME, &ticks, NULL) ||
	    epoll_ctl(wake_epoll, EPOLL_CTL_ADD, stats->timer,
		      &(struct epoll_event){ .events = EPOLLIN }))
		pts_series_lack(stats->source.series, "series at the rate asked for",
				"cannot set a timer: %m");
}

struct pts_stats *pts_stats_start(const struct pts_settings *settings,
				  struct pts_series_set *series, const struct pts_processes *job,
				  bool names_other_processes, int wake_epoll)
{
	struct pts_stats *stats = settings->stats_rate_hz > 0 ? malloc(sizeof(*stats)) : NULL;

	if (!stats) {
		pts_series_lack(series, "node statistics",
				settings->stats_rate_hz ? "out of memory" : "--node-rate was 0");
		return NULL;
	}
	*stats = (struct pts_stats){
		.source = { .root = "", .series = series },
		.job = job,
		.bystanders.job = &job->by_pid,
		.topology = pts_topology_start(series),
		.pace = settings->pace,
		.tick_ns = PTS_NS_PER_S / settings->stats_rate_hz,
		.started = pts_clock_ns(CLOCK_MONOTONIC),
		.timer = -1,
		.names_other_processes = names_other_processes,
	};
	if (settings->stats_rate_hz > PTS_DEFAULT_STATS_RATE_HZ)
		start_timer(stats, wake_epoll);
	pts_cgroup_consider(&stats->source, getpid());
	pts_quota_consider(&stats->source, getpid());
	take_turns(stats, true);
	return stats;
}

void pts_stats_free(struct pts_stats *stats)
{
	if (!stats)
		return;
	pts_topology_free(stats->topology);
	pts_bystanders_release(&stats->bystanders);
	pts_table_clear(&stats->watched);
	pts_stats_source_release(&stats->source);
	pts_drop_fd(&stats->timer);
	free(stats);
}
