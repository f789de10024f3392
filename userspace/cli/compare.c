/* ptsample diff and ptsample scale. */
#include "reports/text/compare.h"
#include "cli/report_status.h"
#include "reports/output.h"

enum {
	OPTION_FORMAT = 256,
	OPTION_LIMIT,
	OPTION_STRONG,
	OPTION_WEAK,
};

struct settings {
	struct pts_request request;
	enum pts_scaling_kind kind;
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
		return pts_format_parse(value, &settings->request.format, err);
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

/* diff has those from the third on. */
static const struct argp_option options[] = {
	{ "strong", OPTION_STRONG, NULL, 0, "All the runs solve the same problem" },
	{ "weak", OPTION_WEAK, NULL, 0, "The problem grows with the ranks" },
	{ "format", OPTION_FORMAT, "FORMAT", 0, "text (the default), csv or json" },
	{ "limit", OPTION_LIMIT, "N", 0, "Rows of text in a table (10); 0 shows all" },
	{ 0 },
};

static const struct pts_syntax diff_syntax = {
	"ptsample diff",
	options + 2,
	"A B",
	"Show what changed from recording A to recording B: the run time and its split, each "
	"function "
	"and each MPI call site.",
	take,
};

static const struct pts_syntax scale_syntax = {
	"ptsample scale",
	options,
	"DIR...",
	"Show speedup, efficiency and serial fraction from recordings on different numbers of "
	"ranks, "
	"and what does not scale. Repeats of a size count by their median.",
	take,
};

/* One at a time, so that many large profiles are never open together. */
static int read_runs(struct settings *settings, struct pts_err *err)
{
	settings->request.out = stdout;
	settings->request.remarks = stderr;
	settings->request.width = pts_output_width(stdout);
	PTS_EACH(run, &settings->runs) {
		PTS_AUTO(profile) struct pts_profile *profile = NULL;
		const int rc =
			pts_profile_open(run->name, NULL, &profile, err)
				?: pts_digest_read(pts_profile_db(profile), run->name, run, err);

		if (rc)
			return rc;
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

	rc = read_runs(&settings, err) ?: pts_changes_find(&runs[0], &runs[1], &changes, err);
	rc = rc ?: pts_view_diff(&settings.request, runs, &changes, err);
	free(changes.list.items);
	return pts_status_of_writing(rc ?: pts_stream_flush(stdout, err), err);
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
	if (rc)
		return pts_status_of_parsing(rc);
	if (read_runs(&settings, err))
		return PTS_EXIT_FAILURE;

	const struct pts_digest *runs = settings.runs.items;
	const size_t count = settings.runs.count;

	rc = pts_scaling_find(runs, count, settings.kind, &scaling, err)
		     ?: pts_view_scale(&settings.request, runs, count, &scaling, settings.kind,
				       err);
	pts_scaling_release(&scaling);
	if (rc == -EINVAL)
		return PTS_EXIT_USAGE;
	return pts_status_of_writing(rc ?: pts_stream_flush(stdout, err), err);
}
