/*
 * Reads a thread's perf events at its sample. The agent opens them on the thread itself, so the
 * kernel keeps other tasks out of them, and refuses to read them while another task runs.
 */
#ifndef PTS_BPF_COUNTS_H
#define PTS_BPF_COUNTS_H

#include "bpf/job.h"

/* The loader sets the sizes of both. A slot is a run of pts_settings.counters entries. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} pts_events SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, __u32); /* A tid. */
	__type(value, __u32);
} pts_event_slots SEC(".maps");

/* They are totals, so a record that finds no room loses no count. */
static __noinline void report_counts(struct pts_bpf_counts *counts, const struct pts_bpf_head *head)
{
	__u64 events = pts_settings.counters;

	if (!events || events > PTS_BPF_MAX_EVENTS)
		return;
	const __u32 *slot = bpf_map_lookup_elem(&pts_event_slots, &head->tid);

	if (!slot)
		return;
	counts->head = *head;
	counts->head.kind = PTS_BPF_COUNTS;
#pragma unroll
	for (__u64 i = 0; i < PTS_BPF_MAX_EVENTS; i++)
		if (i < events)
			bpf_perf_event_read_value(&pts_events, *slot * events + i,
						  (void *)&counts->events[i],
						  sizeof(counts->events[i]));
	emit(counts, sizeof(counts->head) + events * sizeof(counts->events[0]));
}

#endif
