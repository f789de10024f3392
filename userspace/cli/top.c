#include "cli/top.h"

#include "base/system.h"
#include "cli/report_status.h"
#include "reports/escape.h"

#define SCREEN_PROGRAM "ptsample-top"

enum {
	OPTION_ONCE = 256,
	OPTION_FORMAT,
	OPTION_TABLE,
	OPTION_SORT,
	OPTION_METRIC
};

static const struct argp_option options[] = {
	{ "once", OPTION_ONCE, NULL, 0, "Print the job's state once, and exit" },
	{ "format", OPTION_FORMAT, "FORMAT", 0, "text, csv or json; implies --once" },
	{ "table", OPTION_TABLE, "TABLE", 0, "ranks, nodes, functions or findings" },
	{ "sort", OPTION_SORT, "COLUMN", 0, "Sort by a column, as CSV names it" },
	{ "metric", OPTION_METRIC, "NAME=EXPR", 0,
	  "Add a column for each rank, from other columns and counted events" },
	{ 0 },
};

struct settings {
	struct pts_top_session session;
	enum pts_format format;
	const char *sort;
	bool once;
};

static int take_table(struct pts_top_session *session, const char *value, struct pts_err *err)
{
	int table = pts_options_choice("--table", value, pts_top_table_names, err);

	if (table < 0)
		return table;
	session->listing.table = table;
	session->has_chosen_table = true;
	return 0;
}

static int take(void *context, int key, const char *value, struct pts_err *err)
{
	struct settings *settings = context;

	switch (key) {
	case OPTION_ONCE:
		settings->once = true;
		return 0;
	case OPTION_FORMAT:
		settings->once = true;
		return pts_format_parse(value, &settings->format, err);
	case OPTION_TABLE:
		return take_table(&settings->session, value, err);
	case OPTION_SORT:
		settings->sort = value;
		return 0;
	case OPTION_METRIC:
		return pts_own_metrics_add(&settings->session.metrics, value, err);
	default:
		if (settings->session.watch.dir)
			return pts_fail(err, -EINVAL, "unexpected \"%s\"; give one recording",
					value);
		settings->session.watch.dir = value;
		return 0;
	}
}

static const struct pts_syntax syntax = {
	"ptsample top",
	options,
	"DIR",
	"Watch the job that is being recorded in DIR.\v"
	"Keys: 1 to 4 or Tab choose the table, < and > the column to sort by, r reverses it and 0 "
	"restores the usual order. Arrows, PgUp, PgDn, Home and End scroll, and q quits. "
	"Without a terminal, top prints once.",
	take,
};

/* Returns only if there is no such program. */
static void hand_over(char **argv)
{
	char path[PATH_MAX];
	struct pts_err ignored;

	if (!pts_private_path(SCREEN_PROGRAM, path, &ignored))
		execv(path, argv);
}

static int show(struct settings *settings, pts_top_screen *screen, struct pts_err *err)
{
	struct pts_top_session *session = &settings->session;
	int rc = pts_top_picture_take(&session->picture, &session->watch, &session->namer,
				      &session->metrics, err);

	if (!rc && settings->sort)
		rc = pts_top_sort_by(&session->picture, &session->listing, settings->sort, err);
	if (rc)
		return rc;
	if (!screen)
		return pts_top_once(session, stdout, settings->format, err);
	rc = screen(session, err);
	if (!rc && session->watch.has_ended) {
		PTS_AUTO(memory) char *dir = pts_escape_shell(session->watch.dir);

		printf("The job has ended; see ptsample report %s\n", dir ?: "DIR");
	}
	return rc;
}

static int watch(struct settings *settings, pts_top_screen *screen, struct pts_err *err)
{
	struct pts_top_session *session = &settings->session;
	int64_t patience_ns = settings->once ? 2 * PTS_WATCH_SILENCE_NS : 0;
	int rc = pts_watch_begin(&session->watch, patience_ns, err) ?: show(settings, screen, err);

	pts_drop_top_picture(&session->picture);
	pts_drop_top_namer(&session->namer);
	pts_drop_watch(&session->watch);
	return rc == -EINVAL ? PTS_EXIT_USAGE : pts_status_of_writing(rc, err);
}

int pts_top_run(int argc, char **argv, pts_top_screen *screen, struct pts_err *err)
{
	struct settings settings = { .session.listing = { .column = -1, .limit = SIZE_MAX } };
	int rc = pts_options_parse(&syntax, argc, argv, &settings, err);

	if (!rc && !settings.session.watch.dir)
		rc = pts_fail(err, -EINVAL, "top needs a recording; run ptsample top DIR");
	if (rc)
		return pts_status_of_parsing(rc);
	settings.once |= !isatty(STDOUT_FILENO) || !isatty(STDIN_FILENO);
	if (settings.once || screen)
		return watch(&settings, settings.once ? NULL : screen, err);
	hand_over(argv);
	pts_err_set(err, "this ptsample was built without ncurses; use --once, or install it "
			 "(scripts/deps ncurses) and run make again");
	return PTS_EXIT_FAILURE;
}

int pts_command_top(int argc, char **argv, struct pts_err *err)
{
	return pts_top_run(argc, argv, NULL, err);
}
