/* The eBPF sampler: starts the loader, and turns the kernel's records into rows. */
#ifndef PTS_AGENT_EBPF_H
#define PTS_AGENT_EBPF_H

#include "agent/stacks.h"
#include "agent/task_events.h"

struct pts_ebpf;

/* tasks and stacks outlive the sampler. */
PTS_MUST_CHECK int pts_ebpf_start(int rate_hz, struct pts_task_events *tasks,
				  struct pts_stacks *stacks, struct pts_ebpf **out,
				  struct pts_err *err);
void pts_ebpf_free(struct pts_ebpf *ebpf); /* Accepts NULL. */

/* Readable when the ring needs a drain ahead of time. */
int pts_ebpf_fd(const struct pts_ebpf *ebpf);
/* state_tls_offset is 0 for a process that is no rank. */
PTS_MUST_CHECK int pts_ebpf_follow(struct pts_ebpf *ebpf, int pidfd, int64_t state_tls_offset,
				   struct pts_err *err);
void pts_ebpf_drain(struct pts_ebpf *ebpf);
/* Adds the kernel's new losses to the log's. */
void pts_ebpf_count_losses(struct pts_ebpf *ebpf);

#endif
