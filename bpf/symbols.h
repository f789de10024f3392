/* Kernel addresses never leave the kernel: each gets an id, and its function's name is emitted. */
#ifndef PTS_BPF_SYMBOLS_H
#define PTS_BPF_SYMBOLS_H

#include "bpf/job.h"

#define MAX_KERNEL_SYMBOLS 32768

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_KERNEL_SYMBOLS);
	__type(key, __u64);
	__type(value, __u32);
} pts_symbol_ids SEC(".maps");

__u32 pts_last_symbol_id;

static __always_inline __u32 introduce_kernel_address(__u64 address, __u32 limit)
{
	static const char format[] = "%ps";
	struct pts_bpf_kernel_symbol record = { .kind = PTS_BPF_KERNEL_SYMBOL };

	if (pts_settings.gaps & PTS_BPF_NO_KERNEL_NAMES || pts_last_symbol_id >= limit)
		return 0;
	bpf_snprintf(record.name, sizeof(record.name), format, &address, sizeof(address));
	if (!record.name[0] || record.name[0] == '0')
		return 0; /* No symbol: the text is the address itself. */
	record.id = __sync_fetch_and_add(&pts_last_symbol_id, 1) + 1;
	if (!emit(&record, sizeof(record)))
		return 0;
	/* If another CPU was first, both ids name the same function. */
	bpf_map_update_elem(&pts_symbol_ids, &address, &record.id, BPF_NOEXIST);
	return record.id;
}

/* 0 if it has no name, or is new when limit ids have been given out. */
static __always_inline __u32 kernel_symbol_id(__u64 address, __u32 limit)
{
	__u32 *id = bpf_map_lookup_elem(&pts_symbol_ids, &address);

	return id ? *id : introduce_kernel_address(address, limit);
}

#endif
