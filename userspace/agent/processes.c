#include "agent/processes.h"

#include "agent/attached.h"
#include "mpi-shim/state.h"

static void note_lack_of_memory(struct pts_processes *all)
{
	pts_node_log_note(all->log, "The agent ran out of memory, so parts of the job are missing; "
				    "leave it more memory.");
}

struct pts_process *pts_processes_find(const struct pts_processes *all, pid_t pid)
{
	struct pts_process **entry = pts_table_find(&all->by_pid, &pid, sizeof(pid));

	return entry ? *entry : NULL;
}

static void log_row(const struct pts_process *process, enum pts_kind kind, const void *row)
{
	pts_writer_append(process->writer, pts_stream_of(kind, process->number), row);
}

static void log_thread(const struct pts_process *process, const struct pts_thread *thread,
		       enum pts_thread_change change, int64_t time)
{
	log_row(process, PTS_KIND_THREAD,
		&(struct pts_thread_row){ time, thread->tid, change, pts_text(thread->name) });
}

static void log_program(const struct pts_process *process, const char *name, int64_t time)
{
	log_row(process, PTS_KIND_PROCESS,
		&(struct pts_process_row){ time, process->pid, process->parent, pts_text(name) });
}

struct pts_process *pts_processes_add(struct pts_processes *all, pid_t pid,
				      const struct pts_process *parent, const char *name,
				      int64_t time)
{
	uint32_t number = ++all->last_number;
	struct pts_writer *writer = pts_writer_branch(all->log->writer, number);
	struct pts_process **latest =
		writer ? pts_table_obtain(&all->by_pid, &pid, sizeof(pid), sizeof(*latest), NULL)
		       : NULL;
	struct pts_process *process =
		latest ? pts_table_obtain(&all->by_number, &number, sizeof(number),
					  sizeof(*process), NULL)
		       : NULL;

	if (!process) {
		note_lack_of_memory(all);
		return NULL;
	}
	*process = (struct pts_process){ .all = all,
					 .writer = writer,
					 .number = number,
					 .parent = parent ? parent->number : 0,
					 .pid = pid,
					 .start = time };
	if (parent && !pts_address_space_inherit(&process->space, &parent->space))
		note_lack_of_memory(all);
	log_program(process, name, time);
	pts_process_name_thread(process, pid, name, time);
	if (*latest)
		pts_process_end(*latest, time);
	return *latest = process;
}

static void drop(struct pts_process *process)
{
	struct pts_processes *all = process->all;
	struct pts_process **latest =
		pts_table_find(&all->by_pid, &process->pid, sizeof(process->pid));

	if (latest && *latest == process)
		pts_table_remove(&all->by_pid, latest);
	pts_rank_reader_free(process->rank);
	pts_marker_reader_free(process->markers);
	pts_attached_rank_free(process->attached);
	pts_call_history_release(&process->calls);
	pts_address_space_release(&process->space);
	pts_table_clear(&process->threads);
	for (void *account = pts_table_first(&process->accounts); account && all->release_account;
	     account = pts_table_next(account))
		all->release_account(account);
	pts_table_clear(&process->accounts);
	pts_table_clear(&process->breakpoints);
	free(process->inbox.items);
	free(process->glimpses.samples.items);
	free(process->pauses.edges.items);
	pts_writer_retire(process->writer);
	pts_table_remove(&all->by_number, process);
}

void pts_processes_release(struct pts_processes *all)
{
	PTS_TABLE_EACH(struct pts_process, process, &all->by_number)
		drop(process);
	pts_table_clear(&all->by_pid);
	free(all->pauses.edges.items);
	pts_objects_release(&all->objects);
}

static void mark_objects(const struct pts_mapping *mappings, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (mappings[i].object)
			mappings[i].object->in_use = true;
}

void pts_processes_forget_before(struct pts_processes *all, int64_t time)
{
	PTS_TABLE_EACH(struct pts_process, process, &all->by_number) {
		if (process->ended && process->end < time) {
			drop(process);
			continue;
		}
		pts_address_space_forget_before(&process->space, time);
		if (process->attached)
			process->attached->library->in_use = true;
		mark_objects(process->space.live.items, process->space.live.count);
		mark_objects(process->space.past.items, process->space.past.count);
	}
	pts_objects_trim(&all->objects);
}

bool pts_process_deliver(struct pts_process *process, struct pts_delivery delivery)
{
	struct pts_delivery *place = PTS_PUSH(&process->inbox);

	if (place)
		*place = delivery;
	else
		note_lack_of_memory(process->all);
	return place;
}

void pts_process_exec(struct pts_process *process, const char *name, int64_t time)
{
	/* When another thread than the first execs, the kernel ends the first and reuses its id. */
	pts_process_name_thread(process, process->pid, name, time);
	PTS_TABLE_EACH(struct pts_thread, thread, &process->threads)
		if (thread->tid != process->pid)
			pts_process_end_thread(process, thread->tid, time);
	if (!pts_address_space_clear(&process->space, time))
		note_lack_of_memory(process->all);
	process->is_identified = false;
	log_program(process, name, time);
}

void pts_process_map(struct pts_process *process, const struct pts_map_event *map)
{
	struct pts_mapping mapping = {
		.start = map->start,
		.end = map->end,
		.file_offset = map->file_offset,
		.since = map->time,
		.object = pts_objects_open(&process->all->objects, map),
	};

	if (!pts_address_space_map(&process->space, mapping))
		note_lack_of_memory(process->all);
}

void pts_process_name_thread(struct pts_process *process, pid_t tid, const char *name, int64_t time)
{
	bool is_new;
	struct pts_thread *thread =
		pts_table_obtain(&process->threads, &tid, sizeof(tid), sizeof(*thread), &is_new);

	if (!thread) {
		note_lack_of_memory(process->all);
		return;
	}
	if (!is_new && !strncmp(thread->name, name, sizeof(thread->name) - 1))
		return;
	thread->tid = tid;
	snprintf(thread->name, sizeof(thread->name), "%s", name);
	log_thread(process, thread, is_new ? PTS_THREAD_STARTED : PTS_THREAD_RENAMED, time);
}

const char *pts_process_thread_name(const struct pts_process *process, pid_t tid)
{
	const struct pts_thread *thread = pts_table_find(&process->threads, &tid, sizeof(tid));

	return thread ? thread->name : "";
}

void pts_process_end_thread(struct pts_process *process, pid_t tid, int64_t time)
{
	struct pts_thread *thread = pts_table_find(&process->threads, &tid, sizeof(tid));

	if (!thread)
		return;
	log_thread(process, thread, PTS_THREAD_ENDED, time);
	pts_table_remove(&process->threads, thread);
	if (!pts_table_count(&process->threads)) {
		process->ended = true;
		process->end = time;
	}
}

void pts_process_end(struct pts_process *process, int64_t time)
{
	PTS_TABLE_EACH(struct pts_thread, thread, &process->threads)
		pts_process_end_thread(process, thread->tid, time);
}

bool pts_process_was_paused(const struct pts_process *process, int64_t time)
{
	return pts_pauses_hold_at(&process->all->pauses, time) ||
	       pts_pauses_hold_at(&process->pauses, time);
}

int64_t pts_process_next_recorded(const struct pts_process *process, int64_t *from, int64_t limit)
{
	return pts_pauses_next_span(&process->all->pauses, &process->pauses, from, limit);
}

int64_t pts_process_recorded_ns(const struct pts_process *process, int64_t end, int64_t duration_ns)
{
	int64_t sum = 0;

	for (int64_t from = end - duration_ns, to; from < end; from = to) {
		to = pts_process_next_recorded(process, &from, end);
		sum += to - from;
	}
	return sum;
}

void pts_process_log_off_cpu(struct pts_process *process, pid_t tid, int64_t end,
			     int64_t duration_ns, uint32_t state, bool preempted)
{
	struct pts_off_cpu_row row = { .tid = tid,
				       .site = state & PTS_STATE_SITE_MASK,
				       .timed = !!(state & PTS_STATE_TIMED),
				       .preempted = preempted };

	for (int64_t from = end - duration_ns;; from = row.time) {
		row.time = pts_process_next_recorded(process, &from, end);
		row.duration_ns = row.time - from;
		if (!row.duration_ns)
			return;
		log_row(process, PTS_KIND_OFF_CPU, &row);
		pts_glimpse_off_cpu(&process->glimpses, &row);
	}
}

bool pts_process_locate(const struct pts_process *process, uint64_t address, int64_t time,
			struct pts_code *out)
{
	const struct pts_mapping *mapping = pts_address_space_find(&process->space, address, time);

	if (!mapping)
		return false;
	*out = (struct pts_code){ .owner = mapping->object };
	if (!mapping->object)
		return true;

	uint64_t file_offset = address - mapping->start + mapping->file_offset;
	struct pts_image *image = mapping->object->image;

	if (image && pts_image_address_at(image, file_offset, &out->address))
		out->image = image;
	else
		out->address = file_offset;
	return true;
}
