/* A merged recording, ready for SQL. The way in for every reader. */
#ifndef PTS_MERGE_PROFILE_H
#define PTS_MERGE_PROFILE_H

#include <sqlite3.h>

#include "merge/model.h"

struct pts_profile;

/* Seconds since the job started. -INFINITY and INFINITY leave an end open. */
struct pts_window {
	double from_s, to_s;
	const char *region; /* Only its visits, or all time if NULL. Outlives the profile. */
};

/*
 * Merges first if profile.db is missing or stale. With a window, which may be NULL, the reduced
 * tables cover only that span; profile.db is not changed by it. -ESRCH if the window's region
 * has no visit there.
 */
PTS_MUST_CHECK int pts_profile_open(const char *dir, const struct pts_window *window,
				    struct pts_profile **out, struct pts_err *err);
void pts_profile_free(struct pts_profile *profile); /* Accepts NULL. */
PTS_DEFINE_DROP(profile, struct pts_profile, pts_profile_free)

/* Read-only, with the tables of schema.sql and the virtual samples, calls and messages. */
sqlite3 *pts_profile_db(const struct pts_profile *profile);
struct pts_model *pts_profile_model(const struct pts_profile *profile);
struct pts_namer *pts_profile_namer(const struct pts_profile *profile);
struct pts_stack_names *pts_profile_stacks(const struct pts_profile *profile);

/* Builds DIR/profile.db anew. Unless out is NULL, it gets the profile of the whole run. */
PTS_MUST_CHECK int pts_profile_merge(const char *dir, struct pts_profile **out,
				     struct pts_err *err);

#endif
