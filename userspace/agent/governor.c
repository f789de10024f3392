#include "agent/governor.h"

#include <math.h>
#include <sys/param.h>

/* Fewer say more of a chunk's header than of the events. */
#define TELLING_EVENTS 4096

void pts_governor_init(struct pts_governor *governor, const struct pts_settings *settings,
		       int64_t now)
{
	*governor = (struct pts_governor){
		.settings = *settings,
		.samples = { PTS_RATION_SAMPLES, 1 },
		.flushes = { PTS_RATION_COUNTS, 1 },
		.flushed = now,
	};
}

void pts_governor_advance(struct pts_governor *governor, int64_t now)
{
	pts_thinning_follow_pace(&governor->samples, &governor->settings.pace, now);
	pts_thinning_follow_pace(&governor->flushes, &governor->settings.pace, now);
}

bool pts_governor_flush_is_due(const struct pts_governor *governor, int64_t now)
{
	int64_t interval = PTS_NS_PER_S * governor->flushes.factor;

	return now / interval != governor->flushed / interval;
}

static double bytes_of(const struct pts_writer *log, const enum pts_kind *kinds, size_t count)
{
	double bytes = 0;

	for (size_t i = 0; i < count; i++)
		bytes += (double)pts_writer_tally(log, kinds[i]).bytes;
	return bytes;
}

void pts_governor_review(struct pts_governor *governor, const struct pts_writer *log, int ranks,
			 int64_t now)
{
	static const enum pts_kind sampled[] = {
		PTS_KIND_SAMPLE, PTS_KIND_FRAME,  PTS_KIND_OFF_CPU,
		PTS_KIND_DELAY,	 PTS_KIND_CHARGE, PTS_KIND_COUNTED
	};
	static const enum pts_kind counted[] = { PTS_KIND_COUNT,     PTS_KIND_SIZE,
						 PTS_KIND_PAIR,	     PTS_KIND_OPEN_CALL,
						 PTS_KIND_TICK,	     PTS_KIND_COST,
						 PTS_KIND_TALLY,     PTS_KIND_MARK_TOTAL,
						 PTS_KIND_MARK_VALUE };
	const struct pts_settings *settings = &governor->settings;
	/* Whoever asks for a higher rate asks for a larger log. */
	double eagerness = fmax((double)settings->rate_hz / PTS_DEFAULT_RATE_HZ, 1);

	if (!pts_governor_flush_is_due(governor, now))
		return;
	governor->flushed = now;
	pts_thinning_review(&governor->samples, &settings->pace, now,
			    bytes_of(log, sampled, PTS_COUNT(sampled)) / MAX(ranks, 1) / eagerness);
	pts_thinning_review(&governor->flushes, &settings->pace, now,
			    bytes_of(log, counted, PTS_COUNT(counted)) / MAX(ranks, 1));
}

double pts_governor_event_bytes(const struct pts_writer *log)
{
	struct pts_writer_tally events = pts_writer_tally(log, PTS_KIND_EVENT);
	/* A communicator has a row only if an event names it, so the events pay for that. */
	int64_t bytes = events.bytes + pts_writer_tally(log, PTS_KIND_COMM).bytes;

	return events.rows < TELLING_EVENTS ? 0 : (double)bytes / (double)events.rows;
}
