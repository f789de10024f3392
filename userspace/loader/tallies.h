/* Takes the sums about the node out of the programs' maps. */
#ifndef PTS_LOADER_TALLIES_H
#define PTS_LOADER_TALLIES_H

#include <stdbool.h>

#include "loader/protocol.h"

/* By the kernel's number; empty where it has none. */
struct pts_drop_reasons {
	char names[256][PTS_DROP_REASON_SIZE];
};

struct pts_tallies {
	int choice_fd, sheet_fds[2];
	uint32_t sheet; /* The one that the programs write. */
	struct pts_drop_reasons drop_reasons;
};

PTS_MUST_CHECK int pts_tallies_take(struct pts_tallies *tallies, bool is_first,
				    struct pts_loader_tallies *out, struct pts_err *err);

#endif
