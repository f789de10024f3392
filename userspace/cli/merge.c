#include "cli/commands.h"
#include "cli/crew.h"
#include "cli/merge_together.h"
#include "cli/options.h"
#include "cli/page_file.h"
#include "cli/report_status.h"

static int take(void *context, int key, const char *value, struct pts_err *err)
{
	const char **dir = context;

	(void)key;
	if (*dir)
		return pts_fail(err, -EINVAL, "unexpected \"%s\"; merge one recording at a time",
				value);
	*dir = value;
	return 0;
}

static const struct pts_syntax syntax = {
	"ptsample merge",
	NULL,
	"DIR",
	"Build DIR/profile.db and DIR/report.html anew from the logs of a recording.\v"
	"report and query merge by themselves when they must. Merge by hand before you copy a "
	"recording away from its programs and sources, or after you install debug symbols. "
	"Under mpirun or srun, the processes share the work.",
	take,
};

int pts_command_merge(int argc, char **argv, struct pts_err *err)
{
	const char *dir = NULL;
	int rc = pts_options_parse(&syntax, argc, argv, &dir, err);

	if (!rc && !dir)
		rc = pts_fail(err, -EINVAL, "merge needs a recording; run ptsample merge DIR");
	if (rc)
		return pts_status_of_parsing(rc);

	struct pts_identity identity;

	rc = pts_crew_is_expected(&identity) ? pts_merge_together(dir, &identity, err)
					     : pts_page_file_merge(dir, err);
	/* A launcher ends all when one fails, so only the one that has a message may. */
	return rc && err->text[0] ? PTS_EXIT_FAILURE : 0;
}
