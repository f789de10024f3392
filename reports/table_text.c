/* Aligned text. Rows wait in batches of bounded size, and a later batch may widen a column. */
#include "reports/escape.h"
#include "reports/table_format.h"

enum {
	BATCH_BYTES = 1 << 20,
	GAP = 2,
	NARROWEST_NAME = 16,
	/* One huge cell must not pad every other row to its size. */
	WIDEST_PADDING = 200
};

static size_t gap_before(const struct pts_sheet *sheet, const struct pts_sheet_column *column)
{
	if (column == sheet->columns.items)
		return 0;
	return column->style == PTS_STYLE_HOLDER ? 1 : GAP;
}

/* Takes from the widest name, a column at a time, until the table fits or names get unreadable. */
static void fit_names(struct pts_sheet *sheet)
{
	size_t total = 0;

	PTS_EACH(column, &sheet->columns)
		total += gap_before(sheet, column) + column->width;
	for (; sheet->width && total > sheet->width; total--) {
		struct pts_sheet_column *widest = NULL;

		PTS_EACH(column, &sheet->columns)
			if (column->style == PTS_STYLE_NAME &&
			    column->width > (widest ? widest->width : NARROWEST_NAME))
				widest = column;
		if (!widest)
			return;
		widest->width--;
	}
}

/* Blanks are owed until some text follows them, so that no line ends in blanks. */
static void write_cell(struct pts_sheet *sheet, const struct pts_sheet_column *column, char *text,
		       size_t *owed)
{
	if (sheet->width && column->style == PTS_STYLE_NAME && column->width >= NARROWEST_NAME)
		pts_escape_shorten(text, column->width);
	size_t width = pts_escape_width(text);
	size_t padding = width < column->width ? column->width - width : 0;
	bool to_right = column->has_numbers && column->style != PTS_STYLE_HOLDER;

	*owed += gap_before(sheet, column) + (to_right ? padding : 0);
	if (*text) {
		fprintf(sheet->out, "%*s%s", (int)*owed, "", text);
		*owed = 0;
	}
	*owed += to_right ? 0 : padding;
}

static void write_titles(struct pts_sheet *sheet)
{
	size_t owed = 0;
	bool any = false;

	PTS_EACH(column, &sheet->columns) {
		write_cell(sheet, column, column->name, &owed);
		any |= *column->name != '\0';
	}
	if (any)
		fputc('\n', sheet->out);
}

bool pts_text_finish(struct pts_sheet *sheet)
{
	size_t next = 0, owed = 0;

	fit_names(sheet);
	if (!sheet->started)
		write_titles(sheet);
	sheet->started = true;
	PTS_EACH(held, &sheet->held) {
		if (held->is_line)
			fputs(held->text, sheet->out);
		else
			write_cell(sheet, &sheet->columns.items[next++], held->text, &owed);
		if (held->is_line || next == sheet->columns.count) {
			fputc('\n', sheet->out);
			next = owed = 0;
		}
		free(held->text);
	}
	sheet->held.count = sheet->held_bytes = 0;
	return true;
}

/* Takes over text, which may be NULL. */
static bool hold(struct pts_sheet *sheet, char *text, bool is_line)
{
	struct pts_held_text *held = text ? PTS_PUSH(&sheet->held) : NULL;

	if (!held) {
		free(text);
		return false;
	}
	*held = (struct pts_held_text){ text, is_line };
	sheet->held_bytes += sizeof(*held) + strlen(text);
	return true;
}

static bool write_if_full(struct pts_sheet *sheet)
{
	return sheet->held_bytes < BATCH_BYTES || pts_text_finish(sheet);
}

bool pts_text_add(struct pts_sheet *sheet, const struct pts_cell *cells)
{
	PTS_EACH(column, &sheet->columns) {
		const struct pts_cell *cell = &cells[column->cell];
		char *text = pts_cell_show(cell, column->style);

		if (!hold(sheet, text, false))
			return false;
		size_t width = pts_escape_width(text);

		if (width > column->width)
			column->width = width < WIDEST_PADDING ? width : WIDEST_PADDING;
		column->has_numbers |= cell->type == PTS_CELL_INTEGER ||
				       cell->type == PTS_CELL_REAL ||
				       column->style > PTS_STYLE_NAME;
	}
	return write_if_full(sheet);
}

bool pts_text_add_line(struct pts_sheet *sheet, const char *line)
{
	return hold(sheet, pts_escape_terminal(line, strlen(line)), true) && write_if_full(sheet);
}
