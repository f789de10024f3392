#include "analysis/superstep_totals.h"

#include "merge/database.h"

#define ENOUGH_SEEN 10

/* Calls are counted even where they are not traced, and bytes go with their number. */
static void correct_by_count(sqlite3_stmt *count, struct pts_superstep_row *row)
{
	if (!row->is_scaled || !row->is_every_call || row->whole.count < ENOUGH_SEEN)
		return;
	sqlite3_reset(count);
	sqlite3_bind_int(count, 1, row->world_base);
	sqlite3_bind_text(count, 2, row->function, -1, SQLITE_STATIC);
	sqlite3_bind_text(count, 3, row->site, -1, SQLITE_STATIC);
	if (sqlite3_step(count) != SQLITE_ROW || sqlite3_column_double(count, 0) < row->whole.count)
		return;
	double calls = sqlite3_column_double(count, 0), h = row->whole.greatest_h;
	bool is_steady = h > 0 && row->whole.most.h == h * row->whole.count;
	double factor = is_steady ? h * calls / row->most.h : calls / row->repeats;

	row->repeats = calls;
	row->most.h *= factor;
	for (int i = 0; i < row->world_size; i++) {
		row->by_rank[i].bytes_in *= factor;
		row->by_rank[i].bytes_out *= factor;
	}
}

static struct pts_load *load_of(const struct pts_superstep_row *row, int64_t rank)
{
	const int64_t index = rank - row->world_base;

	return index >= 0 && index < row->world_size ? &row->by_rank[index] : NULL;
}

/* A window has the cost of tracing, and more or less than its share of the machine's stalls. */
static void correct_rank(struct pts_superstep_row *const *rows, size_t count, int64_t rank,
			 double outside_mpi_ns)
{
	double exact_ns = 0, scaled_ns = 0;

	for (size_t i = 0; i < count; i++) {
		const struct pts_load *load = load_of(rows[i], rank);

		if (load)
			*(rows[i]->is_scaled ? &scaled_ns : &exact_ns) += load->compute_ns;
	}
	for (size_t i = 0; scaled_ns > 0 && outside_mpi_ns > exact_ns && i < count; i++) {
		struct pts_load *load = load_of(rows[i], rank);

		if (load && rows[i]->is_scaled)
			load->compute_ns *= (outside_mpi_ns - exact_ns) / scaled_ns;
	}
}

static double busiest_ns(const struct pts_superstep_row *row)
{
	double most = 0;

	for (int i = 0; i < row->world_size; i++)
		most = fmax(most, row->by_rank[i].compute_ns);
	return most;
}

/* w changes as the computation of the row's busiest rank does. */
static bool correct_computation(sqlite3 *db, struct pts_superstep_row *const *rows, size_t count)
{
	PTS_AUTO(memory) double *before_ns = calloc(count + 1, sizeof(*before_ns));
	PTS_AUTO(prepared)
	sqlite3_stmt *ranks =
		pts_db_query(db, "SELECT rank, wall_s - mpi_s FROM ranks WHERE mpi_s NOT NULL");

	if (!before_ns || !ranks)
		return false;
	for (size_t i = 0; i < count; i++)
		before_ns[i] = busiest_ns(rows[i]);
	while (sqlite3_step(ranks) == SQLITE_ROW)
		correct_rank(rows, count, sqlite3_column_int64(ranks, 0),
			     sqlite3_column_double(ranks, 1) * PTS_NS_PER_S);
	for (size_t i = 0; i < count; i++)
		if (rows[i]->is_scaled && before_ns[i] > 0)
			rows[i]->most.compute_ns *= busiest_ns(rows[i]) / before_ns[i];
	return true;
}

bool pts_supersteps_hold_to_totals(sqlite3 *db, struct pts_superstep_row *const *rows, size_t count)
{
	PTS_AUTO(prepared)
	sqlite3_stmt *calls = pts_db_query(
		db, "SELECT calls FROM mpi_sites WHERE (rank, function, site) = (?, ?, ?)");

	for (size_t i = 0; calls && i < count; i++)
		correct_by_count(calls, rows[i]);
	return calls && correct_computation(db, rows, count);
}
