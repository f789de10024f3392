/* The interfaces and TCP of the agent's network namespace. */
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sys/socket.h>

#include "agent/stats_collectors.h"

#define BYTES_PER_MEGABIT 125000
#define NOMINAL_MEGABITS 10000 /* What veth and tun report, whatever lies behind them. */

enum field {
	RX_BYTES,
	RX_PACKETS,
	RX_ERRORS,
	RX_DROPS,
	TX_BYTES = 8,
	TX_PACKETS,
	TX_ERRORS,
	TX_DROPS,
	FIELDS
};

struct interface {
	bool is_known;
	bool is_outlet;	   /* Neither loopback, nor on top of another that counts its bytes too. */
	int64_t link_rate; /* Bytes a second, or 0. */
	int64_t sent, received;
};

static bool has_entry(struct pts_stats_source *source, const char *name, const char *prefix)
{
	PTS_EACH_NAME(entry, pts_stats_list(source, "/sys/class/net/%s", name))
		if (!strncmp(entry, prefix, strlen(prefix)))
			return true;
	return false;
}

/* Asking for the speed takes a lock of the whole network stack, so it is done once. */
static void get_to_know(struct pts_stats_source *source, const char *name,
			struct interface *interface)
{
	int megabits = atoi(pts_stats_read_once(source, "/sys/class/net/%s/speed", name));
	bool is_stacked = has_entry(source, name, "lower_");

	if (megabits == NOMINAL_MEGABITS && !is_stacked && !has_entry(source, name, "device"))
		megabits = 0;
	interface->is_known = true;
	interface->is_outlet = strcmp(name, "lo") != 0 && !is_stacked;
	interface->link_rate = megabits > 0 ? (int64_t)megabits * BYTES_PER_MEGABIT : 0;
	pts_stats_limit(source, PTS_METRIC_NET_TX_BYTES, name, interface->link_rate);
	pts_stats_limit(source, PTS_METRIC_NET_RX_BYTES, name, interface->link_rate);
}

static void collect_interface(struct pts_stats_source *source, const char *name,
			      const int64_t *fields)
{
	struct interface *interface =
		pts_table_obtain(&source->interfaces, name, strlen(name), sizeof(*interface), NULL);

	if (!interface || fields[TX_DROPS] < 0)
		return;
	if (!interface->is_known)
		get_to_know(source, name, interface);
	else if (interface->is_outlet && fields[TX_BYTES] >= interface->sent &&
		 fields[RX_BYTES] >= interface->received) {
		source->sent += fields[TX_BYTES] - interface->sent;
		source->received += fields[RX_BYTES] - interface->received;
	}
	interface->sent = fields[TX_BYTES];
	interface->received = fields[RX_BYTES];
	pts_stats_put(source, PTS_METRIC_NET_TX_BYTES, name, fields[TX_BYTES], 1);
	pts_stats_put(source, PTS_METRIC_NET_RX_BYTES, name, fields[RX_BYTES], 1);
	pts_stats_put(source, PTS_METRIC_NET_TX_PACKETS, name, fields[TX_PACKETS], 1);
	pts_stats_put(source, PTS_METRIC_NET_RX_PACKETS, name, fields[RX_PACKETS], 1);
	pts_stats_put(source, PTS_METRIC_NET_DROPS, name, fields[RX_DROPS] + fields[TX_DROPS], 1);
	pts_stats_put(source, PTS_METRIC_NET_ERRORS, name, fields[RX_ERRORS] + fields[TX_ERRORS],
		      1);
}

void pts_collect_interfaces(struct pts_stats_source *source)
{
	/* A copy, as a new interface has further files read. */
	PTS_AUTO(memory) char *text = strdup(pts_stats_read(source, "/proc/net/dev"));

	if (!text || !*text) {
		pts_series_lack(source->series, "network", "/proc/net/dev cannot be read");
		return;
	}
	PTS_EACH_LINE(line, text) {
		const char *start = line + strspn(line, " ");
		size_t length = strcspn(start, ":\n");
		char name[IF_NAMESIZE] = "";
		int64_t fields[FIELDS];

		if (start[length] != ':' || length >= sizeof(name))
			continue;
		memcpy(name, start, length);
		pts_stats_numbers(start + length + 1, fields, FIELDS);
		collect_interface(source, name, fields);
	}
	pts_stats_put(source, PTS_METRIC_NODE_TX_BYTES, "", source->sent, 1);
	pts_stats_put(source, PTS_METRIC_NODE_RX_BYTES, "", source->received, 1);
}

/* In /proc/net/netstat a line of names precedes a line of values. -1 if name is not there. */
static int64_t netstat_field(const char *names, const char *name)
{
	const char *value = pts_next_line(names);

	for (size_t length; (length = strcspn(names, " \n")) && *value;) {
		if (length == strlen(name) && !memcmp(names, name, length))
			return strtoll(value, NULL, 10);
		names += length + (names[length] == ' ');
		value += strcspn(value, " ");
		value += *value == ' ';
	}
	return -1;
}

static void collect_tcp_repairs(struct pts_stats_source *source)
{
	const char *names = strstr(pts_stats_read(source, "/proc/net/netstat"), "TcpExt:") ?: "";
	int64_t recoveries =
		netstat_field(names, "TCPSackRecovery") + netstat_field(names, "TCPRenoRecovery");

	pts_stats_put(source, PTS_METRIC_TCP_TIMEOUTS, "", netstat_field(names, "TCPTimeouts"), 1);
	pts_stats_put(source, PTS_METRIC_TCP_PROBES, "", netstat_field(names, "TCPLossProbes"), 1);
	pts_stats_put(source, PTS_METRIC_TCP_RECOVERIES, "", recoveries, 1);
}

void pts_collect_tcp(struct pts_stats_source *source)
{
	enum {
		IN_SEGMENTS = 10,
		OUT_SEGMENTS,
		RETRANSMITS,
		TCP_FIELDS
	};
	const char *titles = strstr(pts_stats_read(source, "/proc/net/snmp"), "Tcp:");
	int64_t fields[TCP_FIELDS];

	if (!titles) {
		pts_series_lack(source->series, "TCP", "/proc/net/snmp cannot be read");
		return;
	}
	pts_stats_numbers(pts_next_line(titles), fields, TCP_FIELDS);
	pts_stats_put(source, PTS_METRIC_TCP_RECEIVED, "", fields[IN_SEGMENTS], 1);
	pts_stats_put(source, PTS_METRIC_TCP_SENT, "", fields[OUT_SEGMENTS], 1);
	pts_stats_put(source, PTS_METRIC_TCP_RETRANSMITS, "", fields[RETRANSMITS], 1);
	collect_tcp_repairs(source);
}

/* NULL unless it is there, with at least that size. */
static struct rtattr *find_attribute(struct rtattr *first, size_t length, int type, size_t size)
{
	int left = (int)length;

	for (struct rtattr *at = first; RTA_OK(at, left); at = RTA_NEXT(at, left))
		if ((at->rta_type & NLA_TYPE_MASK) == type && RTA_PAYLOAD(at) >= size)
			return at;
	return NULL;
}

/* The bytes a second to which a token bucket filter limits, or 0 for any other discipline. */
static int64_t shaped_rate(struct rtattr *first, size_t length)
{
	struct rtattr *kind = find_attribute(first, length, TCA_KIND, sizeof("tbf"));
	struct rtattr *options = find_attribute(first, length, TCA_OPTIONS, 0);
	struct tc_tbf_qopt narrow = { 0 };
	int64_t wide = 0;

	if (!kind || !options || memcmp(RTA_DATA(kind), "tbf", sizeof("tbf")) != 0)
		return 0;
	struct rtattr *found = find_attribute(RTA_DATA(options), RTA_PAYLOAD(options),
					      TCA_TBF_PARMS, sizeof(narrow));

	if (found)
		memcpy(&narrow, RTA_DATA(found), sizeof(narrow));
	found = find_attribute(RTA_DATA(options), RTA_PAYLOAD(options), TCA_TBF_RATE64,
			       sizeof(wide));
	if (found)
		memcpy(&wide, RTA_DATA(found), sizeof(wide));
	return wide ?: narrow.rate.rate;
}

static void collect_queue(struct pts_stats_source *source, struct nlmsghdr *message)
{
	const struct tcmsg *queue = NLMSG_DATA(message);
	char name[IF_NAMESIZE];
	struct tc_stats counts;

	if (queue->tcm_parent != TC_H_ROOT)
		return;
	struct rtattr *found =
		find_attribute(TCA_RTA(queue), TCA_PAYLOAD(message), TCA_STATS, sizeof(counts));
	int64_t rate = shaped_rate(TCA_RTA(queue), TCA_PAYLOAD(message));

	if (!found || !if_indextoname(queue->tcm_ifindex, name))
		return;
	const struct interface *interface = pts_table_find(&source->interfaces, name, strlen(name));

	memcpy(&counts, RTA_DATA(found), sizeof(counts));
	pts_stats_put(source, PTS_METRIC_NET_QUEUE_DROPS, name, counts.drops, 1);
	if (interface && (!interface->link_rate || rate < interface->link_rate))
		pts_stats_limit(source, PTS_METRIC_NET_TX_BYTES, name, rate);
}

void pts_collect_queues(struct pts_stats_source *source)
{
	const struct {
		struct nlmsghdr header;
		struct tcmsg any;
	} request = { { sizeof(request), RTM_GETQDISC, NLM_F_REQUEST | NLM_F_DUMP } };
	struct nlmsghdr reply[32768 / sizeof(struct nlmsghdr)];
	PTS_AUTO(fd) int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);

	if (fd < 0 || send(fd, &request, sizeof(request), 0) < 0) {
		pts_series_lack(source->series, "rate limits", "netlink refuses: %m");
		return;
	}
	/* The kernel makes each part of its answer as it is asked for it. */
	for (ssize_t left; (left = recv(fd, reply, sizeof(reply), MSG_DONTWAIT)) > 0;)
		for (struct nlmsghdr *at = reply; NLMSG_OK(at, left); at = NLMSG_NEXT(at, left))
			if (at->nlmsg_type == RTM_NEWQDISC)
				collect_queue(source, at);
}
