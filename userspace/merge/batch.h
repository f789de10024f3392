/* Rows that enter a table together. SQLite takes them fastest sorted, and many to a statement. */
#ifndef PTS_MERGE_BATCH_H
#define PTS_MERGE_BATCH_H

#include "base/array.h"
#include "merge/database.h"

/* Must be static: statements are remembered by its address. */
struct pts_batch_target {
	const char *table;
	size_t keys; /* The first columns are its key: integers or text, never NULL. */
	const char
		*on_conflict; /* An upsert's action, or NULL. Rows with one key keep their order. */
};

struct pts_batch {
	struct pts_db *db;
	const struct pts_batch_target *target;
	size_t columns;
	PTS_ARRAY(struct pts_db_value) values;
};

/* A value for each column. Text must live until the batch is written. */
#define PTS_BATCH_ADD(batch, ...)                                                                  \
	do {                                                                                       \
		const struct pts_db_value pts_values_[] = { __VA_ARGS__ };                         \
		pts_batch_add(batch, pts_values_, PTS_COUNT(pts_values_));                         \
	} while (0)

void pts_batch_add(struct pts_batch *batch, const struct pts_db_value *values, size_t count);
/* Empties the batch and frees its memory. pts_db_status() tells of any failure. */
void pts_batch_write(struct pts_batch *batch);

#endif
