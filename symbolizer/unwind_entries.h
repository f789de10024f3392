/* The bounds of functions as the unwind entries give them, which outlast stripping. */
#ifndef PTS_SYMBOLIZER_UNWIND_ENTRIES_H
#define PTS_SYMBOLIZER_UNWIND_ENTRIES_H

#include <libelf.h>

#include "symbolizer/ranges.h"

/* Fills an empty set and sorts it. Returns 0, or -ENOMEM and leaves it empty. */
PTS_MUST_CHECK int pts_unwind_entries_read(Elf *elf, struct pts_ranges *out);

#endif
