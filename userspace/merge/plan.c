#include "merge/plan.h"

#include "base/parallel.h"

/* Writing a rank's tables, or a node's, takes about as long as reading this many rows. */
#define UNIT_COST 10000
#define MIN_SHARE_COST 200000

static int add_nodes(struct pts_plan *plan, const struct pts_model *model, struct pts_err *err)
{
	__attribute__((cleanup(pts_table_clear))) struct pts_table hosts = { 0 };

	PTS_EACH(node, &model->nodes) {
		bool created;
		size_t *first = pts_table_obtain(&hosts, node->host, strlen(node->host),
						 sizeof(*first), &created);
		struct pts_unit *unit = PTS_PUSH(&plan->units);

		if (!first || !unit)
			return pts_fail_memory(err);
		if (created)
			*first = node - model->nodes.items;
		*unit = (struct pts_unit){ node, .host = *first };
	}
	return 0;
}

static int compare_units(const void *left, const void *right)
{
	const struct pts_unit *a = left, *b = right;
	int order = pts_compare(a->host, b->host) ?: pts_compare(!b->rank, !a->rank);

	order = order ?: pts_compare(a->node - b->node, 0);
	return order || !a->rank ? order : pts_compare(a->rank->rank, b->rank->rank);
}

static int64_t cost_of(const struct pts_unit *unit)
{
	int64_t cost = UNIT_COST;

	if (!unit->rank)
		return cost + pts_log_rows_of(unit->node->log, 0);
	PTS_EACH(process, &unit->rank->processes)
		cost += pts_log_rows_of(unit->node->log, *process);
	return cost;
}

int pts_plan_make(struct pts_plan *plan, const struct pts_model *model, struct pts_err *err)
{
	int rc = add_nodes(plan, model, err);

	if (rc || !plan->units.count)
		return rc;
	PTS_EACH(rank, &model->ranks) {
		size_t host = plan->units.items[rank->node - model->nodes.items].host;
		struct pts_unit *unit = PTS_PUSH(&plan->units);

		if (!unit)
			return pts_fail_memory(err);
		*unit = (struct pts_unit){ rank->node, rank, host };
	}
	qsort(plan->units.items, plan->units.count, sizeof(struct pts_unit), compare_units);
	PTS_EACH(unit, &plan->units) {
		unit->cost_before = plan->cost;
		plan->cost += cost_of(unit);
	}
	return 0;
}

void pts_plan_release(struct pts_plan *plan)
{
	free(plan->units.items);
}

static bool continues_host(const struct pts_unit *unit)
{
	return !unit->rank && unit[-1].host == unit->host;
}

size_t pts_plan_start(const struct pts_plan *plan, size_t share, size_t shares)
{
	const struct pts_unit *units = plan->units.items;
	int64_t cost = (__int128)plan->cost * share / shares;
	size_t low = 0, high = plan->units.count;

	/* A unit belongs where its middle is. */
	while (low < high) {
		size_t at = (low + high) / 2;
		int64_t after = at + 1 < plan->units.count ? units[at + 1].cost_before : plan->cost;

		if ((units[at].cost_before + after) / 2 < cost)
			low = at + 1;
		else
			high = at;
	}
	while (low && low < plan->units.count && continues_host(&units[low]))
		low++;
	return low;
}

size_t pts_plan_local_shares(const struct pts_plan *plan)
{
	return pts_clamp(pts_min(plan->cost / MIN_SHARE_COST, plan->units.count), 1,
			 pts_usable_cpus());
}
