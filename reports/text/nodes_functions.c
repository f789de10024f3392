/* The SQL functions that the sections of the nodes view share. */
#include <jansson.h>
#include <math.h>

#include "reports/text/nodes.h"

#define WIDEST_CHART 60

static void this_host(sqlite3_context *call, int count, sqlite3_value **arguments)
{
	const struct pts_nodes_context *context = sqlite3_user_data(call);

	(void)count, (void)arguments;
	sqlite3_result_text(call, context->host, -1, SQLITE_TRANSIENT);
}

static void all_ranks(sqlite3_context *call, int count, sqlite3_value **arguments)
{
	const struct pts_nodes_context *context = sqlite3_user_data(call);

	(void)count, (void)arguments;
	sqlite3_result_int(call, !context->request->ranks.ranges.count);
}

static void amount(sqlite3_context *call, int count, sqlite3_value **arguments)
{
	const char *unit = (const char *)sqlite3_value_text(arguments[1]) ?: "";
	enum pts_style style = !strcmp(unit, "bytes") ? PTS_STYLE_BYTES
			       : !strcmp(unit, "s")   ? PTS_STYLE_DURATION
						      : PTS_STYLE_COUNT;

	(void)count;
	if (sqlite3_value_type(arguments[0]) != SQLITE_NULL)
		sqlite3_result_text(call,
				    pts_figure_of(style, sqlite3_value_double(arguments[0])).text,
				    -1, SQLITE_TRANSIENT);
}

/* NAN if none of them was measured. */
static double mean_of(const json_t *points, size_t first, size_t end)
{
	double sum = 0, known = 0;

	for (size_t i = first; i < end; i++) {
		sum += json_number_value(json_array_get(points, i));
		known += json_is_number(json_array_get(points, i));
	}
	return known ? sum / known : NAN;
}

static char mark_of(double value, double highest)
{
	static const char ramp[] = ".:-=+*#";

	if (!isfinite(value))
		return ' ';
	if (value <= 0)
		return '_';
	return ramp[lround(value / highest * (double)(strlen(ramp) - 1))];
}

static void chart(sqlite3_context *call, int count, sqlite3_value **arguments)
{
	const struct pts_nodes_context *context = sqlite3_user_data(call);
	int room = context->request->width;
	size_t width = room >= 140 ? WIDEST_CHART : room >= 110 ? 30 : room >= 100 ? 20 : 10;
	json_auto_t *points =
		json_loads((const char *)sqlite3_value_text(arguments[0]) ?: "", 0, NULL);
	size_t size = json_array_size(points);
	double values[WIDEST_CHART], highest = 0;
	char text[WIDEST_CHART];

	(void)count;
	for (size_t i = 0; i < width; i++) {
		values[i] = mean_of(points, i * size / width, (i + 1) * size / width);
		highest = fmax(highest, values[i]);
	}
	for (size_t i = 0; i < width; i++)
		text[i] = mark_of(values[i], highest);
	sqlite3_result_text(call, text, (int)width, SQLITE_TRANSIENT);
}

bool pts_nodes_define(sqlite3 *db, struct pts_nodes_context *context)
{
	static const struct {
		const char *name;
		int arguments;
		void (*call)(sqlite3_context *call, int count, sqlite3_value **arguments);
	} functions[] = {
		{ "this_host", 0, this_host },
		{ "all_ranks", 0, all_ranks },
		{ "amount", 2, amount },
		{ "chart", 1, chart },
	};
	int rc = 0;

	for (size_t i = 0; i < PTS_COUNT(functions); i++)
		rc |= sqlite3_create_function(db, functions[i].name, functions[i].arguments,
					      SQLITE_UTF8 | SQLITE_DETERMINISTIC, context,
					      context ? functions[i].call : NULL, NULL, NULL);
	return !rc;
}
