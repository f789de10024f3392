/* The agent's half of the timer sampler: collects what the processes' own handlers have copied. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "agent/process_polling.h"
#include "agent/procfs.h"
#include "agent/sampler.h"
#include "agent/timer_threads.h"
#include "base/clock.h"
#include "base/message.h"
#include "mpi-shim/shared.h"
#include "mpi-shim/timer/shared.h"

#define LONGEST_CLOCK_NS (INT64_MAX / 4)
/* A handler that seems to have taken longer has lost its CPU meanwhile. */
#define LONGEST_HANDLER_NS 100000
/* For the signal and the return from it. The interrupt is the kernel's usual tick, and not ours. */
#define SIGNAL_NS 3000

_Static_assert(PTS_TIMER_WANTED_PAGES == PTS_BPF_WANTED_PAGES && PTS_TIMER_PAGE == PTS_BPF_PAGE,
	       "both samplers learn the pages in one way");

/* A process can scribble on its memory, so all that is taken from there is copied and checked. */
struct source {
	pid_t pid;
	struct pts_timer_memory *memory;
	size_t size;
	uint64_t lost;
};

struct full_cell {
	int64_t time;
	size_t index;
};

struct timer {
	struct pts_sampler_context context;
	int listener;
	PTS_ARRAY(int) newcomers; /* Connected, but yet to send their memory. */
	struct pts_table sources; /* By pid. */
	struct pts_timer_threads threads;
	int64_t period_ns;
	int64_t slower_until; /* A thread learns of a new period only at the end of its old one. */
	bool is_paused;
};

static int start(const struct pts_sampler_context *context, void **self, struct pts_err *err)
{
	struct timer *timer = *self = calloc(1, sizeof(*timer));
	struct sockaddr_un address;
	socklen_t length = pts_timer_address(context->job, &address);
	timer_t trial;

	if (!timer)
		return pts_fail_memory(err);
	timer->context = *context;
	timer->threads =
		(struct pts_timer_threads){ context->stacks, PTS_NS_PER_S / context->rate_hz, 1 };
	timer->period_ns = timer->threads.period_ns;
	timer->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (timer->listener < 0 || bind(timer->listener, (struct sockaddr *)&address, length) ||
	    listen(timer->listener, SOMAXCONN))
		return pts_fail(err, -errno, "cannot listen for the timer's samples: %m");
	if (timer_create(CLOCK_THREAD_CPUTIME_ID, NULL, &trial))
		return pts_fail(err, -errno, "cannot create a CPU timer: %m; raise ulimit -i");
	timer_delete(trial);
	return pts_sampler_wake_on(context, timer->listener, err);
}

static void drop_source(struct timer *timer, struct source *source)
{
	munmap(source->memory, source->size);
	pts_table_remove(&timer->sources, source);
}

static void stop(void *self)
{
	struct timer *timer = self;

	pts_drop_fd(&timer->listener);
	PTS_EACH(fd, &timer->newcomers)
		close(*fd);
	free(timer->newcomers.items);
	PTS_TABLE_EACH(struct source, source, &timer->sources)
		drop_source(timer, source);
	free(timer);
}

static int follow(void *self, const struct pts_followed *followed, struct pts_err *err)
{
	(void)self;
	(void)err;
	if (followed->is_new)
		pts_timer_threads_adopt(followed->process);
	return 0;
}

static void want_more_stack(const struct source *source, uint32_t own_tid,
			    const struct pts_sample *sample, uint64_t missing)
{
	struct pts_timer_wish *wish = &source->memory->wishes[own_tid % PTS_TIMER_WISHES];
	struct pts_thread *thread =
		pts_table_find(&sample->process->threads, &sample->tid, sizeof(sample->tid));

	if (!thread)
		return;
	pts_wanted_pages_add(&thread->wanted_pages, missing, sample->registers.value[PTS_REG_SP]);
	memcpy(wish->pages, thread->wanted_pages.wanted.pages, sizeof(wish->pages));
	PTS_STORE(wish->tid, own_tid);
}

static size_t list_pieces(const struct pts_timer_sample *copy, const struct pts_timer_cell *cell,
			  struct pts_stack_piece *pieces)
{
	size_t count = 0, used = 0;

	while (count < MIN(copy->piece_count, PTS_COUNT(copy->pieces)) &&
	       copy->pieces[count].size <= sizeof(cell->bytes) - used) {
		pieces[count] =
			(struct pts_stack_piece){ copy->pieces[count].address,
						  copy->pieces[count].size, cell->bytes + used };
		used += pieces[count++].size;
	}
	return count;
}

static void take_cell(struct timer *timer, const struct source *source, struct pts_process *process,
		      const struct full_cell *full)
{
	const struct pts_timer_cell *cell = &source->memory->cells[full->index];
	struct pts_timer_sample copy = cell->sample;
	struct pts_stack_piece pieces[PTS_COUNT(copy.pieces)];
	struct pts_sample sample = {
		.process = process,
		.tid = pts_procfs_translate_tid(process, (pid_t)copy.tid),
		.cpu = copy.cpu,
		.time = full->time,
		.weight_ns = MAX(copy.weight_ns, 0),
		.state = process->rank ? copy.state : 0,
		.registers = copy.registers,
		.pieces = pieces,
		.piece_count = list_pieces(&copy, cell, pieces),
	};
	int64_t cpu_clock_ns = MIN(MAX(copy.cpu_clock_ns, 0), LONGEST_CLOCK_NS);

	process->bill.sampler_ns += SIGNAL_NS + MIN(MAX(copy.cost_ns, 0), LONGEST_HANDLER_NS);
	copy.name[sizeof(copy.name) - 1] = '\0';
	pts_polling_meet_thread(process, sample.tid, copy.name, sample.time);

	uint64_t missing =
		pts_timer_threads_sample(&timer->threads, &sample, cpu_clock_ns, copy.sleeps);

	if (missing)
		want_more_stack(source, copy.tid, &sample, missing);
}

static int compare_times(const void *left, const void *right)
{
	const struct full_cell *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

/* Cells that were filled after now wait for the next drain: their calls are not known yet. */
static size_t list_full_cells(const struct source *source, int64_t now, struct full_cell *full)
{
	size_t count = 0;

	for (size_t i = 0, cells = pts_timer_cell_count(source->size); i < cells; i++) {
		if (PTS_ACQUIRE(source->memory->phases[i]) != PTS_TIMER_FULL)
			continue;
		int64_t time = PTS_LOAD(source->memory->cells[i].sample.time);

		if (time <= now || time > pts_clock_ns(CLOCK_MONOTONIC))
			full[count++] = (struct full_cell){ MIN(MAX(time, 0), now), i };
	}
	qsort(full, count, sizeof(*full), compare_times);
	return count;
}

static void instruct(const struct timer *timer, const struct source *source)
{
	PTS_STORE(source->memory->period_ns, timer->period_ns);
	PTS_STORE(source->memory->paused, timer->is_paused);
}

/* is_current is false for the memory of a program that another has replaced. */
static void drain_source(struct timer *timer, struct source *source, struct pts_process *process,
			 int64_t now, bool is_current)
{
	struct full_cell full[PTS_TIMER_MOST_CELLS];
	size_t count = list_full_cells(source, now, full);
	uint64_t lost = PTS_LOAD(source->memory->lost);

	process->all->log->lost_samples += (uint32_t)(lost - source->lost);
	source->lost = lost;
	instruct(timer, source);
	if (count && is_current)
		pts_polling_update(process, full[count - 1].time);
	for (size_t i = 0; i < count; i++) {
		take_cell(timer, source, process, &full[i]);
		PTS_PUBLISH(source->memory->phases[full[i].index], PTS_TIMER_FREE);
	}
}

static void retire_source(struct timer *timer, struct source *source, int64_t now)
{
	struct pts_process *process =
		pts_processes_find(timer->context.tasks->processes, source->pid);

	if (process && process->rank)
		process->all->log->lost_events += pts_rank_reader_drain(process->rank);
	if (process)
		drain_source(timer, source, process, now, false);
	drop_source(timer, source);
}

static void add_source(struct timer *timer, pid_t pid, int memory_fd)
{
	struct pts_processes *all = timer->context.tasks->processes;
	struct source *source = pts_table_find(&timer->sources, &pid, sizeof(pid));
	int64_t now = pts_clock_ns(CLOCK_MONOTONIC);
	int seals = fcntl(memory_fd, F_GET_SEALS);
	struct stat status;

	if (source)
		retire_source(timer, source, now);
	/* Memory that shrank would kill us with SIGBUS. */
	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(memory_fd, &status) ||
	    !pts_timer_cell_count(status.st_size))
		return;
	struct pts_process *process = pts_polling_find(all, pid, now);
	void *memory = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, memory_fd, 0);

	if (memory == MAP_FAILED)
		return;
	source = process ? pts_table_obtain(&timer->sources, &pid, sizeof(pid), sizeof(*source),
					    NULL)
			 : NULL;
	if (!source) {
		munmap(memory, status.st_size);
		return;
	}
	*source = (struct source){ pid, memory, status.st_size };
}

/* False if it has not spoken yet. */
static bool greet(struct timer *timer, int fd)
{
	PTS_AUTO(fd) int memory_fd = -1;
	struct ucred peer;
	uint64_t hello;

	if (!pts_link_peer(fd, &peer))
		return true;
	int rc = pts_message_receive(fd, &hello, sizeof(hello), &memory_fd);

	if (!rc && hello == PTS_TIMER_MAGIC)
		add_source(timer, peer.pid, memory_fd);
	return rc != -EAGAIN;
}

static void greet_newcomers(struct timer *timer)
{
	size_t kept = 0;

	PTS_EACH(fd, &timer->newcomers) {
		if (greet(timer, *fd))
			close(*fd);
		else
			timer->newcomers.items[kept++] = *fd;
	}
	timer->newcomers.count = kept;
}

static void accept_newcomers(struct timer *timer)
{
	for (;;) {
		PTS_AUTO(fd)
		int fd = accept4(timer->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
		struct pts_err ignored; /* It is then heard at the next drain. */

		if (fd < 0)
			return;
		greet_newcomers(timer); /* A program's memory must come before its successor's. */
		if (greet(timer, fd))
			continue;
		int *place = PTS_PUSH(&timer->newcomers);

		if (!place)
			return;
		*place = pts_move_fd(&fd);
		if (pts_sampler_wake_on(&timer->context, *place, &ignored))
			return;
	}
}

static void collect(void *self, int64_t now)
{
	(void)now;
	greet_newcomers(self);
	accept_newcomers(self);
}

static void drain(void *self, struct pts_process *process, int64_t now, bool thorough)
{
	struct timer *timer = self;
	struct source *source =
		pts_table_find(&timer->sources, &process->pid, sizeof(process->pid));

	if (source && pts_processes_find(process->all, process->pid) == process)
		drain_source(timer, source, process, now, true);
	if (!timer->is_paused)
		pts_timer_threads_look(&timer->threads, process, now, thorough);
}

static void settle(void *self, int64_t now)
{
	struct timer *timer = self;

	PTS_TABLE_EACH(struct source, source, &timer->sources) {
		const struct pts_process *process =
			pts_processes_find(timer->context.tasks->processes, source->pid);

		if (!process || (process->ended && process->end <= now))
			drop_source(timer, source);
	}
}

static void thin(void *self, unsigned factor)
{
	struct timer *timer = self;

	timer->threads.thinning = factor;
	timer->period_ns = PTS_NS_PER_S / timer->context.rate_hz * factor;
	if (timer->period_ns > timer->threads.period_ns ||
	    timer->slower_until < pts_clock_ns(CLOCK_MONOTONIC))
		timer->threads.period_ns = timer->period_ns;
}

static void instruct_all(struct timer *timer)
{
	PTS_TABLE_EACH(struct source, source, &timer->sources)
		instruct(timer, source);
}

/* The timers go on, since nothing could start them again; their handlers return at once. */
static void pause_sampling(void *self, bool is_paused)
{
	struct timer *timer = self;

	PTS_TABLE_EACH(struct pts_process, process, &timer->context.tasks->processes->by_number) {
		if (is_paused) {
			pts_timer_threads_pause(&timer->threads, process);
		} else {
			pts_table_clear(&process->accounts);
			pts_timer_threads_adopt(process);
		}
	}
	timer->is_paused = is_paused;
	instruct_all(timer);
}

static int set_rate(void *self, int rate_hz, struct pts_err *said)
{
	struct timer *timer = self;
	struct timespec tick = { 0 };

	timer->slower_until = pts_clock_ns(CLOCK_MONOTONIC) + 2 * timer->threads.period_ns;
	timer->context.rate_hz = rate_hz;
	thin(timer, timer->threads.thinning);
	instruct_all(timer);
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	if (tick.tv_nsec > timer->period_ns)
		pts_err_set(said, "the timer sampler follows the kernel's tick, so it gets %ld Hz",
			    (long)(PTS_NS_PER_S / tick.tv_nsec));
	return 0;
}

const struct pts_sampler_kind pts_timer_sampler = {
	.name = "timer",
	.needs_call_history = true,
	.needs_every_process = true,
	.start = start,
	.stop = stop,
	.follow = follow,
	.collect = collect,
	.drain = drain,
	.settle = settle,
	.thin = thin,
	.pause = pause_sampling,
	.set_rate = set_rate,
};
