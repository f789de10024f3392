/* How fast this process computes, and moves memory. Each takes about a tenth of a second. */
#ifndef PTS_GAUGE_SPEED_H
#define PTS_GAUGE_SPEED_H

#include <stddef.h>

double pts_gauge_flop_rate(void);
/* Bytes a second, over memory of at least 3 MiB, which has been written. */
double pts_gauge_memory_bandwidth(double *memory, size_t bytes);

#endif
