#include "merge/launches.h"

#include "merge/model_parts.h"
#include "merge/visit.h"

#define WHOLE_WORLD (-1)

struct search {
	struct pts_table *launches;
	struct pts_node *node;
	struct pts_table by_process; /* Its number on this node, to the pointer to its launch. */
	/* Of the process being read. */
	struct pts_launch *inherited, *own;
	bool has_parent;
};

static int on_process(void *context, const void *data, struct pts_err *err)
{
	struct search *search = context;
	uint32_t parent = ((const struct pts_process_row *)data)->parent;
	struct pts_launch **launch = pts_table_find(&search->by_process, &parent, sizeof(parent));

	(void)err;
	search->has_parent = parent != 0;
	if (launch)
		search->inherited = *launch;
	return 0;
}

static int on_rank(void *context, const void *data, struct pts_err *err)
{
	struct search *search = context;
	const struct pts_rank_row *row = data;
	struct pts_launch_id id = { row->world, row->world_rank };
	bool is_new;

	if (row->phase != PTS_RANK_LAUNCHED || id.rank < 0 || id.rank >= PTS_MAX_WORLD_SIZE ||
	    row->world_size > PTS_MAX_WORLD_SIZE)
		return 0;
	/* A rank's orphan has lost the ancestors that name its world. */
	if (!id.world && search->inherited)
		return 0;
	search->own =
		pts_table_obtain(search->launches, &id, sizeof(id), sizeof(*search->own), &is_new);
	if (!search->own)
		return pts_fail_memory(err);
	/* Where nodes share a kernel, the launcher's node sees the others' ranks as descendants. */
	if (is_new || (search->own->node != search->node && !search->has_parent)) {
		free(search->own->processes.items);
		*search->own = (struct pts_launch){ id, pts_max(row->world_size, id.rank + 1),
						    search->node, .is_rank = true };
	}
	return 0;
}

/* A process that was gone before the agent could look at it belongs where its parent does. */
static int place_process(struct search *search, uint32_t number, struct pts_err *err)
{
	struct pts_log *log = search->node->log;

	search->inherited = search->own = NULL;

	int rc = pts_visit(log, pts_stream_of(PTS_KIND_PROCESS, number), on_process, search, err);

	rc = rc ?: pts_visit(log, pts_stream_of(PTS_KIND_RANK, number), on_rank, search, err);

	struct pts_launch *launch = search->own ?: search->inherited;

	if (rc || !launch || launch->node != search->node)
		return rc;
	if (search->inherited && search->inherited != launch)
		search->inherited->is_rank = false;

	struct pts_launch **slot =
		pts_table_obtain(&search->by_process, &number, sizeof(number), sizeof(*slot), NULL);
	uint32_t *member = slot ? PTS_PUSH(&launch->processes) : NULL;

	if (!member)
		return pts_fail_memory(err);
	*slot = launch;
	*member = number;
	return 0;
}

static int search_node(struct pts_table *launches, struct pts_node *node, struct pts_err *err)
{
	struct search search = { launches, node };
	const struct pts_stream *streams;
	size_t count = pts_log_streams(node->log, &streams);
	int rc = 0;

	for (size_t i = 0; !rc && i < count; i++)
		if (streams[i].kind == PTS_KIND_PROCESS && !streams[i].tid)
			rc = place_process(&search, streams[i].process, err);
	pts_table_clear(&search.by_process);
	return rc;
}

static bool has(const struct pts_table *set, struct pts_launch_id id)
{
	return pts_table_find(set, &id, sizeof(id));
}

static bool add(struct pts_table *set, struct pts_launch_id id)
{
	return pts_table_obtain(set, &id, sizeof(id), 0, NULL);
}

static int keep_only_gaps(const struct pts_model *model, struct pts_table *launches,
			  struct pts_err *err)
{
	__attribute__((cleanup(pts_table_clear))) struct pts_table known = { 0 };

	PTS_EACH(rank, &model->ranks)
		if (!add(&known, (struct pts_launch_id){ rank->world_key, rank->world_rank }) ||
		    !add(&known, (struct pts_launch_id){ rank->world_key, WHOLE_WORLD }))
			return pts_fail_memory(err);
	PTS_TABLE_EACH(struct pts_launch, launch, launches)
		launch->is_rank &=
			!has(&known, launch->id) &&
			has(&known, (struct pts_launch_id){ launch->id.world, WHOLE_WORLD });
	return 0;
}

int pts_launches_find(const struct pts_model *model, struct pts_table *launches,
		      struct pts_err *err)
{
	int rc = 0;

	PTS_EACH(node, &model->nodes)
		rc = rc ?: search_node(launches, node, err);
	PTS_TABLE_EACH(struct pts_launch, launch, launches)
		launch->is_rank &= launch->processes.count > 0;
	return rc || !model->ranks.count ? rc : keep_only_gaps(model, launches, err);
}

void pts_launches_release(struct pts_table *launches)
{
	PTS_TABLE_EACH(struct pts_launch, launch, launches)
		free(launch->processes.items);
	pts_table_clear(launches);
}
