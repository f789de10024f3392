#include "agent/timer_threads.h"

#include <sys/param.h>

#include "agent/procfs.h"
#include "base/clock.h"
#include "mpi-shim/state.h"

#define LEAST_OFF_CPU_NS PTS_NS_PER_MS
#define SILENCE_NS (50 * PTS_NS_PER_MS)
/* A timer fires at the first tick of the kernel that finds its thread running. */
#define LATENESS_NS (60 * PTS_NS_PER_MS)
/* On a crowded CPU, many turns can pass between ticks. After this long we give up waiting. */
#define OUT_OF_REACH_NS (200 * PTS_NS_PER_MS)

struct reading {
	int64_t time, cpu_clock_ns;
	uint32_t untimed_state;
	bool slept;
};

struct thread {
	pid_t tid;
	int cpu;
	int64_t time, cpu_clock_ns, sleeps; /* At the latest reading. */
	struct pts_traced_time traced;
	bool has_ended;
	int silences; /* How often we have given up waiting since its last sample. */
	/* Not yet logged. */
	int64_t unsampled_ns, off_ns, off_outside_calls_ns;
	int64_t logged_until;
};

static int64_t clamp(int64_t value, int64_t low, int64_t high)
{
	return MIN(MAX(value, low), high);
}

static int64_t sum_of(struct pts_traced_time time)
{
	return time.timed_ns + time.polls_ns;
}

/* A thread that is met for the first time is taken to have run without a pause. */
static struct thread *obtain(struct pts_process *process, pid_t tid, const struct reading *reading)
{
	bool is_new;
	struct thread *thread =
		pts_table_obtain(&process->accounts, &tid, sizeof(tid), sizeof(*thread), &is_new);

	if (!thread || !is_new)
		return thread;
	int64_t age = MAX(reading->time - process->start, 0) + LATENESS_NS;
	int64_t ran = clamp(reading->cpu_clock_ns, 0, age);

	*thread = (struct thread){
		.tid = tid,
		.time = reading->time - ran,
		.logged_until = reading->time - ran,
		.cpu_clock_ns = reading->cpu_clock_ns - ran,
		.traced = pts_call_history_at(&process->calls, tid, reading->time).before,
	};
	return thread;
}

/* What was not outside is shared among timed calls and runs of polls by their wall times. */
static void log_absence(struct pts_process *process, const struct thread *thread,
			const struct reading *reading, const struct pts_call_moment *call,
			int64_t outside_ns)
{
	double timed = (double)(call->before.timed_ns - thread->traced.timed_ns);
	double polls = (double)(call->before.polls_ns - thread->traced.polls_ns);
	int64_t inside_ns = thread->off_ns - outside_ns;
	int64_t polls_ns =
		polls > 0 ? (int64_t)((double)inside_ns * polls / (polls + MAX(timed, 0))) : 0;
	bool is_inside = call->state || call->in_polls;
	int64_t left = is_inside && call->since > thread->time ? call->since : reading->time;

	if (outside_ns)
		pts_process_log_off_cpu(process, thread->tid, left, outside_ns,
					is_inside ? 0 : reading->untimed_state, !reading->slept);
	if (polls_ns)
		pts_process_log_off_cpu(process, thread->tid, call->state ? left : reading->time,
					polls_ns, call->state_in_polls, !reading->slept);
	/* Events have the time of timed calls, so nothing is lost if the call is not known. */
	if (call->state && inside_ns > polls_ns)
		pts_process_log_off_cpu(process, thread->tid, reading->time, inside_ns - polls_ns,
					call->state, !reading->slept);
}

/*
 * The wall time outside traced calls is known exactly. Less the CPU time there, which is all or
 * nothing by the state at the reading, it is the time off the CPU there. That is right on average,
 * so what does not fit is carried over.
 */
static void account(const struct pts_timer_threads *all, struct pts_process *process,
		    struct thread *thread, const struct reading *reading)
{
	const int64_t noise = 4 * all->period_ns + LATENESS_NS;
	struct pts_call_moment call =
		pts_call_history_at(&process->calls, thread->tid, reading->time);
	int64_t wall = MAX(reading->time - thread->time, 0), outside = 0;
	int64_t busy = clamp(reading->cpu_clock_ns - thread->cpu_clock_ns, 0, wall + LATENESS_NS);
	int64_t in_calls = clamp(sum_of(call.before) - sum_of(thread->traced), 0, wall);

	thread->unsampled_ns += busy;
	thread->off_ns += wall - busy;
	thread->off_outside_calls_ns += wall - in_calls - (call.state || call.in_polls ? 0 : busy);
	if (thread->off_ns >= LEAST_OFF_CPU_NS * all->thinning) {
		outside = clamp(thread->off_outside_calls_ns, MAX(thread->off_ns - in_calls, 0),
				thread->off_ns);
		outside = MIN(outside, wall - in_calls);
		log_absence(process, thread, reading, &call, outside);
		thread->off_ns = 0;
	}
	thread->off_outside_calls_ns = clamp(thread->off_outside_calls_ns - outside, -noise, noise);
	thread->time += wall;
	thread->cpu_clock_ns += busy;
	thread->traced = call.before;
}

/* Logs all but so much of the unsampled time, spread over the time since the last sample. */
static void give_to_system(struct pts_timer_threads *all, struct pts_process *process,
			   struct thread *thread, int64_t kept_ns, uint32_t state)
{
	int64_t ns = thread->unsampled_ns - kept_ns;

	for (int64_t rows = MAX(ns / all->period_ns, 1); ns > 0 && rows; rows--) {
		struct pts_sample sample = { process, thread->tid, thread->cpu };

		thread->logged_until += (thread->time - thread->logged_until) / rows;
		sample.time = thread->logged_until;
		sample.weight_ns = ns / rows;
		sample.state = state;
		pts_stacks_record(all->stacks, &sample);
		thread->unsampled_ns -= sample.weight_ns;
		ns -= sample.weight_ns;
	}
}

uint64_t pts_timer_threads_sample(struct pts_timer_threads *all, struct pts_sample *sample,
				  int64_t cpu_clock_ns, int64_t sleeps)
{
	struct reading reading = { sample->time, cpu_clock_ns };
	struct thread *thread = obtain(sample->process, sample->tid, &reading);

	if (!thread) {
		all->stacks->log->lost_samples++;
		return 0;
	}
	/* Untimed calls spin or yield. Where a thread runs is no guide to where it has slept. */
	reading.slept = sleeps != thread->sleeps;
	if (!reading.slept && !(sample->state & PTS_STATE_TIMED))
		reading.untimed_state = sample->state;
	if (pts_call_history_at(&sample->process->calls, sample->tid, sample->time).in_polls)
		pts_call_history_see_in_polls(&sample->process->calls, sample->tid, sample->state);
	account(all, sample->process, thread, &reading);
	thread->sleeps = sleeps;
	thread->cpu = sample->cpu;
	thread->silences = 0;
	thread->has_ended = !sample->weight_ns;
	/* A tick that was held up must not bring back time that the system has been given. */
	sample->weight_ns = MIN(sample->weight_ns, MAX(thread->unsampled_ns, all->period_ns));
	thread->unsampled_ns -= sample->weight_ns;
	if (thread->has_ended || thread->unsampled_ns >= 2 * all->period_ns)
		give_to_system(all, sample->process, thread, thread->has_ended ? 0 : all->period_ns,
			       0);
	sample->time = thread->logged_until = thread->time;
	return thread->has_ended ? 0 : pts_stacks_record(all->stacks, sample);
}

static struct thread *read_thread(struct pts_process *process, pid_t tid, int64_t now,
				  struct reading *reading)
{
	struct pts_task_status status;

	if (!pts_procfs_status(process->pid, tid, &status))
		return NULL;
	*reading = (struct reading){ now, pts_procfs_cpu_clock(process->pid, tid) ?: status.cpu_ns,
				     pts_call_history_at(&process->calls, tid, now).untimed_state,
				     status.state != 'R' };
	return obtain(process, tid, reading);
}

void pts_timer_threads_adopt(struct pts_process *process)
{
	int64_t now = pts_clock_ns(CLOCK_MONOTONIC);
	struct reading reading;

	PTS_TABLE_EACH(struct pts_thread, listed, &process->threads) {
		struct thread *thread = read_thread(process, listed->tid, now, &reading);

		if (!thread)
			continue;
		thread->time = thread->logged_until = now;
		thread->cpu_clock_ns = reading.cpu_clock_ns;
	}
}

static void look_at(struct pts_timer_threads *all, struct pts_process *process, pid_t tid,
		    int64_t now)
{
	struct reading reading;
	struct thread *thread = read_thread(process, tid, now, &reading);

	if (!thread)
		return;
	account(all, process, thread, &reading);
	if (thread->unsampled_ns < all->period_ns + OUT_OF_REACH_NS)
		return;
	thread->silences++;
	give_to_system(all, process, thread, 0,
		       pts_call_history_at(&process->calls, tid, now).state
			       ?: reading.untimed_state);
	if (thread->silences > 1 && !pts_procfs_is_other_host(process->pid))
		pts_node_log_note(
			all->stacks->log,
			"The timer sampler could not reach a thread of %s, so its time is "
			"under [system]: the program may be static, or use SIGURG itself. "
			"ptsample doctor tells how to get another sampler.",
			pts_process_thread_name(process, process->pid));
}

static bool is_due(const struct pts_process *process, pid_t tid, int64_t now, bool at_all)
{
	const struct thread *thread = pts_table_find(&process->accounts, &tid, sizeof(tid));

	if (thread && (thread->has_ended || now - thread->time < SILENCE_NS))
		return false;
	return at_all || (thread && thread->silences) || tid == process->pid ||
	       pts_call_history_at(&process->calls, tid, now).calls_mpi;
}

static void close_books(struct pts_timer_threads *all, struct pts_process *process)
{
	PTS_TABLE_EACH(struct thread, thread, &process->accounts) {
		if (pts_table_find(&process->threads, &thread->tid, sizeof(thread->tid)))
			continue;
		give_to_system(all, process, thread, 0, 0);
		pts_table_remove(&process->accounts, thread);
	}
}

void pts_timer_threads_look(struct pts_timer_threads *all, struct pts_process *process, int64_t now,
			    bool at_all)
{
	PTS_TABLE_EACH(struct pts_thread, thread, &process->threads)
		if (is_due(process, thread->tid, now, at_all))
			look_at(all, process, thread->tid, now);
	if (at_all)
		close_books(all, process);
}

void pts_timer_threads_pause(struct pts_timer_threads *all, struct pts_process *process)
{
	int64_t now = pts_clock_ns(CLOCK_MONOTONIC);

	PTS_TABLE_EACH(struct pts_thread, thread, &process->threads)
		look_at(all, process, thread->tid, now);
}
