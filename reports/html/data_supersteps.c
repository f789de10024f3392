/* The supersteps: folded by site, one by one along the axis, and each band's part in them. */
#include "analysis/machine.h"
#include "reports/html/page.h"

#define WORLDS                                                                                     \
	"WITH worlds AS MATERIALIZED (SELECT world, min(rank) AS lowest, max(rank) AS highest"     \
	" FROM ranks GROUP BY world HAVING max(chosen(rank))) "

static int write_machine(struct pts_page *page, struct pts_err *err)
{
	const struct pts_machine *machine = page->scope->request->machine;
	PTS_AUTO(block)
	struct pts_block *block = pts_block_create("superstep_machine", PTS_KB, "g_s_per_byte l_s");

	if (machine)
		PTS_BLOCK_ADD(block, pts_cell_real(machine->bsp_g), pts_cell_real(machine->bsp_l));
	return pts_block_write(block, &page->document, err);
}

int pts_page_write_supersteps(struct pts_page *page, struct pts_err *err)
{
	static const struct pts_block_query queries[] = {
		{ "supersteps", 80 * PTS_KB,
		  WORLDS
		  "SELECT s.*, caller, file, line FROM supersteps s JOIN worlds USING (world)"
		  " LEFT JOIN mpi_sites m ON (m.rank, m.function, m.site) ="
		  "  (lowest, s.function, s.site) ORDER BY s.seconds DESC" },
		{ "superstep_fit", PTS_KB, "SELECT * FROM superstep_fit" },
		{ "superstep_bars", 300 * PTS_KB,
		  WORLDS "SELECT b.*, world FROM superstep_bars b"
			 " JOIN worlds ON first_rank BETWEEN lowest AND highest"
			 " ORDER BY bar, first_rank" },
		/* Of as many of the longest steps as fit. */
		{ "superstep_bands", 230 * PTS_KB,
		  WORLDS
		  "SELECT step, band(rank) AS band, avg(compute_s) AS compute_s,"
		  " avg(bytes_in) AS bytes_in, avg(bytes_out) AS bytes_out"
		  " FROM superstep_ranks WHERE chosen(rank) AND step IN ("
		  "  SELECT step FROM supersteps JOIN worlds USING (world) ORDER BY seconds DESC"
		  "  LIMIT 8192 / (SELECT count(DISTINCT band(rank)) + 1 FROM ranks))"
		  " GROUP BY 1, 2" },
	};

	return write_machine(page, err)
		       ?: pts_page_write_queries(page, queries, PTS_COUNT(queries), err);
}
