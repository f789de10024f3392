/* Turns a linker's symbol into the name that the programmer wrote. */
#ifndef PTS_SYMBOLIZER_DEMANGLE_H
#define PTS_SYMBOLIZER_DEMANGLE_H

#include <stdbool.h>

/*
 * Qualified, without parameters, version or the suffixes of a compiler's clones. fortran allows
 * the changes that would spoil a C name. The caller frees the result; NULL without memory.
 */
char *pts_demangle(const char *symbol, bool fortran);

#endif
