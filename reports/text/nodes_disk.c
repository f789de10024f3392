/* What each rank read and wrote, and the functions that waited for storage. */
#include "reports/text/nodes.h"

/* clang-format off */
static const char ranks_sql[] =
	"SELECT rank, " PTS_RANK_TOTAL("value", "read_bytes") " AS got,"
	" " PTS_RANK_TOTAL("value", "written_bytes") " AS put,"
	" " PTS_RANK_TOTAL("value", "disk_read_bytes") " AS fetched,"
	" " PTS_RANK_TOTAL("value", "disk_written_bytes") " AS stored, disk_s"
	" FROM ranks r LEFT JOIN rank_kernel USING (rank) WHERE chosen(rank) AND got NOT NULL"
	" ORDER BY fetched + stored DESC, got + put DESC, rank";
/* clang-format on */

static const char functions_sql[] =
	"SELECT function, sum(read_bytes), sum(write_bytes), sum(blocked_s) FROM disk_io"
	" WHERE chosen(rank) GROUP BY 1"
	" ORDER BY 4 DESC, total(read_bytes) + total(write_bytes) DESC, 1";

static int show_ranks(const struct pts_scope *scope, struct pts_err *err)
{
	static const struct pts_field ranks[] = {
		{ NULL, "I/O of rank", PTS_STYLE_COUNT }, { NULL, "read", PTS_STYLE_BYTES },
		{ NULL, "written", PTS_STYLE_BYTES },	  { NULL, "from disk", PTS_STYLE_BYTES },
		{ NULL, "to disk", PTS_STYLE_BYTES },	  { NULL, "blocked", PTS_STYLE_DURATION },
	};
	static const struct pts_field functions[] = {
		{ NULL, "Disk I/O in", PTS_STYLE_NAME },
		{ NULL, "~read", PTS_STYLE_BYTES },
		{ NULL, "~written", PTS_STYLE_BYTES },
		{ NULL, "blocked", PTS_STYLE_DURATION },
	};
	int rc = PTS_NODES_LIST(scope, ranks_sql, ranks, PTS_NODES_USUAL_ROWS, "ranks", err);

	return rc ?: PTS_NODES_LIST(scope, functions_sql, functions, 5, NULL, err);
}

const struct pts_node_section pts_nodes_disk = { .of_ranks = show_ranks, .tables = "disk_io" };
