/* The eBPF sampler: starts the loader, and turns the kernel's records into rows. */
#include <sys/socket.h>

#include "agent/attached.h"
#include "agent/bpf_ring.h"
#include "agent/counting.h"
#include "agent/ebpf_limits.h"
#include "agent/node_tallies.h"
#include "agent/observations.h"
#include "agent/process_polling.h"
#include "agent/sampler.h"
#include "agent/wanted_pages.h"
#include "base/clock.h"
#include "base/message.h"
#include "base/system.h"
#include "loader/protocol.h"
#include "mpi-shim/state.h"

#define LOADER_PATIENCE_S 3
/* A ring that takes so long to fill leaves room for a late drain, even if some are skipped. */
#define CALM_FILLING_NS (2 * PTS_NS_PER_S)

_Static_assert(PTS_BPF_REGISTERS == PTS_REG_COUNT, "both sides use DWARF's numbering");

struct pts_ebpf {
	int loader, ring_fd;
	pthread_mutex_t loader_lock;	    /* Workers ask for more stack. */
	struct pts_bpf_ring ring, outgrown; /* The latter until its last records are done with. */
	size_t largest_ring;
	int64_t collected_at;
	_Atomic bool is_calm; /* As of the latest drain. */
	struct pts_sampler_context context;
	struct pts_task_events *tasks;
	struct pts_stacks *stacks;
	struct pts_bpf_losses losses;
	int64_t interrupt_ns;
	unsigned thinning;
	bool is_paused;
	uint32_t gaps;
	struct pts_node_tallies tallies;
};

static int exchange(struct pts_ebpf *ebpf, const struct pts_loader_request *request, int fd,
		    struct pts_loader_reply *reply, int *reply_fd)
{
	return pts_message_send(ebpf->loader, request, sizeof(*request), fd)
		       ?: pts_message_receive(ebpf->loader, reply, sizeof(*reply), reply_fd);
}

/* Ranks may be waiting for us. Once the loader is lost, requests succeed and do nothing. */
static int ask_for_fd(struct pts_ebpf *ebpf, const struct pts_loader_request *request, int fd,
		      struct pts_loader_reply *reply, int *reply_fd)
{
	const struct timeval patience = { LOADER_PATIENCE_S };
	PTS_HOLD(&ebpf->loader_lock);

	if (!setsockopt(ebpf->loader, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) &&
	    !exchange(ebpf, request, fd, reply, reply_fd))
		return reply->status;
	pts_drop_fd(&ebpf->loader);
	ebpf->loader = -1;
	pts_node_log_fall_short(ebpf->stacks->log,
				"the loader of the BPF programs died or stopped, so samples are "
				"missing from then on; if the kernel killed it, dmesg says why");
	*reply = (struct pts_loader_reply){ .losses = ebpf->losses };
	return 0;
}

static int ask_loader(struct pts_ebpf *ebpf, const struct pts_loader_request *request, int fd,
		      struct pts_loader_reply *reply)
{
	return ask_for_fd(ebpf, request, fd, reply, NULL);
}

static void note_failure(struct pts_ebpf *ebpf, const struct pts_err *err)
{
	pts_node_log_note(ebpf->stacks->log, "Samples are missing: %s.", err->text);
}

static struct pts_process *process_of(struct pts_ebpf *ebpf, const struct pts_bpf_head *head,
				      int64_t *time)
{
	*time = (int64_t)head->time + ebpf->tasks->kernel_clock_offset;
	if (pts_task_events_are_open(ebpf->tasks)) {
		pts_task_events_catch_up(ebpf->tasks, *time);
		return pts_processes_find(ebpf->tasks->processes, (pid_t)head->pid);
	}
	struct pts_process *process =
		pts_polling_find(ebpf->tasks->processes, (pid_t)head->pid, *time);

	if (process)
		pts_polling_meet_thread(process, (pid_t)head->tid, NULL, *time);
	return process;
}

static void want_more_stack(struct pts_ebpf *ebpf, const struct pts_sample *sample,
			    uint64_t missing)
{
	struct pts_thread *thread =
		pts_table_find(&sample->process->threads, &sample->tid, sizeof(sample->tid));
	uint64_t sp = sample->registers.value[PTS_REG_SP];

	if (!thread || !pts_wanted_pages_add(&thread->wanted_pages, missing, sp))
		return;
	struct pts_loader_request request = {
		.verb = PTS_LOADER_WANT, .want = { sample->tid, thread->wanted_pages.wanted }
	};
	struct pts_loader_reply reply;

	ebpf->is_calm = false; /* The stack may need further pages still. */
	if (ask_loader(ebpf, &request, -1, &reply))
		note_failure(ebpf, &reply.err);
}

static void take_sample(struct pts_ebpf *ebpf, struct pts_process *process,
			const struct pts_delivery *delivery)
{
	const struct pts_bpf_sample *record = delivery->record;
	size_t size = delivery->size;
	struct pts_stack_piece pieces[PTS_BPF_MAX_PIECES];
	struct pts_sample sample = {
		.process = process,
		.time = delivery->time,
		.tid = (pid_t)record->head.tid,
		.cpu = (int)record->cpu,
		.weight_ns = (int64_t)record->weight_ns,
		.state = record->head.state,
		.pieces = pieces,
		.kernel_symbols = record->kernel_symbols,
		.kernel_depth = record->kernel_depth,
	};

	process->bill.sampler_ns +=
		ebpf->interrupt_ns + (int64_t)(record->cost_ns + record->hooks_ns);
	process->bill.hooks_ns += (int64_t)record->hooks_ns;
	process->bill.shed_samples += (int64_t)record->hooks_shed;
	memcpy(sample.registers.value, record->registers, sizeof(record->registers));
	for (size_t at = sizeof(*record); at < size && sample.piece_count < PTS_COUNT(pieces);) {
		const struct pts_bpf_piece *piece = (const void *)((const char *)record + at);

		pieces[sample.piece_count++] =
			(struct pts_stack_piece){ piece->address, piece->size,
						  (const void *)(piece + 1) };
		at += sizeof(*piece) + piece->size;
	}

	uint64_t missing = pts_stacks_record(ebpf->stacks, &sample);

	if (missing)
		want_more_stack(ebpf, &sample, missing);
}

static void take_off_cpu(struct pts_process *process, const struct pts_delivery *delivery)
{
	const struct pts_bpf_off_cpu *record = delivery->record;
	const pid_t tid = (pid_t)record->head.tid;
	const int64_t ns = (int64_t)record->duration_ns;
	uint32_t state = record->head.state;

	if (process->attached)
		state = pts_attached_see_absence(process, tid, delivery->time, ns,
						 record->yielded     ? PTS_LEFT_YIELDING
						 : record->preempted ? PTS_LEFT_PREEMPTED
								     : PTS_LEFT_ASLEEP);
	pts_process_log_off_cpu(process, tid, delivery->time, ns, state, record->preempted);
}

static void take_counts(const struct pts_ebpf *ebpf, struct pts_process *process,
			const struct pts_bpf_counts *record)
{
	pts_counting_take(ebpf->stacks->counting, process, (pid_t)record->head.tid,
			  (const void *)record->events);
}

static int hand_over_counter(void *self, struct pts_loader_count place, int fd, struct pts_err *err)
{
	const struct pts_loader_request request = { fd < 0 ? PTS_LOADER_STOP_COUNT
							   : PTS_LOADER_COUNT,
						    .count = place };
	struct pts_loader_reply reply;
	int rc = ask_loader(self, &request, fd, &reply);

	return rc ? pts_fail(err, rc, "%s", reply.err.text) : 0;
}

static void take_observation(const struct pts_ebpf *ebpf, struct pts_process *process,
			     const struct pts_delivery *delivery)
{
	pts_observation_log(ebpf->stacks,
			    &(struct pts_observation){ delivery->record, delivery->size, process,
						       delivery->time, ebpf->gaps });
}

static void take_kernel_symbol(struct pts_ebpf *ebpf, const struct pts_bpf_kernel_symbol *record)
{
	struct pts_kernel_symbol_row row = {
		pts_clock_ns(CLOCK_MONOTONIC),
		record->id,
		{ record->name, strnlen(record->name, sizeof(record->name)) },
	};

	pts_writer_append(ebpf->stacks->log->writer, pts_stream_of(PTS_KIND_KERNEL_SYMBOL, 0),
			  &row);
}

static void deliver_sample(struct pts_ebpf *ebpf, const struct pts_bpf_sample *record, size_t size)
{
	struct pts_processes *all = ebpf->tasks->processes;
	int64_t time;
	struct pts_process *process = process_of(ebpf, &record->head, &time);

	if (record->withheld)
		process = pts_ebpf_withheld_process(all, record, time);
	else if (pts_ebpf_has_escaped(process, record, time))
		process = pts_polling_find(all, (pid_t)record->head.pid, time);
	if (!process || !pts_process_deliver(process, (struct pts_delivery){ record, time, size }))
		ebpf->stacks->log->lost_samples++;
}

/* For any other record that starts with a head. */
static void deliver(struct pts_ebpf *ebpf, const struct pts_bpf_head *head, size_t size)
{
	int64_t time;
	struct pts_process *process = process_of(ebpf, head, &time);

	if (process)
		pts_process_deliver(process, (struct pts_delivery){ head, time, size });
}

static void deliver_all(struct pts_ebpf *ebpf, struct pts_bpf_ring *ring)
{
	size_t size;

	pts_bpf_ring_begin(ring);
	for (const void *record; (record = pts_bpf_ring_next(ring, &size));) {
		uint32_t kind = *(const uint32_t *)record;

		if (kind == PTS_BPF_SAMPLE)
			deliver_sample(ebpf, record, size);
		else if (kind == PTS_BPF_KERNEL_SYMBOL)
			take_kernel_symbol(ebpf, record);
		else
			deliver(ebpf, record, size);
	}
}

/* If the kernel refuses a larger ring, the present one serves on, and its losses are counted. */
static void grow_ring(struct pts_ebpf *ebpf, size_t size)
{
	const struct pts_loader_request request = { PTS_LOADER_GROW_RING, .ring_size = size };
	struct pts_loader_reply reply;
	struct pts_bpf_ring larger;
	PTS_AUTO(fd) int fd = -1;

	if (ask_for_fd(ebpf, &request, -1, &reply, &fd) || fd < 0) {
		ebpf->largest_ring = 0;
	} else if (pts_sampler_wake_on(&ebpf->context, fd, &reply.err) ||
		   pts_bpf_ring_open(&larger, fd, &reply.err)) {
		ebpf->largest_ring = 0;
		note_failure(ebpf, &reply.err);
	} else {
		ebpf->outgrown = ebpf->ring;
		ebpf->ring = larger;
		close(ebpf->ring_fd);
		ebpf->ring_fd = pts_move_fd(&fd);
	}
}

static void collect(void *self, int64_t now)
{
	struct pts_ebpf *ebpf = self;
	struct pts_bpf_ring *ring = &ebpf->ring;

	pts_bpf_ring_begin(ring);

	const struct pts_ring_load load = { ebpf->context.costs->ranks, ring->end - ring->position,
					    now - ebpf->collected_at };
	size_t size = pts_bpf_ring_fitting_size(ring->size, ebpf->largest_ring, load);

	ebpf->collected_at = now;
	ebpf->is_calm = (double)load.bytes * CALM_FILLING_NS < (double)ring->size * (double)load.ns;
	if (size > ring->size)
		grow_ring(ebpf, size);
	if (ebpf->outgrown.size)
		deliver_all(ebpf, &ebpf->outgrown);
	deliver_all(ebpf, ring);
}

static void drain(void *self, struct pts_process *process, int64_t now, bool thorough)
{
	(void)now;
	(void)thorough;
	PTS_EACH(delivery, &process->inbox) {
		uint32_t kind = *(const uint32_t *)delivery->record;

		if (kind == PTS_BPF_SAMPLE)
			take_sample(self, process, delivery);
		else if (kind == PTS_BPF_OFF_CPU)
			take_off_cpu(process, delivery);
		else if (kind == PTS_BPF_COUNTS)
			take_counts(self, process, delivery->record);
		else
			take_observation(self, process, delivery);
	}
}

static void settle(void *self, int64_t now)
{
	struct pts_ebpf *ebpf = self;

	(void)now;
	pts_bpf_ring_give_back(&ebpf->ring);
	pts_bpf_ring_close(&ebpf->outgrown);
}

/* Without task events, a process must be looked at while it lives. */
static bool can_wait(void *self)
{
	const struct pts_ebpf *ebpf = self;

	return ebpf->is_calm && pts_task_events_are_open(ebpf->tasks);
}

static int start(const struct pts_sampler_context *context, void **self, struct pts_err *err)
{
	struct pts_ebpf *ebpf = *self = malloc(sizeof(*ebpf));
	struct pts_loader_request request = {
		.verb = PTS_LOADER_START,
		.start = { context->rate_hz, PTS_STATE_SITE_MASK, PTS_STATE_TIMED,
			   pts_counting_per_thread(context->stacks->counting),
			   context->costs->governor.settings.budget_ppm,
			   pts_counting_switch_ns(context->stacks->counting) },
	};
	struct pts_loader_reply reply;
	pid_t loader;

	if (!ebpf)
		return pts_fail_memory(err);
	*ebpf = (struct pts_ebpf){
		.loader = -1, .ring_fd = -1, .tasks = context->tasks, .stacks = context->stacks
	};
	int rc = pts_start_helper(PTS_LOADER_FILE, &loader, &ebpf->loader, err);

	if (rc)
		return rc;
	rc = exchange(ebpf, &request, -1, &reply, &ebpf->ring_fd);
	if (rc)
		return pts_fail(err, rc, "the loader of the BPF programs has ended");
	if (reply.status)
		return pts_fail(err, reply.status, "%s", reply.err.text);
	context->costs->loader = loader;
	ebpf->interrupt_ns = context->costs->interrupt_ns;
	ebpf->thinning = 1;
	ebpf->context = *context;
	ebpf->largest_ring = reply.largest_ring;
	rc = pts_bpf_ring_open(&ebpf->ring, ebpf->ring_fd, err)
		     ?: pts_sampler_wake_on(context, ebpf->ring_fd, err);
	ebpf->gaps = reply.gaps;
	ebpf->collected_at = ebpf->tallies.since = pts_clock_ns(CLOCK_MONOTONIC);
	context->stacks->log->lacks_off_cpu = !rc && reply.gaps & PTS_BPF_NO_OFF_CPU;
	if (!rc)
		pts_counting_read_by(context->stacks->counting,
				     (struct pts_counting_reader){ hand_over_counter, ebpf });
	return rc;
}

static void stop(void *self)
{
	struct pts_ebpf *ebpf = self;

	pts_node_tallies_release(&ebpf->tallies);
	pts_bpf_ring_close(&ebpf->ring);
	pts_drop_fd(&ebpf->ring_fd);
	pts_drop_fd(&ebpf->loader);
	free(ebpf);
}

static int follow(void *self, const struct pts_followed *followed, struct pts_err *err)
{
	struct pts_loader_request request = { .verb = PTS_LOADER_FOLLOW,
					      .follow = { followed->state_tls_offset } };
	struct pts_loader_reply reply;
	int rc = ask_loader(self, &request, followed->pidfd, &reply);

	return rc ? pts_fail(err, rc, "%s", reply.err.text) : 0;
}

static void thin(void *self, unsigned factor)
{
	struct pts_ebpf *ebpf = self;
	const struct pts_loader_request request = { .verb = PTS_LOADER_THIN, .pace = { factor } };
	struct pts_loader_reply reply;

	if (factor != ebpf->thinning && ask_loader(ebpf, &request, -1, &reply))
		note_failure(ebpf, &reply.err);
	ebpf->thinning = factor;
}

static void count_losses(void *self, int64_t now)
{
	struct pts_ebpf *ebpf = self;
	struct pts_loader_request request = { .verb = PTS_LOADER_COUNT_LOSSES };
	struct pts_loader_reply reply;
	struct pts_node_log *log = ebpf->stacks->log;

	(void)now;
	if (ask_loader(ebpf, &request, -1, &reply)) {
		note_failure(ebpf, &reply.err);
		return;
	}
	pts_ebpf_note_gaps(log, reply.gaps);
	log->lost_samples += (int64_t)(reply.losses.samples - ebpf->losses.samples);
	if (reply.losses.off_cpu_ns > ebpf->losses.off_cpu_ns)
		pts_node_log_note(log,
				  "The agent fell behind, so some time off the CPU is counted as "
				  "compute; use a lower --rate.");
	if (reply.losses.observations > ebpf->losses.observations)
		pts_node_log_note(log,
				  "A buffer was full, so the tables of what the kernel saw lack "
				  "some time or packets; use a lower --rate.");
	ebpf->losses = reply.losses;
}

static void take_tallies(struct pts_ebpf *ebpf)
{
	struct pts_loader_request request = { .verb = PTS_LOADER_TAKE_TALLIES, .is_first = true };
	struct pts_loader_reply reply;

	do {
		if (ask_loader(ebpf, &request, -1, &reply)) {
			note_failure(ebpf, &reply.err);
			return;
		}
		request.is_first = false;
	} while (pts_node_tallies_add(&ebpf->tallies, ebpf->tasks->processes, &reply.tallies) &&
		 reply.tallies.more);
}

static void tidy(void *self, int64_t now)
{
	count_losses(self, now);
	take_tallies(self);
}

static void log_tallies(void *self)
{
	struct pts_ebpf *ebpf = self;

	if (ebpf->is_paused)
		pts_node_tallies_release(&ebpf->tallies);
	pts_node_tallies_log(&ebpf->tallies, ebpf->stacks->log->writer);
}

/* A rank that has taken its leave is still alive, and has not made its last report. */
static void take_census(void *self)
{
	const struct pts_loader_request request = { .verb = PTS_LOADER_TAKE_CENSUS };
	struct pts_loader_reply reply;

	if (ask_loader(self, &request, -1, &reply))
		note_failure(self, &reply.err);
}

/* The threads report their counters at both ends, so that those of the pause can be left out. */
static void pause_sampling(void *self, bool is_paused)
{
	struct pts_ebpf *ebpf = self;
	const struct pts_loader_request request = { PTS_LOADER_PAUSE, .is_paused = is_paused };
	struct pts_loader_reply reply;

	take_census(ebpf);
	take_tallies(ebpf);
	log_tallies(ebpf);
	ebpf->is_paused = is_paused;
	if (ask_loader(ebpf, &request, -1, &reply))
		note_failure(ebpf, &reply.err);
}

static int set_rate(void *self, int rate_hz, struct pts_err *said)
{
	struct pts_ebpf *ebpf = self;
	const struct pts_loader_request request = { PTS_LOADER_SET_RATE, .rate_hz = rate_hz };
	struct pts_loader_reply reply;
	int rc = ask_loader(ebpf, &request, -1, &reply);

	if (rc)
		return pts_fail(said, rc, "%s", reply.err.text);
	if (ebpf->loader < 0)
		return pts_fail(said, -EPIPE, "the loader of the BPF programs has ended");
	ebpf->largest_ring = reply.largest_ring;
	ebpf->is_calm = false;
	return 0;
}

const struct pts_sampler_kind pts_ebpf_sampler = {
	.name = "ebpf",
	.reads_counters = true,
	.sees_other_processes = true,
	.start = start,
	.stop = stop,
	.follow = follow,
	.collect = collect,
	.drain = drain,
	.settle = settle,
	.thin = thin,
	.pause = pause_sampling,
	.set_rate = set_rate,
	.can_wait = can_wait,
	.tidy = tidy,
	.conclude = take_census,
	.flush = log_tallies,
};
