/*
 * Fits rest = max(after, flight - head start) to the calls of each class. Which of the two bounds a
 * call depends on the figures, so they are found in turns. Means keep the class's total time.
 */
#include <sys/param.h>

#include "analysis/replay_own.h"

#define TURNS 4
#define LATENCY_SAMPLES 256

struct sums {
	double flight, flights, after, afters;
	float shortest;
};

static void sum_classes(const struct pts_own_machine *own, struct sums *all, bool is_first)
{
	for (size_t i = 0; i < own->script.prices.count; i++)
		all[i] = (struct sums){ .shortest = INFINITY };
	for (size_t mark = 0; mark < own->samples.count; mark++) {
		const struct pts_own_sample *sample = &own->samples.items[mark];
		int32_t class = own->script.price_of.items[mark];
		struct sums *sums = &all[class];

		if (sample->head_start <
		    (is_first ? sample->rest : own->script.prices.items[class].lag)) {
			sums->flight += (double)sample->rest + sample->head_start;
			sums->flights++;
		} else {
			sums->after += sample->rest;
			sums->afters++;
		}
		sums->shortest = MIN(sums->shortest, sample->rest);
	}
}

static void set_price(struct pts_price *price, const struct sums *sums)
{
	price->after = sums->afters ? (float)(sums->after / sums->afters) : sums->shortest;
	price->lag = sums->flights ? (float)(sums->flight / sums->flights) - price->after : 0;
	if (price->lag <= 0) {
		price->lag = 0;
		price->after =
			(float)((sums->after + sums->flight) / (sums->afters + sums->flights));
	}
}

static int compare_floats(const void *a, const void *b)
{
	float first = *(const float *)a, second = *(const float *)b;

	return (first > second) - (first < second);
}

/* The lower quartile, since on a full link most small messages queue behind large ones. */
static void fit_latency(struct pts_own_machine *own, enum pts_reach reach)
{
	float found[LATENCY_SAMPLES];
	size_t count = 0;

	for (size_t mark = 0; mark < own->samples.count && count < PTS_COUNT(found); mark++) {
		const struct pts_price *price =
			&own->script.prices.items[own->script.price_of.items[mark]];

		if (price->hops > 0 && price->is_small && price->reach == reach &&
		    own->samples.items[mark].head_start == 0)
			found[count++] = own->samples.items[mark].rest / price->hops;
	}
	qsort(found, count, sizeof(*found), compare_floats);
	if (count)
		own->routes[reach].latency = found[count / 4];
}

bool pts_own_machine_fit(struct pts_own_machine *own)
{
	PTS_AUTO(memory) struct sums *sums = calloc(own->script.prices.count, sizeof(*sums));

	if (!sums)
		return false;
	for (int turn = 0; turn < TURNS; turn++) {
		sum_classes(own, sums, turn == 0);
		for (size_t i = 1; i < own->script.prices.count; i++)
			set_price(&own->script.prices.items[i], &sums[i]);
	}
	for (enum pts_reach reach = PTS_WITHIN; reach < PTS_REACHES; reach++)
		if (own->routes[reach].is_used)
			fit_latency(own, reach);
	return true;
}
