#include "profile_checks.h"

#include "merge/build.h"
#include "merge/reducers.h"

struct pts_profile *open_profile(const struct fake_recording *recording,
				 const struct pts_window *window)
{
	struct pts_profile *profile = NULL;
	struct pts_err err;

	if (pts_profile_open(recording->dir, window, &profile, &err))
		fail_msg("%s", err.text);
	return profile;
}

sqlite3 *analyse_tables(const char *job, const char *const *changes)
{
	struct pts_model model = { .ranks.count = 2 };
	struct pts_reduction reduction = { &model };
	struct pts_err err;

	assert_int_equal(sqlite3_open(":memory:", &reduction.db.handle), SQLITE_OK);
	pts_build_begin(&reduction.db, &model);
	pts_db_script(&reduction.db, job);
	for (; *changes; changes++)
		pts_db_script(&reduction.db, *changes);
	if (pts_db_status(&reduction.db, &err) || pts_analyse_findings(&reduction, &err))
		fail_msg("%s", err.text);
	pts_db_release(&reduction.db);
	return reduction.db.handle;
}

static void print_row(FILE *out, sqlite3_stmt *row)
{
	for (int i = 0; i < sqlite3_column_count(row); i++) {
		fputs(i ? "|" : "", out);
		if (sqlite3_column_type(row, i) == SQLITE_FLOAT)
			fprintf(out, "%.9g", 1000 * sqlite3_column_double(row, i));
		else
			fputs(pts_db_column_text(row, i) ?: "-", out);
	}
}

const char *rows_in(sqlite3 *db, const char *sql)
{
	static char text[4096];
	PTS_AUTO(prepared) sqlite3_stmt *query = pts_db_query(db, sql);
	FILE *out = fmemopen(text, sizeof(text), "w");

	assert_non_null(out);
	text[0] = '\0';
	for (int count = 0; query && sqlite3_step(query) == SQLITE_ROW; count++) {
		fputs(count ? "\n" : "", out);
		print_row(out, query);
	}
	if (!query || sqlite3_reset(query))
		fprintf(out, "error: %s", sqlite3_errmsg(db));
	assert_int_equal(fclose(out), 0);
	return text;
}

const char *rows_of(const struct pts_profile *profile, const char *sql)
{
	return rows_in(pts_profile_db(profile), sql);
}
