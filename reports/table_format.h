/* Between the writer of tables and its three formats. */
#ifndef PTS_REPORTS_TABLE_FORMAT_H
#define PTS_REPORTS_TABLE_FORMAT_H

#include <stdbool.h>

#include "base/array.h"
#include "reports/table.h"

struct pts_sheet_column {
	size_t cell; /* Its place among the fields. */
	enum pts_style style;
	char *name;
	size_t width;
	bool has_numbers;
};

struct pts_held_text {
	char *text;
	bool is_line; /* Else the first of a row's cells, or one that follows it. */
};

struct pts_sheet {
	FILE *out;
	enum pts_format format;
	size_t width;
	bool on_terminal, started;
	PTS_ARRAY(struct pts_sheet_column) columns;
	PTS_ARRAY(struct pts_held_text) held; /* Text waits here until its widths are known. */
	size_t held_bytes;
};

/* These give false without memory. The stream keeps write errors. */
bool pts_text_add(struct pts_sheet *sheet, const struct pts_cell *cells);
bool pts_text_add_line(struct pts_sheet *sheet, const char *line);
bool pts_text_finish(struct pts_sheet *sheet);
bool pts_csv_add(struct pts_sheet *sheet, const struct pts_cell *cells);
bool pts_csv_finish(struct pts_sheet *sheet);
bool pts_json_add(struct pts_sheet *sheet, const struct pts_cell *cells);
bool pts_json_finish(struct pts_sheet *sheet);

#endif
