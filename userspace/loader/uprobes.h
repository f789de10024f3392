/* The kernel's breakpoints in one file of one process. They end with this process at the latest. */
#ifndef PTS_LOADER_UPROBES_H
#define PTS_LOADER_UPROBES_H

#include <stdbool.h>

#include "loader/probe_protocol.h"

#define PTS_ATTACH_UPROBE_MULTI 48 /* BPF_TRACE_UPROBE_MULTI, which older headers lack. */

struct pts_uprobe_program {
	int fd;
	/* One link holds all breakpoints, from Linux 6.6. Else each is a perf event. */
	bool is_for_links;
};

struct pts_uprobes;

/* Checks nothing of who may. Returns 0 or -errno. */
PTS_MUST_CHECK int pts_uprobes_set(struct pts_uprobe_program program, int file,
				   const struct pts_probe_request *request,
				   struct pts_uprobes **out);
/* Returns at once, though the kernel takes some 50 ms. Accepts NULL. */
void pts_uprobes_clear(struct pts_uprobes *uprobes);

#endif
