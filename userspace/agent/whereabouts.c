#include "agent/whereabouts.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>

#include "agent/procfs.h"
#include "agent/rank_stall.h"
#include "agent/recorder.h"
#include "base/system.h"

/* The first thread's stack has an end at which a read stops. Another's may border on anything. */
#define FIRST_STACK_BYTES (8 << 20)
#define OTHER_STACK_BYTES (64 << 10)
#define MOST_FRAME_POINTERS_TRIED 256
#define FRESH_SAMPLE_NS (200 * PTS_NS_PER_MS)

struct inquiry {
	struct pts_recorder *recorder;
	uint8_t *buffer; /* Of FIRST_STACK_BYTES. */
	int64_t asked, now;
};

/* For a thread that is not running, the kernel ends this line with its stack pointer and place. */
static bool read_registers(pid_t pid, pid_t tid, struct pts_registers *out)
{
	char line[256], *space;

	pts_read_line(line, sizeof(line), "/proc/%d/task/%d/syscall", pid, tid);
	if (!(space = strrchr(line, ' ')))
		return false;
	out->value[PTS_REG_PC] = strtoull(space, NULL, 16);
	*space = '\0';
	if (!(space = strrchr(line, ' ')))
		return false;
	out->value[PTS_REG_SP] = strtoull(space, NULL, 16);
	return out->value[PTS_REG_PC] && out->value[PTS_REG_SP];
}

static bool copy_stack(const struct inquiry *inquiry, struct pts_sample *sample,
		       struct pts_stack_piece *piece)
{
	pid_t pid = sample->process->pid;
	struct pts_registers afterwards = { 0 };
	char path[32];

	if (!read_registers(pid, sample->tid, &sample->registers))
		return false;
	snprintf(path, sizeof(path), "/proc/%d/mem", pid);

	PTS_AUTO(fd) int memory = open(path, O_RDONLY | O_CLOEXEC);
	uint64_t sp = sample->registers.value[PTS_REG_SP];
	ssize_t size = memory < 0
			       ? 0
			       : pread(memory, inquiry->buffer,
				       sample->tid == pid ? FIRST_STACK_BYTES : OTHER_STACK_BYTES,
				       (off_t)sp);

	*piece = (struct pts_stack_piece){ sp, MAX(size, 0), inquiry->buffer };
	return size > 0 && read_registers(pid, sample->tid, &afterwards) &&
	       !memcmp(&afterwards, &sample->registers, sizeof(afterwards));
}

static bool locate(void *process, uint64_t address, struct pts_code *out)
{
	return pts_process_locate(process, address, INT64_MAX - 1, out);
}

static bool unwinds_whole(const struct pts_sample *sample)
{
	const struct pts_snapshot snapshot = { sample->registers, sample->pieces, 1, locate,
					       sample->process };
	struct pts_unwound unwound;

	pts_unwind(&snapshot, &unwound);
	return unwound.whole;
}

/* The kernel does not tell it. It points at a slot below a return address, if it is needed. */
static bool find_frame_pointer(struct pts_sample *sample)
{
	const struct pts_stack_piece *stack = sample->pieces;
	uint64_t word;
	int tries = 0;

	for (size_t at = stack->address % (2 * sizeof(word));
	     at + 2 * sizeof(word) <= stack->size && tries < MOST_FRAME_POINTERS_TRIED;
	     at += 2 * sizeof(word)) {
		struct pts_code code;

		memcpy(&word, stack->bytes + at + sizeof(word), sizeof(word));
		if (!locate(sample->process, word - 1, &code))
			continue;
		tries++;
		sample->registers.value[PTS_REG_FP] = stack->address + at;
		if (unwinds_whole(sample))
			return true;
	}
	sample->registers.value[PTS_REG_FP] = 0;
	return false;
}

static bool read_stack(const struct inquiry *inquiry, struct pts_process *process,
		       struct pts_whereabouts_row *row)
{
	struct pts_stack_piece piece;
	struct pts_sample sample = { .process = process,
				     .tid = (pid_t)row->tid,
				     .time = row->time,
				     .state = row->site,
				     .pieces = &piece,
				     .piece_count = 1 };
	struct pts_sample_row place;

	if (!copy_stack(inquiry, &sample, &piece))
		return false;
	row->source = !unwinds_whole(&sample) && find_frame_pointer(&sample) ? PTS_STACK_SEARCHED
									     : PTS_STACK_PRESENT;
	pts_stacks_describe(&inquiry->recorder->stacks, &sample, &place);
	row->stack = place.stack;
	row->site = place.site;
	return true;
}

static void recall_sample(const struct pts_process *process, const struct pts_thread *thread,
			  struct pts_whereabouts_row *row)
{
	const struct pts_stall *stall = process->rank ? pts_rank_reader_stall(process->rank) : NULL;
	int64_t age_ns = row->time - thread->last_sample.time;
	bool is_busy = row->state == 'R' && age_ns < FRESH_SAMPLE_NS &&
		       (!stall || stall->still_ns <= age_ns);

	if (thread->last_sample.stack &&
	    (is_busy || !row->site || row->site == thread->last_sample.site)) {
		row->source = PTS_STACK_SAMPLED;
		row->stack = thread->last_sample.stack;
		row->site = thread->last_sample.site;
		row->age_ns = MAX(age_ns, 0);
		/* Within one call, what lies outside it cannot have changed. */
		if (row->site && stall && age_ns <= stall->still_ns)
			row->source = PTS_STACK_PRESENT;
	} else if (row->site) {
		row->source = PTS_STACK_SITE;
	}
}

/* Of a rank's other threads, only those that are in MPI are of interest. */
static void log_thread(const struct inquiry *inquiry, struct pts_process *process,
		       const struct pts_thread *thread)
{
	struct pts_whereabouts_row row = { inquiry->now, inquiry->asked, thread->tid };
	struct pts_task_status status;

	if (process->rank)
		row.site = pts_rank_reader_site_of(process->rank, thread->tid);
	if ((!row.site && thread->tid != process->pid) ||
	    !pts_procfs_status(process->pid, thread->tid, &status))
		return;
	row.state = pts_is_frozen(&inquiry->recorder->freeze) ? 'F' : status.state;
	if (!read_stack(inquiry, process, &row))
		recall_sample(process, thread, &row);
	pts_writer_append(process->writer, pts_stream_of(PTS_KIND_WHEREABOUTS, process->number),
			  &row);
}

static bool has_ranks(const struct pts_processes *all)
{
	PTS_TABLE_EACH(struct pts_process, process, &all->by_number)
		if (pts_process_is_rank(process))
			return true;
	return false;
}

int pts_whereabouts_log(struct pts_recorder *recorder, const struct pts_order *order, FILE *detail,
			struct pts_err *said)
{
	(void)detail;
	if (order->is_old)
		return 0;
	PTS_AUTO(memory) uint8_t *buffer = malloc(FIRST_STACK_BYTES);
	bool only_ranks = has_ranks(&recorder->processes);

	if (!buffer)
		return pts_fail_memory(said);
	pts_recorder_drain(recorder);

	const struct inquiry inquiry = { recorder, buffer, order->at,
					 pts_clock_ns(CLOCK_MONOTONIC) };

	PTS_TABLE_EACH(struct pts_process, process, &recorder->processes.by_number) {
		if (process->ended || (only_ranks && !pts_process_is_rank(process)))
			continue;
		PTS_TABLE_EACH(struct pts_thread, thread, &process->threads)
			log_thread(&inquiry, process, thread);
		if (process->rank)
			pts_rank_reader_log_stall(process->rank, inquiry.now, PTS_STALL_ON_REQUEST);
	}
	return pts_recorder_flush(recorder, false, said);
}
