/* What a node is made of, where its ranks may run, and what it could not measure. */
#include "merge/node_tables.h"
#include "merge/readings.h"
#include "merge/visit.h"

struct scan {
	struct pts_db *db;
	struct pts_span window;
	struct pts_readings readings;
	struct pts_table bindings; /* By the rank's int. */
};

/* A library may move a rank about as it starts: the binding that held longest counts. */
struct binding {
	const struct pts_rank *rank;
	char *current, *longest;
	int64_t since_ns, longest_ns;
};

static void release_scan(struct scan *scan)
{
	PTS_TABLE_EACH(struct binding, binding, &scan->bindings) {
		free(binding->current);
		free(binding->longest);
	}
	pts_table_clear(&scan->bindings);
	pts_readings_release(&scan->readings);
}

static int on_lack(void *context, const void *data, struct pts_err *err)
{
	const struct scan *scan = context;
	const struct pts_lack_row *row = data;

	PTS_DB_RUN(scan->db, "INSERT OR IGNORE INTO unmeasured VALUES (?, ?, ?)",
		   pts_db_text(scan->readings.node->host), pts_db_text(row->subject.data),
		   pts_db_text(row->reason.data));
	return pts_db_status(scan->db, err);
}

static struct pts_db_value at_least(int64_t least, int64_t value)
{
	return pts_db_if(value >= least, pts_db_int(value));
}

static int on_cpu(void *context, const void *data, struct pts_err *err)
{
	const struct scan *scan = context;
	const struct pts_cpu_row *row = data;

	PTS_DB_RUN(scan->db, "INSERT OR IGNORE INTO topology VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
		   pts_db_text(scan->readings.node->host), pts_db_int(row->cpu),
		   at_least(0, row->core), at_least(0, row->package), at_least(0, row->numa_node),
		   at_least(1, row->l1_bytes), at_least(1, row->l2_bytes),
		   at_least(1, row->l3_bytes), at_least(0, row->l3));
	return pts_db_status(scan->db, err);
}

static void end_binding(struct binding *binding, struct pts_span window, int64_t end_ns)
{
	const struct pts_span held = { binding->since_ns, pts_max(end_ns, binding->since_ns) };
	int64_t held_ns = pts_span_overlap(held, pts_rank_span(binding->rank, window));

	if (binding->current && held_ns >= binding->longest_ns) {
		free(binding->longest);
		binding->longest = PTS_MOVE(binding->current);
		binding->longest_ns = held_ns;
	}
	free(PTS_MOVE(binding->current));
	binding->since_ns = end_ns;
}

static int on_binding(void *context, const void *data, struct pts_err *err)
{
	struct scan *scan = context;
	const struct pts_binding_row *row = data;
	const struct pts_rank *rank = pts_readings_rank(&scan->readings, row->process);

	if (!rank)
		return 0;
	struct binding *binding = pts_table_obtain(&scan->bindings, &rank->rank, sizeof(rank->rank),
						   sizeof(*binding), NULL);

	if (!binding)
		return pts_fail_memory(err);
	binding->rank = rank;
	end_binding(binding, scan->window, pts_node_time(rank->node, row->time));
	binding->current = strdup(row->cpus.data);
	return binding->current ? 0 : pts_fail_memory(err);
}

/* "0-3,8" as "[[0,3],[8,8]]". The caller frees it with sqlite3_free(). */
static char *ranges_as_json(const char *list)
{
	sqlite3_str *json = sqlite3_str_new(NULL);

	for (const char *at = list; at; at = strchr(at + 1, ',')) {
		int first, last;
		int found = sscanf(at + (at != list), "%9d-%9d", &first, &last);

		if (found < 1)
			break;
		sqlite3_str_appendf(json, "%s[%d,%d]", at == list ? "[" : ",", first,
				    found == 2 ? last : first);
	}
	sqlite3_str_appendall(json, sqlite3_str_length(json) ? "]" : "[]");
	return sqlite3_str_finish(json);
}

static void write_binding(struct scan *scan, struct binding *binding)
{
	end_binding(binding, scan->window, PTS_TIME_LIMIT);

	char *ranges = ranges_as_json(binding->longest);

	PTS_DB_RUN(scan->db,
		   "INSERT OR IGNORE INTO bindings SELECT ?1, ?2, count(*), count(DISTINCT core),"
		   "  group_concat(DISTINCT numa_node),"
		   "  count(*) < (SELECT count(*) FROM topology WHERE host = ?3)"
		   " FROM json_each(?4) CROSS JOIN topology"
		   " WHERE host = ?3 AND cpu BETWEEN value ->> 0 AND value ->> 1",
		   pts_db_int(binding->rank->rank), pts_db_text(binding->longest),
		   pts_db_text(scan->readings.node->host), pts_db_text(ranges));
	sqlite3_free(ranges);
}

int pts_reduce_topology(struct pts_reduction *reduction, const struct pts_node *node,
			struct pts_err *err)
{
	__attribute__((cleanup(release_scan))) struct scan scan = { &reduction->db,
								    reduction->window };
	int rc = pts_readings_open(&scan.readings, reduction->model, node, err);

	rc = rc ?: pts_visit(node->log, pts_stream_of(PTS_KIND_LACK, 0), on_lack, &scan, err);
	rc = rc ?: pts_visit(node->log, pts_stream_of(PTS_KIND_CPU, 0), on_cpu, &scan, err);
	rc = rc ?: pts_visit(node->log, pts_stream_of(PTS_KIND_BINDING, 0), on_binding, &scan, err);
	if (rc)
		return rc;
	PTS_TABLE_EACH(struct binding, binding, &scan.bindings)
		write_binding(&scan, binding);
	if (!node->sampler || strcmp(node->sampler, "ebpf") != 0)
		PTS_DB_RUN(
			&reduction->db, "INSERT OR IGNORE INTO unmeasured VALUES (?, ?, ?)",
			pts_db_text(node->host),
			pts_db_text("kernel functions, who preempted a rank, why it blocked, its "
				    "sockets, and the time of faults and disk I/O"),
			pts_db_text("these need the ebpf sampler; see ptsample doctor"));
	if (!scan.readings.series.count)
		PTS_DB_RUN(&reduction->db,
			   "INSERT OR IGNORE INTO unmeasured VALUES (?, 'node statistics',"
			   " 'the log has none')",
			   pts_db_text(node->host));
	return 0;
}
