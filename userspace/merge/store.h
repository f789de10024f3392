/* profile.db as a file. It is never locked: locks are not to be trusted on cluster file systems. */
#ifndef PTS_MERGE_STORE_H
#define PTS_MERGE_STORE_H

#include "merge/database.h"
#include "merge/model.h"
#include "merge/temporary.h"

#define PTS_PROFILE_FILE "profile.db"

/* A database that is being built in a recording's folder, under a name of its own. */
struct pts_draft {
	sqlite3 *db;
	struct pts_temporary files; /* One for each share. The first is that of db. */
};

/* DIR/profile.db, immutable, whatever its state. NULL if there is none to open. */
sqlite3 *pts_store_open(const char *dir);
/* Whether db, which may be NULL, is sound and was built by this schema from the logs as they are.
 */
bool pts_store_is_fresh(sqlite3 *db, const struct pts_model *model);
/* Writes what pts_store_is_fresh() looks for. */
void pts_store_stamp(struct pts_db *db, const struct pts_model *model);

/* An empty database that vanishes when closed. What outgrows memory goes to TMPDIR. */
PTS_MUST_CHECK int pts_store_open_scratch(sqlite3 **out, struct pts_err *err);

/* A file that exists, for writing. */
PTS_MUST_CHECK int pts_store_open_draft(const char *path, sqlite3 **out, struct pts_err *err);
/* Attaches a finished file, as "share". */
void pts_store_attach(struct pts_db *db, const char *path);

/* draft starts as all zeros, and is released after any outcome. */
PTS_MUST_CHECK int pts_draft_create(struct pts_draft *draft, const char *dir, size_t shares,
				    struct pts_err *err);
/* Makes it DIR/profile.db, and opens that as pts_store_open() does. */
PTS_MUST_CHECK int pts_draft_publish(struct pts_draft *draft, const char *dir, sqlite3 **out,
				     struct pts_err *err);
void pts_draft_release(struct pts_draft *draft);

/* From now on db refuses whatever would write, to it or to another file. */
PTS_MUST_CHECK int pts_store_seal(sqlite3 *db, struct pts_err *err);

#endif
