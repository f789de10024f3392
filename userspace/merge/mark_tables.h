/* The tables of regions, probes and the program's own counters. */
#ifndef PTS_MERGE_MARK_TABLES_H
#define PTS_MERGE_MARK_TABLES_H

#include "merge/event_tables.h"
#include "merge/reduce.h"

/* regions, probes, durations and user_counters. */
PTS_MUST_CHECK int pts_reduce_marks(struct pts_rank_totals *totals, struct pts_err *err);
/* The streamed visits and user_counter_series. source must outlive db. */
PTS_MUST_CHECK int pts_mark_tables_add(sqlite3 *db, struct pts_events_source *source,
				       struct pts_err *err);

#endif
