/* For heat maps and scatter plots: figures of every rank, and counters by function and by time. */
#include "reports/html/page.h"
#include "reports/html/tracks.h"

#define MOST_STEPS 120
#define SHORTEST_STEP_NS (20 * PTS_NS_PER_MS)
/* For all bands together. */
#define MOST_BAND_STEPS 20000

/* Veltkamp's split keeps 16 bits of a number. The zeros after them take no room in the file. */
#define ROUGH(x) "((" x ") * 137438953473.0 - ((" x ") * 137438953473.0 - (" x ")))"

/* clang-format off */
#define FIGURES(source, name, value, rest)                                                         \
	"SELECT rank, '" source "' AS source, " name " AS name, " ROUGH(value) " AS value " rest

static const char figures_sql[] =
	FIGURES("waits", "kind", "seconds", "FROM waits WHERE chosen(rank)") " UNION ALL "
	FIGURES("formula", "metric", "value", "FROM rank_metrics WHERE chosen(rank)") " UNION ALL "
	FIGURES("counted", "event", "value", "FROM rank_counters WHERE chosen(rank)") " UNION ALL "
	FIGURES("totals", "metric", "value",
		"FROM rank_totals WHERE instance = '' AND chosen(rank)");

/* Without bands, the samples have every function of every rank. Outliers help to pick these. */
static const char functions_sql[] =
	"WITH picked AS MATERIALIZED (SELECT function FROM functions WHERE rank IN"
	"  (SELECT min(rank) FROM ranks WHERE chosen(rank) GROUP BY band(rank)"
	"   HAVING count(*) = 1 OR band(rank) % 8 = 0)"
	"  GROUP BY function ORDER BY max(self_s) DESC LIMIT 12)"
	" SELECT rank, function, " ROUGH("self_s") " AS self_s"
	" FROM ranks CROSS JOIN picked CROSS JOIN functions USING (rank, function)"
	" WHERE chosen(rank)";

static const struct pts_grouping groupings[] = {
	{ "band_counters", "kkk+>",
	  "SELECT rank, band(rank) AS band, function, event, value, scaled FROM counters"
	  " ORDER BY 1" },
	{ "band_metrics", "kkk++>",
	  "SELECT rank, band(rank) AS band, function, metric, value * seconds AS weighted, seconds,"
	  " scaled FROM function_metrics ORDER BY 1" },
};

#define AMONG_HEAVIEST(table, weight)                                                              \
	" FROM " table " WHERE function IN (SELECT function FROM " table " GROUP BY function"      \
	" ORDER BY max(" weight ") DESC LIMIT 100)"

static const struct pts_block_query queries[] = {
	{ "rank_figures", 700 * PTS_KB, figures_sql },
	{ "rank_kernel", 500 * PTS_KB, "SELECT * FROM rank_kernel WHERE chosen(rank)" },
	{ "probed_calls", 200 * PTS_KB,
	  "SELECT band(rank) AS band, function, sum(calls) AS calls, count(*) AS ranks,"
	  " max(partial) AS partial, max(estimated) AS estimated FROM probes WHERE chosen(rank)"
	  " GROUP BY 1, 2" },
	{ "metric_units", 20 * PTS_KB, "SELECT metric, unit, meaning FROM metrics" },
	{ "function_counters", 400 * PTS_KB,
	  "SELECT band, function, 'counted' AS source, event AS name, " ROUGH("value") " AS value,"
	  " scaled" AMONG_HEAVIEST("band_counters", "value")
	  " UNION ALL SELECT band, function, 'formula', metric, " ROUGH("weighted / seconds") ","
	  " scaled" AMONG_HEAVIEST("band_metrics", "seconds") },
};
/* clang-format on */

/* One rank in the middle stands for its band. */
static int add_band(const struct pts_page *page, size_t place, struct pts_track_blocks *blocks,
		    struct pts_err *err)
{
	const struct pts_band *band = &page->bands.items[place];
	const struct pts_span span = page->pass.axis.span;
	const struct pts_rank *rank =
		pts_model_rank(pts_profile_model(page->scope->request->profile),
			       page->scope->ranks.numbers.items[band->first + band->count / 2]);
	const int64_t steps = pts_min((span.to - span.from) / SHORTEST_STEP_NS,
				      MOST_BAND_STEPS / (int64_t)page->bands.count);
	struct pts_tracks tracks = { pts_cell_integer(place),
				     pts_time_axis_of(span, pts_clamp(steps, 1, MOST_STEPS)) };

	if (!rank)
		return 0;
	int rc = pts_tracks_count(&tracks, rank->node, rank, 1, err);

	rc = rc ?: pts_tracks_work_out(&tracks, rank->node, err);
	pts_track_blocks_add(blocks, &tracks);
	pts_table_clear(&tracks.by_name);
	return rc;
}

static int write_band_tracks(struct pts_page *page, struct pts_err *err)
{
	struct pts_track_blocks blocks =
		pts_track_blocks_create("band_tracks", "band_points", 500 * PTS_KB);
	struct pts_err later;
	int rc = 0;

	for (size_t i = 0; !rc && i < page->bands.count; i++)
		rc = add_band(page, i, &blocks, err);
	const int finished = pts_track_blocks_finish(&blocks, &page->document, rc ? &later : err);

	return rc ?: finished;
}

int pts_page_write_figures(struct pts_page *page, struct pts_err *err)
{
	static const struct pts_block_query functions = { "rank_functions", 400 * PTS_KB,
							  functions_sql };
	int rc = 0;

	for (size_t i = 0; i < PTS_COUNT(groupings); i++)
		rc = rc ?: pts_scope_group(page->scope, &groupings[i], err);
	rc = rc ?: pts_page_write_queries(page, queries, PTS_COUNT(queries), err);
	if (!rc && page->bands.count < page->scope->ranks.numbers.count)
		rc = pts_page_write_queries(page, &functions, 1, err);
	return rc ?: write_band_tracks(page, err);
}
