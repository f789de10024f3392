/* CSV as RFC 4180 has it. NULL is an empty field, and empty text is "". */
#include <inttypes.h>
#include <math.h>

#include "reports/escape.h"
#include "reports/table_format.h"

static bool looks_like_formula(const char *text)
{
	char first = text[strspn(text, " ")];

	return first && strchr("=+-@\t\r\n", first);
}

static bool write_string(struct pts_sheet *sheet, const char *text)
{
	PTS_AUTO(memory) char *safe = NULL;

	if (sheet->on_terminal) {
		safe = pts_escape_terminal(text, strlen(text));
		if (!safe)
			return false;
		text = safe;
	}
	/* Some spreadsheets split at semicolons and tabs, where a formula could then begin. */
	const char *quote = !*text || strpbrk(text, ",\"\r\n;\t") ? "\"" : "";

	fprintf(sheet->out, "%s%s", quote, looks_like_formula(text) ? "'" : "");
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', sheet->out);
		fputc(*text, sheet->out);
	}
	fputs(quote, sheet->out);
	return true;
}

static bool write_cell(struct pts_sheet *sheet, const struct pts_cell *cell)
{
	if (cell->type == PTS_CELL_TEXT || cell->type == PTS_CELL_BLOB) {
		PTS_AUTO(memory) char *text = pts_cell_string(cell);

		return text && write_string(sheet, text);
	}
	if (cell->type == PTS_CELL_INTEGER)
		fprintf(sheet->out, "%" PRId64, cell->integer);
	else if (cell->type == PTS_CELL_REAL && isfinite(cell->real))
		fprintf(sheet->out, "%.15g", cell->real);
	else if (sheet->columns.count == 1)
		fputs("\"\"", sheet->out); /* Readers skip an empty line. */
	return true;
}

/* Without cells, the row of keys. */
static bool write_row(struct pts_sheet *sheet, const struct pts_cell *cells)
{
	PTS_EACH(column, &sheet->columns) {
		if (column != sheet->columns.items)
			fputc(',', sheet->out);
		if (!(cells ? write_cell(sheet, &cells[column->cell])
			    : write_string(sheet, column->name)))
			return false;
	}
	fputs("\r\n", sheet->out);
	return true;
}

static bool start(struct pts_sheet *sheet)
{
	if (!sheet->started)
		sheet->started = write_row(sheet, NULL);
	return sheet->started;
}

bool pts_csv_add(struct pts_sheet *sheet, const struct pts_cell *cells)
{
	return start(sheet) && write_row(sheet, cells);
}

bool pts_csv_finish(struct pts_sheet *sheet)
{
	return start(sheet);
}
