#include "agent/observations.h"

#include "mpi-shim/state.h"

_Static_assert((int)PTS_BPF_RUNNER_INTERRUPT == (int)PTS_RUNNER_INTERRUPT, "one numbering");

static void append(enum pts_kind kind, const struct pts_observation *observation, const void *row)
{
	pts_writer_append(observation->process->writer,
			  pts_stream_of(kind, observation->process->number), row);
}

/* Of the duration that ends with the observation. */
static double recorded_share(const struct pts_observation *observation, int64_t duration_ns)
{
	if (duration_ns <= 0)
		return !pts_process_was_paused(observation->process, observation->time);
	return (double)pts_process_recorded_ns(observation->process, observation->time,
					       duration_ns) /
	       (double)duration_ns;
}

static void log_delay(const struct pts_observation *observation)
{
	const struct pts_bpf_delay *record = (const void *)observation->record;
	const struct pts_bpf_runner *culprit = &record->culprit;
	const struct pts_process *process =
		culprit->pid ? pts_processes_find(observation->process->all, (pid_t)culprit->pid)
			     : NULL;
	struct pts_delay_row row = {
		.time = observation->time,
		.tid = record->head.tid,
		.duration_ns = (int64_t)record->duration_ns,
		.preempted = (int64_t)record->preempted,
		.runner = culprit->kind,
		.process = process ? process->number : 0,
		.name = { culprit->name, strnlen(culprit->name, sizeof(culprit->name)) },
	};

	for (int64_t from = row.time - row.duration_ns;; from = row.time) {
		row.time =
			pts_process_next_recorded(observation->process, &from, observation->time);
		row.duration_ns = row.time - from;
		if (!row.duration_ns)
			return;
		append(PTS_KIND_DELAY, observation, &row);
		pts_glimpse_delay(&observation->process->glimpses, &row);
	}
}

static int64_t lacks_of(uint32_t gaps)
{
	return (gaps & PTS_BPF_NO_OFF_CPU ? PTS_LACKS_WAITS : 0) |
	       (gaps & PTS_BPF_NO_WAKEUPS ? PTS_LACKS_WAKEUPS : 0) |
	       (gaps & PTS_BPF_NO_EXITS ? PTS_LACKS_COUNTS : 0) |
	       (gaps & PTS_BPF_NO_DISK_BYTES ? PTS_LACKS_DISK_BYTES : 0) |
	       (gaps & PTS_BPF_NO_SOCKETS ? PTS_LACKS_SOCKETS : 0) |
	       (gaps & PTS_BPF_NO_RETRANSMITS ? PTS_LACKS_RETRANSMITS : 0) |
	       (gaps & (PTS_BPF_NO_KERNEL_NAMES | PTS_BPF_NO_KERNEL_STACKS | PTS_BPF_NO_LOOP)
			? PTS_LACKS_KERNEL_STACKS
			: 0);
}

static void log_usage(const struct pts_observation *observation)
{
	const struct pts_bpf_usage *record = (const void *)observation->record;
	double share = recorded_share(observation, (int64_t)record->duration_ns);
	int64_t counts[PTS_BPF_COUNTERS];

	if (share <= 0)
		return;
	for (size_t i = 0; i < PTS_COUNT(counts); i++)
		counts[i] = (int64_t)((double)record->counts[i] * share + 0.5);

	struct pts_usage_row row = {
		.time = observation->time,
		.duration_ns = (int64_t)record->duration_ns,
		.lacks = lacks_of(observation->gaps) |
			 (record->withheld ? PTS_LACKS_DISK_BYTES | PTS_LACKS_SOCKETS : 0),
		.minor_faults = counts[PTS_BPF_MINOR_FAULTS],
		.major_faults = counts[PTS_BPF_MAJOR_FAULTS],
		.read_bytes = counts[PTS_BPF_READ_BYTES],
		.written_bytes = counts[PTS_BPF_WRITTEN_BYTES],
		.preemptions = counts[PTS_BPF_PREEMPTIONS],
		.sleeps = counts[PTS_BPF_SLEEPS],
		.migrations = counts[PTS_BPF_MIGRATIONS],
		.sent_bytes = counts[PTS_BPF_SENT_BYTES],
		.received_bytes = counts[PTS_BPF_RECEIVED_BYTES],
		.sent_packets = counts[PTS_BPF_SENT_PACKETS],
		.received_packets = counts[PTS_BPF_RECEIVED_PACKETS],
	};

	/* A thread's first report covers all its life, which an attached job began without us. */
	if (!observation->process->is_older ||
	    row.time - row.duration_ns >= observation->process->start)
		append(PTS_KIND_USAGE, observation, &row);
}

/* Likewise, the first charge of each counter. */
static void drop_older_counts(struct pts_process *process, pid_t tid, int64_t *counts)
{
	struct pts_thread *thread = pts_table_find(&process->threads, &tid, sizeof(tid));

	for (int i = 0; thread && i < PTS_BPF_CHARGED_COUNTERS; i++) {
		if (counts[i] && thread->older_counts & 1 << i) {
			thread->older_counts &= ~(1 << i);
			counts[i] = 0;
		}
	}
}

/* A wait that pauses cut gets a row for each part. Leaves the last in row, which may be empty. */
static void log_earlier_parts(const struct pts_observation *observation, struct pts_charge_row *row)
{
	for (int64_t from = observation->time - row->blocked_ns;; from = row->time) {
		row->time =
			pts_process_next_recorded(observation->process, &from, observation->time);
		row->blocked_ns = row->time - from;
		if (row->time == observation->time)
			return;
		append(PTS_KIND_CHARGE, observation, row);
	}
}

static void log_charge(struct pts_stacks *stacks, const struct pts_observation *observation)
{
	const struct pts_bpf_charge *record = (const void *)observation->record;
	int64_t counts[PTS_BPF_CHARGED_COUNTERS];
	const struct pts_stack_piece glimpse = {
		record->registers[PTS_REG_SP],
		observation->size - offsetof(struct pts_bpf_charge, stack),
		(const void *)record->stack,
	};
	struct pts_sample sample = {
		.process = observation->process,
		.time = observation->time,
		.state = record->head.state,
		.pieces = &glimpse,
		.piece_count = 1,
		.kernel_symbols = record->kernel_symbols,
		.kernel_depth = record->kernel_depth,
	};
	struct pts_sample_row place;

	memcpy(counts, record->counts, sizeof(counts));
	if (observation->process->is_older)
		drop_older_counts(observation->process, (pid_t)record->head.tid, counts);
	if (recorded_share(observation, (int64_t)record->blocked_ns) <= 0)
		return;
	if (glimpse.size)
		memcpy(sample.registers.value, record->registers, sizeof(record->registers));
	pts_stacks_describe(stacks, &sample, &place);

	struct pts_charge_row row = {
		.tid = record->head.tid,
		.stack = place.stack,
		.kernel_stack = place.kernel_stack,
		.site = place.site,
		.blocked_ns = (int64_t)record->blocked_ns,
		.awaits_io = record->awaits_io,
	};

	log_earlier_parts(observation, &row);
	if (!row.blocked_ns && pts_process_was_paused(observation->process, row.time))
		return;
	row.minor_faults = counts[PTS_BPF_MINOR_FAULTS];
	row.major_faults = counts[PTS_BPF_MAJOR_FAULTS];
	row.read_bytes = counts[PTS_BPF_READ_BYTES];
	row.written_bytes = counts[PTS_BPF_WRITTEN_BYTES];
	append(PTS_KIND_CHARGE, observation, &row);
}

void pts_observation_log(struct pts_stacks *stacks, const struct pts_observation *observation)
{
	if (observation->record->kind == PTS_BPF_DELAY)
		log_delay(observation);
	else if (observation->record->kind == PTS_BPF_USAGE)
		log_usage(observation);
	else if (observation->record->kind == PTS_BPF_CHARGE)
		log_charge(stacks, observation);
}
