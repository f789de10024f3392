/*
 * A rank that loses its CPU, or a connection that is first set up, makes a superstep a thousand
 * times longer. So the line goes through medians, and its errors count relative to them.
 */
#include "analysis/superstep_fit.h"

#include <math.h>
#include <stdlib.h>

#include "base/cleanup.h"

#define LEAST_SUPERSTEPS 3
#define LEAST_RANGE_OF_H 2
#define RESOLUTION_S 1e-8

void pts_superstep_fit_add(struct pts_superstep_fit *fit, double h, double seconds_beyond_w)
{
	int index = h < 1	 ? 0
		    : h < 0x1p62 ? 64 - __builtin_clzll((uint64_t)h)
				 : PTS_FIT_CLASSES - 1;
	struct pts_fit_class *class = &fit->classes[index];

	if (class->seen++ & ((INT64_C(1) << class->halvings) - 1))
		return;
	if (class->kept == PTS_FIT_KEPT) {
		class->kept /= 2;
		class->halvings++;
		for (int i = 0; i < class->kept; i++) {
			class->bytes[i] = class->bytes[2L * i];
			class->seconds[i] = class->seconds[2L * i];
		}
	}
	class->bytes[class->kept] = h;
	class->seconds[class->kept++] = seconds_beyond_w;
}

static int ascending(const void *a, const void *b)
{
	double first = *(const double *)a, second = *(const double *)b;

	return (first > second) - (first < second);
}

static double median(double *values, int count)
{
	qsort(values, (size_t)count, sizeof(*values), ascending);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* For least squares. */
struct sums {
	double weight, x, y, xx, xy;
	int64_t supersteps;
};

static void add_point(struct sums *sums, double h, double seconds, int64_t supersteps)
{
	double weight = fmin((double)supersteps, PTS_FIT_KEPT) / (seconds * seconds);

	sums->weight += weight;
	sums->x += weight * h;
	sums->y += weight * seconds;
	sums->xx += weight * h * h;
	sums->xy += weight * h * seconds;
	sums->supersteps += supersteps;
}

struct pts_bsp_costs pts_superstep_fit_solve(struct pts_superstep_fit *fit)
{
	struct sums all = { 0 }, small = { 0 };
	double least_h = INFINITY, most_h = 0;
	int64_t hidden = 0;

	for (size_t i = 0; i < PTS_COUNT(fit->classes); i++) {
		struct pts_fit_class *class = &fit->classes[i];

		if (!class->kept)
			continue;
		double h = median(class->bytes, class->kept);
		double seconds = median(class->seconds, class->kept);

		/* The rank with the longest computation had a head start. */
		if (seconds < RESOLUTION_S) {
			hidden += h <= PTS_SMALL_H ? class->seen : 0;
			continue;
		}
		add_point(h <= PTS_SMALL_H ? &small : &all, h, seconds, class->seen);
		least_h = fmin(least_h, h);
		most_h = fmax(most_h, h);
	}
	/* Among themselves the small ones tell nothing of g, so they enter as one point. */
	if (small.weight > 0) {
		all.weight += small.weight;
		all.x += small.x;
		all.y += small.y;
		all.xx += small.x * small.x / small.weight;
		all.xy += small.x * small.y / small.weight;
		all.supersteps += small.supersteps;
	}
	double g = (all.weight * all.xy - all.x * all.y) / (all.weight * all.xx - all.x * all.x);
	double l = (all.y - g * all.x) / all.weight;

	if (all.supersteps - small.supersteps >= LEAST_SUPERSTEPS &&
	    most_h >= LEAST_RANGE_OF_H * least_h && g > 0)
		return (struct pts_bsp_costs){ l < 0 ? all.xy / all.xx : g, fmax(l, 0),
					       all.supersteps };
	if (small.supersteps >= LEAST_SUPERSTEPS)
		return (struct pts_bsp_costs){ NAN, small.y / small.weight, small.supersteps };
	if (hidden >= LEAST_SUPERSTEPS)
		return (struct pts_bsp_costs){ NAN, 0, hidden };
	return (struct pts_bsp_costs){ NAN, NAN };
}
