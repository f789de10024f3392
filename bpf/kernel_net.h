/* The fields of the network stack that the programs read; see bpf/kernel.h. */
#ifndef PTS_BPF_KERNEL_NET_H
#define PTS_BPF_KERNEL_NET_H

#include "bpf/kernel.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct net {
	struct ns_common ns;
};

typedef struct {
	struct net *net;
} possible_net_t;

struct net_device {
	char name[16];
	possible_net_t nd_net;
};

struct dst_entry {
	struct net_device *dev;
};

struct sock_common {
	unsigned short skc_family;
	possible_net_t skc_net;
};

struct sock {
	struct sock_common __sk_common;
	struct dst_entry *sk_dst_cache;
};

struct inet_connection_sock {
	__u8 icsk_ca_state : 5;
};

struct tcp_sock {
	__u32 segs_in, segs_out, rcv_tstamp;
};

struct tcp_skb_cb {
	__u16 tcp_gso_segs;
};

struct sk_buff {
	struct net_device *dev;
	struct sock *sk;
	char cb[48];
	__u16 protocol;
};

#pragma clang attribute pop

#endif
