/* The perf sampler: task-clock samples and context switches, which any user may have. */
#include <asm/perf_regs.h>
#include <sys/param.h>

#include "agent/counting.h"
#include "agent/interrupt_cost.h"
#include "agent/perf_faults.h"
#include "agent/perf_threads.h"
#include "agent/sampler.h"
#include "base/clock.h"

/* The kernel's limit, less room for the rest of the record. */
#define LARGEST_STACK_COPY (63 << 10)
#define SMALLEST_RING (128 << 10)
#define LARGEST_RING (16 << 20)
/* A sample takes its full size in the ring, however little stack is in use. */
#define LEAST_SAMPLES_IN_RING 16
#define RINGS_PER_S 4
/* What the kernel takes to write a record, and to copy a stack into it. */
#define RECORD_NS 300
#define STACK_BYTES_PER_NS 6
/* A thread's clock sets the CPU's timer as it comes and goes, at a fraction of an interrupt. */
#define TIMER_SETTINGS_PER_INTERRUPT 8

_Static_assert(SMALLEST_RING / LEAST_SAMPLES_IN_RING > PTS_FAULT_STACK_BYTES,
	       "sizes tell them apart");

/* In DWARF's order. The kernel writes them in the order of these numbers. */
static const int perf_registers[PTS_REG_COUNT] = {
	PERF_REG_X86_AX,  PERF_REG_X86_DX,  PERF_REG_X86_CX,  PERF_REG_X86_BX,	PERF_REG_X86_SI,
	PERF_REG_X86_DI,  PERF_REG_X86_BP,  PERF_REG_X86_SP,  PERF_REG_X86_R8,	PERF_REG_X86_R9,
	PERF_REG_X86_R10, PERF_REG_X86_R11, PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14,
	PERF_REG_X86_R15, PERF_REG_X86_IP,
};

/* Starts a sample, and ends every other record. */
struct identity {
	uint32_t pid, tid;
	uint64_t time;
};

struct sample_record {
	struct perf_event_header header;
	struct identity identity;
	uint64_t abi; /* If 0, neither registers nor stack follow. */
	uint64_t registers[PTS_REG_COUNT];
	uint64_t stack_room;
	uint8_t stack[]; /* After its room comes the number of bytes that were copied. */
};

struct lost_record {
	struct perf_event_header header;
	uint64_t id, count;
};

struct perf {
	struct pts_sampler_context context;
	struct pts_perf_rings rings;
	struct perf_event_attr event;
	int64_t *latest; /* By CPU: the time of its latest record. */
	unsigned thinning;
	bool is_paused;
	int64_t sample_ns; /* What one takes from its thread. */
};

static struct perf_event_attr sampling_event(int rate_hz, size_t ring_size)
{
	size_t share = ring_size / LEAST_SAMPLES_IN_RING;
	struct perf_event_attr event = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = PTS_NS_PER_S / rate_hz,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER |
			       PERF_SAMPLE_STACK_USER,
		.sample_stack_user = share < LARGEST_STACK_COPY ? share : LARGEST_STACK_COPY,
		.sample_id_all = 1,
		.context_switch = 1,
		.task = 1,
	};

	for (size_t i = 0; i < PTS_REG_COUNT; i++)
		event.sample_regs_user |= UINT64_C(1) << perf_registers[i];
	return event;
}

static size_t wanted_ring_size(int rate_hz)
{
	size_t size = (size_t)LEAST_SAMPLES_IN_RING << 16;

	while (size < LARGEST_RING && size < (size_t)rate_hz * LARGEST_STACK_COPY / RINGS_PER_S)
		size *= 2;
	return size;
}

static int start(const struct pts_sampler_context *context, void **self, struct pts_err *err)
{
	struct perf *perf = *self = calloc(1, sizeof(*perf));

	if (!perf)
		return pts_fail_memory(err);
	perf->context = *context;
	/* Before the rings, which take all the locked memory that there is. */
	perf->sample_ns = pts_interrupt_cost_of_sample_ns(sampling_event(1, 2 * SMALLEST_RING));
	perf->sample_ns = MAX(perf->sample_ns, context->costs->interrupt_ns);
	int rc = pts_perf_rings_open(&perf->rings, wanted_ring_size(context->rate_hz),
				     SMALLEST_RING, err);

	if (rc)
		return rc;
	perf->event = sampling_event(context->rate_hz, perf->rings.data_size);
	/* Where samples in the kernel are allowed, its time goes to the function that caused it. */
	if (pts_perf_event_try(perf->event, 0, err)) {
		perf->event.exclude_kernel = 1;
		rc = pts_perf_event_try(perf->event, 0, err);
	}
	perf->latest = calloc(perf->rings.rings.count, sizeof(*perf->latest));
	if (!perf->latest)
		return pts_fail_memory(err);
	PTS_EACH(ring, &perf->rings.rings)
		rc = rc ?: pts_sampler_wake_on(context, ring->fd, err);
	if (!rc)
		context->tasks->processes->release_account = pts_perf_threads_release_account;
	return rc;
}

static void stop(void *self)
{
	struct perf *perf = self;

	pts_perf_rings_release(&perf->rings);
	free(perf->latest);
	free(perf);
}

static int follow_thread(struct perf *perf, pid_t tid, struct pts_err *err)
{
	int rc = pts_perf_rings_follow(&perf->rings, perf->event, tid, err);

	if (rc || perf->rings.rings.count > PTS_FAULT_MAX_CPUS)
		return rc;
	return pts_perf_rings_follow(&perf->rings, pts_perf_faults_event(&perf->event), tid, err);
}

static int follow(void *self, const struct pts_followed *followed, struct pts_err *err)
{
	struct perf *perf = self;
	int rc = 0;

	if (followed->is_new)
		PTS_TABLE_EACH(struct pts_thread, thread, &followed->process->threads)
			rc = rc ?: follow_thread(perf, thread->tid, err);
	return rc;
}

static void take_sample(const struct perf *perf, struct pts_perf_threads *threads,
			const struct sample_record *record, const struct pts_perf_place *place)
{
	struct pts_sample sample = { 0 };
	struct pts_stack_piece piece = { .bytes = record->stack };

	for (size_t i = 0; record->abi && i < PTS_REG_COUNT; i++) {
		uint64_t earlier = (UINT64_C(1) << perf_registers[i]) - 1;

		sample.registers.value[i] = record->registers[__builtin_popcountll(
			perf->event.sample_regs_user & earlier)];
	}
	if (record->abi && record->stack_room) {
		piece.address = sample.registers.value[PTS_REG_SP];
		memcpy(&piece.size, record->stack + record->stack_room, sizeof(piece.size));
		sample.pieces = &piece;
		sample.piece_count = 1;
	}
	if (record->abi && record->stack_room == PTS_FAULT_STACK_BYTES) {
		sample.process = threads->process;
		sample.tid = place->tid;
		sample.time = place->time;
		pts_perf_faults_log(threads->stacks, &sample, threads->thinning);
		return;
	}
	/* One frame without a name tells the mode. */
	if ((record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL) {
		static const uint32_t unnamed;

		sample.kernel_symbols = &unnamed;
		sample.kernel_depth = 1;
	}
	threads->process->bill.sampler_ns +=
		perf->sample_ns + (int64_t)piece.size / STACK_BYTES_PER_NS;
	pts_perf_threads_sample(threads, place, &sample);
}

static const struct identity *identity_of(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_SAMPLE
		       ? &((const struct sample_record *)record)->identity
		       : (const struct identity *)((const char *)record + record->size) - 1;
}

/* A thread has one record as it leaves the CPU, and one as it comes back. */
static void bill_half_a_switch(const struct perf *perf, struct pts_bill *bill)
{
	int64_t ns = RECORD_NS + perf->context.costs->interrupt_ns / TIMER_SETTINGS_PER_INTERRUPT +
		     pts_counting_switch_ns(perf->context.stacks->counting) / 2;

	bill->sampler_ns += ns;
	bill->hooks_ns += ns;
}

static void take_record(const struct perf *perf, struct pts_perf_threads *threads,
			const struct pts_delivery *delivery)
{
	const struct perf_event_header *record = delivery->record;
	const struct identity *identity = identity_of(record);
	const struct pts_perf_place place = { (pid_t)identity->pid, (pid_t)identity->tid,
					      delivery->cpu, delivery->time };

	if (record->type != PERF_RECORD_LOST && record->type != PERF_RECORD_SWITCH)
		threads->process->bill.sampler_ns += RECORD_NS;
	if (record->type == PERF_RECORD_SWITCH)
		bill_half_a_switch(perf, &threads->process->bill);
	if (record->type == PERF_RECORD_SAMPLE)
		take_sample(perf, threads, delivery->record, &place);
	else if (record->type == PERF_RECORD_SWITCH && record->misc & PERF_RECORD_MISC_SWITCH_OUT)
		pts_perf_threads_leave(threads, &place,
				       record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	else if (record->type == PERF_RECORD_SWITCH)
		pts_perf_threads_arrive(threads, &place);
	else if (record->type == PERF_RECORD_EXIT)
		pts_perf_threads_end(threads, &place);
	else if (record->type == PERF_RECORD_LOST)
		pts_perf_threads_lose(threads, &place);
}

/* Any process may have had records among the lost ones. */
static void announce_loss(struct perf *perf, struct pts_delivery delivery)
{
	struct pts_node_log *log = perf->context.stacks->log;
	int64_t records = (int64_t)((const struct lost_record *)delivery.record)->count;
	int64_t ticks =
		(delivery.time - perf->latest[delivery.cpu]) / (int64_t)perf->event.sample_period +
		1;

	PTS_TABLE_EACH(struct pts_process, process, &perf->context.tasks->processes->by_number)
		pts_process_deliver(process, delivery);
	log->lost_samples += MIN(records, ticks);
	if (records > ticks)
		pts_node_log_note(log,
				  "The agent missed context switches, so some time off the CPU is "
				  "misjudged; raise ulimit -l, or use a lower --rate.");
}

static void deliver(void *context, int cpu, const struct perf_event_header *record)
{
	struct perf *perf = context;
	const struct pts_task_events *tasks = perf->context.tasks;
	const struct identity *identity = identity_of(record);
	const struct pts_delivery delivery = { record,
					       (int64_t)identity->time + tasks->kernel_clock_offset,
					       record->size, cpu };
	struct pts_process *process = pts_processes_find(tasks->processes, (pid_t)identity->pid);

	if (record->type == PERF_RECORD_LOST)
		announce_loss(perf, delivery);
	else if (!process || !pts_process_deliver(process, delivery))
		perf->context.stacks->log->lost_samples += record->type == PERF_RECORD_SAMPLE;
	perf->latest[cpu] = delivery.time;
}

static void collect(void *self, int64_t now)
{
	struct perf *perf = self;

	pts_perf_rings_read_in_order(&perf->rings, now - perf->context.tasks->kernel_clock_offset,
				     deliver, perf);
}

static struct pts_perf_threads threads_of(const struct perf *perf, struct pts_process *process)
{
	return (struct pts_perf_threads){ perf->context.stacks, process,
					  (int64_t)perf->event.sample_period, perf->thinning };
}

static void drain(void *self, struct pts_process *process, int64_t now, bool thorough)
{
	const struct perf *perf = self;
	struct pts_perf_threads threads = threads_of(perf, process);

	(void)thorough;
	PTS_EACH(delivery, &process->inbox)
		take_record(perf, &threads, delivery);
	/* A process that an exec has replaced gets no further record, not even of its end. */
	if (!perf->is_paused && pts_processes_find(process->all, process->pid) == process)
		pts_perf_threads_peek(&threads, now);
}

static void settle(void *self, int64_t now)
{
	struct perf *perf = self;

	(void)now;
	pts_perf_rings_give_back(&perf->rings);
}

/* A new period would not reach the events that threads have inherited, so we drop samples. */
static void thin(void *self, unsigned factor)
{
	struct perf *perf = self;

	perf->thinning = factor;
}

static void pause_sampling(void *self, bool is_paused)
{
	struct perf *perf = self;
	int64_t now = pts_clock_ns(CLOCK_MONOTONIC);

	perf->event.disabled = perf->is_paused = is_paused;
	pts_perf_rings_enable(&perf->rings, 0, !is_paused);
	PTS_TABLE_EACH(struct pts_process, process, &perf->context.tasks->processes->by_number) {
		struct pts_perf_threads threads = threads_of(perf, process);

		(is_paused ? pts_perf_threads_pause : pts_perf_threads_resume)(&threads, now);
	}
}

static int follow_all(struct perf *perf, struct pts_err *err)
{
	int rc = 0;

	pts_task_events_catch_up(perf->context.tasks, pts_clock_ns(CLOCK_MONOTONIC));
	PTS_TABLE_EACH(struct pts_process, process, &perf->context.tasks->processes->by_number)
		rc = rc ?: follow(perf, &(struct pts_followed){ process, true }, err);
	return rc;
}

/* A new period would not reach inherited events, so every thread gets new ones, beside the old. */
static int set_rate(void *self, int rate_hz, struct pts_err *said)
{
	struct perf *perf = self;
	const struct perf_event_attr before = perf->event;
	size_t old = perf->rings.events.count;

	perf->event.sample_period = PTS_NS_PER_S / rate_hz;
	perf->event.disabled = true;

	int rc = follow_all(perf, said);

	if (rc) {
		pts_perf_rings_close_events(&perf->rings, old, perf->rings.events.count - old);
		perf->event = before;
		return rc;
	}
	perf->event.disabled = perf->is_paused;
	pts_perf_rings_enable(&perf->rings, old, !perf->is_paused);
	pts_perf_rings_close_events(&perf->rings, 0, old);
	PTS_TABLE_EACH(struct pts_process, process, &perf->context.tasks->processes->by_number)
		pts_perf_threads_restart_clocks(process);
	if (wanted_ring_size(rate_hz) > 4 * perf->rings.data_size)
		pts_err_set(said, "its buffers are small for this rate, so samples may be lost");
	return 0;
}

const struct pts_sampler_kind pts_perf_sampler = {
	.name = "perf",
	.reads_counters = true,
	.needs_call_history = true,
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
