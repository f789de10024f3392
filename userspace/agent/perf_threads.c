#include "agent/perf_threads.h"

#include <sys/param.h>

#include "agent/attached.h"
#include "agent/perf_rings.h"
#include "agent/procfs.h"
#include "base/clock.h"
#include "mpi-shim/hash.h"
#include "mpi-shim/state.h"

/* A rank that yields can switch a million times a second; shorter intervals are pooled. */
#define LEAST_OFF_CPU_NS PTS_NS_PER_MS

enum activity {
	OUTSIDE_MPI,
	IN_TIMED_CALL,
	IN_UNTIMED_CALL,
	ACTIVITIES
};

/* The kernel gives a thread one on each CPU. */
struct clock {
	int64_t unsampled_ns; /* Since its last tick. */
	uint32_t state_when_due;
};

struct thread {
	struct pts_perf_place last; /* It is accounted for up to this time. */
	bool running, preempted;
	uint32_t guess;			  /* The untraced call that it was last seen in, or 0. */
	int64_t pooled_ns[ACTIVITIES][2]; /* Time off the CPU not yet logged, by preempted. */
	PTS_ARRAY(struct clock) clocks;
	int64_t drift_ns; /* By how much its samples have been late, in all. */
	uint64_t turn;	  /* Counts its samples, from a start that is as good as random. */
};

/* Where there is no stack to tell. Polls spin or yield; what sleeps is the work between them. */
static uint32_t likely_state(const struct pts_perf_threads *all, const struct thread *thread,
			     int64_t time, bool asleep)
{
	struct pts_call_moment call =
		pts_call_history_at(&all->process->calls, thread->last.tid, time);

	if (call.in_polls)
		return asleep ? 0 : call.state_in_polls;
	return call.state ?: thread->guess;
}

/*
 * Between threads whose events are clones, the kernel hands the running clock on at a switch, and
 * a thread's samples no longer match its time. Opening any event on a thread ends that.
 */
static void give_own_clocks(pid_t tid)
{
	const struct perf_event_attr idle = { .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_DUMMY,
					      .exclude_kernel = 1 };
	struct pts_err ignored; /* The thread has ended already. */

	pts_perf_event_try(idle, tid, &ignored);
}

static struct thread *obtain(struct pts_perf_threads *all, const struct pts_perf_place *place)
{
	bool is_new;
	struct thread *thread = pts_table_obtain(&all->process->accounts, &place->tid,
						 sizeof(place->tid), sizeof(*thread), &is_new);

	if (!thread)
		return NULL;
	if (is_new) {
		thread->last = *place;
		thread->turn = pts_hash(place->tid, place->time);
		give_own_clocks(place->tid);
	}
	size_t cpus = thread->clocks.count, needed = (size_t)place->cpu + 1;

	return needed <= cpus || PTS_EXTEND(&thread->clocks, needed - cpus) ? thread : NULL;
}

void pts_perf_threads_release_account(void *account)
{
	struct thread *thread = account;

	free(thread->clocks.items);
}

static void forget(struct pts_perf_threads *all, struct thread *thread)
{
	pts_perf_threads_release_account(thread);
	pts_table_remove(&all->process->accounts, thread);
}

static bool keeps_next_sample(const struct pts_perf_threads *all, struct thread *thread)
{
	return thread->turn++ % all->thinning == 0;
}

static void log_system_time(struct pts_perf_threads *all, struct thread *thread, int64_t time,
			    int64_t ns, uint32_t state)
{
	struct pts_sample sample = { all->process, thread->last.tid,   thread->last.cpu,
				     time,	   ns * all->thinning, state };

	if (keeps_next_sample(all, thread))
		pts_stacks_record(all->stacks, &sample);
}

/* Runs a clock that is short of a mark up to it. False if time came first. */
static bool run_clock(struct thread *thread, struct clock *clock, int64_t mark, int64_t time)
{
	int64_t step = MIN(mark - clock->unsampled_ns, time - thread->last.time);

	clock->unsampled_ns += step;
	thread->last.time += step;
	return clock->unsampled_ns == mark;
}

/* A tick that is half a period overdue found the thread in the kernel. */
static void run_until(struct pts_perf_threads *all, struct thread *thread, int64_t time)
{
	struct clock *clock = &thread->clocks.items[thread->last.cpu];
	const int64_t period = all->period_ns;

	while (thread->running && thread->last.time < time) {
		if (clock->unsampled_ns < period) {
			if (run_clock(thread, clock, period, time))
				clock->state_when_due =
					likely_state(all, thread, thread->last.time, false);
		} else if (run_clock(thread, clock, period + period / 2, time)) {
			clock->unsampled_ns -= period;
			log_system_time(all, thread, thread->last.time, period,
					clock->state_when_due);
		}
	}
}

/* A sample tells where the kernel's clock stands; ours also counts the switches themselves. */
static void set_clock(struct pts_perf_threads *all, struct thread *thread)
{
	struct clock *clock = &thread->clocks.items[thread->last.cpu];

	thread->drift_ns += clock->unsampled_ns - all->period_ns;
	clock->unsampled_ns = 0;
	if (thread->drift_ns < all->period_ns)
		return;
	thread->drift_ns -= all->period_ns;
	log_system_time(all, thread, thread->last.time, all->period_ns,
			likely_state(all, thread, thread->last.time, false));
}

/* Also for a thread whose arrival was lost, or came before we followed it. */
static struct thread *run_to(struct pts_perf_threads *all, const struct pts_perf_place *place)
{
	struct thread *thread = obtain(all, place);

	if (!thread)
		return NULL;
	if (thread->last.cpu == place->cpu)
		run_until(all, thread, place->time);
	thread->last = *place;
	thread->running = true;
	return thread;
}

static void log_absence(struct pts_perf_threads *all, struct thread *thread, int64_t end)
{
	struct pts_process *process = all->process;
	int64_t duration = end - thread->last.time;

	if (duration <= 0)
		return;
	uint32_t state = likely_state(all, thread, end - duration / 2, !thread->preempted);

	/* A rank that yields its CPU does so in its first poll too. */
	if (!state && thread->preempted)
		state = pts_call_history_poll_after(&process->calls, thread->last.tid, end);
	enum activity activity = state & PTS_STATE_TIMED ? IN_TIMED_CALL
				 : state		 ? IN_UNTIMED_CALL
							 : OUTSIDE_MPI;
	int64_t *pool = &thread->pooled_ns[activity][thread->preempted];

	*pool += duration;
	if (*pool < LEAST_OFF_CPU_NS * all->thinning)
		return;
	if (process->attached)
		state = pts_attached_see_absence(process, thread->last.tid, end, *pool,
						 thread->preempted ? PTS_LEFT_RUNNABLE
								   : PTS_LEFT_ASLEEP);
	pts_process_log_off_cpu(process, thread->last.tid, end, *pool, state, thread->preempted);
	*pool = 0;
}

void pts_perf_threads_arrive(struct pts_perf_threads *all, const struct pts_perf_place *place)
{
	struct thread *thread = obtain(all, place);

	if (!thread)
		return;
	if (!thread->running)
		log_absence(all, thread, place->time);
	thread->last = *place;
	thread->running = true;
}

void pts_perf_threads_leave(struct pts_perf_threads *all, const struct pts_perf_place *place,
			    bool preempted)
{
	struct thread *thread = run_to(all, place);

	if (!thread)
		return;
	thread->running = false;
	thread->preempted = preempted;
	/* Untimed calls spin or yield. What the thread was seen in is no guide to where it sleeps.
	 */
	if (!preempted)
		thread->guess = 0;
}

void pts_perf_threads_end(struct pts_perf_threads *all, const struct pts_perf_place *place)
{
	struct thread *thread = run_to(all, place);

	if (!thread)
		return;
	/* A thread that lives for less than a period is never sampled; many such add up. */
	PTS_EACH(clock, &thread->clocks)
		thread->drift_ns += clock->unsampled_ns;
	if (thread->drift_ns > 0)
		log_system_time(all, thread, place->time, thread->drift_ns, 0);
	forget(all, thread);
}

void pts_perf_threads_sample(struct pts_perf_threads *all, const struct pts_perf_place *place,
			     struct pts_sample *sample)
{
	struct thread *thread = run_to(all, place);

	sample->process = all->process;
	if (!thread) {
		all->stacks->log->lost_samples++;
		return;
	}
	struct pts_call_history *calls = &sample->process->calls;
	struct pts_call_moment call = pts_call_history_at(calls, place->tid, place->time);

	sample->tid = place->tid;
	sample->cpu = place->cpu;
	sample->time = place->time;
	sample->weight_ns = all->period_ns * all->thinning;
	sample->state = call.state;
	set_clock(all, thread);
	if (!keeps_next_sample(all, thread))
		return;
	pts_stacks_record(all->stacks, sample);
	thread->guess = call.state || call.in_polls ? 0 : sample->site;
	if (call.in_polls)
		pts_call_history_see_in_polls(calls, place->tid, sample->site);
}

void pts_perf_threads_lose(struct pts_perf_threads *all, const struct pts_perf_place *place)
{
	/* Nothing is known of the gap, so none of it is given to the kernel. */
	PTS_TABLE_EACH(struct thread, thread, &all->process->accounts)
		if (thread->last.cpu == place->cpu && thread->running)
			thread->last.time = place->time;
}

void pts_perf_threads_peek(struct pts_perf_threads *all, int64_t now)
{
	PTS_TABLE_EACH(struct thread, thread, &all->process->accounts) {
		run_until(all, thread, now);
		if (all->process->attached)
			continue;
		thread->guess = pts_call_history_at(&all->process->calls, thread->last.tid, now)
					.untimed_state;
	}
}

void pts_perf_threads_pause(struct pts_perf_threads *all, int64_t now)
{
	PTS_TABLE_EACH(struct thread, thread, &all->process->accounts) {
		if (thread->running)
			continue;
		log_absence(all, thread, now);
		thread->last.time = now;
	}
}

/* The kernel's clocks go on where they stopped, and so do ours. */
void pts_perf_threads_resume(struct pts_perf_threads *all, int64_t now)
{
	struct pts_process *process = all->process;
	struct pts_task_status status;

	PTS_TABLE_EACH(struct thread, thread, &process->accounts)
		if (!pts_table_find(&process->threads, &thread->last.tid, sizeof(pid_t)))
			forget(all, thread);
	PTS_TABLE_EACH(struct pts_thread, listed, &process->threads) {
		struct thread *thread =
			obtain(all, &(struct pts_perf_place){ process->pid, listed->tid, 0, now });

		if (!thread)
			continue;
		thread->last.time = now;
		thread->guess = 0;
		thread->preempted = pts_procfs_status(process->pid, listed->tid, &status) &&
				    status.state == 'R';
		/* One that has a CPU shows that by its next record, which is then no arrival. */
		thread->running = false;
	}
}

void pts_perf_threads_restart_clocks(struct pts_process *process)
{
	PTS_TABLE_EACH(struct thread, thread, &process->accounts) {
		PTS_EACH(clock, &thread->clocks) {
			thread->drift_ns += clock->unsampled_ns;
			clock->unsampled_ns = 0;
		}
	}
}
