#include "analysis/sql_figures.h"

#include "base/cleanup.h"
#include "base/figure.h"

static struct pts_figure percent(double fraction)
{
	return PTS_FIGURE("%.*f%%", fraction > 0 && fraction < 0.0995, 100 * fraction);
}

static const struct style {
	const char *name;
	struct pts_figure (*format)(double number);
} styles[] = {
	{ "duration", pts_figure_duration },
	{ "size", pts_figure_bytes },
	{ "number", pts_figure_count },
	{ "percent", percent },
};

static void show(sqlite3_context *context, int count, sqlite3_value **values)
{
	const struct style *style = sqlite3_user_data(context);
	struct pts_figure figure = { "n/a" };

	(void)count;
	if (sqlite3_value_type(values[0]) != SQLITE_NULL)
		figure = style->format(sqlite3_value_double(values[0]));
	sqlite3_result_text(context, figure.text, -1, SQLITE_TRANSIENT);
}

int pts_sql_add_figures(sqlite3 *db)
{
	int code = SQLITE_OK;

	for (size_t i = 0; code == SQLITE_OK && i < PTS_COUNT(styles); i++)
		code = sqlite3_create_function(db, styles[i].name, 1,
					       SQLITE_UTF8 | SQLITE_DETERMINISTIC,
					       (void *)&styles[i], show, NULL, NULL);
	return code;
}
