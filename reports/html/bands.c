#include "reports/html/bands.h"

/* Each may cut a band in two, and takes one itself. */
#define MOST_OUTLIERS 32
#define QUOTED(words) #words
#define AS_TEXT(macro) QUOTED(macro)

/* Ranks that a finding names, then those furthest from the mean, by three deviations at least. */
static const char outliers_sql[] =
	"WITH own AS MATERIALIZED (SELECT rank, wall_s, coalesce(mpi_s, 0) AS mpi,"
	"  coalesce(off_cpu_s, 0) AS off FROM ranks WHERE chosen(rank)),"
	" usual AS (SELECT avg(wall_s) AS w, avg(mpi) AS m, avg(off) AS o FROM own),"
	" apart AS MATERIALIZED (SELECT rank, w, (wall_s - w) * (wall_s - w) +"
	"  (mpi - m) * (mpi - m) + (off - o) * (off - o) AS square FROM own, usual)"
	" SELECT DISTINCT rank FROM (SELECT rank FROM apart"
	"  WHERE rank IN (SELECT rank FROM findings) OR"
	"   square > max(9 * (SELECT avg(square) FROM apart), 1e-4 * w * w)"
	"  ORDER BY rank IN (SELECT rank FROM findings WHERE rank NOT NULL) DESC, square DESC"
	"  LIMIT " AS_TEXT(MOST_OUTLIERS) ") ORDER BY rank";

static void divide(struct pts_bands *bands, const struct pts_ranks *outliers)
{
	const size_t count = bands->scope->ranks.numbers.count;
	const size_t usual = PTS_MOST_BANDS - 2 * MOST_OUTLIERS;
	const size_t size = count <= PTS_MOST_BANDS ? 1 : (count + usual - 1) / usual;
	struct pts_band *last = NULL;

	for (size_t i = 0; i < count; i++) {
		bool is_outlier = pts_ranks_find(outliers, bands->scope->ranks.numbers.items[i]);

		if (!last || i % size == 0 || is_outlier || last->is_outlier) {
			last = &bands->items[bands->count++];
			*last = (struct pts_band){ i, 0, is_outlier };
		}
		last->count++;
	}
}

static int compare_with_band(const void *key, const void *item)
{
	const size_t place = *(const size_t *)key;
	const struct pts_band *band = item;

	return place < band->first ? -1 : place >= band->first + band->count;
}

int pts_bands_find(const struct pts_bands *bands, int64_t rank)
{
	const int64_t *found = pts_ranks_find(&bands->scope->ranks, rank);

	if (!found)
		return -1;
	const size_t place = found - bands->scope->ranks.numbers.items;
	const struct pts_band *band =
		bsearch(&place, bands->items, bands->count, sizeof(*band), compare_with_band);

	return (int)(band - bands->items);
}

static void give_band(sqlite3_context *call, int count, sqlite3_value **values)
{
	int band = pts_bands_find(sqlite3_user_data(call), sqlite3_value_int64(values[0]));

	(void)count;
	if (band >= 0 && sqlite3_value_type(values[0]) != SQLITE_NULL)
		sqlite3_result_int(call, band);
}

int pts_bands_choose(struct pts_bands *bands, const struct pts_scope *scope, struct pts_err *err)
{
	struct pts_ranks outliers = { 0 };
	int rc = pts_ranks_read(scope->db, outliers_sql, NULL, &outliers, err);

	bands->scope = scope;
	if (!rc)
		divide(bands, &outliers);
	free(outliers.numbers.items);
	if (!rc && sqlite3_create_function(scope->db, "band", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
					   bands, give_band, NULL, NULL))
		return pts_fail_memory(err);
	return rc;
}

void pts_bands_release(struct pts_bands *bands)
{
	if (bands->scope)
		sqlite3_create_function(bands->scope->db, "band", 1, SQLITE_UTF8, NULL, NULL, NULL,
					NULL);
}
