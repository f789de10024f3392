/* What one thread records its regions and counters with. Nothing here locks or allocates. */
#ifndef PTS_SHIM_MARKERS_MARKER_H
#define PTS_SHIM_MARKERS_MARKER_H

#include "mpi-shim/markers/shared.h"

/* What a thread knows of a name. */
struct pts_marker_slot {
	union {
		void *block;
		struct pts_marker_visits *visits;
		struct pts_marker_values *values;
	};
	uint32_t open;	  /* Its frames on the stack. */
	uint32_t untimed; /* Its open visits that found the stack full. */
};

struct pts_marker {
	struct pts_marker_thread *shared;
	uint32_t number, tid;
	uint32_t depth;
	uint64_t untimed;   /* Of all slots. */
	uint64_t inherited; /* The parent's open visits, which a forked child may yet end. */
	uint64_t head, capacity;
	struct pts_marker *next_spare;
	uint16_t stack[PTS_MARKER_DEPTH];
	struct pts_marker_slot slots[PTS_MARKER_NAMES + 1];
};

/* The name's slot must have its block. */
void pts_marker_begin(struct pts_marker *marker, uint32_t name);
void pts_marker_count(struct pts_marker *marker, uint32_t name, double value);
/* Also ends what was begun within the region, and is still open. */
void pts_marker_end(struct pts_marker *marker, uint32_t name);
/* For a thread that ends. */
void pts_marker_end_all(struct pts_marker *marker);

#endif
