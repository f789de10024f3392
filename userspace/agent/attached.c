/* Which processes of an attached job are ranks. */
#include "agent/attached.h"

#include <fnmatch.h>

#include "agent/procfs.h"
#include "base/cleanup.h"
#include "mpi-shim/hash.h"
#include "mpi-shim/identity.h"

/* Reading every library's symbols would be slow. A program may have MPI linked into it. */
static bool may_implement_mpi(const struct pts_object *object)
{
	const char *file = basename(object->path);

	return !fnmatch("libmpi*", file, 0) || fnmatch("*.so*", file, 0);
}

static struct pts_object *find_library(const struct pts_process *process)
{
	struct pts_object *found = NULL;

	PTS_EACH(mapping, &process->space.live) {
		const struct pts_mpi_code *code =
			mapping->object && may_implement_mpi(mapping->object)
				? pts_mpi_code_of(&process->all->objects, mapping->object)
				: NULL;
		const char *library = code ? pts_mpi_code_library(code) : NULL;

		/* A binding or a tool may define PMPI_Init too, but shows no vendor. */
		if (library && (!found || strcmp(library, "MPI") != 0))
			found = mapping->object;
	}
	return found;
}

/* What a rank forks has its environment and its libraries. */
static bool has_twin(const struct pts_process *process, const struct pts_identity *identity)
{
	PTS_TABLE_EACH(struct pts_process, other, &process->all->by_number)
		if (other->attached && other->attached->row.world == (int64_t)identity->world &&
		    other->attached->row.world_rank == identity->rank)
			return true;
	return false;
}

static bool descends_from_rank(const struct pts_process *process)
{
	struct pts_task_status status;

	while (process && !process->attached)
		process = pts_procfs_status(process->pid, process->pid, &status)
				  ? pts_processes_find(process->all, status.parent)
				  : NULL;
	return process;
}

static bool identify(const struct pts_process *process, struct pts_identity *identity)
{
	enum pts_identity_answer answer = pts_identity_of(process->pid, identity);

	if (answer == PTS_IDENTITY_FOUND)
		return !has_twin(process, identity);
	/* Started without a launcher, it is a world of its own. */
	*identity = (struct pts_identity){ pts_hash(process->pid, process->start), 0, 1 };
	return answer == PTS_IDENTITY_NONE && !descends_from_rank(process);
}

/* libmpi.so.40 for libmpi.so.40.30.4, as the shim names it. */
static struct pts_bytes soname_of(const struct pts_object *library)
{
	const char *file = basename(library->path), *version = strstr(file, ".so.");

	if (!version)
		return pts_text(file);
	version += strlen(".so.");
	return (struct pts_bytes){ file, version - file + strcspn(version, ".") };
}

/* Open MPI does so when asked, and else where its ranks outnumber the cores. */
static bool is_told_to_yield(pid_t pid)
{
	char path[32];
	size_t size = 0;
	bool is_crowded = false;

	snprintf(path, sizeof(path), "/proc/%d/environ", pid);
	PTS_AUTO(file) FILE *in = fopen(path, "re");
	PTS_AUTO(memory) char *variable = NULL;

	while (in && getdelim(&variable, &size, '\0', in) > 0) {
		if (!fnmatch("OMPI_MCA_mpi_yield_when_idle=*", variable, 0))
			return fnmatch("*=@(0|f*|n*|d*)", variable, FNM_EXTMATCH | FNM_CASEFOLD);
		is_crowded |= !strcmp(variable, "OMPI_MCA_mpi_oversubscribe=1");
	}
	return is_crowded;
}

static void consider(struct pts_process *process)
{
	struct pts_object *library = find_library(process);
	struct pts_identity identity;

	if (!library || pts_procfs_is_other_host(process->pid) || !identify(process, &identity))
		return;
	process->attached = calloc(1, sizeof(*process->attached));
	if (!process->attached)
		return;
	struct pts_rank_row row = {
		.time = process->start,
		.phase = PTS_RANK_ATTACHED,
		.world = (int64_t)identity.world,
		.world_rank = identity.rank,
		.world_size = identity.size,
		.main_tid = process->pid,
		.library = pts_text(""),
		.library_file = pts_text(""),
	};

	*process->attached = (struct pts_attached_rank){ row, library };
	process->attached->is_told_to_yield = is_told_to_yield(process->pid);
	row.library = pts_text(pts_mpi_code_library(library->mpi_code));
	row.library_file = soname_of(library);
	pts_writer_append(process->writer, pts_stream_of(PTS_KIND_RANK, process->number), &row);
}

void pts_attached_find_ranks(struct pts_processes *all)
{
	if (!all->is_attached)
		return;
	PTS_TABLE_EACH(struct pts_process, process, &all->by_number) {
		if (process->attached || process->ended ||
		    process->mappings_searched == process->space.live.count)
			continue;
		process->mappings_searched = process->space.live.count;
		consider(process);
	}
}

void pts_attached_take_in(struct pts_process *process)
{
	process->older_cpu_ns = pts_procfs_process_clock(process->pid);
	PTS_TABLE_EACH(struct pts_thread, thread, &process->threads)
		thread->older_counts = UINT8_MAX;
	pts_attached_find_ranks(process->all);
}

void pts_attached_rank_free(struct pts_attached_rank *rank)
{
	if (!rank)
		return;
	pts_table_clear(&rank->callees);
	pts_table_clear(&rank->sites);
	free(rank->by_id.items);
	free(rank);
}
