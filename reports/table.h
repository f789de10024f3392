/* The one writer of tables, as text, CSV or JSON. Its memory does not grow with the rows. */
#ifndef PTS_REPORTS_TABLE_H
#define PTS_REPORTS_TABLE_H

#include "base/cleanup.h"
#include "base/error.h"
#include "reports/cell.h"

enum pts_format {
	PTS_FORMAT_TEXT,
	PTS_FORMAT_CSV,
	PTS_FORMAT_JSON
};

struct pts_field {
	const char *key;   /* In CSV and JSON. NULL leaves the column out of them. */
	const char *title; /* In text. NULL leaves the column out of it. */
	enum pts_style style;
};

/* A table that is being written. */
struct pts_sheet;

PTS_MUST_CHECK int pts_format_parse(const char *name, enum pts_format *out, struct pts_err *err);

/*
 * Writes nothing yet. fields must outlive the sheet. Text tries to fit width columns by shortening
 * names; 0 never shortens.
 */
PTS_MUST_CHECK int pts_sheet_open(FILE *out, enum pts_format format, int width,
				  const struct pts_field *fields, size_t count,
				  struct pts_sheet **sheet, struct pts_err *err);
/* Takes one cell per field. Like pts_sheet_finish(), gives -EPIPE once the reader has gone. */
PTS_MUST_CHECK int pts_sheet_add(struct pts_sheet *sheet, const struct pts_cell *cells,
				 struct pts_err *err);
/* Puts a line of its own between rows of text. CSV and JSON leave it out. */
PTS_MUST_CHECK int pts_sheet_add_line(struct pts_sheet *sheet, const char *line,
				      struct pts_err *err);
/* Ends the table and flushes the stream. */
PTS_MUST_CHECK int pts_sheet_finish(struct pts_sheet *sheet, struct pts_err *err);
void pts_sheet_free(struct pts_sheet *sheet); /* Accepts NULL. */
PTS_DEFINE_DROP(sheet, struct pts_sheet, pts_sheet_free)

/* Flushes, and fails if this or any earlier write did. */
PTS_MUST_CHECK int pts_stream_flush(FILE *out, struct pts_err *err);

#endif
