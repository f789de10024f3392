/* Numbers the names of a process's regions and counters by their text, never by their address. */
#ifndef PTS_SHIM_MARKERS_NAMES_H
#define PTS_SHIM_MARKERS_NAMES_H

#include <stddef.h>

#include "mpi-shim/markers/shared.h"

/* From 1; 0 for a name that is not recorded. Locks only for a new one. Needs the memory. */
uint32_t pts_marker_names_find(const char *text, size_t size, bool is_counter);
/* Looks a known name up by its text, to show what that costs. */
uint32_t pts_marker_names_find_again(uint32_t number);
/* In the child of a fork. */
void pts_marker_names_forget(void);

#endif
