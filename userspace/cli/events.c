/* ptsample events [WORD]: what -e takes. */
#include <unistd.h>

#include "base/system.h"
#include "cli/commands.h"
#include "cli/report_status.h"
#include "counters/plan.h"

static int take(void *context, int key, const char *value, struct pts_err *err)
{
	const char **word = context;

	(void)key;
	if (*word)
		return pts_fail(err, -EINVAL, "unexpected \"%s\"; give one word, or quote them",
				value);
	*word = value;
	return 0;
}

static const struct pts_syntax syntax = {
	"ptsample events",
	NULL,
	"[WORD]",
	"List the groups and events that -e takes.\v"
	"With a WORD: those that have it in their name or description, with their unit masks. "
	"For another CPU, put its name first: ptsample events spr::tlb",
	take,
};

int pts_command_events(int argc, char **argv, struct pts_err *err)
{
	const char *word = NULL;
	char path[PATH_MAX];
	int rc = pts_options_parse(&syntax, argc, argv, &word, err);

	if (rc)
		return pts_status_of_parsing(rc);
	if (!pts_private_path(PTS_EVENTS_FILE, path, err) && execl(path, path, word ?: "", NULL))
		pts_err_set(err, "cannot start %s: %m", path);
	return PTS_EXIT_FAILURE;
}
