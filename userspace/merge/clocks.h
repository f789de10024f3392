/* Puts the nodes of a recording on one time axis. docs/clocks.md gives the method. */
#ifndef PTS_MERGE_CLOCKS_H
#define PTS_MERGE_CLOCKS_H

#include "merge/database.h"
#include "merge/model.h"

/* A wall clock that is further than this from what MPI_Init shows is taken to be wrong. */
#define PTS_GUESS_TOLERANCE_NS (2 * PTS_NS_PER_S)

/*
 * Settles each node's map, after the logs are opened and before the ranks are found. saved may be
 * NULL; if it is the profile of these very logs, the maps come from it.
 */
PTS_MUST_CHECK int pts_clocks_align(struct pts_model *model, sqlite3 *saved, struct pts_err *err);

/* Its steps. These two need the ranks, and change only the first node of each clock. */
PTS_MUST_CHECK int pts_clocks_guess(struct pts_model *model, struct pts_err *err);
PTS_MUST_CHECK int pts_clocks_correct(struct pts_model *model, struct pts_err *err);
/* What to add to a node's offset if its wall clock puts its log outside the job; else 0. */
int64_t pts_clocks_into_job(const struct pts_model *model, const struct pts_node *node);
/* False if saved does not have the maps, or without memory; then no map has changed. */
bool pts_clocks_restore(struct pts_model *model, sqlite3 *saved);

/* Once the ranks are known: says so if the error of some has no bound. */
PTS_MUST_CHECK int pts_clocks_note(struct pts_model *model, struct pts_err *err);
/* Fills the columns of run and nodes, whose rows must exist, and keeps the maps. */
void pts_clocks_write(struct pts_db *db, const struct pts_model *model);

/* A model's maps as bytes, for other processes that load the same logs. */
struct pts_packed_clocks {
	unsigned char *bytes; /* From sqlite3_malloc64(). */
	sqlite3_int64 size;
};

PTS_MUST_CHECK int pts_clocks_pack(const struct pts_model *model, struct pts_packed_clocks *packed,
				   struct pts_err *err);
/* Gives what pts_model_reload() takes as saved. Close it before packed is released. */
PTS_MUST_CHECK int pts_clocks_unpack(const struct pts_packed_clocks *packed, sqlite3 **saved,
				     struct pts_err *err);
void pts_packed_clocks_release(struct pts_packed_clocks *packed);

#endif
