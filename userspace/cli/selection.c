#include "cli/selection.h"

#include <inttypes.h>
#include <math.h>

#include "cli/commands.h"
#include "merge/mask.h"
#include "reports/scope.h"

static int take_time(const char *option, const char *value, double *seconds, struct pts_err *err)
{
	char *end;

	*seconds = strtod(value, &end);
	if (end == value || *end || !isfinite(*seconds) || *seconds < 0)
		return pts_fail(err, -EINVAL,
				"%s cannot be \"%s\"; give seconds since the job's start, like 1.5",
				option, value);
	return 0;
}

int pts_selection_take(struct pts_request *request, int key, const char *value, struct pts_err *err)
{
	if (key == PTS_SELECTION_RANK)
		return pts_rank_list_parse(&request->ranks, value, err);
	if (key == PTS_SELECTION_REGION) {
		request->window.region = value;
		return 0;
	}
	if (key == PTS_SELECTION_FROM)
		return take_time("--from", value, &request->window.from_s, err);
	return take_time("--to", value, &request->window.to_s, err);
}

int pts_selection_check_window(const struct pts_request *request, struct pts_err *err)
{
	if (request->window.to_s <= fmax(request->window.from_s, 0))
		return pts_fail(err, -EINVAL,
				"there is no time from %g s to %g s; give a later --to",
				fmax(request->window.from_s, 0), request->window.to_s);
	return 0;
}

int pts_selection_open(const char *dir, const struct pts_window *window, struct pts_profile **out,
		       struct pts_err *err)
{
	int rc = pts_profile_open(dir, window, out, err);

	if (rc)
		return rc == -ESRCH ? PTS_EXIT_USAGE : PTS_EXIT_FAILURE;
	return 0;
}

int pts_selection_open_region(const char *dir, const char *region, struct pts_profile **out,
			      struct pts_err *err)
{
	return pts_selection_open(dir, &(struct pts_window){ -INFINITY, INFINITY, region }, out,
				  err);
}

static int check_visitors(const struct pts_request *request, struct pts_err *err)
{
	PTS_EACH(rank, &pts_profile_model(request->profile)->ranks)
		if (request->ranks.ranges.count && pts_rank_is_left_out(rank) &&
		    pts_rank_list_has(&request->ranks, rank->rank))
			return pts_fail(err, -EINVAL,
					"rank %d has no visit of \"%s\"; leave it out of --rank",
					rank->rank, request->window.region);
	return 0;
}

static int check_ranks(const struct pts_rank_list *wanted, const struct pts_ranks *present,
		       struct pts_err *err)
{
	size_t count = present->numbers.count;

	if (!count && wanted->ranges.count)
		return pts_fail(err, -EINVAL, "the recording has no ranks; leave out --rank");
	PTS_EACH(range, &wanted->ranges)
		for (int64_t rank = range->first; rank <= range->last; rank++)
			if (!pts_ranks_find(present, rank))
				return pts_fail(err, -EINVAL,
						"rank %" PRId64 " is not in the recording; choose "
						"among its %zu, from %" PRId64 " to %" PRId64,
						rank, count, present->numbers.items[0],
						present->numbers.items[count - 1]);
	return 0;
}

static int check_against_recording(const struct pts_scope *scope, struct pts_err *err)
{
	const struct pts_request *request = scope->request;
	PTS_AUTO(rows) sqlite3_stmt *run = NULL;
	struct pts_ranks all = { 0 };
	int rc = pts_scope_first(scope, "SELECT elapsed_s FROM run", &run, err);

	if (rc < 0)
		return rc;
	if (request->window.from_s > pts_rows_number(run, 0))
		return pts_fail(err, -EINVAL,
				"the recording ends at %.3f s; give an earlier --from",
				pts_rows_number(run, 0));
	rc = pts_ranks_read(scope->db, "SELECT rank FROM ranks ORDER BY rank", NULL, &all, err);
	rc = rc ?: check_ranks(&request->ranks, &all, err);
	free(all.numbers.items);
	return rc;
}

int pts_selection_check(const struct pts_request *request, struct pts_err *err)
{
	return check_visitors(request, err) ?: pts_scope_run(request, check_against_recording, err);
}
