#include "reports/query.h"
#include "base/progress.h"
#include "cli/catch_up.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/report_status.h"
#include "cli/selection.h"
#include "reports/prose.h"

enum {
	OPTION_FORMAT = 256,
	OPTION_REGION
};

struct settings {
	const char *dir, *sql, *region;
	enum pts_format format;
};

static int take(void *context, int key, const char *value, struct pts_err *err)
{
	struct settings *settings = context;

	if (key == OPTION_FORMAT)
		return pts_format_parse(value, &settings->format, err);
	if (key == OPTION_REGION) {
		settings->region = value;
		return 0;
	}
	if (settings->sql)
		return pts_fail(err, -EINVAL,
				"unexpected \"%s\"; put the SQL in quotes, as one word", value);
	*(settings->dir ? &settings->sql : &settings->dir) = value;
	return 0;
}

static const struct argp_option options[] = {
	{ "format", OPTION_FORMAT, "FORMAT", 0, "text (the default), csv or json" },
	PTS_REGION_OPTION(OPTION_REGION),
	{ 0 },
};

static const struct pts_syntax syntax = {
	"ptsample query",
	options,
	"DIR SQL",
	"Run one SELECT, in SQLite's dialect, on the tables of a recording.\v"
	"The main tables are run, ranks, functions, arcs, lines, mpi_calls, mpi_sites, pairs, "
	"samples "
	"and messages; the table columns describes them all. For example:\n\n"
	"  ptsample query DIR 'SELECT rank, compute_s, mpi_s FROM ranks'",
	take,
};

int pts_command_query(int argc, char **argv, struct pts_err *err)
{
	PTS_AUTO(profile) struct pts_profile *profile = NULL;
	struct settings settings = { 0 };
	char running[PTS_RUNNING_NOTE_SIZE];
	int rc = pts_options_parse(&syntax, argc, argv, &settings, err);

	if (!rc && !settings.sql)
		rc = pts_fail(err, -EINVAL,
			      "query needs a recording and SQL; try ptsample query DIR "
			      "\"SELECT * FROM ranks\"");
	if (rc)
		return pts_status_of_parsing(rc);
	if (pts_catch_up(settings.dir, running))
		fprintf(stderr, "Note: %s\n", running);

	int status = pts_selection_open_region(settings.dir, settings.region, &profile, err);

	if (status)
		return status;
	if (settings.region)
		pts_prose_region_notes(profile, stderr);
	PTS_TASK("running the query", 0);
	rc = pts_query_run(pts_profile_db(profile), settings.sql, settings.format, stdout, stderr,
			   err);
	return rc == -EINVAL ? PTS_EXIT_USAGE : pts_status_of_writing(rc, err);
}
