/* What the files of the marker reader share. */
#ifndef PTS_AGENT_MARKER_READER_STATE_H
#define PTS_AGENT_MARKER_READER_STATE_H

#include "agent/marker_reader.h"
#include "agent/processes.h"

/* What a counter has been given. */
struct pts_given {
	uint64_t count, stamp;
	double sum, min, max, last;
};

struct pts_named {
	int64_t id; /* In the log. */
	bool is_counter;
	char text[PTS_MARKER_NAME_BYTES + 1];
	struct pts_marker_bucket logged[PTS_MARKER_BUCKETS];
	struct pts_marker_bucket gathered[PTS_MARKER_BUCKETS]; /* During a flush, as is given. */
	struct pts_given given;
};

struct pts_visited {
	const struct pts_marker_visits *shared;
	uint32_t name;
	uint64_t logged[PTS_MARKER_LENGTHS];
};

struct pts_valued {
	struct pts_marker_values *shared;
	uint32_t name;
	uint64_t turn;
	uint64_t count; /* Logged of the batch before that turn, as is sum. */
	double sum;
};

/* A visit that was open at a flush. */
struct pts_open_visit {
	struct pts_marker_frame frame; /* Its name is 0 if there is none. */
	uint32_t tid;
	int64_t logged_until; /* 0 if it has no piece in the log. */
};

struct pts_marker_ring {
	struct pts_marker_thread *shared;
	uint64_t capacity, tail;
	uint32_t own_tid, tid; /* The latest, as the process knows it and as the log does. */
	int64_t latest;	       /* The time of its last row. */
	uint64_t ended[PTS_MARKER_DEPTH]; /* The start of the last visit that it had there. */
	struct pts_open_visit open[PTS_MARKER_DEPTH];
	uint32_t visited[PTS_MARKER_NAMES + 1]; /* By name: 1 more than an index, or 0. */
};

struct pts_marker_reader {
	struct pts_marker_context context;
	struct pts_markers_header *header;
	size_t size, scanned;
	PTS_ARRAY(struct pts_named) names;
	PTS_ARRAY(struct pts_marker_ring) rings;
	PTS_ARRAY(struct pts_visited) visited;
	PTS_ARRAY(struct pts_valued) valued;
	uint64_t scale;
	uint64_t allowance, logged; /* Of visits and their pieces. */
	int64_t cost_ns;	    /* Taken so far. */
	bool is_calm, is_damaged;
	bool told[PTS_TROUBLES];
};

/* Takes in the blocks that are new. */
void pts_marker_reader_scan(struct pts_marker_reader *reader);
void pts_marker_reader_damaged(struct pts_marker_reader *reader);
void pts_marker_reader_log(struct pts_marker_reader *reader, enum pts_kind kind, const void *row);
/* NULL unless the number is that of a name of this kind. */
struct pts_named *pts_marker_reader_name(const struct pts_marker_reader *reader, uint32_t number,
					 bool is_counter);

/* Tells the user what the process has done wrong. */
void pts_marker_reader_tell_troubles(struct pts_marker_reader *reader);

void pts_marker_reader_drain_visits(struct pts_marker_reader *reader);
/* Drains, and logs the open visits up to now. Those of a process that has ended are gathered. */
void pts_marker_reader_cut_visits(struct pts_marker_reader *reader, int64_t now, bool has_ended);

/* Logs the increase of totals, with what is already gathered, and the counters' new values. */
void pts_marker_reader_log_totals(struct pts_marker_reader *reader, int64_t now);

#endif
