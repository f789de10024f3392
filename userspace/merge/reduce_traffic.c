/* Messages within and between nodes, and how fast they went while any was on its way. */
#include "merge/message_mask.h"
#include "merge/node_tables.h"
#include "merge/readings.h"

/* Matching all of a large run would take longer than the rest of the merge. */
#define MAX_TIMED_MESSAGES 250000
#define MAX_TIMED_RANKS 1024

enum route {
	WITHIN,
	OUT,
	IN,
	ROUTES
};

static const char *const route_names[ROUTES] = { "within", "out", "in" };

struct flow {
	int64_t bytes;
	PTS_ARRAY(struct pts_span) flights;
};

struct flows {
	struct flow by_route[ROUTES];
};

static const char counts_sql[] =
	"WITH hosts AS MATERIALIZED ("
	"  SELECT s.host AS sender, d.host AS receiver, total(messages) AS messages,"
	"   total(bytes) AS bytes"
	"  FROM pairs JOIN ranks s ON s.rank = src JOIN ranks d ON d.rank = dst GROUP BY 1, 2"
	") INSERT INTO node_traffic (host, route, messages, bytes)"
	" SELECT sender, iif(sender = receiver, 'within', 'out'), sum(messages), sum(bytes)"
	"  FROM hosts GROUP BY 1, 2"
	" UNION ALL SELECT receiver, 'in', sum(messages), sum(bytes)"
	"  FROM hosts WHERE sender != receiver GROUP BY 1";

static const char untimed_sql[] =
	"INSERT OR IGNORE INTO unmeasured SELECT host, 'bandwidth of messages',"
	" 'too few typical ones were traced at both ends, among the first messages of the first"
	" 1,024 ranks' FROM node_traffic WHERE bytes > 0 AND bytes_per_s IS NULL";

/*
 * The timed messages stand for the rest only if they are of a like size. Those that were left out
 * may have been in flight beside them, so scaling up stops at the time that the host's ranks ran.
 */
static const char speed_sql[] =
	"UPDATE node_traffic SET estimated = messages != ?2,"
	" (moving_s, bytes_per_s) = (SELECT seconds, bytes / seconds FROM"
	"  (SELECT min(?1 * bytes / ?3, max(?1, " PTS_TIME_OF_RANKS ")) AS seconds"
	"   FROM ranks WHERE host = ?4))"
	" WHERE host = ?4 AND route = ?5 AND 1.0 * bytes * ?2 / messages / ?3 BETWEEN 0.25 AND 4";

static void release_hosts(struct pts_table *hosts)
{
	PTS_TABLE_EACH(struct flows, flows, hosts)
		for (int route = 0; route < ROUTES; route++)
			free(flows->by_route[route].flights.items);
	pts_table_clear(hosts);
}

/* A message is in flight from when both ends are posted until its receive completes. */
static bool add_flight(struct pts_table *hosts, const struct pts_node *node, enum route route,
		       const struct pts_message *message)
{
	const char *host = node->host ?: "";
	struct flows *flows = pts_table_obtain(hosts, host, strlen(host), sizeof(*flows), NULL);
	struct pts_span *flight = flows ? PTS_PUSH(&flows->by_route[route].flights) : NULL;

	if (!flight)
		return false;
	flight->from = pts_max(message->send.start_ns, message->post_ns);
	flight->to = pts_max(message->receive.end_ns, flight->from);
	pts_accumulate(&flows->by_route[route].bytes, message->bytes);
	return true;
}

static bool add_message(struct pts_table *hosts, const struct pts_model *model,
			const struct pts_message *message)
{
	const struct pts_rank *src = pts_model_rank(model, message->src);
	const struct pts_rank *dst = pts_model_rank(model, message->dst);

	if (!message->matched || !src || !dst)
		return true;
	if (pts_is_same_host(src->node, dst->node))
		return add_flight(hosts, src->node, WITHIN, message);
	return add_flight(hosts, src->node, OUT, message) &&
	       add_flight(hosts, dst->node, IN, message);
}

static int time_messages(struct pts_reduction *reduction, struct pts_table *hosts,
			 struct pts_err *err)
{
	struct pts_model first_ranks = *reduction->model;
	PTS_AUTO(matching) struct pts_matching *matching = NULL;
	const struct pts_message *message;

	first_ranks.ranks.count = pts_min((int64_t)first_ranks.ranks.count, MAX_TIMED_RANKS);

	int rc = pts_matching_open(&first_ranks, &matching, err);

	for (int left = MAX_TIMED_MESSAGES;
	     !rc && left && (rc = pts_matching_next(matching, &message, err)) > 0;) {
		bool is_in_region = pts_message_is_in_region(&first_ranks, message);
		bool is_inside =
			is_in_region && pts_span_has(reduction->window, message->send.start_ns);

		left -= is_in_region && message->send.start_ns >= reduction->window.from;
		rc = !is_inside || add_message(hosts, &first_ranks, message) ? 0
									     : pts_fail_memory(err);
	}
	return rc;
}

static int compare_starts(const void *a, const void *b)
{
	return pts_compare(((const struct pts_span *)a)->from, ((const struct pts_span *)b)->from);
}

static int64_t union_ns(struct flow *flow)
{
	int64_t total = 0, reached = INT64_MIN;

	qsort(flow->flights.items, flow->flights.count, sizeof(struct pts_span), compare_starts);
	PTS_EACH(flight, &flow->flights) {
		pts_accumulate(&total, flight->to - pts_max(flight->from, reached));
		reached = pts_max(reached, flight->to);
	}
	return total;
}

static void write_flow(struct pts_db *db, const char *host, enum route route, struct flow *flow)
{
	int64_t moving_ns = flow->bytes ? union_ns(flow) : 0;

	if (moving_ns)
		PTS_DB_RUN(db, speed_sql, pts_db_seconds(moving_ns),
			   pts_db_int((int64_t)flow->flights.count), pts_db_int(flow->bytes),
			   pts_db_text(host), pts_db_text(route_names[route]));
}

int pts_reduce_traffic(struct pts_reduction *reduction, struct pts_err *err)
{
	__attribute__((cleanup(release_hosts))) struct pts_table hosts = { 0 };

	pts_db_script(&reduction->db, counts_sql);
	if (!sqlite3_changes(reduction->db.handle))
		return 0;

	int rc = time_messages(reduction, &hosts, err);

	PTS_TABLE_EACH(struct flows, flows, &hosts)
		for (int route = 0; !rc && route < ROUTES; route++)
			write_flow(&reduction->db, pts_table_key(flows), route,
				   &flows->by_route[route]);
	pts_db_script(&reduction->db, untimed_sql);
	return rc;
}
