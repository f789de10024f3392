/* Gives each rank its number: worlds in order of start, and their ranks numbered on. */
#include <limits.h>

#include "merge/model_parts.h"

struct world {
	int64_t key, start_ns;
	int number, base, size;
};

/* "1, 4-7" for a note, cut short if there are many. */
struct rank_list {
	char text[96], subject[104];
	int count;
	int first, last; /* The run that is not in text yet. */
};

static void end_run(struct rank_list *list)
{
	size_t used = strlen(list->text), room = sizeof(list->text) - used;
	const char *comma = used ? ", " : "";

	if (!list->count || strchr(list->text, '.'))
		return;
	if (room < sizeof(", 2147483647-2147483647, ..."))
		snprintf(list->text + used, room, ", ...");
	else if (list->first == list->last)
		snprintf(list->text + used, room, "%s%d", comma, list->first);
	else
		snprintf(list->text + used, room, "%s%d-%d", comma, list->first, list->last);
}

static void list_ranks(struct rank_list *list, int first, int last)
{
	if (first > last)
		return;
	if (!list->count || first != list->last + 1) {
		end_run(list);
		list->first = first;
	}
	list->last = last;
	list->count += last - first + 1;
}

/* "Ranks 1, 4-7" */
static const char *finish_list(struct rank_list *list)
{
	end_run(list);
	snprintf(list->subject, sizeof(list->subject), "Rank%s %s", list->count > 1 ? "s" : "",
		 list->text);
	return list->subject;
}

static int note_absences(struct pts_model *model, int total, struct pts_err *err)
{
	struct rank_list missing = { 0 }, unfinished = { 0 }, unseen = { 0 };
	int next = 0, rc = 0;

	PTS_EACH(rank, &model->ranks) {
		list_ranks(&missing, next, rank->rank - 1);
		next = rank->rank + 1;
		if (rank->is_mpi && !rank->finalized)
			list_ranks(&unfinished, rank->rank, rank->rank);
		if (rank->mpi_is_unseen)
			list_ranks(&unseen, rank->rank, rank->rank);
	}
	list_ranks(&missing, next, total - 1);
	if (missing.count)
		rc = pts_model_note_missing(model, finish_list(&missing), err);
	if (!rc && unfinished.count) {
		model->complete = false;
		rc = pts_model_note(
			model, err,
			"%s did not reach MPI_Finalize; figures stop at the last record.",
			finish_list(&unfinished));
	}
	if (!rc && unseen.count)
		rc = pts_model_note(
			model, err,
			"%s made no MPI call that ptsample could see, so MPI times, calls and "
			"messages are missing. If MPI is linked statically, link it as a shared "
			"library; if a script clears LD_PRELOAD, have it keep that.",
			finish_list(&unseen));
	return rc;
}

/* Ranks elsewhere, and those that ran on, are no loss. */
static int note_attachment(struct pts_model *model, int total, struct pts_err *err)
{
	struct rank_list unseen = { 0 };

	model->job_ranks = total;
	PTS_EACH(rank, &model->ranks) {
		if (rank->size_is_unknown)
			model->job_ranks = 0;
		if (rank->mpi_is_unseen)
			list_ranks(&unseen, rank->rank, rank->rank);
	}
	if (!unseen.count)
		return 0;
	return pts_model_note(model, err,
			      "%s had no MPI library that ptsample could see, so MPI times are "
			      "missing. If MPI is linked statically, do not strip the program.",
			      finish_list(&unseen));
}

static int compare_worlds(const void *left, const void *right)
{
	const struct world *a = *(void *const *)left, *b = *(void *const *)right;

	return pts_compare(a->start_ns, b->start_ns) ?: pts_compare(a->key, b->key);
}

static int compare_ranks(const void *left, const void *right)
{
	const struct pts_rank *a = left, *b = right;
	int order = pts_compare(a->rank, b->rank) ?: pts_compare(a->start_ns, b->start_ns);

	return order ?: pts_compare(a->node - b->node, 0);
}

static int gather_worlds(const struct pts_model *model, struct pts_table *worlds,
			 struct pts_err *err)
{
	PTS_EACH(rank, &model->ranks) {
		bool created;
		struct world *world =
			pts_table_obtain(worlds, &rank->world_key, sizeof(rank->world_key),
					 sizeof(*world), &created);

		if (!world)
			return pts_fail_memory(err);
		world->key = rank->world_key;
		world->size = pts_max(world->size, rank->world_size);
		if (created || rank->start_ns < world->start_ns)
			world->start_ns = rank->start_ns;
	}
	return 0;
}

static int number_worlds(const struct pts_table *worlds, int *total, struct pts_err *err)
{
	PTS_AUTO(memory) struct world **order = calloc(pts_table_count(worlds) + 1, sizeof(*order));
	size_t count = 0;

	if (!order)
		return pts_fail_memory(err);
	PTS_TABLE_EACH(struct world, world, worlds)
		order[count++] = world;
	qsort(order, count, sizeof(*order), compare_worlds);
	for (size_t i = 0; i < count; i++) {
		order[i]->number = i;
		order[i]->base = *total;
		if (__builtin_add_overflow(*total, order[i]->size, total))
			return pts_fail(err, -EBADMSG,
					"the logs claim more than %d ranks; record again", INT_MAX);
	}
	return 0;
}

static int drop_duplicates(struct pts_model *model, struct pts_err *err)
{
	const struct pts_node *twin = NULL;
	size_t kept = 0;

	PTS_EACH(rank, &model->ranks) {
		if (kept && model->ranks.items[kept - 1].rank == rank->rank) {
			twin = rank->node;
			pts_rank_release(rank);
		} else {
			model->ranks.items[kept++] = *rank;
		}
	}
	model->ranks.count = kept;
	if (!twin)
		return 0;
	return pts_model_note(model, err,
			      "%s repeats ranks, which count only once; if it is a copy of another "
			      "log, remove it.",
			      twin->file);
}

int pts_model_number_ranks(struct pts_model *model, struct pts_err *err)
{
	__attribute__((cleanup(pts_table_clear))) struct pts_table worlds = { 0 };
	int total = 0;
	int rc = gather_worlds(model, &worlds, err) ?: number_worlds(&worlds, &total, err);

	if (rc || !model->ranks.count)
		return rc;
	PTS_EACH(rank, &model->ranks) {
		const struct world *world =
			pts_table_find(&worlds, &rank->world_key, sizeof(rank->world_key));

		rank->world = world->number;
		rank->world_base = world->base;
		rank->world_size = world->size;
		rank->rank = world->base + rank->world_rank;
	}
	qsort(model->ranks.items, model->ranks.count, sizeof(struct pts_rank), compare_ranks);
	rc = drop_duplicates(model, err);
	return rc ?: (model->is_attached ? note_attachment : note_absences)(model, total, err);
}
