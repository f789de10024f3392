#include "base/figure.h"

#include <math.h>
#include <string.h>

#include "base/cleanup.h"

static struct pts_figure three_digits(double number, const char *unit)
{
	return PTS_FIGURE("%.*f %s", number < 9.995 ? 2 : number < 99.95 ? 1 : 0, number, unit);
}

struct pts_figure pts_figure_duration(double seconds)
{
	if (seconds == 0)
		return PTS_FIGURE("0 s");
	if (seconds < 0.9995e-6)
		return PTS_FIGURE("%.0f ns", seconds * 1e9);
	if (seconds < 0.9995e-3)
		return three_digits(seconds * 1e6, "us");
	if (seconds < 0.9995)
		return three_digits(seconds * 1e3, "ms");
	return three_digits(seconds, "s");
}

struct pts_figure pts_figure_bytes(double count)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	size_t unit = 0;

	for (; count >= 1024 && unit + 1 < PTS_COUNT(units); unit++)
		count /= 1024;
	if (!unit || count == floor(count))
		return PTS_FIGURE("%.0f %s", count, units[unit]);
	return three_digits(count, units[unit]);
}

struct pts_figure pts_figure_count(double count)
{
	struct pts_figure plain = PTS_FIGURE("%.0f", count), figure = { 0 };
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
