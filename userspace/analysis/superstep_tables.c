/* The examiner that fills supersteps and the tables beside it. */
#include "analysis/examine.h"
#include "analysis/superstep_bars.h"
#include "analysis/superstep_fit.h"

#define ENOUGH_SEEN 10

struct tables {
	const struct pts_model *model;
	struct pts_cutter *cutter;
	struct pts_superstep_fit fit;
	struct pts_superstep_bars bars;
};

static bool see(void *context, const struct pts_superstep *superstep)
{
	struct tables *tables = context;
	double ns = (double)superstep->span.to - (double)superstep->span.from;

	if (superstep->is_whole && superstep->row->is_synchronized)
		pts_superstep_fit_add(&tables->fit, superstep->most.h,
				      (ns - superstep->most.compute_ns) / PTS_NS_PER_S);
	pts_superstep_bars_add(&tables->bars, superstep);
	return true;
}

static int open_tables(const struct pts_examination *examination, void **state, struct pts_err *err)
{
	struct tables *tables = *state = calloc(1, sizeof(*tables));

	if (!tables)
		return pts_fail_memory(err);
	tables->model = examination->model;
	tables->cutter = pts_cutter_create(
		(struct pts_cutter_options){ .see = see, .context = tables, .keeps_ranks = true });
	return tables->cutter ? 0 : pts_fail_memory(err);
}

static int take(void *state, const struct pts_slice *slice, struct pts_err *err)
{
	return pts_cutter_take(((struct tables *)state)->cutter, slice, err);
}

/* A column of integers stores a whole real number as one. NAN is NULL. */
static struct pts_db_value whole(double number)
{
	return pts_db_real(round(number));
}

static struct pts_db_value seconds(double ns)
{
	return pts_db_real(ns / PTS_NS_PER_S);
}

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

static void write_row(struct pts_db *db, const struct pts_superstep_row *row,
		      struct pts_bsp_costs costs)
{
	bool needs_g = isfinite(costs.g) || row->most.h > PTS_SMALL_H * row->repeats;
	double cost_s = row->most.compute_ns / PTS_NS_PER_S +
			(needs_g ? row->most.h * costs.g : 0) +
			(row->is_synchronized ? row->repeats * costs.l : 0);
	double count = row->whole.count ?: NAN;

	PTS_DB_RUN(db, "INSERT INTO supersteps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		   pts_db_int(row->step), pts_db_text(row->site), seconds(row->ns),
		   whole(row->most.h), pts_db_text(row->function), pts_db_int(row->world),
		   pts_db_if(row->repeats > 0, whole(row->repeats)), seconds(row->most.compute_ns),
		   pts_db_real(cost_s), seconds(row->whole.ns / count),
		   seconds(row->whole.most.compute_ns / count), whole(row->whole.most.h / count),
		   pts_db_int(row->is_synchronized), pts_db_int(row->is_scaled));
}

static void write_ranks(struct pts_db *db, const struct pts_model *model,
			const struct pts_superstep_row *row)
{
	for (int i = 0; i < row->world_size; i++) {
		const struct pts_load *load = &row->by_rank[i];
		int64_t rank = (int64_t)row->world_base + i;

		if (pts_model_rank(model, rank))
			PTS_DB_RUN(db, "INSERT INTO superstep_ranks VALUES (?, ?, ?, ?, ?)",
				   pts_db_int(row->step), pts_db_int(rank),
				   seconds(load->compute_ns), whole(load->bytes_in),
				   whole(load->bytes_out));
	}
}

static int write_tables(void *state, struct pts_db *db, struct pts_err *err)
{
	struct tables *tables = state;
	struct pts_superstep_row *const *rows;
	size_t count;
	int rc = pts_cutter_finish(tables->cutter, &rows, &count, err);

	if (rc || !count)
		return rc;
	struct pts_bsp_costs costs = pts_superstep_fit_solve(&tables->fit);
	PTS_AUTO(prepared)
	sqlite3_stmt *calls = pts_db_query(
		db->handle, "SELECT calls FROM mpi_sites WHERE (rank, function, site) = (?, ?, ?)");

	if (!calls)
		return pts_fail_memory(err);
	PTS_DB_RUN(db, "INSERT INTO superstep_fit VALUES (?, ?, ?)", pts_db_real(costs.g),
		   pts_db_real(costs.l), pts_db_int(costs.supersteps));
	for (size_t i = 0; i < count; i++) {
		correct_by_count(calls, rows[i]);
		write_row(db, rows[i], costs);
		write_ranks(db, tables->model, rows[i]);
	}
	pts_superstep_bars_write(&tables->bars, db);
	return pts_db_status(db, err);
}

static void free_tables(void *state)
{
	struct tables *tables = state;

	if (tables)
		pts_cutter_free(tables->cutter);
	free(tables);
}

const struct pts_examiner pts_supersteps_examiner = { open_tables, take, write_tables,
						      free_tables };
