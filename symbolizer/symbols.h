/* The functions in an object's ELF symbol tables. */
#ifndef PTS_SYMBOLIZER_SYMBOLS_H
#define PTS_SYMBOLIZER_SYMBOLS_H

#include <libelf.h>
#include <stdbool.h>

#include "symbolizer/ranges.h"

struct pts_symbol {
	const char *name; /* As in the file, which must stay open. */
	uint64_t start, size;
	uint64_t section_end;
	bool exported;
	bool is_indirect;   /* Its code only picks the function that is called. */
	bool in_full_table; /* Its table lists local functions too. */
};

/* All zeros is an empty set. */
struct pts_symbols {
	PTS_ARRAY(struct pts_symbol) list;
	struct pts_ranges ranges;
	bool fortran; /* The object was compiled from Fortran, at least in part. */
};

/* Accepts NULL. Both return 0 or -ENOMEM. */
PTS_MUST_CHECK int pts_symbols_add(struct pts_symbols *symbols, Elf *elf);
/* Picks among aliases, and bounds the symbols without a size by the unwind entries. */
PTS_MUST_CHECK int pts_symbols_finish(struct pts_symbols *symbols,
				      const struct pts_ranges *unwind_entries);
/* The symbol that covers the address, or NULL: never the nearest. */
const char *pts_symbols_find(const struct pts_symbols *symbols, uint64_t address);
void pts_symbols_clear(struct pts_symbols *symbols);

#endif
