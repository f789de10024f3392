/* Tallies the waiting and transfer of each call site, and writes the tables of waits. */
#include "analysis/waits.h"

#include "analysis/slice_mask.h"
#include "analysis/waits_mark.h"
#include "analysis/waits_tally.h"
#include "merge/batch.h"

#define HINTS 128

struct rank_tallies {
	PTS_ARRAY(struct pts_wait_tally) tallies;
	uint16_t hints[HINTS]; /* By a hash of the site: where its tally may be. */
};

struct waits {
	const struct pts_examination *examination;
	struct rank_tallies *ranks; /* Parallel to the model's. */
	bool has_windows;
};

static int open_waits(const struct pts_examination *examination, void **state, struct pts_err *err)
{
	struct waits *waits = *state = calloc(1, sizeof(*waits));

	if (!waits)
		return pts_fail_memory(err);
	PTS_AUTO(prepared)
	sqlite3_stmt *windows =
		pts_db_query(examination->db, "SELECT 1 FROM run WHERE traced_fraction < 1");

	waits->has_windows = windows && sqlite3_step(windows) == SQLITE_ROW;
	waits->examination = examination;
	waits->ranks = calloc(examination->model->ranks.count + 1, sizeof(*waits->ranks));
	return waits->ranks ? 0 : pts_fail_memory(err);
}

static void free_waits(void *state)
{
	struct waits *waits = state;

	if (!waits)
		return;
	for (size_t i = 0; waits->ranks && i < waits->examination->model->ranks.count; i++)
		free(waits->ranks[i].tallies.items);
	free(waits->ranks);
	free(waits);
}

/* NULL without memory. */
static struct pts_wait_tally *tally_of(struct rank_tallies *rank, const struct pts_site *site)
{
	uint16_t *hint =
		&rank->hints[((uintptr_t)site * UINT64_C(0x9e3779b97f4a7c15) >> 40) % HINTS];
	size_t at = 0;

	if (*hint < rank->tallies.count && rank->tallies.items[*hint].site == site)
		return &rank->tallies.items[*hint];
	while (at < rank->tallies.count && rank->tallies.items[at].site != site)
		at++;
	if (at == rank->tallies.count && !PTS_PUSH(&rank->tallies))
		return NULL;
	*hint = (uint16_t)at;
	rank->tallies.items[at].site = site;
	return &rank->tallies.items[at];
}

/* The call's time in MPI from its entry until then, as far as it lies in the window and mask. */
static double ns_until(const struct pts_lane *lane, const struct pts_step *step, int64_t until,
		       struct pts_span window)
{
	return (double)pts_step_mpi_ns(
		step, pts_mask_overlap(lane->rank->region, (struct pts_span){ step->enter, until },
				       window));
}

/* A whole trace would resolve any call but a scan or the like. */
static bool lacks_partners_trace(const struct pts_slice *slice, const struct pts_lane *lane,
				 const struct pts_step *step)
{
	if (!step->is_unresolved)
		return false;
	for (int32_t i = 0; i < step->acts; i++) {
		const struct pts_act *act = &lane->acts.items[step->first_act + i];

		if (act->kind == PTS_ACT_LEAVE &&
		    slice->meetings.items[slice->members.items[act->index].meeting].pattern ==
			    PTS_PATTERN_PREFIX)
			return false;
	}
	return true;
}

static void add_step(struct pts_wait_tally *tally, const struct pts_lane *lane,
		     const struct pts_step *step, struct pts_span window, double weight)
{
	double all = ns_until(lane, step, step->exit, window);
	double waited = step->wait ? ns_until(lane, step, step->waited_until, window) : 0;
	int rest = step->is_unresolved ? PTS_SHARE_UNKNOWN : PTS_WAIT_NONE;

	tally->seen[step->wait] += waited;
	tally->seen[rest] += all - waited;
	tally->typical[step->wait] += weight * waited;
	tally->typical[rest] += weight * (all - waited);
	tally->calls++;
	if (!lane->is_main) {
		tally->aside += all;
		tally->aside_wait += waited;
	}
}

/* The part of the call after its wait, as far as the call's time without a CPU fits there. */
static double preempted_transfer_ns(const struct pts_slice *slice, const struct pts_step *step)
{
	const struct pts_region *region = &slice->regions.items[step->inside];
	double share = 0;

	for (int32_t i = 0; i < region->count; i++)
		if (region->ingredients[i].cause == PTS_CAUSE_PREEMPTED)
			share += region->ingredients[i].share;
	return fmin(share * (double)(step->exit - step->enter),
		    (double)pts_step_mpi_ns(step, step->exit - step->waited_until));
}

static int take_slice(void *state, const struct pts_slice *slice, struct pts_err *err)
{
	struct waits *waits = state;
	const struct pts_examination *examination = waits->examination;
	/* A call whose partner lies outside a window or a piece counts as not examined. */
	const bool is_part = waits->has_windows || slice->weight > 1;

	PTS_EACH(lane, &slice->lanes) {
		struct rank_tallies *rank =
			&waits->ranks[lane->rank - examination->model->ranks.items];

		PTS_EACH(step, &lane->steps) {
			if (!step->site || !pts_call_is_in_region(lane, step))
				continue;
			struct pts_wait_tally *tally = tally_of(rank, step->site);

			if (!tally)
				return pts_fail_memory(err);
			if (pts_step_never_returned(lane, step)) /* It stands for no other. */
				add_step(tally, lane, step, examination->window, 0);
			else if (is_part && lacks_partners_trace(slice, lane, step))
				tally->passed_over++;
			else
				add_step(tally, lane, step, examination->window, slice->weight);
			if (step->inside == PTS_NOWHERE || step->is_unresolved || !lane->is_main)
				continue;
			const double preempted = preempted_transfer_ns(slice, step);

			tally->preempted += preempted;
			tally->typical_preempted += slice->weight * preempted;
		}
	}
	return 0;
}

static double waiting_in(const double shares[PTS_SHARES])
{
	return pts_sum_of(shares + 1, PTS_WAIT_KINDS - 1);
}

static int compare_to_name(const struct pts_wait_tally *tally, const char *function,
			   const char *label)
{
	return strcmp(tally->site->callee->name, function) ?: strcmp(tally->site->label, label);
}

static int compare_tallies(const void *left, const void *right)
{
	const struct pts_site *site = ((const struct pts_wait_tally *)right)->site;

	return compare_to_name(left, site->callee->name, site->label);
}

/* Adds up the tallies with this name, for one line may hold several calls. Names ascend. */
static struct pts_wait_tally gather(const struct rank_tallies *rank, size_t *next,
				    const char *function, const char *label)
{
	struct pts_wait_tally sum = { 0 };

	for (; *next < rank->tallies.count; ++*next) {
		const struct pts_wait_tally *tally = &rank->tallies.items[*next];
		int order = compare_to_name(tally, function, label);

		if (order > 0)
			break;
		if (order < 0)
			continue;
		pts_wait_tally_add(&sum, tally);
	}
	return sum;
}

struct rank_sums {
	double shares[PTS_SHARES];
	double main_waiting, main_unknown, preempted, seen;
};

/* The namer's copies. */
struct site_name {
	const char *function, *label;
};

struct writer {
	struct pts_namer *namer;
	struct pts_db *db;
	struct pts_batch sites, kinds;
	sqlite3_stmt *query;	       /* A rank's sites. */
	struct pts_table of_all_ranks; /* Tallies, by struct site_name. */
};

static struct pts_db_value seconds_of(double ns)
{
	return pts_db_real(ns / PTS_NS_PER_S);
}

static void add_to_sums(struct rank_sums *sums, const struct pts_wait_tally *tally,
			const double shares[PTS_SHARES])
{
	double seen = pts_sum_of(tally->seen, PTS_SHARES), waited = waiting_in(tally->seen);
	double of_main = seen > 0 ? 1 - tally->aside / seen : 1;

	for (int i = 0; i < PTS_SHARES; i++)
		sums->shares[i] += shares[i];
	sums->main_waiting +=
		waiting_in(shares) * (waited > 0 ? 1 - tally->aside_wait / waited : of_main);
	if (tally->seen[PTS_WAIT_NONE] > 0)
		sums->preempted += shares[PTS_WAIT_NONE] *
				   fmin(1, tally->preempted / tally->seen[PTS_WAIT_NONE]);
	sums->main_unknown += shares[PTS_SHARE_UNKNOWN] * of_main;
	sums->seen += fmin(seen, pts_sum_of(shares, PTS_SHARES));
}

static int write_site(struct writer *writer, int rank, const struct rank_tallies *tallies,
		      size_t *next, struct rank_sums *sums, struct pts_err *err)
{
	const char *function = pts_db_column_text(writer->query, 0) ?: "";
	const char *label = pts_db_column_text(writer->query, 1) ?: "";
	const struct pts_wait_tally tally = gather(tallies, next, function, label);
	/* The batch outlives the row. */
	const struct site_name name = { pts_namer_intern(writer->namer, function),
					tally.site ? tally.site->label
						   : pts_namer_intern(writer->namer, label) };
	const struct pts_site_whole whole = {
		function,
		sqlite3_column_type(writer->query, 2) == SQLITE_NULL
			? pts_sum_of(tally.seen, PTS_SHARES)
			: round(sqlite3_column_double(writer->query, 2) * PTS_NS_PER_S),
		sqlite3_column_double(writer->query, 3)
	};
	double shares[PTS_SHARES];

	if (!name.function || !name.label)
		return pts_fail_memory(err);
	pts_wait_tally_divide(&tally, pts_table_find(&writer->of_all_ranks, &name, sizeof(name)),
			      whole, shares);
	add_to_sums(sums, &tally, shares);
	for (int i = PTS_WAIT_NONE + 1; i < PTS_SHARES; i++)
		if (shares[i] > 0)
			PTS_BATCH_ADD(&writer->sites, pts_db_int(rank), pts_db_text(name.function),
				      pts_db_text(name.label),
				      pts_db_text(i == PTS_SHARE_UNKNOWN ? "unknown"
									 : pts_wait_kind_name(i)),
				      seconds_of(shares[i]));
	return 0;
}

static void write_sums(struct writer *writer, const struct pts_rank *rank,
		       const struct rank_sums *sums, bool was_seen)
{
	double whole = pts_sum_of(sums->shares, PTS_SHARES);

	for (int i = PTS_WAIT_NONE + 1; i < PTS_WAIT_KINDS; i++)
		if (sums->shares[i] > 0)
			PTS_BATCH_ADD(&writer->kinds, pts_db_int(rank->rank),
				      pts_db_text(pts_wait_kind_name(i)),
				      seconds_of(sums->shares[i]));
	PTS_DB_RUN(writer->db,
		   "INSERT INTO rank_waits SELECT rank, waiting,"
		   "  max(mpi_s - waiting - ?3, 0), min(?3, coalesce(mpi_s - waiting, ?3)), ?4, ?6"
		   " FROM (SELECT rank, mpi_s, min(?2, coalesce(mpi_s, ?2)) AS waiting"
		   "  FROM ranks WHERE rank = ?1) WHERE ?5",
		   pts_db_int(rank->rank), seconds_of(sums->main_waiting),
		   seconds_of(sums->main_unknown), pts_db_real(whole > 0 ? sums->seen / whole : 1),
		   pts_db_int(was_seen),
		   pts_db_if(rank->node->has_off_cpu, seconds_of(sums->preempted)));
}

static int write_rank(struct writer *writer, const struct pts_rank *rank,
		      struct rank_tallies *tallies, struct pts_err *err)
{
	struct rank_sums sums = { 0 };
	size_t next = 0;
	int rc = 0;

	if (tallies->tallies.count)
		qsort(tallies->tallies.items, tallies->tallies.count, sizeof(struct pts_wait_tally),
		      compare_tallies);
	sqlite3_bind_int(writer->query, 1, rank->rank);
	while (!rc && sqlite3_step(writer->query) == SQLITE_ROW)
		rc = write_site(writer, rank->rank, tallies, &next, &sums, err);
	writer->db->failure = writer->db->failure ?: sqlite3_reset(writer->query);
	write_sums(writer, rank, &sums, tallies->tallies.count);
	return rc;
}

static void hold_stalls(const struct waits *waits, sqlite3 *db)
{
	const struct pts_model *model = waits->examination->model;
	PTS_AUTO(prepared)
	sqlite3_stmt *row = pts_db_query(
		db, "SELECT rank, wall_s - off_cpu_s - cpu_s AS stalled_s FROM ranks"
		    " JOIN threads USING (rank) WHERE thread = 0 AND stalled_s NOT NULL");

	while (row && sqlite3_step(row) == SQLITE_ROW) {
		const struct pts_rank *rank = pts_model_rank(model, sqlite3_column_int64(row, 0));
		struct rank_tallies *own = rank ? &waits->ranks[rank - model->ranks.items] : NULL;

		if (own)
			pts_wait_tallies_hold_stalls(own->tallies.items, own->tallies.count,
						     sqlite3_column_double(row, 1) * PTS_NS_PER_S);
	}
}

static bool pool_tallies(struct writer *writer, const struct rank_tallies *rank)
{
	PTS_EACH(tally, &rank->tallies) {
		const struct site_name name = { pts_namer_intern(writer->namer,
								 tally->site->callee->name),
						tally->site->label };
		struct pts_wait_tally *sum = pts_table_obtain(&writer->of_all_ranks, &name,
							      sizeof(name), sizeof(*sum), NULL);

		if (!sum || !name.function)
			return false;
		pts_wait_tally_add(sum, tally);
	}
	return true;
}

static int write_waits(void *state, struct pts_db *db, struct pts_err *err)
{
	static const struct pts_batch_target sites = { "wait_sites", 4 }, kinds = { "waits", 2 };
	const struct waits *waits = state;
	const struct pts_model *model = waits->examination->model;
	PTS_AUTO(prepared)
	sqlite3_stmt *query = pts_db_query(
		db->handle,
		"SELECT function, site, time_s, calls FROM mpi_sites WHERE rank = ? AND function"
		" NOT IN ('MPI_Init', 'MPI_Init_thread', 'MPI_Finalize') ORDER BY 1, 2");
	struct writer writer = {
		waits->examination->namer, db, { db, &sites }, { db, &kinds }, query
	};
	int rc = query ? 0 : pts_fail_memory(err);

	hold_stalls(waits, db->handle);
	for (size_t i = 0; !rc && i < model->ranks.count; i++)
		rc = pool_tallies(&writer, &waits->ranks[i]) ? 0 : pts_fail_memory(err);
	for (size_t i = 0; !rc && i < model->ranks.count; i++)
		rc = write_rank(&writer, &model->ranks.items[i], &waits->ranks[i], err);
	pts_table_clear(&writer.of_all_ranks);
	pts_batch_write(&writer.sites);
	pts_batch_write(&writer.kinds);
	return rc ?: pts_db_status(db, err);
}

const struct pts_examiner pts_waits_examiner = { open_waits, take_slice, write_waits, free_waits };
