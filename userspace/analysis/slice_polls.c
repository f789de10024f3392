#include "analysis/slice_polls.h"

#include "analysis/slice_cut.h"

/* A loop with fewer samples takes those of all loops at its site that poll about as often. */
#define OWN_SAMPLES 16
#define POOLED_SAMPLES 4
/* A poll that fails takes less. A loop that comes round faster does nothing else of note. */
#define POLL_NS 1000

struct tally {
	int64_t samples;
	double ns, work_ns;
};

struct poller {
	struct pts_cursor *samples, *absences;
	const struct pts_off_cpu_row *held_absence;
	const struct pts_sample_row *held; /* Read, and later than the last loop. */
	struct pts_table pools;		   /* Of struct tally. */
	PTS_ARRAY(struct tally) loops;	   /* Those of this slice. */
};

static double pace_ns(const struct pts_read_call *call)
{
	return (double)(call->polled_until - call->enter) / (double)call->polls;
}

static struct pts_span polling_of(const struct pts_step *step, const struct pts_read_call *call)
{
	return (struct pts_span){ step->enter,
				  pts_clamp(call->polled_until, step->enter, step->exit) };
}

static struct tally *pool_of(struct poller *poller, const struct pts_read_call *call)
{
	const int64_t key[] = { (intptr_t)call->site, ilogb(pace_ns(call) + 1) / 2 };

	return pts_table_obtain(&poller->pools, key, sizeof(key), sizeof(struct tally), NULL);
}

static struct tally count_samples(struct poller *poller, const struct pts_lane *lane,
				  struct pts_span span)
{
	struct tally tally = { 0 };

	for (const struct pts_sample_row *row;
	     (row = PTS_MOVE(poller->held) ?: pts_cursor_next(poller->samples));) {
		const int64_t ns = pts_node_time(lane->rank->node, row->time);
		const double weight_ns = (double)pts_max(row->weight_ns, 1);

		if (row->tid != lane->tid || ns < span.from)
			continue;
		if (ns >= span.to) {
			poller->held = row;
			break;
		}
		tally.samples++;
		tally.ns += weight_ns;
		tally.work_ns += row->site ? 0 : weight_ns;
	}
	return tally;
}

/* A loop that yields on a busy node has few samples. Each ms off the CPU counts as one. */
static void count_absences(struct poller *poller, const struct pts_lane *lane, struct pts_span span,
			   struct tally *tally)
{
	for (const struct pts_off_cpu_row *row;
	     (row = PTS_MOVE(poller->held_absence) ?: pts_cursor_next(poller->absences));) {
		const struct pts_span off =
			pts_node_span_until(lane->rank->node, row->time, row->duration_ns);
		const int64_t ns = row->tid == lane->tid ? pts_span_overlap(off, span) : 0;

		pts_accumulate(&tally->samples, pts_min(ns / PTS_NS_PER_MS, OWN_SAMPLES));
		tally->ns += (double)ns;
		tally->work_ns += row->site ? 0 : (double)ns;
		if (row->tid == lane->tid && off.to > span.to) {
			poller->held_absence = row;
			break;
		}
	}
}

static double work_share(const struct tally *own, const struct tally *pool, double pace)
{
	if (own->samples >= OWN_SAMPLES)
		return own->work_ns / own->ns;
	if (pool->samples >= POOLED_SAMPLES)
		return pool->work_ns / pool->ns;
	return pace > POLL_NS ? 1 - POLL_NS / pace : 0;
}

static void divide(struct pts_step *step, const struct pts_read_call *call, double share)
{
	const struct pts_span polling = polling_of(step, call);
	const int64_t ns = polling.to - polling.from;
	const int64_t work_ns = pts_min(llround(share * (double)ns), ns);

	if (!call->entries || (share > 0.5 && pace_ns(call) > POLL_NS))
		step->enter += work_ns;
	else
		step->work_ns = work_ns;
}

/* NULL unless the step starts with a loop of polls. */
static const struct pts_read_call *loop_of(const struct pts_ledger *ledger, int32_t index,
					   const struct pts_lane *lane, const struct pts_step *step)
{
	const struct pts_read_call *call =
		step->site ? pts_slice_call(ledger, index, step - lane->steps.items) : NULL;

	return call && call->polls ? call : NULL;
}

static bool divide_lane(struct poller *poller, const struct pts_ledger *ledger, int32_t index,
			struct pts_lane *lane)
{
	poller->loops.count = 0;
	PTS_EACH(step, &lane->steps) {
		const struct pts_read_call *call = loop_of(ledger, index, lane, step);

		if (!call)
			continue;

		struct tally *own = PTS_PUSH(&poller->loops), *pool = pool_of(poller, call);

		if (!own || !pool)
			return false;
		*own = count_samples(poller, lane, polling_of(step, call));
		count_absences(poller, lane, polling_of(step, call), own);
		*pool = (struct tally){ pool->samples + own->samples, pool->ns + own->ns,
					pool->work_ns + own->work_ns };
	}
	const struct tally *own = poller->loops.items;

	PTS_EACH(step, &lane->steps) {
		const struct pts_read_call *call = loop_of(ledger, index, lane, step);

		if (call)
			divide(step, call, work_share(own++, pool_of(poller, call), pace_ns(call)));
	}
	return true;
}

static struct poller *poller_of(struct pts_polls *polls, const struct pts_track *track)
{
	const struct pts_rank *rank = track->rank;
	struct poller *poller = pts_table_obtain(&polls->pollers, &track->lane, sizeof(track->lane),
						 sizeof(*poller), NULL);

	if (poller && !poller->samples)
		poller->samples = pts_cursor_open(
			rank->node->log, pts_stream_of(PTS_KIND_SAMPLE, rank->processes.items[0]));
	if (poller && !poller->absences)
		poller->absences = pts_cursor_open(
			rank->node->log, pts_stream_of(PTS_KIND_OFF_CPU, rank->processes.items[0]));
	return poller && poller->samples && poller->absences ? poller : NULL;
}

int pts_polls_divide(struct pts_polls *polls, struct pts_slice *slice,
		     const struct pts_ledger *ledger, struct pts_err *err)
{
	int rc = 0;

	PTS_EACH(track, &ledger->tracks) {
		if (rc || !track->has_polled)
			continue;

		struct poller *poller = poller_of(polls, track);

		if (!poller ||
		    !divide_lane(poller, ledger, track->lane, &slice->lanes.items[track->lane]))
			return pts_fail_memory(err);
		rc = pts_cursor_status(poller->samples, err)
			     ?: pts_cursor_status(poller->absences, err);
	}
	return rc;
}

void pts_polls_clear(struct pts_polls *polls)
{
	PTS_TABLE_EACH(struct poller, poller, &polls->pollers) {
		pts_cursor_free(poller->samples);
		pts_cursor_free(poller->absences);
		pts_table_clear(&poller->pools);
		free(poller->loops.items);
	}
	pts_table_clear(&polls->pollers);
}
