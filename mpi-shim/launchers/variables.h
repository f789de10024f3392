/* The environment that a process needs in order to be recorded. */
#ifndef PTS_SHIM_LAUNCHERS_VARIABLES_H
#define PTS_SHIM_LAUNCHERS_VARIABLES_H

#include <stdbool.h>

#define PTS_EXPORTED __attribute__((visibility("default")))
#define PTS_PRELOAD "LD_PRELOAD"
#define PTS_PRELOAD_IS PTS_PRELOAD "="

/* The names, ended by NULL. The first is LD_PRELOAD. */
extern const char *const pts_job_variables[];

/* The path by which this library was loaded. */
const char *pts_shim_path(void);
bool pts_names_shim(const char *preloads);
/* Gives the caller preloads with the shim at its end, unless it is there. NULL without memory. */
char *pts_with_shim(const char *preloads);
/* What follows prefix, or NULL if text does not start with it. */
const char *pts_after(const char *text, const char *prefix);
/* Gives the caller the text, or NULL without memory. */
__attribute__((format(printf, 1, 2))) char *pts_format(const char *format, ...);

#endif
