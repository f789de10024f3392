#include "reports/cell.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/utf8.h"
#include "reports/escape.h"

#define FIGURE(...)                                                                                \
	({                                                                                         \
		struct pts_figure figure_;                                                         \
		snprintf(figure_.text, sizeof(figure_.text), __VA_ARGS__);                         \
		figure_;                                                                           \
	})

static struct pts_figure three_digits(double number, const char *unit)
{
	return FIGURE("%.*f %s", number < 9.995 ? 2 : number < 99.95 ? 1 : 0, number, unit);
}

static struct pts_figure duration(double seconds)
{
	if (seconds == 0)
		return FIGURE("0 s");
	if (seconds < 0.9995e-6)
		return FIGURE("%.0f ns", seconds * 1e9);
	if (seconds < 0.9995e-3)
		return three_digits(seconds * 1e6, "us");
	if (seconds < 0.9995)
		return three_digits(seconds * 1e3, "ms");
	return three_digits(seconds, "s");
}

static struct pts_figure bytes(double count)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	size_t unit = 0;

	for (; count >= 1024 && unit + 1 < PTS_COUNT(units); unit++)
		count /= 1024;
	if (!unit || count == floor(count))
		return FIGURE("%.0f %s", count, units[unit]);
	return three_digits(count, units[unit]);
}

static struct pts_figure grouped(double count)
{
	struct pts_figure plain = FIGURE("%.0f", count), figure = { 0 };
	size_t length = strlen(plain.text), end = 0;

	if (count < 0 || count >= 1e20)
		return plain;
	for (size_t i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			figure.text[end++] = ',';
		figure.text[end++] = plain.text[i];
	}
	return figure;
}

struct pts_figure pts_figure_of(enum pts_style style, double number)
{
	if (!isfinite(number))
		return FIGURE("n/a");
	switch (style) {
	case PTS_STYLE_SECONDS:
		return FIGURE("%.3f", number);
	case PTS_STYLE_DURATION:
		return duration(number);
	case PTS_STYLE_PERCENT:
		return FIGURE("%.1f", number);
	case PTS_STYLE_COUNT:
		return grouped(number);
	case PTS_STYLE_BYTES:
		return bytes(number);
	case PTS_STYLE_HOLDER:
		return FIGURE("(%.0f)", number);
	default:
		return FIGURE("%.9g", number);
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
		figure = FIGURE("%" PRId64, cell->integer);
	else
		figure = pts_figure_of(style, (double)cell->integer);
	return strdup(figure.text);
}
