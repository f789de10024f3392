/* Picks the names that a mistyped one most resembles. */
#ifndef PTS_COUNTERS_NEAREST_H
#define PTS_COUNTERS_NEAREST_H

#include "counters/plan.h"

#define PTS_NEAREST_NAMES 3

/* All zeros but for wanted is an empty one. */
struct pts_nearest {
	const char *wanted;
	bool keeps_case;
	size_t count;
	struct {
		char name[PTS_NAME_SIZE];
		size_t distance;
	} best[PTS_NEAREST_NAMES + 1]; /* The last is room for a newcomer. */
	char text[PTS_NEAREST_NAMES * (PTS_NAME_SIZE + 2)];
};

/* Of equally near ones, the earlier offer wins. */
void pts_nearest_offer(struct pts_nearest *nearest, const char *name);
/* "a, b, c", in lower case unless it keeps_case. */
const char *pts_nearest_text(struct pts_nearest *nearest);

#endif
