/* The instructions at which calls of a function begin and end, where breakpoints can go. */
#ifndef PTS_SYMBOLIZER_PASSAGES_H
#define PTS_SYMBOLIZER_PASSAGES_H

#include "bpf/probes/shared.h"
#include "symbolizer/functions.h"
#include "symbolizer/image.h"

struct pts_passage {
	uint64_t address; /* As linked. */
	uint32_t role;	  /* Of enum pts_probe_role. */
};

/* All zeros is an empty one. */
struct pts_passages {
	PTS_ARRAY(struct pts_passage) list; /* The entries come first. */
	bool is_timed;			    /* Else some entry has PTS_PROBE_IS_UNTIMED. */
};

/*
 * Code that does not decode soundly, or has too many exits, gets only its entry. Fails, with cause
 * and cure, if even that cannot have a breakpoint. Free the list even then.
 */
PTS_MUST_CHECK int pts_passages_find(struct pts_image *image,
				     const struct pts_function_code *function, size_t most,
				     struct pts_passages *out, struct pts_err *err);

#endif
