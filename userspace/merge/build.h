/* The steps in the life of a database that is being built: a share's, or the joined one. */
#ifndef PTS_MERGE_BUILD_H
#define PTS_MERGE_BUILD_H

#include "merge/reduce.h"

/* Gives an empty database the schema. The reducers may then write, until the commit. */
void pts_build_begin(struct pts_db *db, const struct pts_model *model);
/*
 * Writes what the reducers of this process have left in memory: names, damage, and the notes after
 * the first earlier_notes.
 */
void pts_build_save_learnt(struct pts_reduction *reduction, size_t earlier_notes);
PTS_MUST_CHECK int pts_build_commit(struct pts_db *db, struct pts_err *err);

/*
 * Adds the rows of the share at path: those of the late tables, which are large and which nothing
 * reads until the calls have been examined, or those of all others. Both databases must be
 * committed.
 */
PTS_MUST_CHECK int pts_build_join(struct pts_db *db, const char *path, bool late,
				  struct pts_err *err);
/* Runs the analyses, once every share is joined but for what reduction->late_join will do. */
PTS_MUST_CHECK int pts_build_finish(struct pts_reduction *reduction, struct pts_err *err);

#endif
