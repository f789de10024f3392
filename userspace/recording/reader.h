/*
 * Reads a log, one chunk at a time. Values in rows are as the file has them: check every id.
 * Several threads may read one log, each with cursors of its own. A cursor takes about 7 KB, and
 * while many are open at most the bytes of 2,048 rows besides.
 */
#ifndef PTS_RECORDING_READER_H
#define PTS_RECORDING_READER_H

#include <stdbool.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "recording/chunk_list.h"
#include "recording/stream.h"

struct pts_log;
struct pts_cursor;

/* Indexes the chunks that the file has now. Fails with -EPROTONOSUPPORT for a newer format. */
PTS_MUST_CHECK int pts_log_open(const char *path, struct pts_log **out, struct pts_err *err);
void pts_log_free(struct pts_log *log); /* Accepts NULL. Free its cursors first. */
PTS_DEFINE_DROP(log, struct pts_log, pts_log_free)

int64_t pts_log_length(const struct pts_log *log);
/* The streams that have rows, ordered by kind, process and tid. They live as long as the log. */
size_t pts_log_streams(const struct pts_log *log, const struct pts_stream **streams);
/* The same, for those of one kind and process: a process has a stream of events per thread. */
size_t pts_log_streams_of(const struct pts_log *log, enum pts_kind kind, uint32_t process,
			  const struct pts_stream **streams);
/* stream is one that the two functions above gave. */
int64_t pts_log_rows_in(const struct pts_log *log, const struct pts_stream *stream);
/* How many rows a process has, of all kinds. */
int64_t pts_log_rows_of(const struct pts_log *log, uint32_t process);

/*
 * File offsets of the torn or damaged chunks met so far. Cursors skip them, and may find more: the
 * offsets are valid until one does.
 */
size_t pts_log_damage(const struct pts_log *log, const int64_t **offsets);
/* Adds to them, once. Returns 0 or -ENOMEM. */
PTS_MUST_CHECK int pts_log_add_damage(struct pts_log *log, int64_t offset);
/* Looks for damage by checksums, except in events, which are the bulk, and in what has been read.
 */
PTS_MUST_CHECK int pts_log_check(struct pts_log *log, struct pts_err *err);

/* A stream that does not exist is empty. NULL without memory. */
struct pts_cursor *pts_cursor_open(struct pts_log *log, struct pts_stream stream);
/* The same, from the chunk that pts_cursor_place() gave for this stream. */
struct pts_cursor *pts_cursor_open_at(struct pts_log *log, struct pts_stream stream,
				      struct pts_chunk_place place);
/* The same, for at most so many of its last chunks. */
struct pts_cursor *pts_cursor_open_tail(struct pts_log *log, struct pts_stream stream,
					size_t chunks, bool *is_whole);
void pts_cursor_free(struct pts_cursor *cursor); /* Accepts NULL. */
PTS_DEFINE_DROP(cursor, struct pts_cursor, pts_cursor_free)

#define PTS_FIELD_AT(offset) (UINT64_C(1) << (offset) / sizeof(int64_t))
#define PTS_FIELD(row, name) PTS_FIELD_AT(offsetof(row, name))
/*
 * Before the first row: spares decoding these numbers, a set of PTS_FIELD(), which then read as 0.
 * An event's time cannot be had without its duration.
 */
void pts_cursor_leave_out(struct pts_cursor *cursor, uint64_t fields);

/* The next row, valid until the next call; NULL at the end or on a failure. */
const void *pts_cursor_next(struct pts_cursor *cursor);
/* The chunk of the row last returned. */
struct pts_chunk_place pts_cursor_place(const struct pts_cursor *cursor);
/* Whether rows of this stream were lost to damage before the row last returned. */
bool pts_cursor_skipped(const struct pts_cursor *cursor);
/* 0 if the cursor met no failure other than damage. */
PTS_MUST_CHECK int pts_cursor_status(const struct pts_cursor *cursor, struct pts_err *err);

#endif
