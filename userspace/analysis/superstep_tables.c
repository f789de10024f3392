/* The examiner that fills supersteps and the tables beside it. */
#include "analysis/examine.h"
#include "analysis/superstep_bars.h"
#include "analysis/superstep_fit.h"
#include "analysis/superstep_totals.h"

struct tables {
	const struct pts_model *model;
	struct pts_cutter *cutter;
	struct pts_superstep_fit fit;
	struct pts_superstep_bars bars;
};

static bool see(void *context, const struct pts_superstep *superstep)
{
	struct tables *tables = context;

	if (superstep->is_whole && superstep->row->is_synchronized)
		pts_superstep_fit_add(&tables->fit, superstep->most.h,
				      (superstep->ns - superstep->most.compute_ns) / PTS_NS_PER_S);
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
		const struct pts_rank *known = pts_model_rank(model, rank);

		if (known && !pts_rank_is_left_out(known))
			PTS_DB_RUN(db, "INSERT INTO superstep_ranks VALUES (?, ?, ?, ?, ?)",
				   pts_db_int(row->step), pts_db_int(rank),
				   seconds(load->compute_ns), whole(load->bytes_in),
				   whole(load->bytes_out));
	}
}

/*
 * What the replay says that the network cost, less the synchronizations, for each byte of h. The
 * replay gives one figure for all worlds, so it tells nothing if there are several.
 */
static double replayed_g(sqlite3 *db, struct pts_superstep_row *const *rows, size_t count, double l)
{
	PTS_AUTO(prepared)
	sqlite3_stmt *gain =
		pts_db_query(db, "SELECT gain_s FROM replays WHERE scenario = 'ideal-network'");
	double bytes = 0, repeats = 0, synchronizations = 0;

	for (size_t i = 0; i < count; i++) {
		if (rows[i]->world != rows[0]->world)
			return NAN;
		bytes += rows[i]->most.h;
		repeats += rows[i]->repeats;
		synchronizations += rows[i]->is_synchronized * rows[i]->repeats;
	}
	if (bytes <= PTS_SMALL_H * fmax(repeats, 1) || sqlite3_step(gain) != SQLITE_ROW)
		return NAN;

	const double seconds = sqlite3_column_double(gain, 0) - synchronizations * fmax(l, 0);

	return seconds > 0 ? seconds / bytes : NAN;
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

	if (!pts_supersteps_hold_to_totals(db->handle, rows, count))
		return pts_fail_memory(err);

	const bool lacks_g = isnan(costs.g);

	if (lacks_g)
		costs.g = replayed_g(db->handle, rows, count, costs.l);
	PTS_DB_RUN(db, "INSERT INTO superstep_fit VALUES (?, ?, ?, ?)", pts_db_real(costs.g),
		   pts_db_real(costs.l), pts_db_int(costs.supersteps),
		   pts_db_int(lacks_g && !isnan(costs.g)));
	for (size_t i = 0; i < count; i++) {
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
