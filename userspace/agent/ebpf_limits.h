/* What the eBPF sampler cannot see: on this kernel, or as this user. */
#ifndef PTS_AGENT_EBPF_LIMITS_H
#define PTS_AGENT_EBPF_LIMITS_H

#include "agent/processes.h"
#include "bpf/records.h"

/* gaps is of enum pts_bpf_gap. */
void pts_ebpf_note_gaps(struct pts_node_log *log, uint32_t gaps);
/*
 * The process of a withheld sample. The side band takes a process for ended when it execs a setuid
 * program, and misses its children, so they are added here. NULL without memory.
 */
struct pts_process *pts_ebpf_withheld_process(struct pts_processes *all,
					      const struct pts_bpf_sample *sample, int64_t time);
/* Whether that has happened to a process that root may read. known may be NULL. */
bool pts_ebpf_has_escaped(const struct pts_process *known, const struct pts_bpf_sample *sample,
			  int64_t time);

#endif
