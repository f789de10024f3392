/*
 * A rank that loses its CPU, or a connection that is first set up, makes a superstep a thousand
 * times longer. So the line goes through medians, and its errors count relative to them.
 */
#include "analysis/superstep_fit.h"

#include <math.h>
#include <stdlib.h>

#include "base/cleanup.h"

#define LEAST_IN_CLASS 3
/* Up to this h, a superstep shows l and next to nothing of g. */
#define SMALL_H 1024
#define LEAST_RANGE_OF_H 2
#define RESOLUTION_S 1e-7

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

struct pts_bsp_costs pts_superstep_fit_solve(struct pts_superstep_fit *fit)
{
	struct pts_bsp_costs costs = { NAN, NAN };
	double sum = 0, x = 0, y = 0, xx = 0, xy = 0, least_h = INFINITY, most_h = 0;
	double small_sum = 0, small_y = 0;

	for (size_t i = 0; i < PTS_COUNT(fit->classes); i++) {
		struct pts_fit_class *class = &fit->classes[i];

		if (class->kept < LEAST_IN_CLASS)
			continue;
		double h = median(class->bytes, class->kept);
		double seconds = fmax(median(class->seconds, class->kept), RESOLUTION_S);
		double weight = fmin((double)class->seen, PTS_FIT_KEPT) / (seconds * seconds);

		sum += weight;
		x += weight * h;
		y += weight * seconds;
		xx += weight * h * h;
		xy += weight * h * seconds;
		small_sum += h <= SMALL_H ? weight : 0;
		small_y += h <= SMALL_H ? weight * seconds : 0;
		least_h = fmin(least_h, h);
		most_h = fmax(most_h, h);
		costs.supersteps += class->seen;
	}
	double g = (sum * xy - x * y) / (sum * xx - x * x), l = (y - g * x) / sum;

	if (most_h > SMALL_H && most_h >= LEAST_RANGE_OF_H * least_h && g > 0) {
		costs.g = l < 0 ? xy / xx : g;
		costs.l = fmax(l, 0);
	} else if (small_sum > 0) {
		costs.l = small_y / small_sum;
	}
	return costs;
}
