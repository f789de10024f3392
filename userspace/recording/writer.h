/*
 * Appends rows to a log. Any thread may append, as long as the rows of one process come from one
 * thread at a time. All else needs the writer to itself, unless it says otherwise.
 */
#ifndef PTS_RECORDING_WRITER_H
#define PTS_RECORDING_WRITER_H

#include "base/cleanup.h"
#include "base/error.h"
#include "base/table.h"
#include "recording/stream.h"

#define PTS_WRITER_MOST_STREAMS 1024

struct pts_event_row;
struct pts_writer;

/* Fails with -EEXIST rather than overwrite a file. */
PTS_MUST_CHECK int pts_writer_create(const char *path, struct pts_writer **out,
				     struct pts_err *err);
/* Drops rows that were not flushed. Accepts NULL. */
void pts_writer_free(struct pts_writer *writer);
PTS_DEFINE_DROP(writer, struct pts_writer, pts_writer_free)

/* Copies row, the struct of the stream's kind. After a failure rows are dropped; flush tells. */
void pts_writer_append(struct pts_writer *writer, struct pts_stream stream, const void *row);
/* The same for an array of events, and quicker if writer is the branch of their process. */
void pts_writer_append_events(struct pts_writer *writer, struct pts_stream stream,
			      const struct pts_event_row *rows, size_t count);
/* Writes all rows so far, or returns the first failure since the log was created. */
PTS_MUST_CHECK int pts_writer_flush(struct pts_writer *writer, struct pts_err *err);

struct pts_writer_tally {
	int64_t rows, bytes;
};

/* Of the log's chunks of one kind, with their headers. Rows that still wait are left out. */
struct pts_writer_tally pts_writer_tally(const struct pts_writer *writer, enum pts_kind kind);

/*
 * A writer for the same log that takes no lock for the rows of this process. It is valid until it
 * is retired, and serves for appending and sealing alone. NULL without memory.
 */
struct pts_writer *pts_writer_branch(struct pts_writer *writer, uint32_t process);
/* By the thread that appends: compresses the branch's rows, so that a flush only writes them. */
void pts_writer_seal(struct pts_writer *branch);
/*
 * After a seal: once the branch has more than PTS_WRITER_MOST_STREAMS, forgets those of threads
 * that living, a table by tid, lacks. If such a tid comes again, a reader sees a gap before it.
 */
void pts_writer_forget_threads(struct pts_writer *branch, const struct pts_table *living);
size_t pts_writer_streams(const struct pts_writer *writer); /* Kept in all branches together. */
/* The process will have no further rows. The next flush writes its last ones, and forgets it. */
void pts_writer_retire(struct pts_writer *branch);

#endif
