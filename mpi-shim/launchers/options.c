/*
 * Runs as a launcher starts, also one that a script calls, and mends the options by which the user
 * would keep our variables from the ranks. What the user asked for stays as it is.
 */
#include <argz.h>
#include <sys/auxv.h>

#include "base/programs.h"
#include "mpi-shim/errno_guard.h"
#include "mpi-shim/launchers/variables.h"
#include "mpi-shim/link.h"

#define PRTE_PATTERNS "PMIX_MCA_pmdl_ompi_include_envars"
#define PRTE_DEFAULT_PATTERNS "OMPI_*,OPAL_*"
#define SLURM_EXPORT "SLURM_EXPORT_ENV"

/* The launcher's next own word after at: not the program's. NULL at the end. */
static char **next_word(char **at, bool has_parts)
{
	if (!*++at || **at == '-' || !pts_is_program(*at))
		return *at ? at : NULL;
	while (has_parts && *at && strcmp(*at, ":") != 0)
		at++;
	return has_parts && *at ? at : NULL;
}

static bool is_option(const char *word, const char *name)
{
	return !strcmp(pts_after(word, "--") ?: pts_after(word, "-") ?: "", name);
}

static void replace(char **word, char *text)
{
	if (text)
		*word = text;
}

/* -x LD_PRELOAD=A, -genv LD_PRELOAD=A or -genv LD_PRELOAD A. Returns whether it is one of them. */
static bool mend_preload_option(char **option, bool takes_two_words)
{
	char **value = option + 1;

	if (*value && takes_two_words && !strcmp(*value, PTS_PRELOAD) && value[1])
		value++;
	else if (!*value || !pts_after(*value, PTS_PRELOAD_IS))
		return false;
	replace(value, pts_with_shim(*value));
	return true;
}

static void mend_open_mpi(char **words)
{
	for (char **at = words; (at = next_word(at, true));)
		if (is_option(*at, "x"))
			mend_preload_option(at, false);
}

/* Finds name, or name=VALUE, in a list with commas. */
static const char *find_item(const char *list, const char *name)
{
	for (const char *at = list; at; at = strchr(at, ','), at += at != NULL)
		if (!strncasecmp(at, name, strlen(name)) && strchr(",=", at[strlen(name)]))
			return at;
	return NULL;
}

/* Takes list, and gives it back with those of our names that it lacks. */
static char *with_our_names(char *list)
{
	for (const char *const *name = pts_job_variables; list && *name; name++) {
		if (find_item(list, *name) || !getenv(*name))
			continue;
		PTS_AUTO(memory) char *shorter = list;

		list = pts_format("%s,%s", shorter, *name);
	}
	return list;
}

/* Open MPI 5 sends all ranks the variables that match a list of patterns. */
static void mend_prte(char **words)
{
	PTS_AUTO(memory)
	char *patterns = with_our_names(strdup(getenv(PRTE_PATTERNS) ?: PRTE_DEFAULT_PATTERNS));

	if (patterns)
		setenv(PRTE_PATTERNS, patterns, 1);
	mend_open_mpi(words);
}

/* The words cannot grow in place. If the exec fails, the launcher goes on as it was called. */
static void restart_hydra_with_variables(char **words, bool has_preload)
{
	PTS_AUTO(memory) char *joined = NULL;
	size_t size = 0;
	int error = argz_add(&joined, &size, words[0]);

	for (const char *const *name = pts_job_variables; *name; name++) {
		bool is_preload = !strcmp(*name, PTS_PRELOAD);
		const char *value = is_preload ? pts_shim_path() : getenv(*name);

		if (value && !(is_preload && has_preload))
			error = error || argz_add(&joined, &size, "-genv") ||
				argz_add(&joined, &size, *name) || argz_add(&joined, &size, value);
	}
	while (*++words)
		error = error || argz_add(&joined, &size, *words);

	PTS_AUTO(memory)
	char **longer = error ? NULL : calloc(argz_count(joined, size) + 1, sizeof(*longer));

	if (!longer)
		return;
	argz_extract(joined, size, longer);
	execv((const char *)getauxval(AT_EXECFN), longer); /* NOLINT(performance-no-int-to-ptr) */
}

static void mend_hydra(char **words)
{
	bool withholds = !strcmp(getenv("HYDRA_ENV") ?: "", "none");
	bool has_preload = false, is_restarted = false;

	for (char **at = words; (at = next_word(at, true));) {
		bool is_global = is_option(*at, "genv");
		bool is_list = is_option(*at, "genvlist") || is_option(*at, "envlist");

		if (is_global || is_option(*at, "env"))
			has_preload |= mend_preload_option(at, true) && is_global;
		has_preload |= is_list && at[1] && find_item(at[1], PTS_PRELOAD);
		is_restarted |= is_global && at[1] && !strcmp(at[1], PTS_ENV_JOB);
		withholds |= is_list || is_option(*at, "genvnone") || is_option(*at, "envnone");
	}
	if (withholds && !is_restarted)
		restart_hydra_with_variables(words, has_preload);
}

/* Gives the caller the value for srun's --export. NULL without memory. */
static char *mend_export(const char *list)
{
	const char *preload = find_item(list, PTS_PRELOAD);
	bool has_all = find_item(list, "ALL");
	char *mended;

	if (preload && pts_after(preload, PTS_PRELOAD_IS) && !pts_names_shim(preload)) {
		const char *value = preload + strlen(PTS_PRELOAD_IS);

		value += strspn(value, "'\"");
		const char *end = value + strcspn(value, ",'\"");

		mended = pts_format("%.*s:%s%s", (int)(end - list), list, pts_shim_path(), end);
	} else if (preload || has_all) {
		mended = strdup(list);
	} else if (!*list || find_item(list, "NONE") || find_item(list, "NIL")) {
		mended = pts_format(PTS_PRELOAD_IS "%s", pts_shim_path());
	} else {
		mended = pts_format("%s," PTS_PRELOAD_IS "%s", list, pts_shim_path());
	}
	return has_all ? mended : with_our_names(mended);
}

/* Beside ALL, srun prefers its own LD_PRELOAD to the list's; but without us it would have none. */
static void yield_to_export(const char *list)
{
	const char *value = pts_after(find_item(list, PTS_PRELOAD) ?: "", PTS_PRELOAD_IS);

	if (value && find_item(list, "ALL") && !strcmp(getenv(PTS_PRELOAD) ?: "", pts_shim_path()))
		unsetenv(PTS_PRELOAD);
}

static void mend_srun(char **words)
{
	const char *list = getenv(SLURM_EXPORT), *option = "";
	char **word = NULL;

	for (char **at = words; (at = next_word(at, false));) {
		if (pts_after(*at, "--export=")) {
			word = at;
			option = "--export=";
		} else if (!strcmp(*at, "--export") && at[1]) {
			word = at + 1;
			option = "";
		}
	}
	if (word)
		list = *word + strlen(option);

	PTS_AUTO(memory) char *mended = list ? mend_export(list) : NULL;

	if (!mended)
		return;
	if (word)
		replace(word, pts_format("%s%s", option, mended));
	else
		setenv(SLURM_EXPORT, mended, 1);
	yield_to_export(mended);
}

/* glibc gives a constructor the very words that it will give main(). */
__attribute__((constructor)) static void mend_launcher(int count, char **words)
{
	static const struct {
		const char *file;
		void (*mend)(char **words);
	} launchers[] = {
		{ "orterun", mend_open_mpi },	 { "prte", mend_prte }, { "prun", mend_prte },
		{ "mpiexec.hydra", mend_hydra }, { "srun", mend_srun },
	};
	PTS_KEEP_ERRNO;
	char path[PATH_MAX] = "";

	if (count < 2 || !getenv(PTS_ENV_JOB) ||
	    readlink("/proc/self/exe", path, sizeof(path) - 1) < 0)
		return;
	for (size_t i = 0; i < PTS_COUNT(launchers); i++)
		if (!strcmp(basename(path), launchers[i].file))
			launchers[i].mend(words);
}
