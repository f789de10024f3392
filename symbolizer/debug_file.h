/* Finds separate debug files on this machine. All return NULL if there is none that matches. */
#ifndef PTS_SYMBOLIZER_DEBUG_FILE_H
#define PTS_SYMBOLIZER_DEBUG_FILE_H

#include <elfutils/libdw.h>
#include <limits.h>

/* found receives the file's path. */
Elf *pts_debug_file_by_id(const char *build_id, char found[PATH_MAX]);
/* By the .gnu_debuglink section of the object at path. */
Elf *pts_debug_file_by_link(Elf *object, const char *path, char found[PATH_MAX]);
/* The file into which dwz moved what the debug file at path shares with others. */
Elf *pts_debug_file_shared(Dwarf *dwarf, const char *path);

#endif
