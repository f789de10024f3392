/* Work that cannot fail, cut into parts that run side by side. */
#ifndef PTS_BASE_PARALLEL_H
#define PTS_BASE_PARALLEL_H

#include <stddef.h>

/* How many this process may run on. */
int pts_usable_cpus(void);

/*
 * Calls work once for each index below count, in any order, on as many threads as are of use and
 * can be had. Returns when all calls have.
 */
void pts_parallel_for(size_t count, void (*work)(void *context, size_t index), void *context);
/* The same, where each call is long enough to pay for a thread. */
void pts_parallel_tasks(size_t count, void (*work)(void *context, size_t index), void *context);

#endif
