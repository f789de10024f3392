/* The masks of --region. */
#include "merge/coverage.h"
#include "merge/marks.h"
#include "merge/model_masks.h"
#include "merge/visit.h"

#define MOST_NAMES_LISTED 20
#define NEARLY_ALL 0.995

struct search {
	struct pts_model *model;
	const char *name;
	struct pts_table names; /* The keys are those of all regions and probed functions. */
	double logged_ns, total_ns;
	size_t absent, on_other_threads; /* Ranks. */
	int first_absent;

	/* Of the rank at hand. */
	const struct pts_marks *marks;
	uint32_t process;
	struct pts_mask of_main, of_others;
	struct pts_table coverages; /* By thread, as the totals count nested visits once. */
};

static void pts_drop_search(struct search *search)
{
	pts_table_clear(&search->names);
	pts_table_clear(&search->coverages);
	pts_mask_release(&search->of_main);
	pts_mask_release(&search->of_others);
}

static bool is_chosen(const struct search *search, const struct pts_mark *mark)
{
	return mark && mark->kind != PTS_MARK_COUNTER && !strcmp(mark->name, search->name);
}

static int on_stay(void *context, const struct pts_stay *stay, struct pts_err *err)
{
	struct search *search = context;
	const bool is_main = pts_stay_is_on_main_thread(search->marks->rank, stay);

	if (!is_chosen(search, stay->mark))
		return 0;
	struct pts_coverage *coverage = pts_table_obtain(
		&search->coverages, &stay->tid, sizeof(stay->tid), sizeof(*coverage), NULL);

	if (!coverage)
		return pts_fail_memory(err);
	pts_coverage_add(coverage, pts_mask_squeeze(search->marks->rank->recorded, stay->span));
	return pts_mask_add(is_main ? &search->of_main : &search->of_others, stay->span)
		       ? 0
		       : pts_fail_memory(err);
}

static int on_total(void *context, const void *data, struct pts_err *err)
{
	struct search *search = context;
	const struct pts_mark_total_row *row = data;

	(void)err;
	if (is_chosen(search, pts_marks_find(search->marks, search->process, row->mark)))
		search->total_ns += (double)pts_duration(row->sum_ns);
	return 0;
}

static int read_visits(struct search *search, const struct pts_rank *rank, struct pts_err *err)
{
	PTS_AUTO(marks) struct pts_marks marks = { 0 };
	int rc = pts_marks_load(rank, &marks, err);

	search->marks = &marks;
	PTS_TABLE_EACH(struct pts_mark, mark, &marks.by_id)
		if (!rc && mark->kind != PTS_MARK_COUNTER &&
		    !pts_table_obtain(&search->names, mark->name, strlen(mark->name), 0, NULL))
			rc = pts_fail_memory(err);
	rc = rc ?: pts_marks_each_stay(&marks, on_stay, search, err);
	PTS_TABLE_EACH(struct pts_coverage, coverage, &search->coverages)
		search->logged_ns += (double)coverage->total;
	pts_table_clear(&search->coverages);
	PTS_EACH(process, &rank->processes) {
		search->process = *process;
		rc = rc
			     ?: pts_visit(rank->node->log,
					  pts_stream_of(PTS_KIND_MARK_TOTAL, *process), on_total,
					  search, err);
	}
	search->marks = NULL;
	return rc;
}

/* Takes the visits that have been read. */
static int mask_rank(struct search *search, struct pts_rank *rank, struct pts_err *err)
{
	struct pts_mask *visits =
		search->of_main.pieces.count ? &search->of_main : &search->of_others;
	struct pts_mask *region = pts_model_new_mask(search->model);
	struct pts_mask *both = rank->recorded ? pts_model_new_mask(search->model) : region;

	if (!region || !both)
		return pts_fail_memory(err);
	search->on_other_threads += visits == &search->of_others && visits->pieces.count;
	if (!visits->pieces.count && !search->absent++)
		search->first_absent = rank->rank;
	*region = *visits;
	*visits = (struct pts_mask){ 0 };
	search->of_others.pieces.count = 0;
	pts_mask_settle(region);
	rank->region = region;
	rank->mask = both;
	if (both == region)
		return 0;
	PTS_EACH(piece, &region->pieces)
		if (!pts_mask_add_part(both, rank->recorded, piece->span))
			return pts_fail_memory(err);
	pts_mask_settle(both);
	return 0;
}

static int refuse_name(const struct search *search, struct pts_err *err)
{
	char list[sizeof(err->text) / 2] = "";
	size_t listed = 0, length = 0;

	if (!pts_table_count(&search->names) && search->model->is_attached)
		return pts_fail(err, -ESRCH,
				"attach sees no regions; record the job from its start, or attach "
				"with --probe FUNCTION");
	if (!pts_table_count(&search->names))
		return pts_fail(err, -ESRCH,
				"the recording has no regions or probes; mark a region with "
				"ptsample_region_begin(), or record with --probe FUNCTION");
	PTS_TABLE_EACH(char, entry, &search->names) {
		const char *name = pts_table_key(entry);

		if (listed < MOST_NAMES_LISTED &&
		    length + strlen(name) + sizeof(", \"\"") <= sizeof(list))
			length += sprintf(list + length, "%s\"%s\"", listed++ ? ", " : "", name);
	}
	return pts_fail(err, -ESRCH, "there is no region or probe \"%.100s\"; choose among %s%s",
			search->name, list,
			listed < pts_table_count(&search->names)
				? " and the others of report regions and report probes"
				: "");
}

static int check_visits(const struct search *search, struct pts_span window, struct pts_err *err)
{
	const struct pts_model *model = search->model;

	if (!pts_table_find(&search->names, search->name, strlen(search->name)))
		return refuse_name(search, err);
	PTS_EACH(rank, &model->ranks)
		if (pts_rank_wall_ns(rank, window))
			return 0;
	if (search->absent == model->ranks.count)
		return pts_fail(err, -ESRCH,
				"the log has no visit of \"%s\"; report regions and report probes "
				"show what was counted",
				search->name);
	PTS_EACH(rank, &model->ranks)
		if (pts_rank_wall_ns(rank, PTS_ALL_TIME))
			return pts_fail(err, -ESRCH,
					"no rank is in \"%s\" at that time; widen --from and --to",
					search->name);
	return pts_fail(
		err, -ESRCH,
		"all visits of \"%s\" lie before MPI_Init, after MPI_Finalize or in a pause, "
		"where there are no figures; choose another region",
		search->name);
}

static int note_limits(const struct search *search, struct pts_err *err)
{
	struct pts_model *model = search->model;
	int rc = 0;

	if (search->logged_ns < NEARLY_ALL * search->total_ns)
		rc = pts_model_note(
			model, err,
			"The figures cover %.2g%% of the time in \"%s\": the log has only "
			"some of its visits, and favours long ones.",
			fmin(100 * search->logged_ns / search->total_ns, 99), search->name);
	if (!rc && search->absent == 1)
		rc = pts_model_note(model, err, "Rank %d has no visit of \"%s\", and is left out.",
				    search->first_absent, search->name);
	if (!rc && search->absent > 1)
		rc = pts_model_note(
			model, err,
			"Rank %d and %zu more have no visit of \"%s\", and are left out.",
			search->first_absent, search->absent - 1, search->name);
	if (!rc && search->on_other_threads)
		rc = pts_model_note(
			model, err,
			"On %zu of %zu ranks the main thread never enters \"%s\". There the "
			"figures cover all threads, while any of them is in it.",
			search->on_other_threads, model->ranks.count, search->name);
	return rc;
}

int pts_model_choose_region(struct pts_model *model, const char *name, struct pts_span window,
			    struct pts_err *err)
{
	PTS_AUTO(search) struct search search = { model, name };
	int rc = 0;

	model->region = name;
	model->notes_of_run = pts_table_count(&model->notes);
	PTS_EACH(rank, &model->ranks)
		rc = rc ?: read_visits(&search, rank, err) ?: mask_rank(&search, rank, err);
	rc = rc ?: check_visits(&search, window, err);
	return rc ?: pts_model_mask_nodes(model, err) ?: note_limits(&search, err);
}
