/* Calls a function for each row of a stream. */
#ifndef PTS_MERGE_VISIT_H
#define PTS_MERGE_VISIT_H

#include "recording/reader.h"

#define PTS_SAMPLE_FIELD(name) PTS_FIELD(struct pts_sample_row, name)
/* Only the estimates of memory read these. */
#define PTS_ACCESS_FIELDS (PTS_SAMPLE_FIELD(instruction) | PTS_SAMPLE_FIELD(page))
/* What a sample has besides its time, thread, weight, stacks and site. */
#define PTS_SAMPLE_DETAILS (PTS_SAMPLE_FIELD(timed) | PTS_SAMPLE_FIELD(cpu) | PTS_ACCESS_FIELDS)

/* row is the struct of the stream's kind. A result other than 0 ends the visit. */
typedef int pts_visitor(void *context, const void *row, struct pts_err *err);

/* unwanted is as for pts_cursor_leave_out(). */
static inline PTS_MUST_CHECK int pts_visit_without(struct pts_log *log, struct pts_stream stream,
						   uint64_t unwanted, pts_visitor *visitor,
						   void *context, struct pts_err *err)
{
	PTS_AUTO(cursor) struct pts_cursor *cursor = pts_cursor_open(log, stream);

	if (!cursor)
		return pts_fail_memory(err);
	pts_cursor_leave_out(cursor, unwanted);
	for (const void *row; (row = pts_cursor_next(cursor));) {
		int rc = visitor(context, row, err);

		if (rc)
			return rc;
	}
	return pts_cursor_status(cursor, err);
}

static inline PTS_MUST_CHECK int pts_visit(struct pts_log *log, struct pts_stream stream,
					   pts_visitor *visitor, void *context, struct pts_err *err)
{
	return pts_visit_without(log, stream, 0, visitor, context, err);
}

#endif
