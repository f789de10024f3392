#include "mpi-shim/identity.h"

#include <envz.h>
#include <limits.h>
#include <string.h>

#include "base/cleanup.h"
#include "mpi-shim/hash.h"

#define MOST_ANCESTORS 32

/* Another process's, as /proc has it; without data, our own. */
struct environment {
	char *data;
	size_t size;
};

static const char *value_of(const struct environment *environment, const char *name)
{
	return environment->data ? envz_get(environment->data, environment->size, name)
				 : getenv(name);
}

static FILE *open_process_file(long pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%ld/%s", pid, name);
	return fopen(path, "re");
}

static long parent_of(long pid)
{
	PTS_AUTO(file) FILE *status = open_process_file(pid, "status");
	char line[256];

	while (status && fgets(line, sizeof(line), status))
		if (!strncmp(line, "PPid:", 5))
			return strtol(line + 5, NULL, 10);
	return 0;
}

/* All of Hydra's proxies for one world get mpiexec's address and the world's number; else 0. */
static uint64_t hash_proxy_arguments(long pid)
{
	PTS_AUTO(file) FILE *words = open_process_file(pid, "cmdline");
	PTS_AUTO(memory) char *word = NULL;
	size_t size = 0;
	uint64_t hash = 0;
	bool wanted = false;

	if (!words || getdelim(&word, &size, '\0', words) < 0 || !strstr(word, "hydra_pmi_proxy"))
		return 0;
	while (getdelim(&word, &size, '\0', words) > 0) {
		if (wanted)
			hash = pts_hash_text(hash, word);
		wanted = !strcmp(word, "--control-port") || !strcmp(word, "--pgid");
	}
	return hash;
}

/* Hydra puts nothing in the environment that tells one run from the next. */
static uint64_t from_hydra(long pid)
{
	uint64_t hash = 0;

	for (int i = 0; i < MOST_ANCESTORS && pid > 0 && !hash; i++, pid = parent_of(pid))
		hash = hash_proxy_arguments(pid);
	return hash;
}

static uint64_t from_environment(const struct environment *environment)
{
	/* The first row with a variable that is set decides: later ones may differ between nodes.
	 */
	static const char *const launchers[][3] = {
		{ "PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid",
		  "OMPI_MCA_orte_precondition_transports" },
		{ "PMI_KVSNAME", "PMI_JOBID", "PALS_APID" },
		{ "FLUX_JOB_ID" },
		{ "SLURM_JOB_ID", "SLURM_STEP_ID" },
	};
	uint64_t hash = 0;

	for (size_t row = 0; row < PTS_COUNT(launchers) && !hash; row++) {
		for (size_t i = 0; i < PTS_COUNT(*launchers) && launchers[row][i]; i++) {
			const char *value = value_of(environment, launchers[row][i]);

			if (value)
				hash = pts_hash_text(hash, value);
		}
	}
	return hash;
}

static uint64_t world_of(long parent, const struct environment *environment, bool may_be_hydra)
{
	return (may_be_hydra ? from_hydra(parent) : 0) ?: from_environment(environment);
}

uint64_t pts_world_from_launcher(bool may_be_hydra)
{
	return world_of(getppid(), &(struct environment){ 0 }, may_be_hydra);
}

/* -1 unless the variable holds a number that can be a rank. */
static int number_in(const struct environment *environment, const char *name)
{
	const char *text = name ? value_of(environment, name) : NULL;
	char *end;

	if (!text)
		return -1;
	long number = strtol(text, &end, 10);

	return end == text || *end || number < 0 || number >= INT_MAX ? -1 : (int)number;
}

static bool find_rank(pid_t pid, const struct environment *environment,
		      struct pts_identity *identity)
{
	/* Slurm comes last, as the others' daemons may be its tasks. */
	static const struct convention {
		const char *rank, *size;
		bool may_be_hydra, is_slurm;
	} conventions[] = {
		{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE" },
		{ "PMI_RANK", "PMI_SIZE", .may_be_hydra = true },
		{ "PMI_ID", .may_be_hydra = true },
		{ "PALS_RANKID" },
		{ "FLUX_TASK_RANK", "FLUX_JOB_SIZE" },
		{ "PMIX_RANK", "SLURM_STEP_NUM_TASKS" },
		{ "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", .is_slurm = true },
	};

	for (const struct convention *at = conventions; at < conventions + PTS_COUNT(conventions);
	     at++) {
		int rank = number_in(environment, at->rank),
		    size = number_in(environment, at->size);

		/* A batch script and the shell of srun --pty have a number too. */
		if (rank < 0 ||
		    (at->is_slurm && (size < 0 || value_of(environment, "SLURM_PTY_PORT"))))
			continue;
		*identity = (struct pts_identity){ world_of(pid ? parent_of(pid) : getppid(),
							    environment, at->may_be_hydra),
						   rank, size > rank ? size : 0 };
		return true;
	}
	return false;
}

static bool read_environment(pid_t pid, struct environment *environment)
{
	PTS_AUTO(file) FILE *in = open_process_file(pid, "environ");
	FILE *out = in ? open_memstream(&environment->data, &environment->size) : NULL;
	char block[4096];

	if (!out)
		return false;
	while (!feof(in) && !ferror(in))
		fwrite(block, 1, fread(block, 1, sizeof(block), in), out);
	return !fclose(out) && environment->size;
}

enum pts_identity_answer pts_identity_of(pid_t pid, struct pts_identity *identity)
{
	struct environment environment = { 0 };
	bool is_readable = !pid || read_environment(pid, &environment);
	PTS_AUTO(memory) char *data = environment.data;

	if (!is_readable)
		return PTS_IDENTITY_UNREADABLE;
	return find_rank(pid, &(struct environment){ data, environment.size }, identity)
		       ? PTS_IDENTITY_FOUND
		       : PTS_IDENTITY_NONE;
}
