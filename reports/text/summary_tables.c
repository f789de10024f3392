#include "reports/text/summary_tables.h"

#include "base/clock.h"

#define FRAME 2 /* The lines of a table besides its rows. */

/* The SQL gives a name and a spread. */
static int show_top(const struct pts_scope *scope, const char *title, const char *sql, long rows,
		    struct pts_err *err)
{
	const struct pts_field fields[] = {
		{ NULL, title, PTS_STYLE_NAME },
		PTS_SPREAD_FIELDS("", scope->several ? "mean" : "time", PTS_STYLE_DURATION,
				  scope->several),
	};
	const struct pts_listing listing = { sql, fields, PTS_COUNT(fields), rows,
					     .ends_in_gap = true };

	return pts_scope_list(scope, &listing, err);
}

int pts_summary_show_tables(const struct pts_scope *scope, bool is_mpi, int lines,
			    struct pts_err *err)
{
	static const struct pts_grouping by_function = {
		"by_function", "kk<~",
		"SELECT rank, function, object, named_caller, self_s AS self FROM functions"
		" WHERE NOT is_mpi AND self_s > 0 ORDER BY 1"
	};
	static const struct pts_grouping by_site = { "by_site", "kk<<~",
						     "SELECT rank, function, site, line, caller, "
						     "time_s AS time FROM mpi_sites ORDER BY 1" };
	static const char functions[] =
		"SELECT " PTS_FUNCTION_LABEL ", self_mean, self_min, self_min_rank,"
		" self_max, self_max_rank FROM by_function ORDER BY self_mean DESC, 1";
	static const char sites[] =
		"SELECT function || ' in ' ||"
		"  iif(line OR caller GLOB '*+0x*', site, coalesce(caller, site)),"
		"  time_mean, time_min, time_min_rank, time_max, time_max_rank FROM by_site"
		" WHERE time_mean > 0 AND NOT " PTS_IS_OUTSIDE_RUN " ORDER BY time_mean DESC, 1";
	int rc = pts_scope_group(scope, &by_function, err) ?: pts_scope_group(scope, &by_site, err);

	if (rc)
		return rc;
	if (!is_mpi)
		return show_top(scope, "Function", functions, pts_clamp(lines - FRAME, 1, 10), err);

	long rows = lines - 2 * FRAME;
	bool has_sites = rows >= 2 || scope->request->limit >= 0;
	long site_rows = pts_clamp(rows * 3 / 8, 1, 3);

	rc = show_top(scope, "Function (CPU time, MPI excluded)", functions,
		      pts_clamp(has_sites ? rows - site_rows : lines - FRAME, 1, 5), err);
	if (rc || !has_sites)
		return rc;
	return show_top(scope, "MPI call site (elapsed time)", sites, site_rows, err);
}
