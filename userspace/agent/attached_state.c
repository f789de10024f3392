/* The MPI state of an attached rank's threads: on the CPU from their stacks, off it by inference.
 */
#include <sys/param.h>

#include "agent/attached.h"
#include "base/clock.h"

/* A thread that loses the CPU after so small a part of its time is polling, and yields. */
#define YIELDING_PART 20
#define LONGEST_POLL_NS (PTS_NS_PER_MS / 5) /* Well below any time slice. */
/* One short stint may be chance. After so many, a thread is in MPI though no sample saw it there.
 */
#define SURE_YIELDS 3
#define NOTABLE_DOUBT_NS (PTS_NS_PER_S / 10)

static const struct pts_mpi_name unnamed = { "[MPI]" };

struct place {
	int64_t object, address;
};

static struct place place_of(struct pts_process *process, const struct pts_code *code)
{
	return (struct place){ pts_objects_id(&process->all->objects, code->owner),
			       (int64_t)code->address };
}

/* A function that ends in a tail call leaves no frame, but its caller's instruction names it. */
static const struct pts_mpi_name *
callee_of(struct pts_process *process, const struct pts_mpi_code *mpi, const struct pts_code *call)
{
	const struct place place = place_of(process, call);
	bool is_new;
	struct pts_mpi_name *known = pts_table_obtain(&process->attached->callees, &place,
						      sizeof(place), sizeof(*known), &is_new);
	const struct pts_mpi_name *found =
		known && is_new ? pts_mpi_code_callee(mpi, call->image, call->address) : NULL;

	if (found)
		*known = *found;
	return known && *known->text ? known : NULL;
}

static uint32_t site_of(struct pts_process *process, const struct pts_code *call,
			const struct pts_mpi_name *function, int64_t time)
{
	struct pts_attached_rank *rank = process->attached;
	const struct place place = place_of(process, call);
	const struct pts_attached_site site = { place.object, place.address, *function };
	uint32_t *id = pts_table_obtain(&rank->sites, &site, sizeof(site), sizeof(*id), NULL);
	const struct pts_attached_site **slot = id && !*id ? PTS_PUSH(&rank->by_id) : NULL;

	if (!slot)
		return id ? *id : 0;
	*slot = pts_table_key(id);
	*id = rank->by_id.count;
	pts_writer_append(process->writer, pts_stream_of(PTS_KIND_SITE, process->number),
			  &(struct pts_site_row){ time, *id, site.object, site.address,
						  pts_text(function->text) });
	return *id;
}

/* The outermost MPI function, and in *caller the frame that called it, which may be past all. */
static const struct pts_mpi_name *find_function(struct pts_process *process,
						const struct pts_unwound *unwound, size_t *caller)
{
	const struct pts_object *library = process->attached->library;
	bool is_in_library = false;

	for (size_t i = unwound->count; i-- > 0;) {
		const struct pts_code *code = &unwound->frames[i].code;
		const struct pts_mpi_code *mpi =
			pts_mpi_code_of(&process->all->objects, code->owner);

		if (!mpi || !code->image || !pts_mpi_code_has_any(mpi))
			continue;
		const struct pts_mpi_name *name = pts_mpi_code_at(mpi, code->address);

		*caller = i + 1;
		if (name && pts_mpi_code_offers(library->mpi_code, name))
			return name;
		name = i ? callee_of(process, mpi, code) : NULL;
		*caller = i;
		if (name && pts_mpi_code_offers(library->mpi_code, name))
			return name;
		is_in_library |= code->owner == library && strstr(library->path, ".so");
	}
	*caller = unwound->count;
	/* A whole stack without a call belongs to one of the library's own threads. */
	return is_in_library && !unwound->whole ? &unnamed : NULL;
}

static void begin_finalizing(struct pts_process *process, int64_t time)
{
	struct pts_rank_row row = process->attached->row;

	row.time = time;
	row.phase = PTS_RANK_FINALIZING;
	pts_writer_append(process->writer, pts_stream_of(PTS_KIND_RANK, process->number), &row);
	process->attached->is_finalizing = true;
}

size_t pts_attached_find_site(struct pts_process *process, struct pts_unwound *unwound,
			      int64_t time, uint32_t *site)
{
	size_t caller;
	const struct pts_mpi_name *function = find_function(process, unwound, &caller);

	if (!function)
		return 0;
	if (caller == unwound->count) {
		unwound->frames[caller = 0] = (struct pts_unwound_frame){ 0 };
		unwound->count = 1;
		unwound->whole = false;
	}
	if (!process->attached->is_finalizing && !strcmp(function->text, "MPI_Finalize"))
		begin_finalizing(process, time);
	*site = site_of(process, &unwound->frames[caller].code, function, time);
	return caller;
}

static void log_sleep(const struct pts_process *process, pid_t tid, int64_t from, int64_t to)
{
	if (to > from)
		pts_writer_append(process->writer, pts_stream_of(PTS_KIND_OFF_CPU, process->number),
				  &(struct pts_off_cpu_row){ to, tid, to - from });
}

/* No sampler tells of a sleep that began before we came. The thread was last off at since. */
static struct pts_thread *meet(const struct pts_process *process, pid_t tid, int64_t since)
{
	struct pts_thread *thread = pts_table_find(&process->threads, &tid, sizeof(tid));

	if (thread && !thread->seen.until && process->is_older && tid == process->pid)
		log_sleep(process, tid, process->start, since);
	return thread;
}

void pts_attached_see_sample(const struct pts_sample *sample)
{
	struct pts_thread *thread =
		meet(sample->process, sample->tid, sample->time - sample->weight_ns);

	if (!thread)
		return;
	thread->seen.until = MAX(thread->seen.until, sample->time + sample->weight_ns);
	if (!sample->registers.value[PTS_REG_PC])
		return;
	thread->seen.site = sample->site;
	thread->seen.latest_call = sample->site ?: thread->seen.latest_call;
}

/* Only a long wait shows so: its first yield comes after a stint of work, and is missed. */
static bool seems_to_yield(struct pts_process *process, const struct pts_thread *thread,
			   int64_t end, int64_t duration_ns)
{
	int64_t ran_ns = end - duration_ns - thread->seen.back_at;
	bool is_brief = ran_ns < MIN(duration_ns / YIELDING_PART, LONGEST_POLL_NS);
	int *streak = &process->attached->yields;

	if (thread->tid == process->pid)
		*streak = is_brief ? MIN(*streak + 1, SURE_YIELDS) : 0;
	return is_brief && (thread->seen.latest_call || *streak == SURE_YIELDS);
}

static void doubt(struct pts_process *process, int64_t duration_ns)
{
	struct pts_attached_rank *rank = process->attached;

	if (!rank->is_told_to_yield || rank->doubtful_ns >= NOTABLE_DOUBT_NS)
		return;
	rank->doubtful_ns += duration_ns;
	if (rank->doubtful_ns >= NOTABLE_DOUBT_NS)
		pts_node_log_note(
			process->all->log,
			"Ranks yield their CPU while they wait, which the perf sampler "
			"cannot tell from being preempted, so some MPI time counts as off "
			"the CPU; attach with --sampler ebpf.");
}

/* MPI libraries wait by polling, so a sleep is the program's own, and a yield is theirs. */
uint32_t pts_attached_see_absence(struct pts_process *process, pid_t tid, int64_t end,
				  int64_t duration_ns, enum pts_departure departure)
{
	struct pts_thread *thread = meet(process, tid, end - duration_ns);

	if (!thread)
		return 0;
	const bool is_main = tid == process->pid;

	if (departure == PTS_LEFT_ASLEEP && is_main)
		process->attached->yields = 0;
	if (departure == PTS_LEFT_RUNNABLE && seems_to_yield(process, thread, end, duration_ns))
		departure = PTS_LEFT_YIELDING;
	if (departure == PTS_LEFT_RUNNABLE && is_main && !thread->seen.site)
		doubt(process, duration_ns);
	thread->seen.back_at = end;
	thread->seen.until = MAX(thread->seen.until, end + PTS_NS_PER_MS);
	if (departure != PTS_LEFT_YIELDING)
		return departure == PTS_LEFT_ASLEEP ? 0 : thread->seen.site;
	if (thread->seen.latest_call || !is_main)
		return thread->seen.latest_call;
	return site_of(process, &(struct pts_code){ 0 }, &unnamed, end);
}

void pts_attached_let_go(struct pts_process *process, int64_t now)
{
	const struct pts_thread *thread =
		pts_table_find(&process->threads, &process->pid, sizeof(process->pid));

	if (thread && process->attached)
		log_sleep(process, process->pid, thread->seen.until ?: process->start, now);
	pts_process_end(process, now);
}
