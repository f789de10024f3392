#include "reports/table.h"

#include "base/utf8.h"
#include "reports/escape.h"
#include "reports/table_format.h"

static const struct {
	const char *name;
	bool (*add)(struct pts_sheet *sheet, const struct pts_cell *cells);
	bool (*finish)(struct pts_sheet *sheet);
} formats[] = {
	[PTS_FORMAT_TEXT] = { "text", pts_text_add, pts_text_finish },
	[PTS_FORMAT_CSV] = { "csv", pts_csv_add, pts_csv_finish },
	[PTS_FORMAT_JSON] = { "json", pts_json_add, pts_json_finish },
};

int pts_format_parse(const char *name, enum pts_format *out, struct pts_err *err)
{
	for (size_t i = 0; i < PTS_COUNT(formats); i++) {
		if (!strcmp(name, formats[i].name)) {
			*out = i;
			return 0;
		}
	}
	return pts_fail(err, -EINVAL, "unknown format \"%s\"; use text, csv or json", name);
}

static bool is_taken(const struct pts_sheet *sheet, const char *key)
{
	PTS_EACH(column, &sheet->columns)
		if (!strcmp(column->name, key))
			return true;
	return false;
}

/* A join may give two columns one name, and a JSON object would keep only the last. */
static char *unique_key(const struct pts_sheet *sheet, const char *wanted)
{
	PTS_AUTO(memory) char *valid = pts_utf8_mend(wanted, strlen(wanted));
	char *key = valid ? strdup(valid) : NULL;

	for (int copy = 2; key && is_taken(sheet, key); copy++) {
		free(key);
		if (asprintf(&key, "%s_%d", valid, copy) < 0)
			return NULL;
	}
	return key;
}

static bool add_column(struct pts_sheet *sheet, const struct pts_field *field, size_t cell)
{
	bool is_text = sheet->format == PTS_FORMAT_TEXT;
	const char *given = is_text ? field->title : field->key;

	if (!given)
		return true;
	PTS_AUTO(memory)
	char *name = is_text ? pts_escape_terminal(given, strlen(given)) : unique_key(sheet, given);
	struct pts_sheet_column *column = name ? PTS_PUSH(&sheet->columns) : NULL;

	if (!column)
		return false;
	column->cell = cell;
	column->style = field->style;
	column->width = pts_escape_width(name);
	column->name = PTS_MOVE(name);
	return true;
}

int pts_sheet_open(FILE *out, enum pts_format format, int width, const struct pts_field *fields,
		   size_t count, struct pts_sheet **sheet, struct pts_err *err)
{
	PTS_AUTO(sheet) struct pts_sheet *opened = calloc(1, sizeof(*opened));

	if (!opened)
		return pts_fail_memory(err);
	opened->out = out;
	opened->format = format;
	opened->width = width;
	opened->on_terminal = isatty(fileno(out));
	for (size_t i = 0; i < count; i++)
		if (!add_column(opened, &fields[i], i))
			return pts_fail_memory(err);
	*sheet = PTS_MOVE(opened);
	return 0;
}

int pts_stream_flush(FILE *out, struct pts_err *err)
{
	/* After an earlier failure the buffer may be empty, and errno is all that is left of it. */
	int earlier = errno;
	int failure = fflush(out) ? errno : ferror(out) ? earlier ?: EIO : 0;

	if (!failure)
		return 0;
	return pts_fail(err, -failure,
			"cannot write the output: %m; free space or write elsewhere");
}

static int outcome(struct pts_sheet *sheet, bool had_memory, struct pts_err *err)
{
	if (ferror(sheet->out))
		return pts_stream_flush(sheet->out, err);
	return had_memory ? 0 : pts_fail_memory(err);
}

int pts_sheet_add(struct pts_sheet *sheet, const struct pts_cell *cells, struct pts_err *err)
{
	return outcome(sheet, formats[sheet->format].add(sheet, cells), err);
}

int pts_sheet_add_line(struct pts_sheet *sheet, const char *line, struct pts_err *err)
{
	if (sheet->format != PTS_FORMAT_TEXT)
		return 0;
	return outcome(sheet, pts_text_add_line(sheet, line), err);
}

int pts_sheet_finish(struct pts_sheet *sheet, struct pts_err *err)
{
	return outcome(sheet, formats[sheet->format].finish(sheet), err)
		       ?: pts_stream_flush(sheet->out, err);
}

void pts_sheet_free(struct pts_sheet *sheet)
{
	if (!sheet)
		return;
	PTS_EACH(column, &sheet->columns)
		free(column->name);
	PTS_EACH(held, &sheet->held)
		free(held->text);
	free(sheet->columns.items);
	free(sheet->held.items);
	free(sheet);
}
