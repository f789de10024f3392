/* A JSON array of objects, one to a line. It is all ASCII, and so safe on a terminal. */
#include <jansson.h>
#include <math.h>

#include "reports/table_format.h"

static json_t *value_of(const struct pts_cell *cell, enum pts_style style)
{
	if (cell->type == PTS_CELL_TEXT || cell->type == PTS_CELL_BLOB) {
		PTS_AUTO(memory) char *text = pts_cell_string(cell);

		return style == PTS_STYLE_JSON ? json_loads(text, 0, NULL) : json_string(text);
	}
	if (cell->type == PTS_CELL_INTEGER)
		return json_integer(cell->integer);
	if (cell->type == PTS_CELL_REAL && isfinite(cell->real))
		return json_real(cell->real);
	return json_null();
}

bool pts_json_add(struct pts_sheet *sheet, const struct pts_cell *cells)
{
	json_auto_t *row = json_object();

	PTS_EACH(column, &sheet->columns)
		if (json_object_set_new(row, column->name,
					value_of(&cells[column->cell], column->style)))
			return false;
	fputs(sheet->started ? ",\n" : "[\n", sheet->out);
	sheet->started = true;
	return !json_dumpf(row, sheet->out, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
}

bool pts_json_finish(struct pts_sheet *sheet)
{
	fputs(sheet->started ? "\n]\n" : "[]\n", sheet->out);
	return true;
}
