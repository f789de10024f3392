#include "agent/pace.h"

#define LONGEST_LAUNCH_NS (60 * PTS_NS_PER_S)

void pts_pace_join(struct pts_pace *pace, int64_t now)
{
	if (pace->start < now - LONGEST_LAUNCH_NS || pace->start > now + LONGEST_LAUNCH_NS)
		pace->start = now;
}

unsigned pts_pace_factor(const struct pts_pace *pace, int64_t now)
{
	int64_t steps = pace->thin_after_ns > 0 ? (now - pace->start) / pace->thin_after_ns : 0;
	unsigned factor = 1;

	while (factor <= steps && factor < PTS_PACE_MAX_FACTOR)
		factor *= 2;
	return factor;
}

bool pts_pace_is_due(const struct pts_pace *pace, int64_t interval_ns, int64_t previous,
		     int64_t now)
{
	int64_t thinned = interval_ns * pts_pace_factor(pace, now);

	return now / thinned != previous / thinned;
}

int64_t pts_pace_thinned_age_ns(const struct pts_pace *pace, int64_t now)
{
	int64_t age = now > pace->start ? now - pace->start : 0, thinned = 0;

	for (unsigned factor = pts_pace_factor(pace, now); factor > 1; factor /= 2) {
		int64_t since = pace->thin_after_ns * (factor / 2);

		thinned += (age - since) / factor;
		age = since;
	}
	return thinned + age;
}
