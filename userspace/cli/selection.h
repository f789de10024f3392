/* --rank, --from, --to and --region, for the commands that take them. A wrong one gives -EINVAL. */
#ifndef PTS_CLI_SELECTION_H
#define PTS_CLI_SELECTION_H

#include "reports/view.h"

enum {
	PTS_SELECTION_RANK = 256,
	PTS_SELECTION_FROM,
	PTS_SELECTION_TO,
	PTS_SELECTION_REGION,
	PTS_SELECTION_KEYS_END /* A command's own keys go on from here. */
};

/* Rows for a command's argp options. */
/* clang-format off */
#define PTS_REGION_OPTION(key) \
	{ "region", key, "NAME", 0, "Only the time in this region or probed function" }
#define PTS_SELECTION_OPTIONS \
	{ "rank", PTS_SELECTION_RANK, "LIST", 0, "Only these ranks, like 0,2-5" }, \
	{ "r", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN }, \
	PTS_REGION_OPTION(PTS_SELECTION_REGION), \
	{ "from", PTS_SELECTION_FROM, "S", 0, "Only from S seconds after the job's start" }, \
	{ "to", PTS_SELECTION_TO, "S", 0, "Only up to S seconds after the job's start" }
/* clang-format on */

static inline bool pts_selection_has_key(int key)
{
	return key >= PTS_SELECTION_RANK && key < PTS_SELECTION_KEYS_END;
}

PTS_MUST_CHECK int pts_selection_take(struct pts_request *request, int key, const char *value,
				      struct pts_err *err);
PTS_MUST_CHECK int pts_selection_check_window(const struct pts_request *request,
					      struct pts_err *err);
/* Opens the recording for a region, which may be NULL. Returns 0 or the exit status. */
int pts_selection_open_region(const char *dir, const char *region, struct pts_profile **out,
			      struct pts_err *err);
/* The same for a window. */
int pts_selection_open(const char *dir, const struct pts_window *window, struct pts_profile **out,
		       struct pts_err *err);
/* Against request->profile. */
PTS_MUST_CHECK int pts_selection_check(const struct pts_request *request, struct pts_err *err);

#endif
