/*
 * Fits rest = max(after, flight - head start) to the calls of each class. Which of the two bounds a
 * call depends on the figures, so they are found in turns. Means keep the class's total time.
 */
#include <sys/param.h>

#include "analysis/replay_own.h"

#define TURNS 2
/* A class of so many calls also has a spread, and stalls: calls that take this many times its mean.
 */
#define LEAST_CALLS 64
#define STALL 4
#define LATENCY_SAMPLES 256

struct sums {
	double flight, flights, after, afters;
	float shortest;
	double deviation, time; /* Of the calls from the model, and in it. */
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

static void fit_prices(struct pts_own_machine *own, struct sums *sums, bool is_first)
{
	for (int turn = 0; turn < TURNS; turn++) {
		sum_classes(own, sums, is_first && turn == 0);
		for (size_t i = 1; i < own->script.prices.count; i++)
			set_price(&own->script.prices.items[i], &sums[i]);
	}
}

static float modelled(const struct pts_price *price, const struct pts_own_sample *sample)
{
	return price->after + MAX(price->lag - sample->head_start, 0);
}

static bool is_common(const struct sums *all, int32_t class)
{
	return class && all[class].afters + all[class].flights >= LEAST_CALLS;
}

/* One rank's stall holds up the others. Spread over all of them, it would shrink by their number.
 */
static void set_stalls_aside(struct pts_own_machine *own, const struct sums *sums)
{
	for (size_t mark = 0; mark < own->samples.count; mark++) {
		struct pts_own_sample *sample = &own->samples.items[mark];
		int32_t class = own->script.price_of.items[mark];
		const struct pts_price *price = &own->script.prices.items[class];

		if (is_common(sums, class) && sample->rest > STALL * (price->lag + price->after)) {
			own->legs.items[mark].stall = sample->rest - modelled(price, sample);
			sample->rest = modelled(price, sample);
		}
	}
}

static bool toss_coin(uint64_t seed)
{
	const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);

	seed *= odd;
	return (seed ^ seed >> 32) * odd >> 63;
}

/*
 * Ranks in step go at the pace of whichever is slower each time, so means alone run too fast. A
 * large message varies with its link, for both ends alike, and needs none.
 */
static void draw_jitter(struct pts_own_machine *own, struct sums *sums)
{
	const int32_t *classes = own->script.price_of.items;

	for (size_t mark = 0; mark < own->samples.count; mark++) {
		const struct pts_own_sample *sample = &own->samples.items[mark];
		float time = modelled(&own->script.prices.items[classes[mark]], sample);

		sums[classes[mark]].deviation += fabsf(sample->rest - time);
		sums[classes[mark]].time += time;
	}
	for (size_t mark = 0; mark < own->samples.count; mark++) {
		const struct sums *of_class = &sums[classes[mark]];
		double share = MIN(of_class->deviation / MAX(of_class->time, 1), 1);

		if (is_common(sums, classes[mark]) &&
		    own->script.prices.items[classes[mark]].is_small)
			own->legs.items[mark].jitter = (float)(toss_coin(mark) ? share : -share);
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
	fit_prices(own, sums, true);
	set_stalls_aside(own, sums);
	fit_prices(own, sums, false);
	draw_jitter(own, sums);
	for (enum pts_reach reach = PTS_WITHIN; reach < PTS_REACHES; reach++)
		if (own->routes[reach].is_used)
			fit_latency(own, reach);
	return true;
}
