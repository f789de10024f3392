/* A lane holds the visits of one kind and depth, which never overlap. page/timeline/visits.js has
 * them. */
#include "reports/html/visits.h"

#include "merge/marks.h"

#define MOST_VISITS 100000
#define REGION_LANES 3
#define LANES 5

struct visit {
	struct pts_span span;
	const char *name;
	int64_t owner; /* The rank times LANES, plus the lane. */
};

struct gathering {
	struct pts_span axis;
	const struct pts_rank *rank;
	PTS_ARRAY(struct visit) visits;
	struct visit pieces[LANES]; /* Each lane's latest, which may yet be continued. */
	struct pts_table names;
	int64_t shortest_ns; /* Of those that are kept. */
};

static void release(struct gathering *gathering)
{
	free(gathering->visits.items);
	pts_table_clear(&gathering->names);
}

static bool is_long_enough(const struct gathering *gathering, const struct visit *visit)
{
	return pts_span_overlap(visit->span, gathering->axis) >= pts_max(gathering->shortest_ns, 1);
}

/* What is too short for the whole run's picture goes first. */
static void make_room(struct gathering *gathering)
{
	while (gathering->visits.count >= MOST_VISITS) {
		size_t kept = 0;

		gathering->shortest_ns = pts_max(2 * gathering->shortest_ns, 100);
		PTS_EACH(visit, &gathering->visits)
			if (is_long_enough(gathering, visit))
				gathering->visits.items[kept++] = *visit;
		gathering->visits.count = kept;
	}
}

static int keep(struct gathering *gathering, struct visit *visit, struct pts_err *err)
{
	make_room(gathering);
	if (visit->name && is_long_enough(gathering, visit) &&
	    pts_span_meets_region(gathering->rank, visit->span)) {
		struct visit *kept = PTS_PUSH(&gathering->visits);

		if (!kept)
			return pts_fail_memory(err);
		*kept = *visit;
	}
	visit->name = NULL;
	return 0;
}

static int on_stay(void *context, const struct pts_stay *stay, struct pts_err *err)
{
	struct gathering *gathering = context;
	const bool is_region = stay->mark->kind == PTS_MARK_REGION;

	if (!pts_stay_is_on_main_thread(gathering->rank, stay) || stay->depth < 0 ||
	    stay->depth >= (is_region ? REGION_LANES : LANES - REGION_LANES))
		return 0;
	const int64_t lane = stay->depth + (is_region ? 0 : REGION_LANES);
	const char *name = stay->mark->name;
	const void *known = pts_table_obtain(&gathering->names, name, strlen(name), 1, NULL);
	struct visit *latest = &gathering->pieces[lane];

	if (!known)
		return pts_fail_memory(err);
	name = pts_table_key(known);
	if (stay->flags & PTS_VISIT_CONTINUED && latest->name == name) {
		latest->span.to = pts_max(latest->span.to, stay->span.to);
		return 0;
	}
	int rc = keep(gathering, latest, err);

	*latest = (struct visit){ stay->span, name, (int64_t)gathering->rank->rank * LANES + lane };
	return rc;
}

static int gather(struct gathering *gathering, const struct pts_rank *rank, struct pts_err *err)
{
	PTS_AUTO(marks) struct pts_marks marks = { 0 };

	gathering->rank = rank;

	int rc = pts_marks_load(rank, &marks, err)
			 ?: pts_marks_each_stay(&marks, on_stay, gathering, err);

	for (int lane = 0; !rc && lane < LANES; lane++)
		rc = keep(gathering, &gathering->pieces[lane], err);
	return rc;
}

static int by_lane_and_time(const void *a, const void *b)
{
	const struct visit *x = a, *y = b;

	return pts_compare(x->owner, y->owner) ?: pts_compare(x->span.from, y->span.from);
}

static int write_blocks(struct pts_page *page, struct gathering *gathering, struct pts_err *err)
{
	PTS_AUTO(block)
	struct pts_block *visits =
		pts_block_create("timeline_visits", PTS_MB, "owner after_ns ns name");
	PTS_AUTO(block)
	struct pts_block *limit = pts_block_create("timeline_visits_limit", PTS_KB, "shortest_s");
	int64_t last_ns = 0;

	if (gathering->visits.count)
		qsort(gathering->visits.items, gathering->visits.count, sizeof(struct visit),
		      by_lane_and_time);
	PTS_EACH(visit, &gathering->visits) {
		PTS_BLOCK_ADD(visits, pts_cell_integer(visit->owner),
			      pts_cell_integer(visit->span.from - last_ns),
			      pts_cell_integer(visit->span.to - visit->span.from),
			      pts_cell_text(visit->name));
		last_ns = visit->span.to;
	}
	PTS_BLOCK_ADD(limit, pts_cell_real(pts_seconds(gathering->shortest_ns)));
	return pts_block_write(limit, &page->document, err)
		       ?: pts_block_write(visits, &page->document, err);
}

int pts_page_write_visits(struct pts_page *page, const struct pts_model *few, struct pts_err *err)
{
	__attribute__((cleanup(release))) struct gathering gathering = { page->pass.axis.span };
	int rc = 0;

	PTS_EACH(rank, &few->ranks)
		if (!rc && pts_ranks_find(&page->scope->ranks, rank->rank))
			rc = gather(&gathering, rank, err);
	return rc ?: write_blocks(page, &gathering, err);
}
