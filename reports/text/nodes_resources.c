/* What a node is made of, and each resource that was used: how much, of what capacity, and when. */
#include "reports/prose.h"
#include "reports/text/nodes.h"

static const char machine_sql[] =
	"SELECT this_host(), (SELECT format('%d CPUs in %d cores, %d package(s), %d NUMA node(s)',"
	"   count(*), count(DISTINCT core), count(DISTINCT package), count(DISTINCT numa_node))"
	"   || coalesce('; L1 ' || amount(max(l1_bytes), 'bytes'), '')"
	"   || coalesce(', L2 ' || amount(max(l2_bytes), 'bytes'), '')"
	"   || coalesce(', L3 ' || count(DISTINCT l3) || ' x ' || amount(max(l3_bytes), 'bytes'), "
	"'')"
	"  FROM topology WHERE host = this_host() GROUP BY host)";

/*
 * The CPUs together have a second of time for each of them, which only the steps of the kernel's
 * counters can seem to exceed. Ranks together have no capacity.
 */
static const char resources_sql[] =
	"WITH totals AS ("
	"  SELECT metric, instance, value, peak, capacity, seconds FROM node_totals"
	"   WHERE host = this_host() AND metric NOT GLOB 'cpu.*'"
	"  UNION ALL SELECT metric, 'all', sum(value), NULL, count(*), max(seconds) FROM "
	"node_totals"
	"   WHERE host = this_host() AND metric IN ('cpu.user', 'cpu.kernel', 'cpu.interrupts',"
	"    'cpu.steal') GROUP BY 1"
	"  UNION ALL SELECT metric, 'all', sum(value), NULL, NULL, NULL FROM rank_totals"
	"   WHERE rank IN (SELECT rank FROM ranks WHERE host = this_host()) AND metric IN"
	"    ('rank.resident', 'rank.minor_faults', 'rank.major_faults', 'rank.run_delay') GROUP "
	"BY 1"
	"), shown AS ("
	"  SELECT metric, t.instance, value, capacity, seconds, unit, points, m.rowid AS place,"
	"   coalesce(peak, (SELECT min(max(p.value), coalesce(capacity, max(p.value)))"
	"    FROM json_each(points) p)) AS peak, iif(unit = 's', 100, 1e999) AS most_pct,"
	"   kind = 'level' AS is_level, iif(kind = 'level', '', '/s') AS per"
	"  FROM totals t JOIN metrics m USING (metric) JOIN node_trends n USING (metric)"
	"  WHERE n.host = this_host() AND n.instance = t.instance AND metric NOT GLOB 'node.*'"
	"   AND metric NOT GLOB '*_packets' AND metric != 'tcp.received'"
	") SELECT metric || iif(instance IN ('', 'all'), '', ' ' || instance), amount(value, unit),"
	"  amount(peak, unit) || per, coalesce(amount(capacity, unit) || per, ''),"
	"  coalesce(min(100 * iif(is_level, peak, value / seconds) / capacity, most_pct), ''),"
	"  chart(points)"
	" FROM shown ORDER BY place, instance";

static int show_resources(const struct pts_scope *scope, struct pts_err *err)
{
	static const struct pts_field fields[] = {
		{ NULL, "Resource", PTS_STYLE_NAME }, { NULL, "total/mean", PTS_STYLE_COUNT },
		{ NULL, "peak", PTS_STYLE_COUNT },    { NULL, "capacity", PTS_STYLE_COUNT },
		{ NULL, "%", PTS_STYLE_PERCENT },     { NULL, "over time" },
	};
	PTS_AUTO(rows) sqlite3_stmt *machine = NULL;
	int rc = pts_scope_first(scope, machine_sql, &machine, err);

	if (rc < 0)
		return rc;
	pts_prose(scope->request, "== ", "%s: %s", pts_rows_text(machine, 0) ?: "",
		  pts_rows_text(machine, 1) ?: "topology unknown");
	pts_prose_gap(scope->request);
	return PTS_NODES_LIST(scope, resources_sql, fields, 40, "resources", err);
}

const struct pts_node_section pts_nodes_resources = {
	show_resources,
	.tables = "node_totals node_trends rank_totals topology",
};
