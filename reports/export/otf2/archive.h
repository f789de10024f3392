/* An OTF2 archive being written. The library's errors come to a callback, which fails the export.
 */
#ifndef PTS_REPORTS_EXPORT_OTF2_ARCHIVE_H
#define PTS_REPORTS_EXPORT_OTF2_ARCHIVE_H

#include <otf2/otf2.h>

#include "merge/database.h"
#include "reports/export/export.h"

struct pts_otf2 {
	struct pts_export *export;
	OTF2_Archive *archive;
	OTF2_GlobalDefWriter *definitions;
	struct pts_table strings, regions, lines, contexts, metrics;
	struct pts_table locations; /* Those that are open. */
	OTF2_LocationRef next_location;
	struct pts_table comms, comm_ids;
	struct pts_db scratch;
	sqlite3_stmt *marks; /* At the first token that has not passed; NULL after the last. */
};

/* Each has a location of its own, since a sample's stack need not contain the calls under way. */
enum pts_otf2_kind {
	PTS_OTF2_CALLS,
	PTS_OTF2_SAMPLES,
	PTS_OTF2_STATISTICS,
	PTS_OTF2_COUNTERS,
	PTS_OTF2_USER_COUNTERS
};

struct pts_otf2_location {
	OTF2_LocationRef id;
	OTF2_EvtWriter *events;
	OTF2_StringRef name;
	OTF2_LocationGroupRef group;
	enum pts_otf2_kind kind;
	int64_t ns; /* Of its last event. */
	bool is_in_call;
	OTF2_CallingContextRef call;
	int64_t call_end_ns;
	const struct pts_path *last_stack;
};

struct pts_otf2_comm {
	OTF2_CommRef id;
	bool is_world;
	PTS_ARRAY(uint64_t) members; /* Their places among the chosen ranks. */
};

/* archive.c */
OTF2_StringRef pts_otf2_string(struct pts_otf2 *otf2, const char *text);
/* rank is NULL for the node's own. NULL after a failure. A main thread's id is its rank's place. */
struct pts_otf2_location *pts_otf2_location(struct pts_otf2 *otf2, const struct pts_node *node,
					    const struct pts_rank *rank, int64_t tid,
					    enum pts_otf2_kind kind);
/* The time for the location's next event: within the export, and not before the last. */
OTF2_TimeStamp pts_otf2_time(const struct pts_otf2 *otf2, struct pts_otf2_location *location,
			     int64_t ns);
void pts_otf2_close_locations(struct pts_otf2 *otf2);

/* contexts.c */
OTF2_CallingContextRef pts_otf2_call_context(struct pts_otf2 *otf2, const struct pts_event *event,
					     uint32_t *depth);
void pts_otf2_write_samples(struct pts_otf2 *otf2, const struct pts_rank *rank);
void pts_otf2_define_contexts(struct pts_otf2 *otf2);

/* partners.c */
void pts_otf2_find_partners(struct pts_otf2 *otf2);
/* NULL if the log lacks it. */
const struct pts_otf2_comm *pts_otf2_comm(const struct pts_otf2 *otf2,
					  const struct pts_event *event);
/*
 * Whether all other ends of the event's operation are exported too. Ask in the order of tokens.
 * A receive must not end before *earliest_ns.
 */
bool pts_otf2_has_partners(struct pts_otf2 *otf2, int64_t token, int64_t *earliest_ns);
void pts_otf2_define_comms(struct pts_otf2 *otf2);
void pts_otf2_release_partners(struct pts_otf2 *otf2);

/* calls.c */
void pts_otf2_write_calls(struct pts_otf2 *otf2, const struct pts_rank *rank);

/* functions.c */
#define PTS_OTF2_NO_COLLECTIVE (-1)
int pts_otf2_collective(const char *function); /* An OTF2_CollectiveOp, or the above. */
OTF2_RegionRole pts_otf2_role(const char *function);

/* metrics.c */
void pts_otf2_write_metrics(struct pts_otf2 *otf2);

#endif
