#include "agent/counting.h"

#include <stdatomic.h>
#include <sys/param.h>

#include "agent/counting_node.h"
#include "agent/counting_sets.h"
#include "base/clock.h"
#include "base/system.h"
#include "counters/client.h"
#include "counters/perf_events.h"
#include "counters/units.h"

/* A new thread has had its first sample by then, if it works. */
#define NEW_THREAD_NS (300 * PTS_NS_PER_MS)

_Static_assert(PTS_MAX_COUNTERS == PTS_BPF_MAX_EVENTS, "both sides have room for all");

struct pts_counting {
	struct pts_plan plan;
	struct pts_err lack; /* Why there is no plan. */
	bool was_asked;
	uint32_t per_thread;
	size_t indexes[PTS_MAX_COUNTERS]; /* In the plan, of each event of a thread. */
	int64_t period_ns, interrupt_ns, kernel_clock_offset;
	int64_t turn_ns; /* How long events keep counters that others wait for. */
	struct pts_counting_reader reader;
	_Atomic bool slot_is_taken[PTS_BPF_COUNTED_THREADS];
	struct pts_counting_node node;
	struct pts_node_log *log;
};

struct thread {
	int64_t opened_at; /* INT64_MAX if that failed. */
	bool has_slot, is_gone;
	struct pts_loader_count place;
	int fds[PTS_MAX_COUNTERS];
	size_t fd_count;
	struct pts_counting_sets sets;
	struct pts_event_totals latest[PTS_MAX_COUNTERS], charged[PTS_MAX_COUNTERS];
	uint64_t charged_ns;
	size_t node_pauses; /* Their edges, as of its last sample. */
};

static int64_t read_turn_ns(void)
{
	char line[16];

	pts_read_line(line, sizeof(line), PTS_UNITS_FOLDER "/cpu/perf_event_mux_interval_ms");
	return (strtol(line, NULL, 10) ?: 1) * PTS_NS_PER_MS;
}

struct pts_counting *pts_counting_plan(const struct pts_settings *settings, int64_t interrupt_ns)
{
	struct pts_counting *counting = calloc(1, sizeof(*counting));

	if (!counting)
		return NULL;
	bool is_off = settings->events && !strcmp(settings->events, PTS_NO_EVENTS);

	counting->was_asked = settings->events && !is_off;
	counting->period_ns = PTS_NS_PER_S / settings->rate_hz;
	counting->interrupt_ns = interrupt_ns;
	if (is_off)
		pts_err_set(&counting->lack, "turned off with -e " PTS_NO_EVENTS);
	else if (!settings->events && pts_perf_events_lack_pmu())
		pts_err_set(&counting->lack, PTS_NO_PMU);
	else if (settings->sampler != PTS_SAMPLER_TIMER &&
		 !pts_events_plan(settings->events, &counting->plan, &counting->lack) &&
		 *counting->plan.left_out)
		pts_err_set(&counting->lack, "cannot count %s", counting->plan.left_out);
	for (size_t i = 0; i < counting->plan.event_count; i++)
		if (!counting->plan.events[i].of_node)
			counting->indexes[counting->per_thread++] = i;
	return counting;
}

uint32_t pts_counting_per_thread(const struct pts_counting *counting)
{
	return counting ? counting->per_thread : 0;
}

const char *pts_counting_name(const struct pts_counting *counting, size_t index)
{
	return counting && index < counting->plan.event_count ? counting->plan.events[index].name
							      : NULL;
}

int64_t pts_counting_switch_ns(const struct pts_counting *counting)
{
	return counting ? counting->plan.switch_ns : 0;
}

bool pts_counting_can_wait(const struct pts_counting *counting, const struct pts_task_events *tasks)
{
	return !pts_counting_per_thread(counting) ||
	       pts_task_events_are_quiet(tasks, pts_clock_ns(CLOCK_MONOTONIC) - NEW_THREAD_NS);
}

void pts_counting_read_by(struct pts_counting *counting, struct pts_counting_reader reader)
{
	if (counting)
		counting->reader = reader;
}

static void log_plan(const struct pts_plan *plan, struct pts_writer *writer)
{
	int64_t now = pts_clock_ns(CLOCK_MONOTONIC);

	for (size_t i = 0; i < plan->event_count; i++)
		pts_writer_append(writer, pts_stream_of(PTS_KIND_COUNTER, 0),
				  &(struct pts_counter_row){ now, (int64_t)i,
							     plan->events[i].of_node,
							     pts_text(plan->events[i].name) });
	for (size_t i = 0; i < plan->metric_count; i++)
		pts_writer_append(writer, pts_stream_of(PTS_KIND_FORMULA, 0),
				  &(struct pts_formula_row){ now, pts_text(plan->metrics[i].name),
							     pts_text(plan->metrics[i].formula) });
}

void pts_counting_begin(struct pts_counting **pointer, bool can_count, struct pts_node_log *log,
			struct pts_series_set *series)
{
	struct pts_counting *counting = *pointer;

	if (!counting)
		return;
	if (!can_count &&
	    (counting->was_asked || !*counting->lack.text || counting->plan.metric_count))
		pts_err_set(&counting->lack, PTS_TIMER_CANNOT_COUNT);
	if (*counting->lack.text)
		pts_series_lack(series, "counters", "%s", counting->lack.text);
	if (*counting->lack.text && counting->was_asked)
		pts_node_log_note(log, "A node lacks counts of -e: %s.", counting->lack.text);
	if (!can_count || !counting->plan.event_count) {
		free(PTS_MOVE(*pointer));
		return;
	}
	counting->log = log;
	counting->turn_ns = read_turn_ns();
	counting->kernel_clock_offset = pts_time_namespace_offset();
	log_plan(&counting->plan, log->writer);
	pts_counting_node_open(&counting->node, &counting->plan, log);
}

void pts_counting_flush(struct pts_counting *counting)
{
	if (counting)
		pts_counting_node_log(&counting->node, counting->log->writer);
}

static void close_events(struct pts_counting *counting, struct thread *thread)
{
	struct pts_err ignored; /* The loader has ended, and holds nothing. */

	if (thread->has_slot) {
		counting->reader.hand_over(counting->reader.self, thread->place, -1, &ignored);
		counting->slot_is_taken[thread->place.slot] = false;
		thread->has_slot = false;
	}
	while (thread->fd_count)
		close(thread->fds[--thread->fd_count]);
	pts_counting_sets_release(&thread->sets);
}

static int hand_over(struct pts_counting *counting, struct thread *thread, struct pts_err *err)
{
	int rc = 0;

	while (atomic_exchange(&counting->slot_is_taken[thread->place.slot], true))
		if (++thread->place.slot == PTS_BPF_COUNTED_THREADS)
			return pts_fail(err, -ENOSPC, "a node counts %d threads at most",
					PTS_BPF_COUNTED_THREADS);
	thread->has_slot = true;
	for (uint32_t i = 0; !rc && i < thread->fd_count; i++) {
		thread->place.event = i;
		rc = counting->reader.hand_over(counting->reader.self, thread->place,
						thread->fds[i], err);
	}
	return rc;
}

static int open_events(struct pts_counting *counting, struct thread *thread, pid_t tid,
		       struct pts_err *err)
{
	thread->place.tid = tid;
	thread->sets.period_ns = counting->period_ns;
	while (thread->fd_count < counting->per_thread) {
		const struct pts_planned_event *event =
			&counting->plan.events[counting->indexes[thread->fd_count]];
		int fd = counting->reader.hand_over
				 ? pts_perf_events_open(event->attr, tid, -1, -1)
				 : pts_counting_sets_add(&thread->sets, &event->attr, tid);

		if (fd < 0)
			return pts_fail(err, fd, "cannot open %s: %m%s", event->name,
					fd == -ENOBUFS	? "; raise ulimit -l"
					: fd == -EMFILE ? "; raise ulimit -Hn"
					: fd == -EINVAL ? "; name fewer events, or in another order"
							: "");
		thread->fds[thread->fd_count++] = fd;
	}
	pts_counting_sets_start(&thread->sets);
	return counting->reader.hand_over ? hand_over(counting, thread, err) : 0;
}

/* NULL for a thread that has ended uncounted: its tid may be another's by now. */
static struct thread *obtain(struct pts_counting *counting, struct pts_process *process, pid_t tid)
{
	struct thread *thread = pts_table_find(&process->counted, &tid, sizeof(tid));
	struct pts_err err;

	if (thread || process->ended || !pts_table_find(&process->threads, &tid, sizeof(tid)))
		return thread;
	thread = pts_table_obtain(&process->counted, &tid, sizeof(tid), sizeof(*thread), NULL);
	if (!thread)
		return NULL;
	int rc = open_events(counting, thread, tid, &err);

	thread->node_pauses = process->all->pauses.edges.count;
	thread->opened_at = rc ? INT64_MAX : pts_clock_ns(CLOCK_MONOTONIC);
	if (rc)
		close_events(counting, thread);
	if (rc && rc != -ESRCH)
		pts_node_log_note(counting->log, "Some threads have no counters: %s.", err.text);
	return thread;
}

void pts_counting_follow(struct pts_counting *counting, struct pts_process *process)
{
	if (pts_counting_per_thread(counting))
		obtain(counting, process, process->pid);
}

void pts_counting_take(const struct pts_counting *counting, struct pts_process *process, pid_t tid,
		       const struct pts_event_totals *totals)
{
	struct thread *thread = pts_table_find(&process->counted, &tid, sizeof(tid));

	if (thread)
		memcpy(thread->latest, totals, counting->per_thread * sizeof(*totals));
}

/* The readings nearest in time to the sample. */
static void read_sets(const struct pts_counting *counting, struct pts_process *process,
		      struct thread *thread, const struct pts_sample_row *sample)
{
	int64_t until = sample->time - counting->kernel_clock_offset + sample->weight_ns / 2;

	process->bill.sampler_ns += counting->interrupt_ns *
				    pts_counting_sets_read(&thread->sets, until, thread->latest);
	pts_counting_sets_pace(&thread->sets, sample->weight_ns);
}

static void charge_thread(const struct pts_counting *counting, struct thread *thread,
			  struct pts_counted_row *row)
{
	uint64_t enabled_ns = thread->charged_ns;

	for (size_t i = 0; i < counting->per_thread; i++) {
		pts_scaling_charge(row, counting->indexes[i], &thread->charged[i],
				   thread->latest[i]);
		enabled_ns = MAX(enabled_ns, thread->latest[i].enabled_ns);
	}
	row->duration_ns = (int64_t)(enabled_ns - thread->charged_ns);
	thread->charged_ns = enabled_ns;
}

void pts_counting_discard(struct pts_counting *counting, struct pts_process *process,
			  const struct pts_sample_row *sample)
{
	pid_t tid = (pid_t)sample->tid;
	struct thread *thread = pts_table_find(&process->counted, &tid, sizeof(tid));

	if (!thread || sample->time < thread->opened_at)
		return;
	read_sets(counting, process, thread, sample);
	charge_thread(counting, thread, &(struct pts_counted_row){ 0 });
}

void pts_counting_charge(struct pts_counting *counting, struct pts_process *process,
			 const struct pts_sample_row *sample)
{
	/* Counts wait for a sample that can tell the function. */
	if (!pts_counting_per_thread(counting) || !sample->stack)
		return;
	struct thread *thread = obtain(counting, process, (pid_t)sample->tid);
	struct pts_counted_row row = { sample->time, sample->weight_ns, sample->stack, sample->site,
				       .missed = !thread || sample->time < thread->opened_at };

	/* Counters run on while the node is paused, and no sample tells their state at its end. */
	if (!row.missed && thread->node_pauses != process->all->pauses.edges.count) {
		thread->node_pauses = process->all->pauses.edges.count;
		pts_counting_discard(counting, process, sample);
		row.missed = true;
	}
	if (!row.missed) {
		read_sets(counting, process, thread, sample);
		charge_thread(counting, thread, &row);
	}
	if (row.scaled) /* Each turn is an interrupt, in which the events are changed over. */
		process->bill.sampler_ns += (counting->interrupt_ns + counting->plan.switch_ns) *
					    row.duration_ns / counting->turn_ns;
	pts_glimpse_counts(&process->glimpses, &row);
	if (row.duration_ns || row.known)
		pts_writer_append(process->writer, pts_stream_of(PTS_KIND_COUNTED, process->number),
				  &row);
}

void pts_counting_tidy(struct pts_counting *counting, struct pts_process *process, int64_t drained)
{
	PTS_TABLE_EACH(struct thread, thread, &process->counted) {
		if (thread->is_gone || (process->ended && process->end < drained)) {
			close_events(counting, thread);
			pts_table_remove(&process->counted, thread);
			continue;
		}
		/* Its last samples may come with the next drain. */
		thread->is_gone =
			!pts_table_find(&process->threads, pts_table_key(thread), sizeof(pid_t));
	}
}

void pts_counting_free(struct pts_counting *counting, struct pts_processes *all)
{
	if (!counting)
		return;
	PTS_TABLE_EACH(struct pts_process, process, &all->by_number) {
		PTS_TABLE_EACH(struct thread, thread, &process->counted)
			close_events(counting, thread);
		pts_table_clear(&process->counted);
	}
	pts_counting_node_release(&counting->node);
	free(counting);
}
