/* Which processes are ranks, with their spans, threads and call sites. */
#include "base/parallel.h"
#include "base/programs.h"
#include "merge/launches.h"
#include "merge/model_parts.h"
#include "merge/visit.h"

/* What is learnt while the streams of one process are read into its rank. */
struct process {
	struct pts_rank *rank;
	int64_t pid, start_ns, end_ns;
	bool has_ended;
};

/* A torn log has rows after its last tick. */
static int64_t seen_at(struct pts_node *node, int64_t time)
{
	int64_t ns = pts_node_time(node, time);

	node->last_ns = pts_max(node->last_ns, ns);
	return ns;
}

static struct pts_listed_thread *obtain_thread(struct pts_rank *rank, int64_t tid, int64_t start_ns)
{
	bool created;
	struct pts_listed_thread *thread =
		pts_table_obtain(&rank->threads, &tid, sizeof(tid), sizeof(*thread), &created);

	if (thread && created)
		*thread = (struct pts_listed_thread){ .tid = tid, .start_ns = start_ns };
	return thread;
}

static void name_thread(struct pts_listed_thread *thread, struct pts_bytes name)
{
	if (name.size)
		snprintf(thread->name, sizeof(thread->name), "%s", name.data);
}

static int on_process(void *context, const void *data, struct pts_err *err)
{
	struct process *process = context;
	const struct pts_process_row *row = data;
	int64_t ns = seen_at(process->rank->node, row->time);
	struct pts_listed_thread *thread = obtain_thread(process->rank, row->pid, ns);

	if (!thread)
		return pts_fail_memory(err);
	thread->first = true;
	name_thread(thread, row->name);
	process->pid = row->pid;
	process->start_ns = pts_min(process->start_ns, ns);
	return 0;
}

static int on_thread(void *context, const void *data, struct pts_err *err)
{
	struct process *process = context;
	const struct pts_thread_row *row = data;
	int64_t ns = seen_at(process->rank->node, row->time);
	struct pts_listed_thread *thread = obtain_thread(process->rank, row->tid, ns);

	if (!thread)
		return pts_fail_memory(err);
	name_thread(thread, row->name);
	if (row->change == PTS_THREAD_ENDED) {
		process->end_ns = pts_max(process->end_ns, ns);
		process->has_ended |=
			row->tid == process->pid || row->tid == process->rank->main_tid;
	}
	return 0;
}

static int on_rank(void *context, const void *data, struct pts_err *err)
{
	struct pts_rank *rank = context;
	const struct pts_rank_row *row = data;
	int64_t ns = seen_at(rank->node, row->time);

	if (row->phase == PTS_RANK_LAUNCHED && !rank->is_mpi)
		rank->world_key = row->world;
	if (row->phase == PTS_RANK_FINALIZING && rank->is_mpi && !rank->finalized) {
		rank->finalized = true;
		rank->end_ns = ns;
	}
	if (row->world_size > PTS_MAX_WORLD_SIZE)
		return pts_fail(
			err, -E2BIG,
			"%s claims a world of more than %d ranks; move it out of the recording",
			rank->node->file, PTS_MAX_WORLD_SIZE);
	bool is_attached = row->phase == PTS_RANK_ATTACHED;
	int64_t size = is_attached && !row->world_size ? PTS_MAX_WORLD_SIZE : row->world_size;

	if ((row->phase != PTS_RANK_INITIALIZED && !is_attached) || rank->is_mpi ||
	    row->world_rank < 0 || row->world_rank >= size)
		return 0;
	rank->size_is_unknown = !row->world_size;
	rank->is_mpi = true;
	rank->start_ns = ns;
	/* From inside a PID namespace, the shim may not have seen the launcher. */
	rank->world_key = row->world ?: rank->world_key;
	rank->world_rank = row->world_rank;
	rank->world_size = row->world_size ?: row->world_rank + 1;
	rank->main_tid = row->main_tid;
	rank->library = strdup(row->library.data);
	rank->library_file = strdup(row->library_file.data);
	return rank->library && rank->library_file ? 0 : pts_fail_memory(err);
}

static int on_site(void *context, const void *data, struct pts_err *err)
{
	struct pts_rank *rank = context;
	const struct pts_site_row *row = data;

	if (row->id <= 0 || pts_rank_site(rank, row->id))
		return 0;
	struct pts_site *site =
		pts_table_obtain(&rank->sites, &row->id, sizeof(row->id), sizeof(*site), NULL);

	if (!site)
		return pts_fail_memory(err);
	*site = (struct pts_site){ strdup(row->function.data), row->object, row->address };
	return site->function ? 0 : pts_fail_memory(err);
}

static int on_site_of_no_rank(void *context, const void *data, struct pts_err *err)
{
	struct pts_model *model = context;
	const char *function = ((const struct pts_site_row *)data)->function.data;

	if (strcmp(function, "MPI_Init") != 0 && strcmp(function, "MPI_Init_thread") != 0)
		return 0;
	model->complete = false;
	return pts_model_note(model, err,
			      "A process entered %s and never returned from it, so it is not among "
			      "the ranks; see the job's own messages.",
			      function);
}

static int read_process(struct pts_rank *rank, uint32_t number, struct process *process,
			struct pts_err *err)
{
	struct pts_log *log = rank->node->log;
	uint32_t *slot = PTS_PUSH(&rank->processes);

	*process = (struct process){ .rank = rank, .start_ns = PTS_TIME_LIMIT };
	if (!slot)
		return pts_fail_memory(err);
	*slot = number;

	int rc = pts_visit(log, pts_stream_of(PTS_KIND_PROCESS, number), on_process, process, err);

	return rc
		       ?: pts_visit(log, pts_stream_of(PTS_KIND_THREAD, number), on_thread, process,
				    err);
}

static int compare_starts(const void *left, const void *right)
{
	const struct pts_listed_thread *a = *(void *const *)left, *b = *(void *const *)right;

	return pts_compare(a->start_ns, b->start_ns) ?: pts_compare(a->tid, b->tid);
}

static int number_threads(struct pts_rank *rank, struct pts_err *err)
{
	PTS_AUTO(memory)
	struct pts_listed_thread **others =
		calloc(pts_table_count(&rank->threads) + 1, sizeof(*others));
	size_t count = 0;

	if (!others)
		return pts_fail_memory(err);
	PTS_TABLE_EACH(struct pts_listed_thread, thread, &rank->threads)
		if (thread->tid != rank->main_tid)
			others[count++] = thread;
	qsort(others, count, sizeof(*others), compare_starts);
	for (size_t i = 0; i < count; i++)
		others[i]->number = i + 1;
	return 0;
}

/* Without a sampler, a thread is known only by its calls. */
static int add_calling_threads(struct pts_rank *rank, uint32_t number, struct pts_err *err)
{
	const struct pts_stream *streams;
	size_t count = pts_log_streams_of(rank->node->log, PTS_KIND_EVENT, number, &streams);

	if (!obtain_thread(rank, rank->main_tid, 0))
		return pts_fail_memory(err);
	for (size_t i = 0; i < count; i++)
		if (!obtain_thread(rank, streams[i].tid, PTS_TIME_LIMIT))
			return pts_fail_memory(err);
	return 0;
}

static int add_mpi_rank(struct pts_model *model, struct pts_node *node, uint32_t number,
			struct pts_err *err)
{
	struct pts_rank *rank = PTS_PUSH(&model->ranks);
	struct process process;

	if (!rank)
		return pts_fail_memory(err);
	rank->node = node;

	int rc = pts_visit(node->log, pts_stream_of(PTS_KIND_RANK, number), on_rank, rank, err);

	if (rc || !rank->is_mpi) {
		pts_rank_release(rank);
		model->ranks.count--;
		return rc
			       ?: pts_visit(node->log, pts_stream_of(PTS_KIND_SITE, number),
					    on_site_of_no_rank, model, err);
	}
	rc = read_process(rank, number, &process, err);
	if (rc)
		return rc;
	if (!rank->finalized)
		rank->end_ns = process.has_ended ? process.end_ns : PTS_TIME_LIMIT;
	rc = pts_visit(node->log, pts_stream_of(PTS_KIND_SITE, number), on_site, rank, err);
	rc = rc ?: add_calling_threads(rank, number, err);
	if (!rc && !process.has_ended && !rank->node->ended)
		rc = pts_rank_read_open_calls(rank, err);
	return rc ?: number_threads(rank, err);
}

static int find_mpi_ranks(struct pts_model *model, struct pts_node *node, struct pts_err *err)
{
	const struct pts_stream *streams, *rank_rows;
	size_t count = pts_log_streams(node->log, &streams);
	int rc = 0;

	for (size_t i = 0; !rc && i < count; i++) {
		if (streams[i].kind == PTS_KIND_RANK && !streams[i].tid)
			rc = add_mpi_rank(model, node, streams[i].process, err);
		else if (streams[i].kind == PTS_KIND_SITE &&
			 !pts_log_streams_of(node->log, PTS_KIND_RANK, streams[i].process,
					     &rank_rows))
			rc = pts_visit(node->log, streams[i], on_site_of_no_rank, model, err);
	}
	return rc;
}

/* What one node adds to the model. */
struct part {
	struct pts_node *node;
	struct pts_model found; /* Only its ranks and notes, and whether it is complete. */
	int rc;
	struct pts_err err;
};

static void search_part(void *parts, size_t index)
{
	struct part *part = (struct part *)parts + index;

	part->rc = find_mpi_ranks(&part->found, part->node, &part->err);
}

/* Empties part, whatever rc, the result so far, is. */
static int take_part(struct pts_model *model, struct part *part, int rc, struct pts_err *err)
{
	if (!rc && part->rc) {
		rc = part->rc;
		*err = part->err;
	}
	PTS_EACH(rank, &part->found.ranks) {
		struct pts_rank *slot = PTS_PUSH(&model->ranks);

		if (slot) {
			*slot = *rank;
			continue;
		}
		pts_rank_release(rank);
		rc = rc ?: pts_fail_memory(err);
	}
	PTS_TABLE_EACH(char, note, &part->found.notes)
		rc = rc ?: pts_model_note(model, err, "%s", (const char *)pts_table_key(note));
	model->complete &= part->found.complete;
	free(part->found.ranks.items);
	pts_table_clear(&part->found.notes);
	return rc;
}

static int add_mpi_ranks(struct pts_model *model, struct pts_err *err)
{
	PTS_AUTO(memory) struct part *parts = calloc(model->nodes.count + 1, sizeof(*parts));
	int rc = 0;

	if (!parts)
		return pts_fail_memory(err);
	for (size_t i = 0; i < model->nodes.count; i++)
		parts[i] = (struct part){ &model->nodes.items[i], .found.complete = true };
	pts_parallel_tasks(model->nodes.count, search_part, parts);
	for (size_t i = 0; i < model->nodes.count; i++)
		rc = take_part(model, &parts[i], rc, err);
	return rc;
}

/* Whether this is the stream by which a process is met: that of its start, unless it was lost. */
static bool introduces_process(const struct pts_log *log, struct pts_stream stream)
{
	const struct pts_stream *starts;

	if (stream.tid || (stream.kind != PTS_KIND_PROCESS && stream.kind != PTS_KIND_SAMPLE))
		return false;
	return stream.kind == PTS_KIND_PROCESS ||
	       !pts_log_streams_of(log, PTS_KIND_PROCESS, stream.process, &starts);
}

/* A rank without MPI lasts from the start of its first process to the end of that one. */
static int add_process(struct pts_rank *rank, uint32_t number, struct pts_err *err)
{
	struct process process;
	int rc = read_process(rank, number, &process, err);

	if (rc || process.start_ns >= rank->start_ns)
		return rc;
	rank->start_ns = process.start_ns;
	rank->main_tid = process.pid;
	if (rank->mpi_is_unseen)
		rank->end_ns = process.has_ended ? process.end_ns : PTS_TIME_LIMIT;
	return 0;
}

static int finish_rank_without_mpi(struct pts_rank *rank, struct pts_err *err)
{
	if (rank->start_ns == PTS_TIME_LIMIT || rank->start_ns < 0)
		rank->start_ns = 0;
	return number_threads(rank, err);
}

static int add_launched_rank(struct pts_model *model, const struct pts_launch *launch,
			     struct pts_err *err)
{
	struct pts_rank *rank = PTS_PUSH(&model->ranks);
	int rc = 0;

	if (!rank)
		return pts_fail_memory(err);
	*rank = (struct pts_rank){
		.node = launch->node,
		.world_key = launch->id.world,
		.world_rank = launch->id.rank,
		.world_size = launch->size,
		.mpi_is_unseen = true,
		.start_ns = PTS_TIME_LIMIT,
		.end_ns = PTS_TIME_LIMIT,
	};
	PTS_EACH(number, &launch->processes)
		rc = rc ?: add_process(rank, *number, err);
	return rc ?: finish_rank_without_mpi(rank, err);
}

static int add_launched_ranks(struct pts_model *model, struct pts_err *err)
{
	__attribute__((cleanup(pts_launches_release))) struct pts_table launches = { 0 };
	int rc = pts_launches_find(model, &launches, err);

	PTS_TABLE_EACH(struct pts_launch, launch, &launches)
		if (!rc && launch->is_rank)
			rc = add_launched_rank(model, launch, err);
	return rc;
}

static int note_idle_launcher(struct pts_model *model, const struct pts_rank *rank,
			      struct pts_err *err)
{
	PTS_TABLE_EACH(struct pts_listed_thread, thread, &rank->threads)
		if (thread->first && pts_is_launcher(thread->name))
			return pts_model_note_missing(model, "A launcher ran, but its ranks", err);
	return 0;
}

static int add_plain_rank(struct pts_model *model, struct pts_node *node, struct pts_err *err)
{
	const struct pts_stream *streams;
	size_t count = pts_log_streams(node->log, &streams);
	struct pts_rank *rank = PTS_PUSH(&model->ranks);
	int rc = 0;

	if (!rank)
		return pts_fail_memory(err);
	*rank = (struct pts_rank){
		.node = node,
		.world_rank = node - model->nodes.items,
		.world_size = model->nodes.count,
		.start_ns = PTS_TIME_LIMIT,
		.end_ns = model->elapsed_ns && node->ended ? model->elapsed_ns : PTS_TIME_LIMIT,
	};
	for (size_t i = 0; !rc && i < count; i++)
		if (streams[i].process && introduces_process(node->log, streams[i]))
			rc = add_process(rank, streams[i].process, err);
	rc = rc ?: finish_rank_without_mpi(rank, err);
	return rc || model->is_attached ? rc : note_idle_launcher(model, rank, err);
}

static void close_spans(struct pts_model *model)
{
	PTS_EACH(rank, &model->ranks) {
		if (rank->end_ns == PTS_TIME_LIMIT)
			rank->end_ns = rank->node->last_ns;
		rank->end_ns = pts_max(rank->end_ns, rank->start_ns);
	}
	if (!model->elapsed_ns)
		PTS_EACH(node, &model->nodes)
			model->elapsed_ns = pts_max(model->elapsed_ns, node->last_ns);
}

int pts_model_find_ranks(struct pts_model *model, struct pts_err *err)
{
	int rc = add_mpi_ranks(model, err) ?: add_launched_ranks(model, err);

	if (!model->ranks.count)
		PTS_EACH(node, &model->nodes)
			rc = rc ?: add_plain_rank(model, node, err);
	close_spans(model);
	PTS_EACH(rank, &model->ranks)
		rc = rc ?: pts_rank_find_silence(rank, err);
	return rc;
}
