/* The merge's pass over the slices: it fills the tables that explain the waiting. */
#include "analysis/examine.h"
#include "analysis/replay.h"
#include "analysis/root_causes.h"
#include "analysis/waits.h"
#include "base/parallel.h"
#include "merge/reducers.h"

extern const struct pts_examiner pts_supersteps_examiner;

static const struct pts_examiner *const examiners[] = {
	&pts_waits_examiner,   &pts_critical_path_examiner, &pts_root_causes_examiner,
	&pts_replays_examiner, &pts_supersteps_examiner,    NULL,
};

/* One slice, on its way to all examiners at once. */
struct round {
	void **states;
	const struct pts_slice *slice;
	int results[PTS_COUNT(examiners)];
	struct pts_err errs[PTS_COUNT(examiners)];
};

/* From the end of the list, where the slowest are. */
static void take_one(void *context, size_t index)
{
	struct round *round = context;
	const size_t i = PTS_COUNT(examiners) - 2 - index;

	round->results[i] = examiners[i]->take(round->states[i], round->slice, &round->errs[i]);
}

static int take(void *context, const struct pts_slice *slice, struct pts_err *err)
{
	struct round round = { context, slice };

	pts_parallel_tasks(PTS_COUNT(examiners) - 1, take_one, &round);
	for (size_t i = 0; examiners[i]; i++) {
		if (round.results[i]) {
			*err = round.errs[i];
			return round.results[i];
		}
	}
	return 0;
}

static const char *why_not_all(const struct pts_model *model, const struct pts_extent *extent)
{
	if (model->is_attached)
		return "attached";
	if (model->trace_off)
		return "trace-off";
	if (!extent->run_ns)
		return "no-calls";
	if (extent->is_thinned)
		return "limit";
	return extent->has_gaps ? "windows" : NULL;
}

static void write_extent(struct pts_reduction *reduction, const struct pts_extent *extent)
{
	const double share = (double)extent->ns / (double)pts_max(extent->run_ns, 1);

	PTS_DB_RUN(&reduction->db, "INSERT INTO examined VALUES (?, ?, ?, ?)",
		   pts_db_int(extent->calls), pts_db_seconds(extent->ns), pts_db_real(share),
		   pts_db_text(why_not_all(reduction->model, extent)));
}

int pts_analyse_events(struct pts_reduction *reduction, struct pts_err *err)
{
	struct pts_extent extent = { 0 };
	const struct pts_examination examination = {
		reduction->model,  reduction->namer,
		reduction->stacks, reduction->db.handle,
		reduction->window, .extent = &extent,
		.overlaps = true,  .meanwhile = reduction->late_join,
	};
	void *states[PTS_COUNT(examiners)] = { NULL };
	int rc = 0;

	for (size_t i = 0; !rc && examiners[i]; i++)
		rc = examiners[i]->open(&examination, &states[i], err);
	rc = rc ?: pts_examine(&examination, take, states, err);
	write_extent(reduction, &extent);
	for (size_t i = 0; !rc && examiners[i]; i++)
		rc = examiners[i]->write(states[i], &reduction->db, err);
	for (size_t i = 0; examiners[i]; i++)
		examiners[i]->free(states[i]);
	return rc;
}
