/* The sections and keys of a machine file, for its reader and its writer. */
#ifndef PTS_ANALYSIS_MACHINE_KEYS_H
#define PTS_ANALYSIS_MACHINE_KEYS_H

#include <stddef.h>

#include "analysis/machine.h"
#include "base/quantity.h"

#define PTS_MACHINE_FORMAT 1
#define PTS_MACHINE_SECTIONS (7 + PTS_COLLECTIVES)
#define PTS_ROUTE_KEYS 5

struct pts_machine_key {
	const char *name; /* NULL ends a list. */
	enum pts_quantity kind;
	size_t offset; /* From the section's. Of an int for a count, else of a double. */
	const char *meaning;
};

enum pts_section_kind {
	PTS_SECTION_FIGURES,
	PTS_SECTION_CURVE,	 /* Lines of SIZE = TIME. */
	PTS_SECTION_ROUTE_CURVE, /* The same, and the basis: its route's figures as measured. */
};

struct pts_machine_section {
	const char *name;
	enum pts_section_kind kind;
	size_t offset; /* In struct pts_machine: of the keys' struct, the curve, or the route. */
	const struct pts_machine_key *keys;
};

extern const struct pts_machine_key pts_route_keys[PTS_ROUTE_KEYS + 1];
/* The first three are machine, within and between. */
extern const struct pts_machine_section pts_machine_sections[PTS_MACHINE_SECTIONS];

/* Of the curve of a section that has one. */
static inline size_t pts_section_curve_offset(const struct pts_machine_section *section)
{
	return section->offset +
	       (section->kind == PTS_SECTION_ROUTE_CURVE ? offsetof(struct pts_route, one_way) : 0);
}

#endif
