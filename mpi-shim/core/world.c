#include "mpi-shim/core/world.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "mpi-shim/hash.h"

#define MOST_ANCESTORS 32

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
static uint64_t from_hydra(void)
{
	uint64_t hash = 0;
	long pid = getppid();

	for (int i = 0; i < MOST_ANCESTORS && pid > 0 && !hash; i++, pid = parent_of(pid))
		hash = hash_proxy_arguments(pid);
	return hash;
}

static uint64_t from_environment(void)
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
			const char *value = getenv(launchers[row][i]);

			if (value)
				hash = pts_hash_text(hash, value);
		}
	}
	return hash;
}

uint64_t pts_world_from_launcher(bool may_be_hydra)
{
	uint64_t hash = may_be_hydra ? from_hydra() : 0;

	return hash ? hash : from_environment();
}

uint64_t pts_world_of_its_own(void)
{
	char host[256] = "";

	gethostname(host, sizeof(host) - 1);
	return pts_hash_text(pts_hash(pts_clock_ns(CLOCK_REALTIME), getpid()), host);
}
