/* Learns which pages of a thread's stack the unwinder needs beyond those that are always copied. */
#ifndef PTS_AGENT_WANTED_PAGES_H
#define PTS_AGENT_WANTED_PAGES_H

#include <stdbool.h>
#include <stdint.h>

#include "bpf/records.h"

/* All zeros is an empty one. */
struct pts_wanted_pages {
	struct pts_bpf_wanted wanted;
	unsigned next_slot; /* The oldest wish gives way to the newest. */
};

/*
 * Wishes for the window around missing, in a sample whose stack pointer was sp. Returns false if it
 * was wished for already.
 */
bool pts_wanted_pages_add(struct pts_wanted_pages *pages, uint64_t missing, uint64_t sp);

#endif
