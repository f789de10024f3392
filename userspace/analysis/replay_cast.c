#include "analysis/replay_cast.h"

/* A traced call costs as much as this many that are only counted: see docs/performance.md. */
#define TRACED_COST 4
/* A damaged log may claim any cost. */
#define MOST_SHARE 0.5

/* Polls and local queries leave no event, traced or not. */
static const char costs_sql[] =
	"SELECT rank, wall_s, shim_s, sampler_s + agent_s, total(calls),"
	"  coalesce(traced_fraction, 1) * total(calls) FILTER ("
	"    WHERE bytes > 0 OR function GLOB 'MPI_Wait*' OR function = 'MPI_Barrier')"
	" FROM costs JOIN ranks USING (rank) LEFT JOIN mpi_calls USING (rank)"
	" WHERE wall_s > 0 GROUP BY rank";

static void take_costs(struct pts_cast_rank *rank, sqlite3_stmt *row)
{
	double wall_s = sqlite3_column_double(row, 1), shim_s = sqlite3_column_double(row, 2);
	double all_s = shim_s + sqlite3_column_double(row, 3);
	double calls = sqlite3_column_double(row, 4), events = sqlite3_column_double(row, 5);
	double event_s = TRACED_COST * shim_s / fmax(calls + (TRACED_COST - 1) * events, 1);

	rank->call_ns = fmax(event_s, 0) * PTS_NS_PER_S;
	rank->share = fmin(fmax((all_s - event_s * events) / wall_s, 0), MOST_SHARE);
	rank->run_share = fmin(fmax(all_s / wall_s, 0), MOST_SHARE);
}

static int read_costs(struct pts_cast *cast, sqlite3 *db, struct pts_err *err)
{
	PTS_AUTO(prepared) sqlite3_stmt *rows = pts_db_query(db, costs_sql);
	int rc = SQLITE_ERROR;

	while (rows && (rc = sqlite3_step(rows)) == SQLITE_ROW) {
		const struct pts_rank *rank =
			pts_model_rank(cast->model, sqlite3_column_int64(rows, 0));

		if (rank)
			take_costs(&cast->ranks.items[rank - cast->model->ranks.items], rows);
	}
	if (rc != SQLITE_DONE)
		return pts_fail(err, -EIO, "cannot read the table costs: %s; run ptsample merge",
				sqlite3_errmsg(db));
	return 0;
}

int pts_cast_read(struct pts_cast *cast, const struct pts_examination *examination,
		  struct pts_err *err)
{
	const struct pts_model *model = examination->model;

	cast->model = model;
	if (!PTS_EXTEND(&cast->ranks, model->ranks.count))
		return pts_fail_memory(err);
	int rc = read_costs(cast, examination->db, err);

	for (size_t i = 0; !rc && i < model->ranks.count; i++) {
		const struct pts_rank *rank = &model->ranks.items[i];

		if ((!i || rank->world != rank[-1].world) && !PTS_PUSH(&cast->worlds))
			return pts_fail_memory(err);
		struct pts_cast_world *world = &cast->worlds.items[cast->worlds.count - 1];

		cast->ranks.items[i].world = (int32_t)cast->worlds.count - 1;
		cast->has_nodes |= rank->node != model->ranks.items->node;
		world->number = rank->world;
		world->ranks++;
		world->wall_ns =
			fmax(world->wall_ns, (double)pts_rank_wall_ns(rank, examination->window));
		world->run_share +=
			(cast->ranks.items[i].run_share - world->run_share) / world->ranks;
	}
	return rc;
}

void pts_cast_release(struct pts_cast *cast)
{
	free(cast->ranks.items);
	free(cast->worlds.items);
}
