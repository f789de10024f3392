#include "analysis/digest.h"

#include <math.h>
#include <string.h>

#include "merge/database.h"

static const char run_sql[] =
	"SELECT max(wall_s), avg(compute_s), avg(mpi_s),"
	" (SELECT iif(total(waiting_s) OR NOT total(unknown_s), sum(waiting_s), NULL)"
	"  FROM rank_waits) / count(*), avg(off_cpu_s), count(*),"
	" (SELECT complete FROM run), (SELECT command FROM run),"
	" (SELECT group_concat(DISTINCT sampler) FROM nodes),"
	" (SELECT coalesce((SELECT sum(cpu_s) / sum(samples) FROM threads), 1.0 / rate_hz)"
	"  FROM run WHERE sampler != 'none'), avg(paused_s),"
	" (SELECT exit_status FROM run) FROM ranks";

/*
 * Samples come by chance, so that n of them, each for w seconds, have a variance of n w w.
 * A call that was traced is timed exactly, but polls never are. SQLite takes the bare columns from
 * the row with the maximum.
 */
static const char items_sql[] =
	"WITH weights AS MATERIALIZED ("
	"  SELECT rank, coalesce(sum(cpu_s) / sum(threads.samples), ?1) AS w, traced_fraction"
	"  FROM ranks LEFT JOIN threads USING (rank) GROUP BY rank"
	"), own AS ("
	"  SELECT rank, function, named_caller, sum(self_s) AS s FROM functions"
	"  WHERE NOT is_mpi AND self_s > 0 GROUP BY rank, function"
	"), sites AS ("
	"  SELECT *, iif(traced_fraction = 1 AND function NOT GLOB 'MPI_*[Tt]est*'"
	"   AND function NOT GLOB 'MPI_I*probe', 0, w * time_s) AS variance"
	"  FROM mpi_sites JOIN weights USING (rank)"
	"  WHERE function NOT IN ('MPI_Init', 'MPI_Init_thread', 'MPI_Finalize')"
	") SELECT * FROM ("
	"  SELECT function, NULL AS site, coalesce(named_caller, '') AS family, sum(s), sum(w * s),"
	"   max(s), w * s, NULL, NULL, NULL AS line"
	"  FROM own JOIN weights USING (rank) GROUP BY function UNION ALL"
	"  SELECT function, site, iif(caller NOT GLOB '*+0x*', caller, ''),"
	"   sum(time_s), sum(variance), max(time_s),"
	"   variance, sum(1.0 * calls), sum(1.0 * bytes), line FROM sites GROUP BY function, site"
	") WHERE function NOT NULL ORDER BY site NOT NULL, function, family, line, length(site), "
	"site";

static double number(sqlite3_stmt *row, int column)
{
	return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN
							       : sqlite3_column_double(row, column);
}

static char *copy(sqlite3_stmt *row, int column)
{
	return strdup(pts_db_column_text(row, column) ?: "");
}

static int fail_to_read(sqlite3 *profile, struct pts_err *err)
{
	return pts_fail(err, -EIO, "%s; run ptsample merge on it", sqlite3_errmsg(profile));
}

static int read_run(sqlite3 *profile, struct pts_digest *digest, struct pts_err *err)
{
	PTS_AUTO(prepared) sqlite3_stmt *row = pts_db_query(profile, run_sql);

	if (!row || sqlite3_step(row) != SQLITE_ROW)
		return fail_to_read(profile, err);
	for (int part = 0; part < PTS_PARTS; part++)
		digest->parts[part] = number(row, part);
	digest->ranks = sqlite3_column_int(row, PTS_PARTS);
	digest->is_complete = sqlite3_column_int(row, PTS_PARTS + 1);
	digest->command = copy(row, PTS_PARTS + 2);
	digest->sampler = copy(row, PTS_PARTS + 3);
	digest->sample_s = number(row, PTS_PARTS + 4);
	digest->paused_s = number(row, PTS_PARTS + 5);
	digest->exit_status = sqlite3_column_int(row, PTS_PARTS + 6);
	if (!digest->command || !digest->sampler)
		return pts_fail_memory(err);
	if (!(digest->parts[PTS_PART_WALL] > 0) && digest->paused_s > 0)
		return pts_fail(err, -ENODATA, "it was paused throughout; give another recording");
	if (!(digest->parts[PTS_PART_WALL] > 0))
		return pts_fail(err, -ENODATA,
				"no rank ran in it; give a recording of a job that did");
	return 0;
}

static bool add_item(sqlite3_stmt *row, struct pts_digest *digest)
{
	const bool is_site = sqlite3_column_type(row, 1) != SQLITE_NULL;
	const double ranks = digest->ranks;
	struct pts_item *item = PTS_PUSH(&digest->items);

	if (!item)
		return false;
	*item = (struct pts_item){
		.function = copy(row, 0),
		.site = is_site ? copy(row, 1) : NULL,
		.group = copy(row, 2),
		.mean = { number(row, 3) / ranks, number(row, 4) / ranks / ranks },
		.most = { number(row, 5), number(row, 6) },
		.calls = number(row, 7),
		.bytes = number(row, 8),
	};
	return item->function && item->group && (item->site || !is_site);
}

static int read_items(sqlite3 *profile, struct pts_digest *digest, struct pts_err *err)
{
	PTS_AUTO(prepared) sqlite3_stmt *rows = pts_db_query(profile, items_sql);
	int rc = rows ? sqlite3_bind_double(rows, 1, digest->sample_s) : SQLITE_ERROR;

	if (rc != SQLITE_OK)
		return fail_to_read(profile, err);
	while ((rc = sqlite3_step(rows)) == SQLITE_ROW)
		if (!add_item(rows, digest))
			return pts_fail_memory(err);
	return rc == SQLITE_DONE ? 0 : fail_to_read(profile, err);
}

int pts_digest_read(sqlite3 *profile, const char *name, struct pts_digest *digest,
		    struct pts_err *err)
{
	const int rc = read_run(profile, digest, err) ?: read_items(profile, digest, err);

	digest->name = name;
	return rc ? pts_wrap(err, rc, "%s", name) : 0;
}

void pts_digest_release(struct pts_digest *digest)
{
	PTS_EACH(item, &digest->items) {
		free(item->function);
		free(item->site);
		free(item->group);
	}
	free(digest->items.items);
	free(digest->command);
	free(digest->sampler);
	*digest = (struct pts_digest){ 0 };
}

int pts_item_order(const struct pts_item *a, const struct pts_item *b)
{
	if (!a->site != !b->site)
		return a->site ? 1 : -1;
	return strcmp(a->function, b->function) ?: a->site ? strcmp(a->group, b->group) : 0;
}

struct pts_item pts_item_absent(const struct pts_digest *digest, const struct pts_item *like)
{
	if (like->site)
		return (struct pts_item){ 0 };

	/* A function that no sample hit may well have run for as long as one stands for. */
	const double seconds = isnan(digest->sample_s) ? NAN : 0;
	const double variance = digest->sample_s * digest->sample_s;

	return (struct pts_item){ .mean = { seconds, variance / digest->ranks / digest->ranks },
				  .most = { seconds, variance },
				  .calls = NAN,
				  .bytes = NAN };
}

double pts_sampling_error(double variance, int among)
{
	return sqrt(variance * (4 + 2 * log(among)));
}
