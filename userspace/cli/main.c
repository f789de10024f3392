#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/version.h"
#include "cli/commands.h"
#include "cli/progress_line.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv, struct pts_err *err);
} commands[] = {
	{ "report", pts_command_report },   { "query", pts_command_query },
	{ "merge", pts_command_merge },	    { "doctor", pts_command_doctor },
	{ "events", pts_command_events },   { "calibrate", pts_command_calibrate },
	{ "predict", pts_command_predict }, { "scale", pts_command_scale },
	{ "diff", pts_command_diff },	    { "export", pts_command_export },
	{ "ctl", pts_command_ctl },	    { "top", pts_command_top },
	{ "attach", pts_command_attach },   { 0 },
};

static int run(int argc, char **argv, struct pts_err *err)
{
	if (argc < 2) {
		pts_err_set(err, "no command; run ptsample -- mpirun ..., or see ptsample --help");
		return PTS_EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("ptsample " PTS_VERSION);
		return 0;
	}
	for (const struct command *command = commands; command->name; command++)
		if (!strcmp(argv[1], command->name))
			return command->run(argc - 1, argv + 1, err);
	if (argv[1][0] == '-')
		return pts_command_record(argc, argv, err);
	pts_err_set(err, "unknown command \"%s\"; to profile it, run ptsample -- %s ...", argv[1],
		    argv[1]);
	return PTS_EXIT_USAGE;
}

int main(int argc, char **argv)
{
	struct pts_err err = { "" };

	if (isatty(STDERR_FILENO))
		pts_progress_line_enable();

	int status = run(argc, argv, &err);

	if (err.text[0])
		fprintf(stderr, "ptsample: %s\n", err.text);
	return status;
}
