#include "agent/task_events.h"

#include <fnmatch.h>

#include "agent/procfs.h"
#include "base/clock.h"
#include "base/system.h"

#define LARGEST_RING (256 << 10)
#define SMALLEST_RING (32 << 10)

/* The layouts of perf_event_open(2). Each record ends with its time, as sample_type asks. */
struct task_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
};

struct comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	char name[];
};

struct mmap2_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t address, length, file_offset;
	uint32_t major, minor;
	uint64_t inode, inode_generation;
	uint32_t protection, flags;
	char path[];
};

int pts_task_events_open(struct pts_task_events *events, struct pts_err *err)
{
	events->kernel_clock_offset = pts_time_namespace_offset();
	return pts_perf_rings_open(&events->rings, LARGEST_RING, SMALLEST_RING, err);
}

void pts_task_events_release(struct pts_task_events *events)
{
	PTS_EACH(event, &events->pending)
		free(event->record);
	free(events->pending.items);
	pts_perf_rings_release(&events->rings);
	*events = (struct pts_task_events){ .processes = events->processes };
}

int pts_task_events_follow(struct pts_task_events *events, const struct pts_process *process,
			   struct pts_err *err)
{
	const struct perf_event_attr event = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.exclude_kernel = 1, /* As an ordinary user must. */
		.sample_id_all = 1,
		.task = 1,
		.comm = 1,
		.comm_exec = 1,
		.mmap = 1,
		.mmap2 = 1,
	};

	PTS_TABLE_EACH(struct pts_thread, thread, &process->threads) {
		int rc = pts_perf_rings_follow(&events->rings, event, thread->tid, err);

		if (rc)
			return rc;
	}
	return 0;
}

static void collect(void *context, int cpu, const struct perf_event_header *record)
{
	struct pts_task_events *events = context;
	PTS_AUTO(memory) struct perf_event_header *copy = malloc(record->size);
	struct pts_task_event *event = copy ? PTS_PUSH(&events->pending) : NULL;

	(void)cpu;
	events->lost |= !event || record->type == PERF_RECORD_LOST;
	if (!event)
		return;
	memcpy(&event->time, (const char *)record + record->size - sizeof(int64_t),
	       sizeof(int64_t));
	event->time += events->kernel_clock_offset;
	event->arrival = events->arrivals++;
	event->record = memcpy(PTS_MOVE(copy), record, record->size);
}

static void apply_fork(struct pts_processes *all, const struct task_record *fork, int64_t time)
{
	struct pts_process *parent = pts_processes_find(all, fork->parent_pid);
	const char *name = parent ? pts_process_thread_name(parent, fork->parent_tid) : "";
	const struct pts_process *known = pts_processes_find(all, fork->pid);

	if (fork->pid == fork->parent_pid && parent)
		pts_process_name_thread(parent, fork->tid, name, time);
	else if (fork->pid != fork->parent_pid && (!known || known->start < time))
		pts_processes_add(all, fork->pid, parent, name, time);
}

static void apply_comm(struct pts_process *process, const struct comm_record *comm, int64_t time)
{
	if (comm->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		pts_process_exec(process, comm->name, time);
	else
		pts_process_name_thread(process, comm->tid, comm->name, time);
}

static bool is_mpi_library(const char *file)
{
	return !fnmatch("libmpi.so*", file, 0) || !fnmatch("libmpich.so*", file, 0);
}

/* Libraries are mapped in the order in which they are searched, so the shim must be there first. */
static void check_for_shim(const struct pts_process *process, const char *library)
{
	PTS_EACH(mapping, &process->space.live)
		if (mapping->object && mapping->object->is_shim)
			return;
	pts_node_log_note(
		process->all->log,
		"MPI calls to %s are not recorded in a process that lacks ptsample's shim; "
		"do not unset or empty LD_PRELOAD, and keep MPI itself out of it.",
		library);
}

static void apply_mmap(struct pts_process *process, const struct mmap2_record *map, int64_t time)
{
	if (!process->all->is_attached && is_mpi_library(basename(map->path)))
		check_for_shim(process, basename(map->path));
	pts_process_map(process,
			&(struct pts_map_event){ process->pid, time, map->address,
						 map->address + map->length, map->file_offset,
						 map->inode, map->path });
}

static void apply(struct pts_processes *all, const struct pts_task_event *event)
{
	const void *record = event->record;
	const struct task_record *task = record; /* The pid comes first in all of them. */
	struct pts_process *process = pts_processes_find(all, task->pid);
	uint32_t type = event->record->type;

	if (type == PERF_RECORD_FORK)
		apply_fork(all, task, event->time);
	else if (!process || process->ended)
		return;
	else if (type == PERF_RECORD_EXIT)
		pts_process_end_thread(process, task->tid, event->time);
	else if (type == PERF_RECORD_COMM)
		apply_comm(process, record, event->time);
	else if (type == PERF_RECORD_MMAP2)
		apply_mmap(process, record, event->time);
}

static int compare_events(const void *left, const void *right)
{
	const struct pts_task_event *a = left, *b = right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return a->arrival < b->arrival ? -1 : 1;
}

static void recover_from_loss(struct pts_task_events *events)
{
	struct pts_processes *all = events->processes;

	pts_node_log_note(all->log, "The job started processes or loaded libraries faster than the "
				    "agent could follow; some stacks may be cut.");
	PTS_TABLE_EACH(struct pts_process, process, &all->by_number)
		if (!process->ended)
			pts_procfs_refresh(process, events->known_until);
	events->lost = false;
}

void pts_task_events_catch_up(struct pts_task_events *events, int64_t time)
{
	if (time < events->known_until)
		return;
	int64_t horizon = pts_clock_ns(CLOCK_MONOTONIC);
	size_t kept = 0;

	pts_perf_rings_drain(&events->rings, collect, events);
	if (events->pending.count)
		qsort(events->pending.items, events->pending.count, sizeof(struct pts_task_event),
		      compare_events);
	PTS_EACH(event, &events->pending) {
		/* What led to a later event may have reached another CPU's ring after we read it.
		 */
		if (event->time >= horizon) {
			events->pending.items[kept++] = *event;
			continue;
		}
		if (event->record->type == PERF_RECORD_FORK)
			events->latest_fork = event->time;
		apply(events->processes, event);
		free(event->record);
	}
	events->pending.count = kept;
	if (events->lost)
		recover_from_loss(events);
	events->known_until = horizon;
}
