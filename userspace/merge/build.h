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

/* Adds the rows of every table of the share at path. Both databases must be committed. */
PTS_MUST_CHECK int pts_build_join(struct pts_db *db, const char *path, struct pts_err *err);
/* Runs the analyses, once every share is joined. */
PTS_MUST_CHECK int pts_build_finish(struct pts_reduction *reduction, struct pts_err *err);

#endif
