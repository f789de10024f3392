/* Finds the function that a user means. */
#include <string.h>

#include "analysis/prediction_plan.h"
#include "counters/nearest.h"

#define SCOPE "::"
#define MOST_LISTED PTS_NEAREST_NAMES

struct candidates {
	PTS_ARRAY(const char *) names; /* The costliest first. */
	char listed[1024];
};

static void drop_candidates(struct candidates *candidates)
{
	free(candidates->names.items);
}

static bool read_names(struct candidates *candidates, const struct pts_examination *examination)
{
	PTS_AUTO(prepared)
	sqlite3_stmt *rows = pts_db_query(
		examination->db, "SELECT function FROM " PTS_OWN_FUNCTIONS
				 " GROUP BY function ORDER BY total(total_s) DESC, function");

	while (rows && sqlite3_step(rows) == SQLITE_ROW) {
		const char **name = PTS_PUSH(&candidates->names);

		if (!name)
			return false;
		*name = pts_namer_intern(examination->namer, pts_db_column_text(rows, 0) ?: "");
		if (!*name)
			return false;
	}
	return true;
}

static size_t count_scopes(const char *name)
{
	size_t count = 0;

	for (; (name = strstr(name, SCOPE)); name += strlen(SCOPE))
		count++;
	return count;
}

/* The end of name that has as many scopes as wanted. */
static const char *tail_like(const char *name, const char *wanted)
{
	for (size_t scopes = count_scopes(name), kept = count_scopes(wanted); scopes > kept;
	     scopes--)
		name = strstr(name, SCOPE) + strlen(SCOPE);
	return name;
}

static void list(struct candidates *candidates, const char *name)
{
	size_t used = strlen(candidates->listed);

	snprintf(candidates->listed + used, sizeof(candidates->listed) - used, "%s%s",
		 used ? ", " : "", name);
}

static void list_nearest(struct candidates *candidates, const char *wanted)
{
	struct pts_nearest nearest = { wanted };

	PTS_EACH(name, &candidates->names)
		pts_nearest_offer(&nearest, tail_like(*name, wanted));
	/* It keeps names in lower case, and cuts long ones short. */
	for (size_t i = 0; i < nearest.count; i++)
		PTS_EACH(name, &candidates->names)
			if (!strncasecmp(tail_like(*name, wanted), nearest.best[i].name,
					 PTS_NAME_SIZE - 1)) {
				list(candidates, *name);
				break;
			}
}

int pts_function_look_up(const struct pts_examination *examination, const char *wanted,
			 const char **out, struct pts_err *err)
{
	__attribute__((cleanup(drop_candidates))) struct candidates candidates = { 0 };
	size_t found = 0;

	if (!read_names(&candidates, examination))
		return pts_fail_memory(err);
	PTS_EACH(name, &candidates.names) {
		if (strcmp(tail_like(*name, wanted), wanted) != 0)
			continue;
		*out = *name;
		if (!strcmp(*name, wanted))
			return 0;
		if (found++ < MOST_LISTED)
			list(&candidates, *name);
	}
	if (found == 1)
		return 0;
	if (found)
		return pts_fail(err, -EINVAL,
				"%zu functions are called \"%s\"; choose one, like %s", found,
				wanted, candidates.listed);
	if (!candidates.names.count)
		return pts_fail(err, -EINVAL,
				"the recording has no samples, so \"%s\" is unknown; record a "
				"longer run, or with a higher --rate",
				wanted);
	list_nearest(&candidates, wanted);
	return pts_fail(err, -EINVAL,
			"no function \"%s\" was sampled outside MPI; the nearest are %s", wanted,
			candidates.listed);
}
