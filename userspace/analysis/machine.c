#include "analysis/machine.h"

#include <math.h>

struct pts_machine pts_machine_unknown(void)
{
	const struct pts_route route = { NAN, NAN, NAN, NAN, NAN };

	return (struct pts_machine){ .within = route,
				     .between = route,
				     .bsp_g = NAN,
				     .bsp_l = NAN,
				     .flop_rate = NAN,
				     .memory_bandwidth = NAN };
}

double pts_curve_at(const struct pts_curve *curve, double bytes)
{
	int upper = 1;

	if (!curve->count)
		return NAN;
	if (curve->count == 1 || bytes <= curve->points[0].bytes)
		return curve->points[0].seconds;
	while (upper + 1 < curve->count && curve->points[upper].bytes < bytes)
		upper++;

	const __auto_type low = curve->points[upper - 1];
	const __auto_type high = curve->points[upper];
	double slope = (high.seconds - low.seconds) / (high.bytes - low.bytes);

	if (bytes > high.bytes)
		slope = fmax(slope, 0);
	return high.seconds + slope * (bytes - high.bytes);
}

static double known_or(double value, double otherwise)
{
	return isnan(value) ? otherwise : value;
}

/* A message above the eager limit is announced and asked for before it is sent. */
static double fixed_time(const struct pts_route *route, double bytes, double eager_limit)
{
	return (bytes > eager_limit ? 3 : 1) * known_or(route->latency, 0) +
	       2 * known_or(route->overhead, 0);
}

static double wire_time(const struct pts_route *route, double bytes)
{
	return known_or(fmax(bytes - known_or(route->burst, 0), 0) / route->bandwidth, 0);
}

/*
 * What the figures do not explain of a measured time, such as copying, stays as it is on a slower
 * link and shrinks with a faster one.
 */
static double moved_time(double seconds, double bytes, const struct pts_route *from,
			 const struct pts_route *to)
{
	const double fixed = fixed_time(from, bytes, from->eager_limit);
	const double unexplained = seconds - fixed - wire_time(from, bytes);
	const double moved = fixed_time(to, bytes, to->eager_limit) + wire_time(to, bytes) +
			     unexplained * fmin(from->bandwidth / to->bandwidth, 1);

	return fmax(moved, fmin(seconds, fixed_time(to, 0, 0)));
}

/* A figure that was struck out has not changed, but for the burst, which is then none. */
static struct pts_route completed(struct pts_route route, const struct pts_route *before)
{
	route.latency = known_or(route.latency, before->latency);
	route.overhead = known_or(route.overhead, before->overhead);
	route.bandwidth = known_or(route.bandwidth, before->bandwidth);
	route.eager_limit = known_or(route.eager_limit, before->eager_limit);
	return route;
}

static void follow_route(struct pts_route *route, const struct pts_route *before)
{
	const struct pts_route now = completed(*route, before);

	for (int i = 0; i < route->one_way.count; i++) {
		__auto_type point = &route->one_way.points[i];

		point->seconds = moved_time(point->seconds, point->bytes, before, &now);
	}
}

static double slowdown(const struct pts_route *route, const struct pts_route *before, double bytes)
{
	const double was = pts_curve_at(&before->one_way, bytes);

	return was > 0 ? pts_curve_at(&route->one_way, bytes) / was : 1;
}

void pts_machine_follow(struct pts_machine *machine, const struct pts_machine *before)
{
	/* What all ranks do together goes at the pace of the network, if they used one. */
	const bool spans_nodes = before->between.one_way.count;
	const struct pts_route *now = spans_nodes ? &machine->between : &machine->within;
	const struct pts_route *was = spans_nodes ? &before->between : &before->within;

	follow_route(&machine->within, &before->within);
	follow_route(&machine->between, &before->between);
	if (!now->one_way.count)
		return;
	for (int kind = 0; kind < PTS_COLLECTIVES; kind++) {
		struct pts_curve *curve = &machine->collectives[kind];

		for (int i = 0; i < curve->count; i++)
			curve->points[i].seconds *= slowdown(now, was, curve->points[i].bytes);
	}
	machine->bsp_l *= slowdown(now, was, 0);
	machine->bsp_g *= known_or(was->bandwidth / now->bandwidth, 1);
}
