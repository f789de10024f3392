/* Sums that are about the node. The loader takes them away about once a second. */
#ifndef PTS_BPF_TALLIES_H
#define PTS_BPF_TALLIES_H

#include "bpf/job.h"

#define MAX_TALLIES 4096

volatile __u32 pts_sheet SEC(".data.sheet"); /* The map to write; the loader changes it. */

/* Two, so that the loader never frees an entry that a program is about to add to. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_TALLIES);
	__type(key, struct pts_bpf_tally_key);
	__type(value, struct pts_bpf_tally);
} pts_tallies_0 SEC(".maps"), pts_tallies_1 SEC(".maps");

static __noinline __attribute__((unused)) void tally(const struct pts_bpf_tally_key *key,
						     __u64 count, __u64 ns)
{
	void *sheet = pts_sheet ? (void *)&pts_tallies_1 : (void *)&pts_tallies_0;
	struct pts_bpf_tally *sum = bpf_map_lookup_elem(sheet, key);

	if (!sum) {
		bpf_map_update_elem(sheet, key, &(struct pts_bpf_tally){ 0 }, BPF_NOEXIST);
		sum = bpf_map_lookup_elem(sheet, key);
	}
	if (!sum) {
		__sync_fetch_and_add(&pts_losses.observations, 1);
		return;
	}
	__sync_fetch_and_add(&sum->count, count);
	__sync_fetch_and_add(&sum->ns, ns);
}

#endif
