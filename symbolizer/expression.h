/* The DWARF expressions of call frame information. libdw parses them but does not run them. */
#ifndef PTS_SYMBOLIZER_EXPRESSION_H
#define PTS_SYMBOLIZER_EXPRESSION_H

#include "symbolizer/walk.h"

/* Yields the top of the expression's stack. Sets walk->missing if it lacks a word. */
bool pts_expression_evaluate(struct pts_walk *walk, const Dwarf_Op *ops, size_t count, uint64_t cfa,
			     uint64_t *out);

#endif
