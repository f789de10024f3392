/*
 * Has the mpirun of Open MPI 3 and 4 send our variables to every rank. None of its settings can:
 * -x covers one part of the command, mca_base_env_list aborts a job that uses -x, and a fork agent
 * displaces the user's and must exist on each node. So we add to the list of variables that mpirun
 * asks its own library for, once for each part, and which it also gives to spawned processes.
 */
#include <stdlib.h>

#include "mpi-shim/front/definitions.h"
#include "mpi-shim/launchers/variables.h"
#include "mpi-shim/link.h"
#include "mpi-shim/objects.h"

#define KNOWN_LIBRARY "libopen-pal"
#define KNOWN_VERSION ".so.40"

PTS_EXPORTED int mca_base_var_process_env_list(char *text, char ***list);
PTS_EXPORTED int mca_base_var_process_env_list_from_file(char ***list);

/* The list is NULL or ends with NULL; it and its NAME=VALUE entries are from malloc(). */
static void add_variable(char ***list, const char *name)
{
	size_t count = 0;

	for (; *list && (*list)[count]; count++) {
		char **entry = &(*list)[count];
		const char *rest = pts_after(*entry, name);

		if (!rest || *rest != '=')
			continue;
		char *merged = strcmp(name, PTS_PRELOAD) ? NULL : pts_with_shim(*entry);

		if (merged) {
			free(*entry);
			*entry = merged;
		}
		return;
	}
	const char *value = getenv(name);
	char **longer = value ? realloc(*list, (count + 2) * sizeof(*longer)) : NULL;

	if (!longer)
		return;
	longer[count] = pts_format("%s=%s", name, value);
	longer[count + 1] = NULL;
	*list = longer;
}

static void add_variables(void *definition, char ***list)
{
	struct pts_object library;

	if (!getenv(PTS_ENV_JOB) || !pts_object_at((uintptr_t)definition, &library) ||
	    !strstr(library.soname, KNOWN_LIBRARY) || !strstr(library.soname, KNOWN_VERSION))
		return;
	for (const char *const *name = pts_job_variables; *name; name++)
		add_variable(list, *name);
}

int mca_base_var_process_env_list(char *text, char ***list)
{
	int (*next)(char *, char ***) =
		pts_definition_find(__func__, (uintptr_t)__builtin_return_address(0)).address;
	int rc = next ? next(text, list) : 0;

	if (!rc)
		add_variables(next, list);
	return rc;
}

int mca_base_var_process_env_list_from_file(char ***list)
{
	int (*next)(char ***) =
		pts_definition_find(__func__, (uintptr_t)__builtin_return_address(0)).address;
	int rc = next ? next(list) : 0;

	/* mpirun refuses to have both lists, and asks for the other one next. */
	if (!rc && !getenv("OMPI_MCA_mca_base_env_list"))
		add_variables(next, list);
	return rc;
}
