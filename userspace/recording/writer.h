/* Appends rows to a log. Not thread-safe. */
#ifndef PTS_RECORDING_WRITER_H
#define PTS_RECORDING_WRITER_H

#include "base/cleanup.h"
#include "base/error.h"
#include "recording/stream.h"

struct pts_writer;

/* Fails with -EEXIST rather than overwrite a file. */
PTS_MUST_CHECK int pts_writer_create(const char *path, struct pts_writer **out,
				     struct pts_err *err);
/* Drops rows that were not flushed. Accepts NULL. */
void pts_writer_free(struct pts_writer *writer);
PTS_DEFINE_DROP(writer, struct pts_writer, pts_writer_free)

/* Copies row, the struct of the stream's kind. After a failure rows are dropped; flush tells. */
void pts_writer_append(struct pts_writer *writer, struct pts_stream stream, const void *row);
/* Writes all rows so far, or returns the first failure since the log was created. */
PTS_MUST_CHECK int pts_writer_flush(struct pts_writer *writer, struct pts_err *err);

#endif
