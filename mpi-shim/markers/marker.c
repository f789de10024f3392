#include "mpi-shim/markers/marker.h"

#include "mpi-shim/markers/memory.h"

/* A region with fewer visits in the log than this counts as rare when the ring is filling up. */
#define RARE_VISITS 64
#define LARGEST_VALUE 1e288 /* 2^64 of them have a finite sum. */

void pts_marker_begin(struct pts_marker *marker, uint32_t name)
{
	struct pts_marker_slot *slot = &marker->slots[name];
	uint64_t clock = PTS_LOAD(pts_markers_memory.header->clock);

	PTS_ADD(marker->shared->visits, 1);
	if (PTS_UNLIKELY(marker->depth == PTS_MARKER_DEPTH)) {
		pts_markers_complain(PTS_TROUBLE_DEEP, name);
		PTS_ADD(slot->visits->buckets[0].calls, !pts_marker_is_paused(clock));
		slot->untimed++;
		marker->untimed++;
		return;
	}
	struct pts_marker_frame *frame = &marker->shared->frames[marker->depth];
	uint64_t now = pts_markers_stamp();

	/* The start is first, so an agent that reads it last can tell if the frame has changed. */
	PTS_STORE(frame->start, now);
	PTS_STORE(frame->clock, pts_marker_clock(clock, now));
	PTS_STORE(frame->name, name);
	marker->stack[marker->depth++] = name;
	slot->open++;
	PTS_PUBLISH(marker->shared->depth, marker->depth);
}

/* The last quarter of the ring is kept for the visits that are long or rare. */
static inline bool has_room(const struct pts_marker *marker, bool is_precious)
{
	uint64_t held = marker->head - PTS_ACQUIRE(marker->shared->tail);

	return held < (is_precious ? marker->capacity : marker->capacity / 4 * 3);
}

static inline void offer(struct pts_marker *marker, const struct pts_marker_visit *visit,
			 uint64_t scale)
{
	const struct pts_markers_header *header = pts_markers_memory.header;
	unsigned length = pts_marker_length(pts_marker_ns(visit->start, visit->end, scale));
	uint64_t *written = &marker->slots[visit->name].visits->written[length];
	bool is_cut = visit->start < PTS_LOAD(header->cut);

	if ((*written >= PTS_LOAD(header->quota) && !is_cut) ||
	    !has_room(marker, is_cut || length || *written < RARE_VISITS))
		return;
	++*written;
	marker->shared->ring[marker->head++ & (marker->capacity - 1)] = *visit;
	PTS_PUBLISH(marker->shared->head, marker->head);
}

static inline void pop(struct pts_marker *marker, uint64_t now)
{
	const struct pts_markers_header *header = pts_markers_memory.header;
	uint32_t depth = --marker->depth, name = marker->stack[depth];
	const struct pts_marker_frame *frame = &marker->shared->frames[depth];
	struct pts_marker_slot *slot = &marker->slots[name];
	uint64_t clock = PTS_LOAD(header->clock), scale = PTS_LOAD(header->scale);
	uint64_t ns = pts_marker_ns(frame->clock, pts_marker_clock(clock, now), scale);

	slot->open--;
	if (PTS_LIKELY(ns || !pts_marker_is_paused(clock))) {
		struct pts_marker_bucket *bucket = &slot->visits->buckets[pts_marker_bucket_of(ns)];

		offer(marker,
		      &(struct pts_marker_visit){ frame->start, now, marker->tid, name, depth },
		      scale);
		/* A region within itself: the outermost visit has this time too. */
		PTS_ADD(bucket->sum_ns, slot->open ? 0 : ns);
		PTS_PUBLISH(bucket->calls, bucket->calls + 1);
	}
	PTS_PUBLISH(marker->shared->depth, depth);
}

/* Ends the visits within the innermost one of name, or all if name is 0. */
__attribute__((cold, noinline)) static void unwind(struct pts_marker *marker, uint32_t name)
{
	for (uint32_t other = 1; marker->untimed && other <= PTS_MARKER_NAMES; other++) {
		if (marker->slots[other].untimed)
			pts_markers_complain(PTS_TROUBLE_NOT_ENDED, other);
		marker->untimed -= marker->slots[other].untimed;
		marker->slots[other].untimed = 0;
	}
	while (marker->depth && marker->stack[marker->depth - 1] != name) {
		pts_markers_complain(PTS_TROUBLE_NOT_ENDED, marker->stack[marker->depth - 1]);
		pop(marker, pts_markers_stamp());
	}
}

void pts_marker_end(struct pts_marker *marker, uint32_t name)
{
	struct pts_marker_slot *slot = &marker->slots[name];

	if (PTS_UNLIKELY(slot->untimed)) {
		slot->untimed--;
		marker->untimed--;
	} else if (PTS_LIKELY(slot->open)) {
		if (PTS_UNLIKELY(marker->untimed || marker->stack[marker->depth - 1] != name))
			unwind(marker, name);
		pop(marker, pts_markers_stamp());
	} else if (marker->inherited) {
		marker->inherited--;
	} else {
		pts_markers_complain(PTS_TROUBLE_NOT_BEGUN, name);
	}
}

void pts_marker_end_all(struct pts_marker *marker)
{
	unwind(marker, 0);
}

/* In a program that has asked for traps, comparing a NaN would raise one, as would an overflow. */
static inline bool can_be_summed(double value)
{
	const union {
		double value;
		uint64_t bits;
	} number = { value }, largest = { LARGEST_VALUE };

	return (number.bits & INT64_MAX) <= largest.bits;
}

void pts_marker_count(struct pts_marker *marker, uint32_t name, double value)
{
	struct pts_marker_values *values = marker->slots[name].values;
	uint64_t turn = PTS_LOAD(values->turn);
	struct pts_marker_batch *batch = &values->batches[turn % 2];

	PTS_ADD(marker->shared->values, 1);
	if (PTS_UNLIKELY(pts_marker_is_paused(PTS_LOAD(pts_markers_memory.header->clock))))
		return;
	if (PTS_UNLIKELY(!can_be_summed(value))) {
		pts_markers_complain(PTS_TROUBLE_BAD_VALUE, name);
		return;
	}
	if (PTS_UNLIKELY(batch->turn != turn || !batch->count)) {
		PTS_STORE(batch->count, 0);
		batch->sum = 0;
		batch->min = batch->max = value;
		PTS_PUBLISH(batch->turn, turn);
	}
	batch->stamp = pts_markers_stamp();
	batch->sum += value;
	batch->min = value < batch->min ? value : batch->min;
	batch->max = value > batch->max ? value : batch->max;
	batch->last = value;
	PTS_PUBLISH(batch->count, batch->count + 1);
}
