#include "reports/cell.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/utf8.h"
#include "reports/escape.h"

struct pts_figure pts_figure_of(enum pts_style style, double number)
{
	if (!isfinite(number))
		return PTS_FIGURE("n/a");
	switch (style) {
	case PTS_STYLE_SECONDS:
		return PTS_FIGURE("%.3f", number);
	case PTS_STYLE_DURATION:
		return pts_figure_duration(number);
	case PTS_STYLE_PERCENT:
		return PTS_FIGURE("%.1f", number);
	case PTS_STYLE_COUNT:
		return pts_figure_count(number);
	case PTS_STYLE_BYTES:
		return pts_figure_bytes(number);
	case PTS_STYLE_HOLDER:
		return PTS_FIGURE("(%.0f)", number);
	default:
		return PTS_FIGURE("%.9g", number);
	}
}

char *pts_cell_string(const struct pts_cell *cell)
{
	if (cell->type == PTS_CELL_TEXT)
		return pts_utf8_mend(cell->bytes, cell->size);
	char *hex = calloc(2 * cell->size + 1, 1);

	for (size_t i = 0; hex && i < cell->size; i++)
		sprintf(hex + 2 * i, "%02x", (unsigned char)cell->bytes[i]);
	return hex;
}

char *pts_cell_show(const struct pts_cell *cell, enum pts_style style)
{
	struct pts_figure figure;

	if (cell->type == PTS_CELL_TEXT)
		return pts_escape_terminal(cell->bytes, cell->size);
	if (cell->type == PTS_CELL_BLOB)
		return pts_cell_string(cell);
	if (cell->type != PTS_CELL_INTEGER)
		figure = pts_figure_of(style, cell->type == PTS_CELL_REAL ? cell->real : NAN);
	else if (style == PTS_STYLE_PLAIN)
		figure = PTS_FIGURE("%" PRId64, cell->integer);
	else
		figure = pts_figure_of(style, (double)cell->integer);
	return strdup(figure.text);
}
