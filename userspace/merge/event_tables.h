/* The virtual tables "calls", "windows" and "messages", streamed from the logs. */
#ifndef PTS_MERGE_EVENT_TABLES_H
#define PTS_MERGE_EVENT_TABLES_H

#include "merge/span.h"

struct pts_events_source {
	const struct pts_model *model;
	struct pts_span window; /* A call, or a message's send, must be entered within it. */
};

/* source must outlive db. */
PTS_MUST_CHECK int pts_calls_table_add(sqlite3 *db, struct pts_events_source *source,
				       struct pts_err *err);
PTS_MUST_CHECK int pts_windows_table_add(sqlite3 *db, struct pts_events_source *source,
					 struct pts_err *err);
PTS_MUST_CHECK int pts_messages_table_add(sqlite3 *db, struct pts_events_source *source,
					  struct pts_err *err);

#endif
