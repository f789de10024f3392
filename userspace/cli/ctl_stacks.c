#include "cli/ctl.h"
#include "reports/text/census.h"

/* The nodes answer in their logs, which have the frames and objects that names need. */
static int print_stacks(const struct pts_ctl_request *request, struct pts_roll_call *call,
			struct pts_err *err)
{
	PTS_AUTO(census) struct pts_census *census = NULL;

	(void)call;
	return pts_census_read(request->dir, &census, err) ?: pts_census_print(census, stdout, err);
}

const struct pts_ctl_action pts_ctl_stacks = {
	.name = "stacks",
	.help = "Show where every rank is, and who waits for whom",
	.conclude = print_stacks,
};
