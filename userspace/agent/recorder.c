#include "agent/recorder.h"

#include "agent/attached.h"
#include "agent/counting.h"
#include "agent/launched.h"
#include "agent/markers.h"
#include "agent/process_polling.h"
#include "agent/procfs.h"
#include "agent/rank_stall.h"
#include "base/clock.h"
#include "base/system.h"

/* How long a record may be on its way to us, after what it speaks of has gone. */
#define GRACE_NS PTS_NS_PER_S
/* How long a sample may take to be written, after it got its time. */
#define IN_FLIGHT_NS (10 * PTS_NS_PER_MS)

static pts_chore_doer drain_process;

int pts_recorder_start(const struct pts_settings *settings, int wake_epoll,
		       struct pts_recorder **out, struct pts_err *err)
{
	PTS_AUTO(recorder) struct pts_recorder *recorder = calloc(1, sizeof(*recorder));

	if (!recorder)
		return pts_fail_memory(err);
	recorder->processes.log = recorder->stacks.log = &recorder->log;
	recorder->tasks.processes = &recorder->processes;
	recorder->processes.is_attached = settings->attaches;
	pts_timebase_init(&recorder->timebase);
	pts_costs_init(&recorder->costs, settings);
	recorder->stacks.counting = pts_counting_plan(settings, recorder->costs.interrupt_ns);
	sched_getaffinity(0, sizeof(recorder->own_cpus), &recorder->own_cpus);
	recorder->workers = pts_workers_new(drain_process, recorder);
	if (!recorder->workers)
		return pts_fail_memory(err);

	const struct pts_sampler_context context = { settings->job,	settings->rate_hz,
						     wake_epoll,	&recorder->tasks,
						     &recorder->stacks, &recorder->costs };
	int rc = pts_sampler_start(settings->sampler, &context, &recorder->sampler, err);
	/* It is too late to refuse the job, and another sampler is better than no record. */
	bool substitutes = rc && settings->job_is_running && settings->sampler != PTS_SAMPLER_AUTO;
	const struct pts_err refusal = *err;

	if (substitutes)
		rc = pts_sampler_start(PTS_SAMPLER_AUTO, &context, &recorder->sampler, err);
	if (rc)
		return rc;
	if (settings->attaches && recorder->sampler.kind == &pts_timer_sampler)
		return pts_wrap(err, -EPERM, "attach needs the perf or the ebpf sampler");

	struct pts_err no_probes;
	int probes_rc = pts_probes_start(recorder, &no_probes);

	if (probes_rc && !settings->job_is_running)
		return pts_fail(err, probes_rc, "--probe: %s", no_probes.text);
	rc = pts_node_log_create(&recorder->log, settings->folder, recorder->sampler.kind->name,
				 settings->rate_hz, err);
	if (rc)
		return rc;
	if (probes_rc)
		pts_node_log_note(&recorder->log, "A node set no probes: %s.", no_probes.text);
	if (substitutes)
		pts_node_log_note(&recorder->log, "A node used the %s sampler instead of %s: %s.",
				  recorder->sampler.kind->name,
				  pts_sampler_names[settings->sampler], refusal.text);
	recorder->processes.objects.writer = recorder->log.writer;
	recorder->series.writer = recorder->log.writer;
	pts_counting_begin(&recorder->stacks.counting, recorder->sampler.kind->reads_counters,
			   &recorder->log, &recorder->series);
	recorder->stats =
		pts_stats_start(settings, &recorder->series, &recorder->processes,
				!recorder->sampler.kind->sees_other_processes, wake_epoll);
	pts_pausing_start(recorder, settings);
	pts_steering_start(&recorder->steering, settings->folder, &recorder->log);
	pts_status_update(recorder);
	*out = PTS_MOVE(recorder);
	return 0;
}

void pts_recorder_free(struct pts_recorder *recorder)
{
	if (!recorder)
		return;
	pts_freeze_abandon(recorder, "an agent failed");
	pts_steering_stop(&recorder->steering);
	pts_status_writer_release(&recorder->status);
	pts_probes_free(recorder->probes);
	pts_workers_free(recorder->workers);
	free(recorder->chores.items);
	pts_counting_free(recorder->stacks.counting, &recorder->processes);
	pts_sampler_stop(&recorder->sampler);
	pts_task_events_release(&recorder->tasks);
	pts_stacks_release(&recorder->stacks);
	pts_processes_release(&recorder->processes);
	pts_stats_free(recorder->stats);
	pts_series_release(&recorder->series);
	pts_node_log_release(&recorder->log);
	free(recorder);
}

/* Finds a process that is known to be alive, or takes it in as it is now. */
static int obtain_process(struct pts_recorder *recorder, pid_t pid, struct pts_followed *out,
			  struct pts_err *err)
{
	int64_t now = pts_clock_ns(CLOCK_MONOTONIC);
	char name[PTS_TASK_NAME_SIZE + 1];

	pts_task_events_catch_up(&recorder->tasks, now);
	out->process = pts_processes_find(&recorder->processes, pid);
	out->is_new = !out->process || out->process->ended;
	if (!out->is_new)
		return 0;
	pts_read_line(name, sizeof(name), "/proc/%d/comm", pid);
	out->process = pts_processes_add(&recorder->processes, pid, NULL, name, now);
	if (!out->process)
		return pts_fail_memory(err);
	pts_procfs_refresh(out->process, now);
	out->process->is_older = recorder->processes.is_attached;
	return pts_task_events_follow(&recorder->tasks, out->process, err);
}

int pts_recorder_follow(struct pts_recorder *recorder, pid_t pid, int pidfd, struct pts_err *err)
{
	struct pts_followed followed = { .pidfd = pidfd };
	int rc = obtain_process(recorder, pid, &followed, err);

	pts_launched_identify(&recorder->processes);
	if (!rc)
		pts_counting_follow(recorder->stacks.counting, followed.process);
	rc = rc ?: recorder->sampler.kind->follow(recorder->sampler.self, &followed, err);
	if (!rc && followed.is_new && followed.process->is_older) {
		pts_attached_take_in(followed.process);
		pts_stats_look_at(recorder->stats, followed.process);
	}
	return rc;
}

static void locate_site(void *owner, uint64_t pc, int64_t time, int64_t *object, int64_t *address)
{
	struct pts_process *process = owner;
	struct pts_code code = { 0 };

	if (!pts_process_locate(process, pc, time, &code) && !process->ended) {
		pts_procfs_refresh(process, time);
		pts_process_locate(process, pc, INT64_MAX - 1, &code);
	}
	*object = pts_objects_id(&process->all->objects, code.owner);
	*address = (int64_t)code.address;
}

static uint32_t translate_tid(void *owner, uint32_t own_tid)
{
	return pts_procfs_translate_tid(owner, (pid_t)own_tid);
}

/* By Ctrl-Z or a debugger, say. Only a rank that stands still is worth the look. */
static bool is_stopped(const struct pts_process *process)
{
	const struct pts_stall *stall = pts_rank_reader_stall(process->rank);
	struct pts_task_status status;

	return stall && stall->still_ns >= PTS_NS_PER_S / 4 &&
	       pts_procfs_status(process->pid, process->pid, &status) &&
	       (status.state == 'T' || status.state == 't');
}

static void watch_rank(const struct pts_recorder *recorder, struct pts_process *process)
{
	pts_rank_reader_watch(process->rank,
			      process->ended ? process->end : pts_clock_ns(CLOCK_MONOTONIC),
			      pts_table_count(&process->threads),
			      pts_is_frozen(&recorder->freeze) || is_stopped(process));
}

static void close_rank(struct pts_recorder *recorder, struct pts_process *process)
{
	recorder->log.lost_events += pts_rank_reader_drain(process->rank);
	pts_rank_reader_count(process->rank, process->end);
	pts_rank_reader_log_stall(process->rank, process->end, PTS_STALL_AT_END);
	pts_rank_reader_finish(process->rank, process->end);
	pts_rank_reader_free(PTS_MOVE(process->rank));
}

int pts_recorder_add_rank(struct pts_recorder *recorder, pid_t pid, int pidfd, int memory_fd,
			  int64_t state_tls_offset, struct pts_err *err)
{
	struct pts_followed followed = { .pidfd = pidfd, .state_tls_offset = state_tls_offset };
	int rc = obtain_process(recorder, pid, &followed, err);

	if (rc)
		return rc;
	struct pts_process *process = followed.process;
	int64_t now = pts_clock_ns(CLOCK_MONOTONIC);

	if (process->rank) {
		/* One MPI program has exec'd another, which is a rank of its own. */
		pts_recorder_drain(recorder);
		process = pts_processes_add(&recorder->processes, pid, process,
					    pts_process_thread_name(process, pid), now);
		if (!process)
			return pts_fail_memory(err);
	}
	pts_procfs_refresh(process, now);
	pts_launched_identify(&recorder->processes);
	process->own_pid = pts_procfs_own_pid(pid);
	CPU_ZERO(&process->cpus); /* The launcher may have bound it since we looked. */
	process->rank_context = (struct pts_rank_context){
		process->writer, process->number, &recorder->timebase,
		locate_site,	 translate_tid,	  process,
	};
	if (recorder->sampler.kind->needs_call_history)
		process->rank_context.calls = &process->calls;
	process->rank_context.pauses = &process->pauses;
	followed.process = process;
	pts_costs_add_rank(process);
	pts_counting_follow(recorder->stacks.counting, process);
	rc = pts_rank_reader_open(memory_fd, &process->rank_context, &process->rank, err);
	if (!rc)
		pts_tuning_brief(recorder, process);
	pts_stats_look_at(recorder->stats, process);
	pts_probes_greet(recorder, pid, false);
	return rc ?: recorder->sampler.kind->follow(recorder->sampler.self, &followed, err);
}

void pts_recorder_end(struct pts_recorder *recorder, pid_t pid)
{
	int64_t now = pts_clock_ns(CLOCK_MONOTONIC);

	pts_task_events_catch_up(&recorder->tasks, now);
	struct pts_process *process = pts_processes_find(&recorder->processes, pid);

	pts_stats_look_at(recorder->stats, process);
	if (process)
		pts_process_end(process, now);
}

static void read_affinity(struct pts_process *process)
{
	if (!process->ended)
		sched_getaffinity(process->pid, sizeof(process->cpus), &process->cpus);
}

static void prepare_flush(struct pts_process *process)
{
	if (process->rank) {
		int64_t now = pts_clock_ns(CLOCK_MONOTONIC);

		pts_rank_reader_open_calls(process->rank, now);
		pts_rank_reader_log_stall(process->rank, now, PTS_STALL_AT_FLUSH);
		pts_rank_reader_count(process->rank, now);
	}
	pts_writer_seal(process->writer);
	pts_writer_forget_threads(process->writer, &process->threads);
	pts_call_history_forget_threads(&process->calls, &process->threads);
}

/*
 * Runs on a worker, beside those of other processes. Sites come before the samples that name them,
 * and a rank's last samples before its end.
 */
static void drain_process(void *context, void *subject)
{
	struct pts_recorder *recorder = context;
	struct pts_process *process = subject;
	int64_t start = recorder->round.start, cpu_ns = pts_clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (process->rank)
		recorder->log.lost_events += pts_rank_reader_drain(process->rank);
	if (recorder->round.is_thorough && !pts_task_events_are_open(&recorder->tasks))
		pts_polling_look_closely(process);
	recorder->sampler.kind->drain(recorder->sampler.self, process, start,
				      recorder->round.is_thorough);
	pts_counting_tidy(recorder->stacks.counting, process, start - IN_FLIGHT_NS);
	if (process->markers)
		pts_markers_drain(recorder, process);
	pts_costs_log(&recorder->costs, process);
	process->inbox.count = 0;
	process->asks_for_drain = false;
	pts_call_history_forget_before(&process->calls, start - IN_FLIGHT_NS);
	if (process->rank)
		watch_rank(recorder, process);
	if (process->rank && process->ended && process->end <= start)
		close_rank(recorder, process);
	if (recorder->round.flushes)
		prepare_flush(process);
	if (process->rank || recorder->round.is_thorough)
		read_affinity(process);
	process->drain_cpu_ns += pts_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
}

static void add_chore(struct pts_recorder *recorder, struct pts_process *process)
{
	struct pts_chore *chore = PTS_PUSH(&recorder->chores);

	if (!chore) {
		drain_process(recorder, process);
		return;
	}
	if (!CPU_COUNT(&process->cpus))
		read_affinity(process);
	chore->subject = process;
	/* A launcher or a script has too little to be worth waking a worker. */
	if (pts_process_is_rank(process) || !CPU_EQUAL(&process->cpus, &recorder->own_cpus))
		chore->cpus = &process->cpus;
}

static void run_round(struct pts_recorder *recorder, bool is_thorough, bool flushes)
{
	const struct pts_sampler *sampler = &recorder->sampler;
	int64_t start = recorder->round.start = pts_clock_ns(CLOCK_MONOTONIC);

	recorder->round.is_thorough = is_thorough;
	recorder->round.flushes = flushes;
	pts_costs_begin_round(&recorder->costs, start, flushes);
	sampler->kind->thin(sampler->self, recorder->costs.governor.samples.factor);
	pts_frames_make_room(&recorder->stacks.frames);
	pts_task_events_catch_up(&recorder->tasks, start);
	pts_launched_identify(&recorder->processes);
	pts_attached_find_ranks(&recorder->processes);
	pts_probes_tick(recorder, flushes);
	sampler->kind->collect(sampler->self, start);
	recorder->chores.count = 0;
	PTS_TABLE_EACH(struct pts_process, process, &recorder->processes.by_number)
		if (is_thorough || process->rank || process->markers || process->inbox.count ||
		    sampler->kind->needs_every_process)
			add_chore(recorder, process);
	pts_workers_run(recorder->workers, recorder->chores.items, recorder->chores.count);
	sampler->kind->settle(sampler->self, start);
	pts_costs_end_round(&recorder->costs, &recorder->processes);
}

void pts_recorder_drain(struct pts_recorder *recorder)
{
	run_round(recorder, false, false);
}

void pts_recorder_detach(struct pts_recorder *recorder)
{
	pts_recorder_drain(recorder);
	PTS_TABLE_EACH(struct pts_process, process, &recorder->processes.by_number) {
		pts_stats_look_at(recorder->stats, process);
		pts_attached_let_go(process, recorder->round.start);
	}
}

bool pts_recorder_can_wait(const struct pts_recorder *recorder)
{
	const struct pts_sampler *sampler = &recorder->sampler;

	return !pts_probes_are_set(recorder->probes) &&
	       pts_counting_can_wait(recorder->stacks.counting, &recorder->tasks) &&
	       sampler->kind->can_wait && sampler->kind->can_wait(sampler->self) &&
	       pts_costs_can_wait(&recorder->costs, &recorder->processes);
}

void pts_recorder_hear(struct pts_recorder *recorder, pid_t pid)
{
	struct pts_process *process = pts_processes_find(&recorder->processes, pid);

	if (process)
		process->asks_for_drain = true;
}

void pts_recorder_relieve(struct pts_recorder *recorder)
{
	/* A history of calls can be forgotten only once the samples of its time have been taken. */
	if (recorder->sampler.kind->needs_call_history) {
		pts_recorder_drain(recorder);
		return;
	}
	recorder->round.start = pts_clock_ns(CLOCK_MONOTONIC);
	recorder->round.is_thorough = recorder->round.flushes = recorder->costs.logs = false;
	pts_task_events_catch_up(&recorder->tasks, recorder->round.start);
	recorder->chores.count = 0;
	PTS_TABLE_EACH(struct pts_process, process, &recorder->processes.by_number)
		if (process->asks_for_drain && !process->ended)
			add_chore(recorder, process);
	pts_workers_run(recorder->workers, recorder->chores.items, recorder->chores.count);
}

static void run_thorough_round(struct pts_recorder *recorder, bool flushes)
{
	int64_t start = pts_clock_ns(CLOCK_MONOTONIC);

	run_round(recorder, true, flushes);
	if (!pts_task_events_are_open(&recorder->tasks))
		pts_polling_find_children(&recorder->processes);
	if (recorder->sampler.kind->tidy)
		recorder->sampler.kind->tidy(recorder->sampler.self, start);
	pts_processes_forget_before(&recorder->processes, start - GRACE_NS);
}

int pts_recorder_flush(struct pts_recorder *recorder, bool last, struct pts_err *err)
{
	if (last)
		pts_probes_conclude(recorder);
	if (last && recorder->sampler.kind->conclude)
		recorder->sampler.kind->conclude(recorder->sampler.self);
	run_thorough_round(recorder, true);
	if (recorder->sampler.kind->flush)
		recorder->sampler.kind->flush(recorder->sampler.self);
	pts_counting_flush(recorder->stacks.counting);

	int rc = pts_node_log_flush(&recorder->log, last, err);

	pts_costs_note_flush(&recorder->costs, &recorder->processes);
	return rc;
}

/* The job may be killed with its agents at any moment, and the log should then tell why. */
static bool some_rank_stalls(const struct pts_recorder *recorder)
{
	PTS_TABLE_EACH(struct pts_process, process, &recorder->processes.by_number)
		if (process->rank && pts_rank_reader_has_news(process->rank))
			return true;
	return false;
}

int pts_recorder_keep_up(struct pts_recorder *recorder, struct pts_err *err)
{
	if (pts_costs_flush_is_due(&recorder->costs, &recorder->processes) ||
	    some_rank_stalls(recorder))
		return pts_recorder_flush(recorder, false, err);
	run_thorough_round(recorder, false);
	return 0;
}
