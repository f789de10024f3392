#include "agent/ration.h"

#include <sys/param.h>

#define READINGS_AT_ONCE 800000
#define READINGS_PER_S 20
#define SWITCHES_PER_THINNED_S 200

/* A day has 1,520 thinned seconds, which makes 19.4, 12.1, 7.1 and 5.0 MB. */
static const struct {
	double at_start, per_thinned_s;
} rations[] = {
	[PTS_RATION_EVENTS] = { 8e6, 7500 },
	[PTS_RATION_SAMPLES] = { 3e6, 6000 },
	[PTS_RATION_COUNTS] = { 1e6, 4000 },
	[PTS_RATION_VISITS] = { 1.4e6, 2400 },
};

double pts_ration_bytes(enum pts_ration ration, const struct pts_pace *pace, int64_t now)
{
	return rations[ration].at_start +
	       rations[ration].per_thinned_s * pts_seconds(pts_pace_thinned_age_ns(pace, now));
}

int64_t pts_ration_readings(int64_t age_ns)
{
	return READINGS_AT_ONCE + age_ns / (PTS_NS_PER_S / READINGS_PER_S);
}

void pts_thinning_follow_pace(struct pts_thinning *thinning, const struct pts_pace *pace,
			      int64_t now)
{
	thinning->factor = MAX(thinning->factor, pts_pace_factor(pace, now));
}

void pts_thinning_review(struct pts_thinning *thinning, const struct pts_pace *pace, int64_t now,
			 double bytes_per_rank)
{
	double excess = bytes_per_rank - pts_ration_bytes(thinning->ration, pace, now);

	if (excess > 0 && excess > thinning->excess && thinning->factor < PTS_MAX_THINNING)
		thinning->factor *= 2;
	thinning->excess = excess;
}

uint64_t pts_ration_switches(const struct pts_pace *pace, int64_t now)
{
	return pts_pace_thinned_age_ns(pace, now) / (PTS_NS_PER_S / SWITCHES_PER_THINNED_S);
}
