/* Chooses the ranks and the time whose detail is read, so that a page of any run stays cheap. */
#include "reports/html/detail.h"

#define MOST_ROWS_READ 1500000
/* However long their logs: a wait needs the ranks around it. */
#define LEAST_RANKS 8

/* Those that findings name come first, then their partners, then their neighbours. */
static const char ranks_sql[] =
	"WITH moments AS MATERIALIZED " PTS_MOMENTS ","
	" named(rank) AS MATERIALIZED (SELECT rank FROM moments UNION ALL"
	"  SELECT waiter FROM moments WHERE waiter NOT NULL UNION ALL"
	"  SELECT rank FROM findings WHERE rank NOT NULL AND chosen(rank) UNION ALL"
	"  SELECT min(rank) FROM ranks WHERE chosen(rank))"
	" SELECT rank FROM ranks ORDER BY NOT chosen(rank), rank NOT IN named,"
	"  rank NOT IN (SELECT dst FROM pairs WHERE src IN named),"
	"  abs(rank - (SELECT rank FROM named))";

static int find_foci(struct pts_detail_plan *plan, const struct pts_scope *scope,
		     struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *rows = NULL;
	int rc = pts_scope_first(scope, "SELECT from_s, to_s FROM " PTS_MOMENTS, &rows, err);

	for (; rc > 0 && plan->focus_count < PTS_MOST_FOCI; rc = pts_rows_step(rows, err)) {
		const struct pts_window moment = { sqlite3_column_double(rows, 0),
						   sqlite3_column_double(rows, 1) };
		const struct pts_span span = pts_span_within(plan->shown, pts_window_span(&moment));

		plan->foci[plan->focus_count++] = span.to;
		plan->foci[plan->focus_count++] = span.from;
	}
	if (!plan->focus_count)
		plan->foci[plan->focus_count++] =
			plan->shown.from + (plan->shown.to - plan->shown.from) / 2;
	return rc < 0 ? rc : 0;
}

struct load {
	double rows, rows_shown; /* The second as if they were spread evenly. */
	size_t ranks;
};

static struct load with_rank(struct load load, const struct pts_rank *rank, struct pts_span shown)
{
	const struct pts_span life = { rank->start_ns, rank->end_ns };
	const double share =
		(double)pts_span_overlap(life, shown) / (double)pts_max(life.to - life.from, 1);

	PTS_EACH(process, &rank->processes) {
		const double rows = (double)pts_log_rows_of(rank->node->log, *process);

		load.rows += rows;
		load.rows_shown += share * rows;
	}
	load.ranks++;
	return load;
}

static int choose_ranks(struct pts_detail_plan *plan, const struct pts_scope *scope,
			struct load *load, struct pts_err *err)
{
	const struct pts_model *model = pts_profile_model(scope->request->profile);
	PTS_AUTO(memory) bool *is_kept = calloc(model->ranks.count + 1, sizeof(*is_kept));
	PTS_AUTO(rows) sqlite3_stmt *rows = NULL;
	int rc = is_kept ? pts_scope_first(scope, ranks_sql, &rows, err) : pts_fail_memory(err);

	for (; is_kept && rc > 0; rc = pts_rows_step(rows, err)) {
		const struct pts_rank *rank = pts_model_rank(model, sqlite3_column_int64(rows, 0));

		if (!rank)
			continue;
		const struct load more = with_rank(*load, rank, plan->shown);

		if (more.rows_shown > MOST_ROWS_READ && more.ranks > LEAST_RANKS)
			break;
		is_kept[rank - model->ranks.items] = true;
		*load = more;
	}
	return rc < 0 ? rc : pts_model_narrow(model, is_kept, &plan->model, err);
}

static struct pts_span widened(struct pts_span span, double ns)
{
	const int64_t margin = llround(fmin(ns, PTS_TIME_LIMIT));

	return (struct pts_span){ pts_add(span.from, -margin), pts_add(span.to, margin) };
}

int pts_detail_plan(struct pts_detail_plan *plan, const struct pts_scope *scope,
		    struct pts_span axis, struct pts_err *err)
{
	struct load load = { 0 };

	plan->shown = axis;

	int rc = find_foci(plan, scope, err) ?: choose_ranks(plan, scope, &load, err);

	if (load.rows_shown > MOST_ROWS_READ) {
		const double ns = (double)(axis.to - axis.from) * MOST_ROWS_READ / load.rows_shown;
		const struct pts_span focus = { plan->foci[0], plan->foci[0] };

		plan->shown = pts_span_within(axis, widened(focus, ns / 4));
	}
	plan->read = load.rows > MOST_ROWS_READ
			     ? widened(plan->shown, (double)(plan->shown.to - plan->shown.from) / 4)
			     : (struct pts_span){ -PTS_TIME_LIMIT, PTS_TIME_LIMIT };
	return rc;
}
