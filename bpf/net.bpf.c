/* The job's traffic through sockets, and the packets that the node's network namespace loses. */
#include <bpf/bpf_endian.h>

#include "bpf/kernel_net.h"
#include "bpf/usage.h"

#define AF_INET 2
#define AF_INET6 10
#define ETH_P_IP 0x0800
#define ETH_P_IPV6 0x86dd
#define MSG_PEEK 2
#define TCP_CA_RECOVERY 3
/* For a call whose bytes alone are counted. Timing it would add a third. */
#define BRIEF_TRANSFER_NS (UNTIMED_NS + 100)
#define ONE_SEGMENT_BYTES 1400

/* A TCP socket, as of its last use by the job. */
struct connection {
	__u32 pid;
	__u32 segments_out, segments_in;
	__u64 active_at;
};

struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct connection);
} pts_connections SEC(".maps");

static __always_inline void count_segments(struct sock *socket, struct thread *thread)
{
	struct tcp_sock *tcp = bpf_skc_to_tcp_sock(socket);

	if (!tcp)
		return;
	struct connection *last =
		bpf_sk_storage_get(&pts_connections, socket, NULL, BPF_SK_STORAGE_GET_F_CREATE);

	if (!last)
		return;
	struct connection before = *last;
	struct connection now = { thread->pid, tcp->segs_out, tcp->segs_in, bpf_jiffies64() };

	*last = now;
	thread->watch.totals[PTS_BPF_SENT_PACKETS] += now.segments_out - before.segments_out;
	thread->watch.totals[PTS_BPF_RECEIVED_PACKETS] += now.segments_in - before.segments_in;
}

/*
 * A socket's segments are totals, so the next look makes up for those that were skipped. Only small
 * calls in the last look's jiffy are, which leaves few segments unseen and active_at exact.
 */
static __always_inline bool skips_look(struct thread *thread, struct socket_look *last,
				       struct sock *socket, int bytes)
{
	const struct socket_look now = { (__u64)socket, bpf_jiffies64() };

	if (thread->thrift.sheds && bytes <= ONE_SEGMENT_BYTES && last->socket == now.socket &&
	    last->jiffy == now.jiffy && ++last->skipped < EVENTS_PER_LOOK)
		return true;
	last->socket = now.socket;
	last->jiffy = now.jiffy;
	last->skipped = 0;
	return false;
}

static __always_inline int count_transfer(struct sock *socket, int bytes, int counter)
{
	__u16 family = socket->__sk_common.skc_family;

	if (bytes <= 0 || (family != AF_INET && family != AF_INET6))
		return 0;
	struct thread *thread = find_thread(bpf_get_current_task_btf());

	if (!thread)
		return 0;
	struct watch *watch = &thread->watch;

	note_access(watch, access_to_current());
	owe(&thread->thrift, BRIEF_TRANSFER_NS);
	if (!may_count_bytes(watch))
		return 0;
	watch->totals[counter] += bytes;
	if (skips_look(thread, counter == PTS_BPF_SENT_BYTES ? &watch->sending : &watch->receiving,
		       socket, bytes))
		return 0;
	__u64 start = bpf_ktime_get_ns();

	count_segments(socket, thread);
	pay(&thread->thrift, cost_since(start), start);
	return 0;
}

SEC("tp_btf/sock_send_length")
int BPF_PROG(pts_on_send, struct sock *socket, int bytes)
{
	return count_transfer(socket, bytes, PTS_BPF_SENT_BYTES);
}

SEC("tp_btf/sock_recv_length")
int BPF_PROG(pts_on_receive, struct sock *socket, int bytes, int flags)
{
	return flags & MSG_PEEK ? 0 : count_transfer(socket, bytes, PTS_BPF_RECEIVED_BYTES);
}

static __always_inline bool is_this_node(struct net *space)
{
	return BPF_CORE_READ(space, ns.inum) == pts_settings.net_namespace;
}

/* Since the last acknowledgement, transfer or retransmit, whichever was latest. */
static __always_inline __u64 standstill_ns(struct tcp_sock *tcp, struct connection *connection)
{
	__u64 now = bpf_jiffies64(), idle = now - connection->active_at;
	__u32 unanswered = (__u32)now - BPF_CORE_READ(tcp, rcv_tstamp);

	connection->active_at = now;
	return (unanswered < idle ? unanswered : idle) * pts_settings.jiffy_ns;
}

SEC("tp_btf/tcp_retransmit_skb")
int BPF_PROG(pts_on_retransmit, struct sock *socket, struct sk_buff *packet)
{
	CHARGE_THIS_PROGRAM;

	if (!is_this_node(socket->__sk_common.skc_net.net))
		return 0;
	struct connection *connection = bpf_sk_storage_get(&pts_connections, socket, NULL, 0);
	struct inet_connection_sock *stream = (void *)socket;
	struct tcp_skb_cb *control = (void *)packet + bpf_core_field_offset(packet->cb);
	struct pts_bpf_tally_key key = {
		PTS_BPF_TALLY_RETRANSMIT,
		connection ? connection->pid : 0,
		BPF_CORE_READ_BITFIELD_PROBED(stream, icsk_ca_state) != TCP_CA_RECOVERY,
	};

	BPF_CORE_READ_STR_INTO(&key.name, socket, sk_dst_cache, dev, name);
	tally(&key, BPF_CORE_READ(control, tcp_gso_segs) ?: 1,
	      connection ? standstill_ns((void *)socket, connection) : 0);
	return 0;
}

SEC("tp_btf/kfree_skb")
int BPF_PROG(pts_on_drop, struct sk_buff *packet)
{
	struct pts_bpf_tally_key key = { PTS_BPF_TALLY_DROP };
	struct net_device *device = BPF_CORE_READ(packet, dev);
	__u16 protocol = packet->protocol;

	if (protocol != bpf_htons(ETH_P_IP) && protocol != bpf_htons(ETH_P_IPV6))
		return 0;
	CHARGE_THIS_PROGRAM;

	/* Inside TCP a packet has no device, or something else in that field. */
	if (is_this_node(BPF_CORE_READ(device, nd_net.net)))
		BPF_CORE_READ_STR_INTO(&key.name, device, name);
	else if (!is_this_node(BPF_CORE_READ(packet, sk, __sk_common.skc_net.net)))
		return 0;
	if (!(pts_settings.gaps & PTS_BPF_NO_DROP_REASONS))
		key.detail = ((volatile __u64 *)ctx)[2];
	tally(&key, 1, 0);
	return 0;
}
