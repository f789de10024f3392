/* ptsample diff and ptsample scale. */
#include "reports/text/compare.h"
#include "cli/page_file.h"
#include "cli/report_status.h"
#include "cli/selection.h"
#include "reports/html/scaling.h"
#include "reports/output.h"
#include "reports/prose.h"

enum {
	OPTION_FORMAT = 256,
	OPTION_LIMIT,
	OPTION_STRONG,
	OPTION_WEAK,
	OPTION_REGION,
};

struct settings {
	struct pts_request request;
	enum pts_scaling_kind kind;
	const char *path;
	bool as_page;
	PTS_ARRAY(struct pts_digest) runs;
};

static void pts_drop_settings(struct settings *settings)
{
	PTS_EACH(run, &settings->runs)
		pts_digest_release(run);
	free(settings->runs.items);
}

static int take(void *context, int key, const char *value, struct pts_err *err)
{
	struct settings *settings = context;

	if (key == OPTION_FORMAT)
		return pts_page_format_parse(value, &settings->request.format, &settings->as_page,
					     err);
	if (key == 'o') {
		settings->path = value;
		return *value ? 0 : pts_fail(err, -EINVAL, "-o is empty; give it a file's name");
	}
	if (key == OPTION_REGION) {
		settings->request.window.region = value;
		return 0;
	}
	if (key == OPTION_LIMIT)
		return pts_options_integer("--limit", value, 0, INT_MAX, &settings->request.limit,
					   err);
	if (key == OPTION_STRONG || key == OPTION_WEAK) {
		const enum pts_scaling_kind kind =
			key == OPTION_WEAK ? PTS_SCALING_WEAK : PTS_SCALING_STRONG;

		if (settings->kind && settings->kind != kind)
			return pts_fail(err, -EINVAL,
					"--strong and --weak exclude each other; give one");
		settings->kind = kind;
		return 0;
	}

	struct pts_digest *run = PTS_PUSH(&settings->runs);

	if (!run)
		return pts_fail_memory(err);
	run->name = value;
	return 0;
}

static int take_for_diff(void *context, int key, const char *value, struct pts_err *err)
{
	struct settings *settings = context;

	if (key != OPTION_FORMAT)
		return take(settings, key, value, err);
	if (!strcmp(value, "html"))
		return pts_fail(err, -EINVAL, "diff has no html format; use text, csv or json");
	return pts_format_parse(value, &settings->request.format, err);
}

#define LIMIT_HELP "Rows of text in a table (10); 0 shows all"

static const struct argp_option diff_options[] = {
	{ "format", OPTION_FORMAT, "FORMAT", 0, "text (the default), csv or json" },
	{ "limit", OPTION_LIMIT, "N", 0, LIMIT_HELP },
	PTS_REGION_OPTION(OPTION_REGION),
	{ 0 },
};

static const struct argp_option scale_options[] = {
	{ "strong", OPTION_STRONG, NULL, 0, "All the runs solve the same problem" },
	{ "weak", OPTION_WEAK, NULL, 0, "The problem grows with the ranks" },
	{ "format", OPTION_FORMAT, "FORMAT", 0, "text (the default), csv, json or html" },
	{ "limit", OPTION_LIMIT, "N", 0, LIMIT_HELP },
	PTS_REGION_OPTION(OPTION_REGION),
	{ "output", 'o', "FILE", 0, "Write to FILE" },
	{ 0 },
};

static const struct pts_syntax diff_syntax = {
	"ptsample diff",
	diff_options,
	"A B",
	"Show what changed from recording A to recording B: the run time and its split, each "
	"function "
	"and each MPI call site.",
	take_for_diff,
};

static const struct pts_syntax scale_syntax = {
	"ptsample scale",
	scale_options,
	"DIR...",
	"Show speedup, efficiency and serial fraction from recordings on different numbers of "
	"ranks, "
	"and what does not scale. Repeats of a size count by their median.",
	take,
};

/* One at a time, so that many large profiles are never open together. Returns 0 or the exit status.
 */
static int read_runs(struct settings *settings, struct pts_err *err)
{
	const char *region = settings->request.window.region;

	settings->request.out = stdout;
	settings->request.remarks = stderr;
	settings->request.width = pts_output_width(stdout);
	PTS_EACH(run, &settings->runs) {
		PTS_AUTO(profile) struct pts_profile *profile = NULL;
		const int status = pts_selection_open_region(run->name, region, &profile, err);

		if (status == PTS_EXIT_USAGE)
			return pts_wrap(err, status, "%s", run->name);
		if (status || pts_digest_read(pts_profile_db(profile), run->name, run, err))
			return PTS_EXIT_FAILURE;
		if (region)
			pts_prose_region_notes(profile, stderr);
	}
	return 0;
}

int pts_command_diff(int argc, char **argv, struct pts_err *err)
{
	PTS_AUTO(settings) struct settings settings = { .request.limit = -1 };
	struct pts_changes changes = { 0 };
	int rc = pts_options_parse(&diff_syntax, argc, argv, &settings, err);

	if (!rc && settings.runs.count != 2)
		rc = pts_fail(err, -EINVAL, "diff needs two recordings; run ptsample diff A B");
	if (rc)
		return pts_status_of_parsing(rc);

	const struct pts_digest *runs = settings.runs.items;
	const int status = read_runs(&settings, err);

	if (status)
		return status;
	pts_prose_region(&settings.request);
	rc = pts_changes_find(&runs[0], &runs[1], &changes, err);
	rc = rc ?: pts_view_diff(&settings.request, runs, &changes, err);
	free(changes.list.items);
	return pts_status_of_writing(rc ?: pts_stream_flush(stdout, err), err);
}

static int write_scaling(struct settings *settings, const struct pts_scaling *scaling,
			 struct pts_err *err)
{
	const struct pts_digest *runs = settings->runs.items;
	const size_t count = settings->runs.count;
	struct pts_request *request = &settings->request;
	PTS_AUTO(output) struct pts_output output = { 0 };
	int rc = 0;

	for (size_t i = 1; !rc && settings->path && i < count; i++)
		rc = pts_output_check(settings->path, runs[i].name, err);
	rc = rc ?: pts_output_open(&output, settings->path, runs->name, err);
	if (rc)
		return rc;
	request->out = output.stream;
	request->width = pts_output_width(request->out);
	if (!settings->as_page)
		pts_prose_region(request);
	rc = (settings->as_page ? pts_html_write_scaling : pts_view_scale)(
		request, runs, count, scaling, settings->kind, err);
	return rc ?: pts_output_commit(&output, err);
}

int pts_command_scale(int argc, char **argv, struct pts_err *err)
{
	PTS_AUTO(settings) struct settings settings = { .request.limit = -1 };
	struct pts_scaling scaling = { 0 };
	int rc = pts_options_parse(&scale_syntax, argc, argv, &settings, err);

	if (!rc && settings.runs.count < 2)
		rc = pts_fail(
			err, -EINVAL,
			"scale needs recordings on two numbers of ranks or more; run ptsample "
			"scale DIR DIR...");
	rc = rc ?: pts_page_check_output(settings.as_page, settings.path, err);
	if (rc)
		return pts_status_of_parsing(rc);
	const int status = read_runs(&settings, err);

	if (status)
		return status;

	rc = pts_scaling_find(settings.runs.items, settings.runs.count, settings.kind, &scaling,
			      err)
		     ?: write_scaling(&settings, &scaling, err);
	pts_scaling_release(&scaling);
	if (rc == -EINVAL)
		return PTS_EXIT_USAGE;
	return pts_status_of_writing(rc, err);
}
