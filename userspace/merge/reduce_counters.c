/* Counted events by function, rank and node, and what the recording's formulas make of them. */
#include "base/formula.h"
#include "merge/frozen.h"
#include "merge/reduce_kernel.h"

/* A long run gives one stack ever new ids. */
#define MAX_PLACES 8192
#define MAX_FORMULAS 64

/* What a node's log says that it counts. */
struct legend {
	char *events[PTS_MAX_COUNTERS]; /* By index; NULL where there is none. */
	struct {
		char *metric, *text;
	} formulas[MAX_FORMULAS];
	size_t formula_count;
};

#define SCOPED_LEGEND __attribute__((cleanup(release_legend))) struct legend

struct sum {
	double values[PTS_MAX_COUNTERS];
	double seconds, missed_s; /* With the counters open, and before that. */
	int64_t known, scaled;
};

struct scan {
	struct pts_rank_totals *totals;
	struct pts_table places;    /* From a stack and a site to struct sum. */
	struct pts_table functions; /* From a name to struct sum. */
};

static void release_legend(struct legend *legend)
{
	for (size_t i = 0; i < PTS_MAX_COUNTERS; i++)
		free(legend->events[i]);
	for (size_t i = 0; i < legend->formula_count; i++) {
		free(legend->formulas[i].metric);
		free(legend->formulas[i].text);
	}
}

static int on_counter(void *context, const void *data, struct pts_err *err)
{
	struct legend *legend = context;
	const struct pts_counter_row *row = data;

	if (row->index < 0 || row->index >= PTS_MAX_COUNTERS || legend->events[row->index])
		return 0;
	legend->events[row->index] = strdup(row->name.data);
	return legend->events[row->index] ? 0 : pts_fail_memory(err);
}

static int on_formula(void *context, const void *data, struct pts_err *err)
{
	struct legend *legend = context;
	const struct pts_formula_row *row = data;

	if (legend->formula_count == MAX_FORMULAS)
		return 0;
	size_t i = legend->formula_count++;

	legend->formulas[i].metric = strdup(row->metric.data);
	legend->formulas[i].text = strdup(row->formula.data);
	return legend->formulas[i].metric && legend->formulas[i].text ? 0 : pts_fail_memory(err);
}

static int read_legend(const struct pts_node *node, struct legend *legend, struct pts_err *err)
{
	return pts_visit(node->log, pts_stream_of(PTS_KIND_COUNTER, 0), on_counter, legend, err)
		       ?: pts_visit(node->log, pts_stream_of(PTS_KIND_FORMULA, 0), on_formula,
				    legend, err);
}

static struct sum sum_of(const struct pts_counted_row *row)
{
	struct sum sum = { .known = row->known, .scaled = row->scaled };

	*(row->missed ? &sum.missed_s : &sum.seconds) = pts_seconds(pts_duration(row->duration_ns));
	for (size_t i = 0; i < PTS_MAX_COUNTERS; i++)
		sum.values[i] = (double)row->values[i];
	return sum;
}

static void add(struct sum *to, const struct sum *from, double share)
{
	for (size_t i = 0; i < PTS_MAX_COUNTERS; i++)
		to->values[i] += share * from->values[i];
	to->seconds += share * from->seconds;
	to->missed_s += share * from->missed_s;
	to->known |= from->known;
	to->scaled |= from->scaled;
}

static int add_at(struct pts_table *table, const void *key, size_t size, const struct sum *sum,
		  struct pts_err *err)
{
	struct sum *total = pts_table_obtain(table, key, size, sizeof(*total), NULL);

	if (!total)
		return pts_fail_memory(err);
	add(total, sum, 1);
	return 0;
}

static int name_places(struct scan *scan, struct pts_err *err)
{
	int rc = 0;

	PTS_TABLE_EACH(struct sum, sum, &scan->places) {
		const struct pts_sample_key *key = pts_table_key(sum);
		struct pts_stack stack;

		rc = rc
			     ?: pts_stacks_resolve(scan->totals->reduction->stacks,
						   scan->totals->rank, key->stack, key->site,
						   &stack, err);
		rc = rc
			     ?: add_at(&scan->functions, stack.path->function->name,
				       strlen(stack.path->function->name), sum, err);
	}
	pts_table_clear(&scan->places);
	return rc;
}

static int on_counted(void *context, const void *data, struct pts_err *err)
{
	struct scan *scan = context;
	const struct pts_counted_row *row = data;
	const struct pts_sample_key key = { row->stack, row->site };

	if (!pts_totals_cover(scan->totals, row->time))
		return 0;
	const struct sum sum = sum_of(row);
	int rc = add_at(&scan->places, &key, sizeof(key), &sum, err);

	return rc || pts_table_count(&scan->places) < MAX_PLACES ? rc : name_places(scan, err);
}

/* Gives the time before a thread's counters were open what the rest had. */
static void make_up_for_missed(struct sum *sum)
{
	if (sum->missed_s <= 0 || sum->seconds <= 0)
		return;
	for (size_t i = 0; i < PTS_MAX_COUNTERS; i++)
		sum->values[i] *= 1 + sum->missed_s / sum->seconds;
	sum->seconds += sum->missed_s;
	sum->missed_s = 0;
	sum->scaled = sum->known;
}

/* Lists seconds, and then the events that are known. */
static struct pts_variables list_variables(const struct legend *legend, const struct sum *sum,
					   double seconds,
					   struct pts_variable room[PTS_MAX_COUNTERS + 1])
{
	size_t count = 1;

	room[0] = (struct pts_variable){ "seconds", seconds };
	for (size_t i = 0; i < PTS_MAX_COUNTERS; i++)
		if (legend->events[i] && sum->known >> i & 1)
			room[count++] =
				(struct pts_variable){ legend->events[i], round(sum->values[i]),
						       sum->scaled >> i & 1 };
	return (struct pts_variables){ room, count };
}

/* False if an event is missing, or the formula divides by 0. */
static bool work_out(const char *formula, struct pts_variables variables, struct pts_result *out)
{
	struct pts_err ignored;

	return !pts_formula_evaluate(formula, variables, out, &ignored) && isfinite(out->value);
}

/* function is NULL for the rank as a whole. */
static void write_sum(const struct pts_rank_totals *totals, const struct legend *legend,
		      const char *function, const struct sum *sum, double seconds)
{
	struct pts_db *db = &totals->reduction->db;
	struct pts_variable room[PTS_MAX_COUNTERS + 1];
	struct pts_variables variables = list_variables(legend, sum, seconds, room);
	struct pts_db_value rank = pts_db_int(totals->rank->rank);
	struct pts_result result;

	for (size_t i = 1; i < variables.count; i++)
		pts_db_run(db,
			   function ? "INSERT OR IGNORE INTO counters VALUES (?1, ?5, ?2, ?3, ?4)"
				    : "INSERT OR IGNORE INTO rank_counters VALUES (?, ?, ?, ?)",
			   (struct pts_db_value[]){
				   rank, pts_db_text(room[i].name), pts_db_real(room[i].value),
				   pts_db_int(room[i].is_estimate), pts_db_text(function) },
			   function ? 5 : 4);
	for (size_t i = 0; sum->known && i < legend->formula_count; i++)
		if (work_out(legend->formulas[i].text, variables, &result))
			pts_db_run(
				db,
				function ? "INSERT OR IGNORE INTO function_metrics VALUES "
					   "(?1, ?5, ?2, ?3, ?4, ?6)"
					 : "INSERT OR IGNORE INTO rank_metrics VALUES (?, ?, ?, ?)",
				(struct pts_db_value[]){
					rank, pts_db_text(legend->formulas[i].metric),
					pts_db_real(result.value), pts_db_int(result.is_estimate),
					pts_db_text(function), pts_db_real(seconds) },
				function ? 6 : 4);
}

int pts_reduce_counters(struct pts_rank_totals *totals, struct pts_err *err)
{
	SCOPED_LEGEND legend = { 0 };
	struct scan scan = { totals };
	struct sum all = { 0 };
	int rc = pts_visit_rank(totals->rank, PTS_KIND_COUNTED, on_counted, &scan, err);

	rc = rc ?: name_places(&scan, err);
	if (!rc && pts_table_count(&scan.functions))
		rc = read_legend(totals->rank->node, &legend, err);
	PTS_TABLE_EACH(struct sum, sum, &scan.functions) {
		make_up_for_missed(sum);
		add(&all, sum, 1);
		if (!rc)
			write_sum(totals, &legend, pts_table_key(sum), sum, sum->seconds);
	}
	make_up_for_missed(&all);
	if (!rc)
		write_sum(totals, &legend, NULL, &all, pts_seconds(pts_totals_wall_ns(totals)));
	pts_table_clear(&scan.places);
	pts_table_clear(&scan.functions);
	return rc;
}

struct node_scan {
	const struct pts_reduction *reduction;
	const struct pts_node *node;
	struct sum sum;
};

static int on_node_counted(void *context, const void *data, struct pts_err *err)
{
	struct node_scan *scan = context;
	const struct pts_counted_row *row = data;
	const struct pts_span span = pts_node_span_until(scan->node, row->time, row->duration_ns);
	const struct sum sum = sum_of(row);
	int64_t inside = pts_mask_overlap(scan->node->mask, span, scan->reduction->window);

	(void)err;
	if (inside && !pts_frozen_covers(scan->node, row->time, row->duration_ns))
		add(&scan->sum, &sum, (double)inside / (double)(span.to - span.from));
	return 0;
}

int pts_reduce_node_counters(struct pts_reduction *reduction, const struct pts_node *node,
			     struct pts_err *err)
{
	SCOPED_LEGEND legend = { 0 };
	struct node_scan scan = { reduction, node };
	struct pts_variable room[PTS_MAX_COUNTERS + 1];
	int rc = read_legend(node, &legend, err)
			 ?: pts_visit(node->log, pts_stream_of(PTS_KIND_COUNTED, 0),
				      on_node_counted, &scan, err);
	size_t count = list_variables(&legend, &scan.sum, 0, room).count;

	for (size_t i = 0; !rc && i < legend.formula_count; i++)
		PTS_DB_RUN(&reduction->db, "INSERT OR IGNORE INTO formulas VALUES (?, ?, ?, ?)",
			   pts_db_text(node->host), pts_db_text(legend.formulas[i].metric),
			   pts_db_text(legend.formulas[i].text), pts_db_int((int64_t)i));
	for (size_t i = 1; !rc && i < count; i++)
		PTS_DB_RUN(&reduction->db,
			   "INSERT OR IGNORE INTO node_counters VALUES (?, ?, ?, ?, ?)",
			   pts_db_text(node->host), pts_db_text(room[i].name),
			   pts_db_real(room[i].value), pts_db_int(room[i].is_estimate),
			   pts_db_real(scan.sum.seconds));
	return rc;
}

/* formula has a host, a metric and its text; events is the query for a host's counts. */
static void write_node_metric(struct pts_db *db, sqlite3_stmt *formula, sqlite3_stmt *events)
{
	const char *host = pts_db_column_text(formula, 0);
	struct pts_variable room[PTS_MAX_COUNTERS + 1] = { { "seconds", NAN } };
	char names[PTS_MAX_COUNTERS + 1][128];
	struct pts_result result;
	size_t count = 1;

	sqlite3_reset(events);
	sqlite3_bind_text(events, 1, host, -1, SQLITE_TRANSIENT);
	sqlite3_bind_value(events, 2, sqlite3_column_value(formula, 2));
	for (; count < PTS_COUNT(room) && sqlite3_step(events) == SQLITE_ROW; count++) {
		snprintf(names[count], sizeof(names[count]), "%s",
			 pts_db_column_text(events, 0) ?: "");
		room[count] = (struct pts_variable){ names[count], sqlite3_column_double(events, 1),
						     sqlite3_column_int(events, 2) };
		room[0].value = fmax(room[0].value, sqlite3_column_double(events, 3));
	}
	if (work_out(pts_db_column_text(formula, 2) ?: "", (struct pts_variables){ room, count },
		     &result))
		PTS_DB_RUN(db, "INSERT OR IGNORE INTO node_metrics VALUES (?, ?, ?, ?)",
			   pts_db_text(host), pts_db_text(pts_db_column_text(formula, 1)),
			   pts_db_real(result.value), pts_db_int(result.is_estimate));
}

int pts_reduce_node_metrics(struct pts_reduction *reduction, struct pts_err *err)
{
	struct pts_db *db = &reduction->db;
	PTS_AUTO(prepared)
	sqlite3_stmt *formula =
		pts_db_query(db->handle, "SELECT host, metric, formula FROM formulas");
	PTS_AUTO(prepared)
	sqlite3_stmt *events =
		pts_db_query(db->handle, "SELECT event, value, scaled, seconds FROM node_counters"
					 " WHERE host = ? AND instr(?, event)");

	if (!formula || !events)
		return pts_fail_memory(err);
	pts_db_script(db, "INSERT OR IGNORE INTO node_counters SELECT host, event, sum(value),"
			  " max(scaled), " PTS_TIME_OF_RANKS
			  " FROM rank_counters JOIN ranks USING (rank) GROUP BY 1, 2");
	while (sqlite3_step(formula) == SQLITE_ROW)
		write_node_metric(db, formula, events);
	return 0;
}
