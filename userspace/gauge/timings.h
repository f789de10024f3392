/* Repeated timings of one thing. Each is kept, since a mean would follow every disturbance. */
#ifndef PTS_GAUGE_TIMINGS_H
#define PTS_GAUGE_TIMINGS_H

#include <stdbool.h>

#define PTS_MOST_TIMINGS 1001

struct pts_timings {
	int wanted;	 /* At most PTS_MOST_TIMINGS. */
	double deadline; /* After which it makes do with fewer, but not with none. */
	int count;
	double seconds[PTS_MOST_TIMINGS];
};

double pts_gauge_now(void);
/* Keeps the CPU, which would come back cold from a sleep. */
void pts_gauge_pause(double seconds);

bool pts_timings_want_more(const struct pts_timings *timings);
void pts_timings_add(struct pts_timings *timings, double seconds);
/* These need a timing, and sort them. */
double pts_timings_median(struct pts_timings *timings);
double pts_timings_least(struct pts_timings *timings);
double pts_timings_lower_quartile(struct pts_timings *timings);
/* The median of those within thrice the least. The others have waited for a CPU. */
double pts_timings_undisturbed(struct pts_timings *timings);

#endif
