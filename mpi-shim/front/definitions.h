/* Finds the function that a caller would have reached, had the front not been loaded. */
#ifndef PTS_SHIM_FRONT_DEFINITIONS_H
#define PTS_SHIM_FRONT_DEFINITIONS_H

#include <stdbool.h>
#include <stdint.h>

struct pts_definition {
	void *address; /* NULL if no library has the name. */
	bool global;
	bool for_all_callers; /* Else callers in other scopes may reach another library. */
};

/* caller is an address in the calling code, or 0. */
struct pts_definition pts_definition_find(const char *name, uintptr_t caller);
/* A handle for the library at address, which keeps it loaded; NULL for the program and the front.
 */
void *pts_library_open(uintptr_t address);

#endif
