#include "analysis/mix.h"

#define MAX_PARTS 64

static bool is_same(const struct pts_ingredient *a, const struct pts_ingredient *b)
{
	return a->function == b->function && a->cause == b->cause && a->culprit == b->culprit &&
	       a->is_outside == b->is_outside;
}

/* The first of the smallest. The mix has parts. */
static struct pts_ingredient *smallest(const struct pts_mix *mix)
{
	struct pts_ingredient *place = mix->parts.items;
	double least = place->share;

	PTS_EACH(known, &mix->parts) {
		if (known->share < least) {
			place = known;
			least = known->share;
		}
	}
	return place;
}

bool pts_mix_add(struct pts_mix *mix, const struct pts_ingredient *part)
{
	const bool is_full = mix->parts.count == MAX_PARTS;

	mix->ns += part->share;
	PTS_EACH(known, &mix->parts) {
		if (is_same(known, part) && (is_full || known->path == part->path)) {
			known->share += part->share;
			return true;
		}
	}
	struct pts_ingredient *place = is_full ? smallest(mix) : PTS_PUSH(&mix->parts);

	if (!place)
		return false;
	mix->ns -= place->share;
	*place = *part;
	return true;
}

void pts_mix_limit(struct pts_mix *mix, double most_ns)
{
	if (mix->ns <= most_ns)
		return;
	PTS_EACH(part, &mix->parts)
		part->share *= most_ns / mix->ns;
	mix->ns = most_ns;
}
