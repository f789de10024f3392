/*
 * The BPF ring buffer, read in place. libbpf's reader gives a record back as soon as its callback
 * returns; here records stay until the workers have finished with them.
 */
#ifndef PTS_AGENT_BPF_RING_H
#define PTS_AGENT_BPF_RING_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* All zeros is a closed one. */
struct pts_bpf_ring {
	uint64_t *consumer;
	const uint64_t *producer; /* The data starts a page further on. */
	size_t size, mapped;
	uint64_t position, end;
};

/* Does not take fd. */
PTS_MUST_CHECK int pts_bpf_ring_open(struct pts_bpf_ring *ring, int fd, struct pts_err *err);
void pts_bpf_ring_close(struct pts_bpf_ring *ring);

/* Starts a pass over the records that are there now. */
void pts_bpf_ring_begin(struct pts_bpf_ring *ring);
/* NULL at the end of the pass. The record is valid until it is given back. */
const void *pts_bpf_ring_next(struct pts_bpf_ring *ring, size_t *size);
void pts_bpf_ring_give_back(struct pts_bpf_ring *ring);

/* What a job asks of its ring. */
struct pts_ring_load {
	int ranks;
	uint64_t bytes; /* That wait in it, */
	int64_t ns;	/* and the time in which they came. */
};

/* The size that suits the load: a power of two, from size to largest. */
size_t pts_bpf_ring_fitting_size(size_t size, size_t largest, struct pts_ring_load load);

#endif
