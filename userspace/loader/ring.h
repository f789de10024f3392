/* The ring of records. It starts with room for one busy CPU, and grows with the job. */
#ifndef PTS_LOADER_RING_H
#define PTS_LOADER_RING_H

#include "loader/protocol.h"

struct pts_loader_ring {
	int fd; /* The one in use. */
	int holder_fd;
	uint32_t size, largest;
};

/* A power of two, with room for so many busy CPUs. */
uint32_t pts_loader_ring_size(int cpus, uint32_t rate_hz);

/* When this returns, no program writes to the former ring any more. */
PTS_MUST_CHECK int pts_loader_ring_grow(struct pts_loader_ring *ring, uint32_t size,
					struct pts_err *err);

#endif
