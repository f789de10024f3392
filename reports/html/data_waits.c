/* Who waited, who caused it, the replays, and the critical path. */
#include "reports/examined.h"
#include "reports/html/page.h"
#include "reports/path_profile.h"

static int write_basis(struct pts_page *page, struct pts_err *err)
{
	const double examined = pts_waits_examined(page->scope->db);
	PTS_AUTO(block)
	struct pts_block *block =
		pts_block_create("waits_basis", PTS_KB, "lack examined is_scaled");

	PTS_BLOCK_ADD(block, pts_cell_text(pts_waits_lack(page->scope->db)),
		      pts_cell_real(examined), pts_cell_integer(examined < PTS_ALL_EXAMINED));
	return pts_block_write(block, &page->document, err);
}

int pts_page_write_waits(struct pts_page *page, struct pts_err *err)
{
	static const struct pts_block_query queries[] = {
		{ "waits_by_band", 60 * PTS_KB,
		  "SELECT band(rank) AS band, kind, sum(seconds) AS seconds FROM (SELECT * FROM "
		  "waits"
		  "  UNION ALL SELECT rank, 'transfer', transfer_s FROM rank_waits"
		  "  UNION ALL SELECT rank, 'unknown', unknown_s FROM rank_waits)"
		  " WHERE chosen(rank) GROUP BY 1, 2 HAVING sum(seconds) > 0 ORDER BY 3 DESC" },
		{ "causes_by_band", 60 * PTS_KB,
		  "SELECT band(rank) AS band, cause AS kind, sum(seconds) AS seconds FROM "
		  "root_causes"
		  " WHERE chosen(rank) GROUP BY 1, 2 ORDER BY 3 DESC" },
		/* Beside max(), the bare columns are those of the rank that caused most. */
		{ "causes_by_function", 60 * PTS_KB,
		  "SELECT c.*, caller, file, line FROM (SELECT function, cause, culprit,"
		  "  sum(seconds) AS seconds, sum(indirect_s) AS indirect_s, count(*) AS ranks,"
		  "  max(seconds) AS most_s, rank, waiter, waiter_function, waiter_site,"
		  "  worst_from_s, worst_to_s FROM root_causes WHERE chosen(rank) GROUP BY 1, 2, "
		  "3) c"
		  " LEFT JOIN mpi_sites m ON (m.rank, m.function, m.site) ="
		  "  (waiter, waiter_function, waiter_site) ORDER BY seconds DESC" },
		{ "waits_replays", 2 * PTS_KB, "SELECT * FROM replays" },
		{ "path_profile", 80 * PTS_KB,
		  "SELECT * FROM " PTS_PATH_PROFILE " ORDER BY seconds DESC" },
		{ "path_stays", 150 * PTS_KB,
		  "SELECT * FROM critical_segments WHERE chosen(rank) ORDER BY segment" },
	};
	int rc = write_basis(page, err) ?: pts_scope_group(page->scope, &pts_path_means, err);

	return rc ?: pts_page_write_queries(page, queries, PTS_COUNT(queries), err);
}
