/* The qualified name of a function in DWARF: the same for its inlined and its real copies. */
#ifndef PTS_SYMBOLIZER_SCOPE_NAMES_H
#define PTS_SYMBOLIZER_SCOPE_NAMES_H

#include "symbolizer/scopes.h"

enum pts_language {
	PTS_LANGUAGE_PLAIN, /* C and assembly: names have no scopes. */
	PTS_LANGUAGE_CXX,
	PTS_LANGUAGE_FORTRAN,
};

/* The entry that declares what this one is a copy or the definition of; else this one. */
Dwarf_Die pts_scope_declaration(Dwarf_Die *die);
enum pts_language pts_scope_language(Dwarf_Die *die);
/* The caller frees it. "" if the entry has no name, NULL without memory. */
char *pts_scope_name(struct pts_scopes *scopes, Dwarf_Die *die, enum pts_language language);

#endif
