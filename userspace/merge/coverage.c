#include "merge/coverage.h"

/*
 * Pools the older half in pairs. A call that began inside a pooled pair is taken to begin after
 * it, which can only matter to one with thousands of calls nested in it.
 */
static void make_room(struct pts_coverage *coverage)
{
	const size_t half = PTS_COVERAGE_DEPTH / 2, pairs = half / 2;
	struct pts_covered *recent = coverage->recent;

	for (size_t i = 0; i < pairs; i++) {
		int64_t end = recent[2 * i + 1].span.to;

		recent[i] = recent[2 * i];
		recent[i].span.to = end;
	}
	memmove(recent + pairs, recent + half, half * sizeof(*recent));
	coverage->count = pairs + half;
}

void pts_coverage_add(struct pts_coverage *coverage, struct pts_span call)
{
	if (call.from == call.to ||
	    (coverage->count && call.to < coverage->recent[coverage->count - 1].span.to))
		return;
	while (coverage->count && coverage->recent[coverage->count - 1].span.from >= call.from)
		coverage->total = coverage->recent[--coverage->count].before;
	if (coverage->count)
		call.from = pts_max(call.from, coverage->recent[coverage->count - 1].span.to);
	if (coverage->count == PTS_COVERAGE_DEPTH)
		make_room(coverage);
	coverage->recent[coverage->count++] = (struct pts_covered){ call, coverage->total };
	coverage->total += call.to - call.from;
}
