/*
 * The nesting of functions, inlined calls, classes and modules in DWARF units. libdw finds a scope
 * or a parent only by reading the unit again, so each unit is read once, when first needed.
 */
#ifndef PTS_SYMBOLIZER_SCOPES_H
#define PTS_SYMBOLIZER_SCOPES_H

#include <elfutils/libdw.h>

#include "base/table.h"
#include "symbolizer/ranges.h"

#define PTS_NO_SCOPE UINT32_MAX

struct pts_code_scope {
	Dwarf_Die die;
	uint32_t parent; /* An index into the unit's list, or PTS_NO_SCOPE. */
	int tag;
};

struct pts_unit_scopes {
	PTS_ARRAY(struct pts_code_scope) list; /* In the order of the file. */
	struct pts_ranges code;
};

/* All zeros is an empty one. */
struct pts_scopes {
	struct pts_table units;
};

/* Adds the code ranges of an entry. Returns 0 or -ENOMEM. */
PTS_MUST_CHECK int pts_scopes_add_ranges(struct pts_ranges *ranges, Dwarf_Die *die, size_t value);

/* The scopes of the unit that holds the entry. NULL without memory. */
const struct pts_unit_scopes *pts_scopes_of_unit(struct pts_scopes *scopes, Dwarf_Die *die);
void pts_scopes_clear(struct pts_scopes *scopes);

/* These three return NULL if there is none. The first gives the innermost. */
struct pts_code_scope *pts_scopes_at(const struct pts_unit_scopes *unit, uint64_t address);
struct pts_code_scope *pts_scopes_find(const struct pts_unit_scopes *unit, const Dwarf_Die *die);
struct pts_code_scope *pts_scopes_parent(const struct pts_unit_scopes *unit,
					 const struct pts_code_scope *scope);

#endif
