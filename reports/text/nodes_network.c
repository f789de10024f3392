/* Traffic as the interfaces, MPI and the ranks' sockets saw it, and what was lost. */
#include "reports/text/nodes.h"

static const char interfaces_sql[] =
	"SELECT instance, sum(value) FILTER (WHERE metric GLOB '*.tx_bytes') AS sent,"
	" sum(value) FILTER (WHERE metric GLOB '*.tx_packets'),"
	" sum(value) FILTER (WHERE metric GLOB '*.rx_bytes'),"
	" sum(value) FILTER (WHERE metric GLOB '*.rx_packets'),"
	" sum(value) FILTER (WHERE metric GLOB '*drops'),"
	" sum(value) FILTER (WHERE metric GLOB '*.errors')"
	" FROM node_totals WHERE host = this_host() AND (metric GLOB 'net.*' OR metric GLOB 'ib.*')"
	" GROUP BY 1 HAVING max(value) > 0 ORDER BY sent DESC, 1";

static const char traffic_sql[] =
	"SELECT CASE route WHEN 'within' THEN 'within the node' WHEN 'out' THEN 'to other nodes'"
	"  ELSE 'from other nodes' END, messages, bytes,"
	" iif(estimated, '~', '') || amount(moving_s, 's'),"
	" iif(bytes < 1024 * messages, 'too small to tell',"
	"  iif(estimated, '~', '') || amount(bytes_per_s, 'bytes') || '/s')"
	" FROM node_traffic WHERE host = this_host() ORDER BY route DESC";

/* Every launcher causes a few refused connections and sockets that are closed unread. */
static const char losses_sql[] =
	"SELECT kind, reason, interface, packets, stalled_s FROM net_losses"
	" WHERE host = this_host() AND reason NOT IN ('NO_SOCKET', 'QUEUE_PURGE')"
	" ORDER BY packets DESC, 1, 2, 3";

static const char sockets_sql[] =
	"SELECT rank, net_tx_bytes, net_tx_packets, net_rx_bytes, net_rx_packets, retransmits,"
	" retransmit_s FROM rank_kernel WHERE chosen(rank) AND net_tx_bytes + net_rx_bytes > 0"
	" ORDER BY net_tx_bytes + net_rx_bytes DESC, rank";

/* clang-format off */
#define BOTH_WAYS                                                                                  \
	{ NULL, "sent", PTS_STYLE_BYTES }, { NULL, "packets", PTS_STYLE_COUNT },                   \
	{ NULL, "received", PTS_STYLE_BYTES }, { NULL, "packets", PTS_STYLE_COUNT }
/* clang-format on */

static int show_node(const struct pts_scope *scope, struct pts_err *err)
{
	static const struct pts_field interfaces[] = {
		{ NULL, "Interface", PTS_STYLE_NAME },
		BOTH_WAYS,
		{ NULL, "drops", PTS_STYLE_COUNT },
		{ NULL, "errors", PTS_STYLE_COUNT },
	};
	static const struct pts_field traffic[] = {
		{ NULL, "MPI point-to-point" },
		{ NULL, "messages", PTS_STYLE_COUNT },
		{ NULL, "bytes", PTS_STYLE_BYTES },
		{ NULL, "in flight", PTS_STYLE_COUNT },
		{ NULL, "bandwidth then", PTS_STYLE_COUNT },
	};
	static const struct pts_field losses[] = {
		{ NULL, "Loss" },
		{ NULL, "reason", PTS_STYLE_NAME },
		{ NULL, "interface" },
		{ NULL, "packets", PTS_STYLE_COUNT },
		{ NULL, "stalled", PTS_STYLE_DURATION },
	};
	int rc = PTS_NODES_LIST(scope, interfaces_sql, interfaces, PTS_NODES_USUAL_ROWS,
				"interfaces", err);

	rc = rc ?: PTS_NODES_LIST(scope, traffic_sql, traffic, 0, NULL, err);
	return rc ?: PTS_NODES_LIST(scope, losses_sql, losses, 5, NULL, err);
}

static int show_ranks(const struct pts_scope *scope, struct pts_err *err)
{
	static const struct pts_field fields[] = {
		{ NULL, "Sockets of rank", PTS_STYLE_COUNT },
		BOTH_WAYS,
		{ NULL, "resent", PTS_STYLE_COUNT },
		{ NULL, "stalled", PTS_STYLE_DURATION },
	};

	return PTS_NODES_LIST(scope, sockets_sql, fields, PTS_NODES_USUAL_ROWS, "ranks", err);
}

const struct pts_node_section pts_nodes_network = { show_node, show_ranks,
						    "node_traffic net_losses" };
