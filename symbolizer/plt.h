/* The linker's stubs for calls to other objects, which have no symbols of their own. */
#ifndef PTS_SYMBOLIZER_PLT_H
#define PTS_SYMBOLIZER_PLT_H

#include "symbolizer/symbols.h"

/* The symbol that the stub at the address leads to, or NULL if no stub is there. */
const char *pts_plt_target(Elf *elf, const struct pts_symbols *symbols, uint64_t address);

#endif
