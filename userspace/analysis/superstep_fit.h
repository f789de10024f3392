/* BSP's g and l from a run's own supersteps: what each took beyond its w, against its h. */
#ifndef PTS_ANALYSIS_SUPERSTEP_FIT_H
#define PTS_ANALYSIS_SUPERSTEP_FIT_H

#include <stdint.h>

/* Up to this h, a superstep shows l and next to nothing of g. */
#define PTS_SMALL_H 1024
#define PTS_FIT_CLASSES 64
#define PTS_FIT_KEPT 128

/* All zeros is an empty one. */
struct pts_superstep_fit {
	/* By the power of two of h. Each keeps an even selection of its supersteps. */
	struct pts_fit_class {
		int64_t seen;
		int kept, halvings;
		double bytes[PTS_FIT_KEPT], seconds[PTS_FIT_KEPT];
	} classes[PTS_FIT_CLASSES];
};

struct pts_bsp_costs {
	double g, l; /* Seconds a byte, and seconds. NAN where the run does not tell. */
	int64_t supersteps;
};

void pts_superstep_fit_add(struct pts_superstep_fit *fit, double h, double seconds_beyond_w);
/* Once, at the end. */
struct pts_bsp_costs pts_superstep_fit_solve(struct pts_superstep_fit *fit);

#endif
