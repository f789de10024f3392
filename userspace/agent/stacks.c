#include "agent/stacks.h"

#include "agent/attached.h"
#include "agent/counting.h"
#include "agent/probe_traps.h"
#include "mpi-shim/state.h"

struct frame_key {
	int64_t caller, object, address, flags;
};

static int64_t intern(struct pts_stacks *stacks, struct frame_key key, int64_t time)
{
	return pts_frames_intern(
		&stacks->frames, stacks->log->writer,
		(struct pts_frame_row){ time, 0, key.caller, key.object, key.address, key.flags });
}

static int64_t intern_kernel_stack(struct pts_stacks *stacks, const struct pts_sample *sample)
{
	int64_t id = 0;

	for (size_t i = sample->kernel_depth; i-- > 0;)
		id = intern(
			stacks,
			(struct frame_key){ id, 0, sample->kernel_symbols[i], PTS_FRAME_KERNEL },
			sample->time);
	return id;
}

static int64_t intern_user_stack(struct pts_stacks *stacks, const struct pts_sample *sample,
				 const struct pts_unwound *unwound, size_t innermost)
{
	struct pts_objects *objects = &sample->process->all->objects;
	int64_t id = 0;

	for (size_t i = unwound->count; i-- > innermost;) {
		const struct pts_unwound_frame *frame = &unwound->frames[i];
		struct frame_key key = { id, pts_objects_id(objects, frame->code.owner),
					 (int64_t)frame->code.address };

		if (!id && !unwound->whole)
			key.flags |= PTS_FRAME_CUT;
		if (frame->guessed)
			key.flags |= PTS_FRAME_GUESSED;
		id = intern(stacks, key, sample->time);
	}
	return id;
}

static bool locate(void *context, uint64_t address, struct pts_code *out)
{
	const struct pts_sample *sample = context;

	return pts_process_locate(sample->process, address, sample->time, out);
}

static bool is_in_shim(const struct pts_unwound_frame *frame)
{
	const struct pts_object *object = frame->code.owner;

	return object && object->is_shim;
}

/* The frame that called the outermost frame of the shim; 0 if there is none. */
static size_t caller_of_shim(const struct pts_unwound *unwound)
{
	for (size_t i = unwound->count - 1; i > 0; i--)
		if (is_in_shim(&unwound->frames[i - 1]) && !is_in_shim(&unwound->frames[i]))
			return i;
	return 0;
}

/* The innermost call site outside a frame of the shim; a Fortran binding may lie between. */
static size_t site_in_stack(const struct pts_unwound *unwound, const struct pts_rank_reader *rank,
			    uint32_t *site)
{
	bool past_shim = false;

	for (size_t i = 0; i < unwound->count; i++) {
		*site = past_shim ? pts_rank_reader_site_at(rank, unwound->frames[i].pc) : 0;
		if (*site)
			return i;
		past_shim |= is_in_shim(&unwound->frames[i]);
	}
	return 0;
}

/*
 * Returns the frame of the call site, inside which all is the MPI call's own. The shim sets the
 * state a few instructions after its entry, and in a tight polling loop those add up: a sample
 * there gets its site from the stack.
 */
static size_t find_call_site(struct pts_unwound *unwound, const struct pts_sample *sample,
			     uint32_t *site)
{
	struct pts_rank_reader *rank = sample->process->rank;

	if (!*site)
		return site_in_stack(unwound, rank, site);
	size_t caller = caller_of_shim(unwound);
	uint64_t pc = pts_rank_reader_site_pc(rank, *site);

	for (size_t i = 0; i < unwound->count; i++)
		if (unwound->frames[i].pc == pc)
			return i;
	if (caller)
		return caller;
	/* The walk ended inside the library; the site itself is still known. */
	unwound->count = 1;
	unwound->whole = false;
	unwound->frames[0] = (struct pts_unwound_frame){ .pc = pc };
	locate((void *)sample, pc, &unwound->frames[0].code);
	return 0;
}

uint64_t pts_stacks_describe(struct pts_stacks *stacks, struct pts_sample *sample,
			     struct pts_sample_row *out)
{
	uint32_t site = sample->state & PTS_STATE_SITE_MASK;
	uint64_t missing = 0;
	struct pts_sample_row row = {
		.time = sample->time,
		.tid = sample->tid,
		.weight_ns = sample->weight_ns,
		.kernel_stack = intern_kernel_stack(stacks, sample),
		.timed = !!(sample->state & PTS_STATE_TIMED),
		.cpu = sample->cpu,
	};

	if (pts_table_count(&sample->process->breakpoints))
		pts_probe_traps_mend(sample);
	if (sample->registers.value[PTS_REG_PC]) {
		struct pts_snapshot snapshot = { sample->registers, sample->pieces,
						 sample->piece_count, locate, (void *)sample };
		struct pts_unwound unwound;
		size_t innermost = 0;

		pts_unwind(&snapshot, &unwound);
		missing = unwound.whole ? 0 : unwound.missing;
		if (sample->process->rank)
			innermost = find_call_site(&unwound, sample, &site);
		else if (sample->process->attached)
			innermost = pts_attached_find_site(sample->process, &unwound, sample->time,
							   &site);
		row.stack = intern_user_stack(stacks, sample, &unwound, innermost);
		if (row.stack)
			sample->innermost = unwound.frames[innermost].code;
	}
	row.site = sample->site = site;
	*out = row;
	return missing;
}

static void follow_thread(const struct pts_sample *sample, struct pts_sample_row *row)
{
	struct pts_thread *thread =
		pts_table_find(&sample->process->threads, &sample->tid, sizeof(sample->tid));
	struct pts_code code;

	if (!row->stack)
		return;
	if (thread) {
		thread->last_sample.time = row->time;
		thread->last_sample.stack = row->stack;
		thread->last_sample.site = row->site;
	}
	if (!row->site && !row->kernel_stack &&
	    locate((void *)sample, sample->registers.value[PTS_REG_PC], &code))
		pts_accesses_describe(thread ? &thread->accesses
					     : &sample->process->accesses_of_ended,
				      &code, &sample->registers, row);
}

static void glimpse(const struct pts_sample *sample, const struct pts_sample_row *row)
{
	struct pts_process *process = sample->process;

	pts_glimpse_sample(
		&process->glimpses,
		&(struct pts_glimpse){
			.time = row->time,
			.weight_ns = row->weight_ns,
			.address = sample->innermost.address,
			.object = pts_objects_id(&process->all->objects, sample->innermost.owner),
			.site = sample->site,
			.tid = sample->tid,
			.has_stack = row->stack,
			.in_kernel = row->kernel_stack || !row->stack,
		});
}

uint64_t pts_stacks_record(struct pts_stacks *stacks, struct pts_sample *sample)
{
	if (pts_process_was_paused(sample->process, sample->time)) {
		pts_counting_discard(
			stacks->counting, sample->process,
			&(struct pts_sample_row){ sample->time, sample->tid, sample->weight_ns });
		return 0;
	}
	struct pts_sample_row row;
	uint64_t missing = pts_stacks_describe(stacks, sample, &row);

	if (sample->process->attached)
		pts_attached_see_sample(sample);
	glimpse(sample, &row);
	follow_thread(sample, &row);
	sample->process->bill.sampled_ns += sample->weight_ns;
	pts_writer_append(sample->process->writer,
			  pts_stream_of(PTS_KIND_SAMPLE, sample->process->number), &row);
	pts_counting_charge(stacks->counting, sample->process, &row);
	return missing;
}

void pts_stacks_release(struct pts_stacks *stacks)
{
	pts_frames_release(&stacks->frames);
}
