#include <limits.h>
#include <math.h>

#include "analysis/machine.h"
#include "base/progress.h"
#include "cli/catch_up.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/page_file.h"
#include "cli/report_status.h"
#include "cli/selection.h"
#include "reports/html/report.h"
#include "reports/output.h"
#include "reports/prose.h"

static const struct view {
	const char *name;
	int (*show)(const struct pts_request *request, struct pts_err *err);
	bool shows_notes, takes_metrics;
} views[] = {
	{ "summary", pts_view_summary, true, true },
	{ "flat", pts_view_flat, .takes_metrics = true },
	{ "callgraph", pts_view_callgraph },
	{ "source", pts_view_source },
	{ "mpi", pts_view_mpi, .takes_metrics = true },
	{ "matrix", pts_view_matrix },
	{ "timeline", pts_view_timeline },
	{ "nodes", pts_view_nodes },
	{ "waits", pts_view_waits },
	{ "critical-path", pts_view_critical_path },
	{ "supersteps", pts_view_supersteps },
	{ "imbalance", pts_view_imbalance },
	{ "ranks", pts_view_ranks, .takes_metrics = true },
	{ "regions", pts_view_regions, .takes_metrics = true },
	{ "probes", pts_view_probes, .takes_metrics = true },
};

enum {
	OPTION_FORMAT = PTS_SELECTION_KEYS_END,
	OPTION_MACHINE,
	OPTION_METRIC,
	OPTION_LIMIT
};

static const struct argp_option options[] = {
	PTS_SELECTION_OPTIONS,
	{ "format", OPTION_FORMAT, "FORMAT", 0, "text (the default), csv, json or html" },
	{ "limit", OPTION_LIMIT, "N", 0, "Show the top N rows; 0 shows all" },
	{ "machine", OPTION_MACHINE, "FILE", 0,
	  "For supersteps: take g and l from this machine file" },
	{ "m", OPTION_MACHINE, NULL, OPTION_ALIAS | OPTION_HIDDEN }, /* Scripts may shorten it. */
	{ "metric", OPTION_METRIC, "NAME=EXPR", 0,
	  "Add a column, computed from the view's columns and counters; may be repeated" },
	{ "output", 'o', "FILE", 0, "Write to FILE" },
	{ 0 },
};

struct settings {
	struct pts_request request;
	char running[PTS_RUNNING_NOTE_SIZE];
	const struct view *view;
	const char *path;
	struct pts_machine machine;
	const char *machine_path;
	struct pts_own_metrics metrics;
	bool as_page;
};

static int take_view(struct settings *settings, const char *name, struct pts_err *err)
{
	const char *names[PTS_COUNT(views) + 1] = { NULL };

	if (settings->view)
		return pts_fail(err, -EINVAL, "unexpected \"%s\"; give one recording and one view",
				name);
	for (size_t i = 0; i < PTS_COUNT(views); i++)
		names[i] = views[i].name;
	int index = pts_options_choice("the view", name, names, err);

	if (index < 0)
		return index;
	settings->view = &views[index];
	return 0;
}

static int take(void *context, int key, const char *value, struct pts_err *err)
{
	struct settings *settings = context;
	struct pts_request *request = &settings->request;

	if (pts_selection_has_key(key))
		return pts_selection_take(request, key, value, err);
	switch (key) {
	case OPTION_FORMAT:
		return pts_page_format_parse(value, &settings->request.format, &settings->as_page,
					     err);
	case OPTION_LIMIT:
		return pts_options_integer("--limit", value, 0, INT_MAX, &request->limit, err);
	case OPTION_MACHINE:
		request->machine = &settings->machine;
		settings->machine_path = value;
		return 0;
	case OPTION_METRIC:
		request->metrics = &settings->metrics;
		return pts_own_metrics_add(&settings->metrics, value, err);
	case 'o':
		settings->path = value;
		return *value ? 0 : pts_fail(err, -EINVAL, "-o is empty; give it a file's name");
	default:
		if (request->dir)
			return take_view(settings, value, err);
		request->dir = value;
		return 0;
	}
}

static const struct pts_syntax syntax = {
	"ptsample report",
	options,
	"DIR [VIEW]",
	"Show a view of the recording in DIR.\v"
	"Views:\n"
	"  summary     the run on one screen (the default)\n"
	"  flat        time by function\n"
	"  callgraph   each function with its callers and callees\n"
	"  source      the hottest lines, with their text\n"
	"  mpi         calls, bytes, time and sizes by MPI function and call site\n"
	"  matrix      messages and bytes between ranks\n"
	"  timeline    ranks against time, with messages\n"
	"  waits       MPI time as waiting and transfer, and who caused the waiting\n"
	"  critical-path\n"
	"              the chain of work that set the run's length\n"
	"  supersteps  the run between global synchronizations, with BSP's costs\n"
	"  imbalance   the call tree, with each function's spread over ranks\n"
	"  ranks       each rank's times and traffic\n"
	"  regions     the regions and counters that the program marked\n"
	"  probes      calls and durations of the probed functions\n"
	"  nodes       CPUs, network, memory and disks of each node",
	take,
};

static int check_metrics(const struct settings *settings, struct pts_err *err)
{
	const struct pts_request *request = &settings->request;

	if (!request->metrics)
		return 0;
	if (settings->as_page)
		return pts_fail(err, -EINVAL, "a page takes no --metric; choose text, csv or json");
	if (!settings->view->takes_metrics)
		return pts_fail(err, -EINVAL,
				"the view %s takes no --metric; choose summary, ranks, flat, mpi, "
				"regions or probes",
				settings->view->name);
	if (settings->view->show == pts_view_summary && request->format != PTS_FORMAT_TEXT)
		return pts_fail(err, -EINVAL,
				"the summary has --metric only as text; choose the view ranks");
	return 0;
}

static int parse(int argc, char **argv, struct settings *settings, struct pts_err *err)
{
	const struct pts_request *request = &settings->request;
	int rc = pts_options_parse(&syntax, argc, argv, settings, err);

	if (rc)
		return rc;
	if (!request->dir)
		return pts_fail(err, -EINVAL,
				"report needs a recording; run ptsample report DIR [VIEW]");
	rc = pts_selection_check_window(request, err)
		     ?: pts_page_check_output(settings->as_page, settings->path, err);
	if (rc)
		return rc;
	settings->view = settings->view ?: &views[0];
	if (request->machine && settings->view->show != pts_view_supersteps)
		return pts_fail(
			err, -EINVAL,
			"only the view supersteps takes --machine; name it, or leave that out");
	return check_metrics(settings, err);
}

/* Only a table can tell that a metric is wrong, and by then a heading would have been printed. */
static int show_all_or_nothing(const struct settings *settings, struct pts_err *err)
{
	struct pts_request drafting = settings->request;
	PTS_AUTO(memory) char *text = NULL;
	size_t size;

	drafting.out = open_memstream(&text, &size);
	if (!drafting.out)
		return pts_fail_memory(err);
	int rc = settings->view->show(&drafting, err);

	if (fclose(drafting.out))
		return pts_fail_memory(err);
	if (!rc)
		fputs(text, settings->request.out);
	return rc;
}

static int write_report(struct settings *settings, struct pts_output *output, struct pts_err *err)
{
	struct pts_request *request = &settings->request;
	PTS_TASK("making the report", 0);

	request->out = output->stream;
	request->width = pts_output_width(request->out);
	if (settings->as_page && request->running)
		fprintf(request->remarks, "Note: %s\n", request->running);
	if (settings->as_page)
		return pts_html_write(request, settings->view->name, err)
			       ?: pts_output_commit(output, err);
	int rc = request->metrics && request->format == PTS_FORMAT_TEXT
			 ? show_all_or_nothing(settings, err)
			 : settings->view->show(request, err);

	if (!rc && !settings->view->shows_notes)
		rc = pts_prose_notes(request, "Note: ", PTS_USUAL_NOTES, err);
	return rc ?: pts_output_commit(output, err);
}

static int report(struct settings *settings, struct pts_err *err)
{
	struct pts_request *request = &settings->request;
	PTS_AUTO(profile) struct pts_profile *profile = NULL;
	PTS_AUTO(output) struct pts_output output = { 0 };

	if (request->machine && pts_machine_load(settings->machine_path, &settings->machine, err))
		return PTS_EXIT_FAILURE;
	request->running = pts_catch_up(request->dir, settings->running);

	int status = pts_selection_open(request->dir, &request->window, &profile, err);

	if (status)
		return status;
	request->profile = profile;
	int rc = pts_selection_check(request, err)
			 ?: pts_output_open(&output, settings->path, request->dir, err);

	if (rc == -EINVAL)
		return PTS_EXIT_USAGE;
	rc = rc ?: write_report(settings, &output, err);
	return rc == -EINVAL && request->metrics ? PTS_EXIT_USAGE : pts_status_of_writing(rc, err);
}

int pts_command_report(int argc, char **argv, struct pts_err *err)
{
	struct settings settings = {
		.request = { .remarks = stderr, .window = { -INFINITY, INFINITY }, .limit = -1 },
	};
	int rc = parse(argc, argv, &settings, err);
	int status = rc ? pts_status_of_parsing(rc) : report(&settings, err);

	free(settings.request.ranks.ranges.items);
	return status;
}
