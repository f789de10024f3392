#include "agent/probe_tallies.h"

#include "base/clock.h"

static void log_row(const struct pts_probe_tally *tally, enum pts_kind kind, const void *row)
{
	const struct pts_process *process = tally->process;

	pts_writer_append(process->writer, pts_stream_of(kind, process->number), row);
}

static int64_t present(const struct pts_probe_tally *tally)
{
	return tally->process->ended ? tally->process->end : pts_clock_ns(CLOCK_MONOTONIC);
}

void pts_probe_tally_log_gap(struct pts_probe_tally *tally)
{
	tally->is_late = false;
	log_row(tally, PTS_KIND_MARK_TOTAL,
		&(struct pts_mark_total_row){ present(tally), tally->mark, .partial = 1 });
}

void pts_probe_tally_open(struct pts_probe_tally *tally, struct pts_object *object)
{
	struct pts_process *process = tally->process;

	tally->mark = ++process->last_mark;
	log_row(tally, PTS_KIND_MARK,
		&(struct pts_mark_row){ present(tally), tally->mark, PTS_MARK_PROBE,
					pts_objects_id(&process->all->objects, object),
					(int64_t)tally->plan->address,
					pts_text(tally->plan->name) });
	tally->slot->id = tally->id;
}

struct pts_probe_use pts_probe_tally_bill(struct pts_probe_tally *tally,
					  struct pts_probe_prices prices)
{
	int64_t cost_ns = (int64_t)tally->slot->emulated_hits * prices.emulated_ns +
			  (int64_t)tally->slot->stepped_hits * prices.stepped_ns;
	uint64_t entries = tally->slot->entries;
	const struct pts_probe_use use = { cost_ns - tally->billed_ns,
					   (int64_t)(entries - tally->billed_entries) };

	tally->process->bill.sampler_ns += use.cost_ns;
	tally->billed_ns = cost_ns;
	tally->billed_entries = entries;
	return use;
}

static void log_bucket(struct pts_probe_tally *tally, int64_t time, int bucket,
		       struct pts_probe_bucket total)
{
	struct pts_probe_bucket *logged = &tally->logged[bucket];

	if (total.calls <= logged->calls)
		return;
	log_row(tally, PTS_KIND_MARK_TOTAL,
		&(struct pts_mark_total_row){ time, tally->mark, bucket,
					      (int64_t)(total.calls - logged->calls),
					      (int64_t)(total.sum_ns - logged->sum_ns) });
	*logged = total;
}

void pts_probe_tally_log(struct pts_probe_tally *tally)
{
	int64_t time = present(tally);

	if (tally->is_late && tally->slot->entries)
		pts_probe_tally_log_gap(tally);
	for (int bucket = 0; bucket < PTS_PROBE_BUCKETS; bucket++)
		log_bucket(tally, time, bucket, tally->slot->buckets[bucket]);
}

void pts_probe_tally_log_visit(const struct pts_probe_tally *tally,
			       const struct pts_probe_visit *visit, int64_t clock_offset)
{
	log_row(tally, PTS_KIND_VISIT,
		&(struct pts_visit_row){ (int64_t)visit->end + clock_offset,
					 (int64_t)(visit->end - visit->start), visit->tid,
					 tally->mark, visit->depth });
}

void pts_probe_tally_close(struct pts_probe_tally *tally)
{
	pts_probe_tally_log(tally);

	struct pts_probe_bucket untimed = { tally->slot->entries };

	for (int bucket = 1; bucket < PTS_PROBE_BUCKETS; bucket++)
		untimed.calls -= tally->logged[bucket].calls;
	log_bucket(tally, present(tally), 0, untimed);
	if (tally->is_late || !tally->process->ended)
		pts_probe_tally_log_gap(tally);
}
