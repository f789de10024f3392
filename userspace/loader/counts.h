/* Hands the BPF programs perf events that the agent has opened, with its user's own rights. */
#ifndef PTS_LOADER_COUNTS_H
#define PTS_LOADER_COUNTS_H

#include "loader/protocol.h"

struct bpf_object;

struct pts_counts {
	int events_fd, slots_fd;
	uint32_t per_thread;
};

/* Before the object is loaded. Returns 0 or -errno. */
PTS_MUST_CHECK int pts_counts_make_room(struct bpf_object *object, uint32_t per_thread);
PTS_MUST_CHECK int pts_counts_add(const struct pts_counts *counts,
				  const struct pts_loader_count *request, int event_fd,
				  struct pts_err *err);
PTS_MUST_CHECK int pts_counts_remove(const struct pts_counts *counts,
				     const struct pts_loader_count *request, struct pts_err *err);

#endif
