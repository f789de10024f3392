#include "cli/export.h"

#include <signal.h>

#include "base/system.h"
#include "cli/catch_up.h"
#include "cli/report_status.h"
#include "cli/selection.h"
#include "reports/export/folder.h"
#include "reports/output.h"
#include "reports/prose.h"

#define OTF2_PROGRAM "ptsample-otf2"

enum format {
	OTF2,
	PERFETTO,
	FOLDED
};

static const char *const formats[] = { "otf2", "perfetto", "folded", NULL };

enum {
	OPTION_FORMAT = PTS_SELECTION_KEYS_END
};

static const struct argp_option options[] = {
	{ "format", OPTION_FORMAT, "FORMAT", 0, "otf2, perfetto or folded" },
	{ "output", 'o', "PATH", 0, "A new folder for otf2; else a file, in place of stdout" },
	PTS_SELECTION_OPTIONS,
	{ 0 },
};

struct settings {
	struct pts_request request;
	char running[PTS_RUNNING_NOTE_SIZE];
	const char *path;
	int format;
	pts_export_writer *write_otf2;
};

static volatile sig_atomic_t caught;

static int take(void *context, int key, const char *value, struct pts_err *err)
{
	struct settings *settings = context;
	struct pts_request *request = &settings->request;

	if (pts_selection_has_key(key))
		return pts_selection_take(request, key, value, err);
	switch (key) {
	case OPTION_FORMAT:
		settings->format = pts_options_choice("--format", value, formats, err);
		return settings->format < 0 ? settings->format : 0;
	case 'o':
		settings->path = value;
		return *value ? 0 : pts_fail(err, -EINVAL, "-o is empty; give it a name");
	default:
		if (request->dir)
			return pts_fail(
				err, -EINVAL,
				"unexpected \"%s\"; give one recording, and the output with -o",
				value);
		request->dir = value;
		return 0;
	}
}

static const struct pts_syntax syntax = {
	"ptsample export",
	options,
	"DIR --format FORMAT -o PATH",
	"Write the recording in DIR for another tool.\v"
	"Formats:\n"
	"  otf2      for Vampir and other OTF2 readers; open PATH/traces.otf2\n"
	"  perfetto  Chrome's trace JSON, for Perfetto and speedscope\n"
	"  folded    stacks with microseconds of CPU time, for flame graphs",
	take,
};

static int parse(int argc, char **argv, struct settings *settings, struct pts_err *err)
{
	int rc = pts_options_parse(&syntax, argc, argv, settings, err);

	if (rc)
		return rc;
	if (!settings->request.dir || settings->format < 0)
		return pts_fail(err, -EINVAL,
				"export needs a recording and a format; run ptsample export DIR "
				"--format otf2|perfetto|folded -o PATH");
	if (settings->format == OTF2 && !settings->path)
		return pts_fail(err, -EINVAL, "OTF2 is a folder of files; name a new one with -o");
	return pts_selection_check_window(&settings->request, err);
}

static void note_signal(int number)
{
	caught = number;
}

/* These now stop the export at its next row, so that what it has written can be removed. */
static void defer_signals(void)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGTERM, SIGXCPU };
	const struct sigaction noting = { .sa_handler = note_signal };
	struct sigaction before;

	for (size_t i = 0; i < PTS_COUNT(numbers); i++)
		if (!sigaction(numbers[i], NULL, &before) && before.sa_handler == SIG_DFL)
			sigaction(numbers[i], &noting, NULL);
	signal(SIGXFSZ, SIG_IGN);
}

static int write_folder(const struct settings *settings, struct pts_export *export)
{
	PTS_AUTO(new_folder) struct pts_new_folder folder = { 0 };
	int rc = pts_new_folder_open(&folder, settings->path, settings->request.dir, export->err);

	if (rc)
		return rc;
	export->folder = folder.draft;
	settings->write_otf2(export);
	return pts_export_goes_on(export) ? pts_new_folder_commit(&folder, export->err)
					  : export->rc;
}

static int write_file(const struct settings *settings, struct pts_export *export)
{
	PTS_AUTO(output) struct pts_output output = { 0 };
	int rc = pts_output_open(&output, settings->path, settings->request.dir, export->err);

	if (rc)
		return rc;
	export->out = output.stream;
	(settings->format == FOLDED ? pts_export_folded : pts_export_perfetto)(export);
	return pts_export_goes_on(export) ? pts_output_commit(&output, export->err) : export->rc;
}

static int export_recording(struct settings *settings, struct pts_err *err)
{
	struct pts_request *request = &settings->request;
	PTS_AUTO(profile) struct pts_profile *profile = NULL;
	PTS_AUTO(export) struct pts_export export = { .err = err, .stop = &caught };

	request->running = pts_catch_up(request->dir, settings->running);

	int status = pts_selection_open_region(request->dir, request->window.region, &profile, err);

	if (status)
		return status;
	request->profile = profile;
	defer_signals();

	int rc = pts_selection_check(request, err) ?: pts_export_prepare(&export, request);

	rc = rc ?: (settings->format == OTF2 ? write_folder : write_file)(settings, &export);
	if (!rc && export.left_out)
		fprintf(stderr,
			"Note: %ld of %ld traced messages are left out: their other end was not "
			"traced, or not chosen.\n",
			export.left_out, export.left_out + export.messages);
	if (!rc && settings->format != FOLDED && export.model->trace_off)
		fprintf(stderr, "Note: there are no MPI calls or messages: %s.\n",
			export.model->is_attached ? "ptsample attached to the job"
						  : "the job ran with --trace off");
	rc = rc ?: pts_prose_notes(request, "Note: ", PTS_USUAL_NOTES, err);
	return rc == -EINVAL ? PTS_EXIT_USAGE : pts_status_of_writing(rc, err);
}

/* Returns only on a failure. */
static int hand_over(char **argv, struct pts_err *err)
{
	char path[PATH_MAX];

	if (pts_private_path(OTF2_PROGRAM, path, err) || access(path, F_OK))
		pts_err_set(err,
			    "this ptsample was built without the OTF2 library; install it "
			    "(scripts/deps otf2) and run make again, or use --format perfetto");
	else if (execv(path, argv))
		pts_err_set(err, "cannot start %s: %m", path);
	return PTS_EXIT_FAILURE;
}

int pts_export_run(int argc, char **argv, pts_export_writer *write_otf2, struct pts_err *err)
{
	struct settings settings = {
		.request = { .out = stderr,
			     .remarks = stderr,
			     .format = PTS_FORMAT_CSV, /* So that notes become remarks. */
			     .width = pts_output_width(stderr),
			     .window = { -INFINITY, INFINITY },
			     .limit = -1 },
		.format = -1,
		.write_otf2 = write_otf2,
	};
	int rc = parse(argc, argv, &settings, err), status;

	if (rc)
		status = pts_status_of_parsing(rc);
	else if (settings.format == OTF2 && !write_otf2)
		status = hand_over(argv, err);
	else
		status = export_recording(&settings, err);
	free(settings.request.ranks.ranges.items);
	if (caught && signal(caught, SIG_DFL) != SIG_ERR)
		raise(caught);
	return status;
}

int pts_command_export(int argc, char **argv, struct pts_err *err)
{
	return pts_export_run(argc, argv, NULL, err);
}
