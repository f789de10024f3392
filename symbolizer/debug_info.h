/* What DWARF says of an address: the functions inlined there, and the lines. */
#ifndef PTS_SYMBOLIZER_DEBUG_INFO_H
#define PTS_SYMBOLIZER_DEBUG_INFO_H

#include "symbolizer/names.h"
#include "symbolizer/scope_names.h"

struct pts_debug_info;

/* Keep elf open. Leaves *out NULL if it has no DWARF. Returns 0 or -ENOMEM. */
PTS_MUST_CHECK int pts_debug_info_open(Elf *elf, const char *path, struct pts_debug_info **out);
void pts_debug_info_free(struct pts_debug_info *info); /* Accepts NULL. */

/*
 * As pts_names_lookup(), but returns 0 for an address that no unit covers, and the last place
 * may have no function. language is that of the last place.
 */
int pts_debug_info_lookup(struct pts_debug_info *info, uint64_t address,
			  struct pts_place places[PTS_MAX_INLINE_DEPTH],
			  enum pts_language *language);

#endif
