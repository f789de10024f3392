/* One value of a table, and how it reads in text. */
#ifndef PTS_REPORTS_CELL_H
#define PTS_REPORTS_CELL_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/figure.h"

enum pts_cell_type {
	PTS_CELL_NULL,
	PTS_CELL_INTEGER,
	PTS_CELL_REAL, /* Counts as NULL unless it is finite. */
	PTS_CELL_TEXT,
	PTS_CELL_BLOB
};

struct pts_cell {
	enum pts_cell_type type;
	int64_t integer;
	double real;
	const char *bytes; /* Borrowed. */
	size_t size;
};

/* Styles after PTS_STYLE_NAME are for numbers in text, and leave a text cell as it is. */
enum pts_style {
	PTS_STYLE_PLAIN,
	PTS_STYLE_JSON,	    /* Text that is JSON, which that format nests rather than quotes. */
	PTS_STYLE_NAME,	    /* May be shortened so that the table fits the terminal. */
	PTS_STYLE_SECONDS,  /* 1.250 */
	PTS_STYLE_DURATION, /* 12.5 ms */
	PTS_STYLE_PERCENT,  /* 12.5 */
	PTS_STYLE_COUNT,    /* 12,500 */
	PTS_STYLE_BYTES,    /* 12.5 MiB */
	PTS_STYLE_HOLDER    /* (3): the rank that holds the figure to its left. */
};

/* The number in that style, or n/a for NAN. */
struct pts_figure pts_figure_of(enum pts_style style, double number);
/* The cell as it reads in text, safe for a terminal. The caller frees it. */
char *pts_cell_show(const struct pts_cell *cell, enum pts_style style);
/* Text as valid UTF-8, or a blob in hexadecimal. The caller frees it. */
char *pts_cell_string(const struct pts_cell *cell);

static inline struct pts_cell pts_cell_null(void)
{
	return (struct pts_cell){ .type = PTS_CELL_NULL };
}

static inline struct pts_cell pts_cell_integer(int64_t integer)
{
	return (struct pts_cell){ .type = PTS_CELL_INTEGER, .integer = integer };
}

static inline struct pts_cell pts_cell_real(double real)
{
	return (struct pts_cell){ .type = PTS_CELL_REAL, .real = real };
}

/* Accepts NULL. */
static inline struct pts_cell pts_cell_text(const char *text)
{
	if (!text)
		return pts_cell_null();
	return (struct pts_cell){ .type = PTS_CELL_TEXT, .bytes = text, .size = strlen(text) };
}

#endif
