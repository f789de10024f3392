/* How much of a run the tracing windows hold. */
#ifndef PTS_MERGE_WINDOWS_H
#define PTS_MERGE_WINDOWS_H

#include "merge/events.h"
#include "merge/mask.h"

/* Exact counts, of a rank, a site or the job. */
struct pts_traced {
	int64_t calls, untraced;
};

static inline void pts_traced_add(struct pts_traced *traced, const struct pts_count_row *row)
{
	pts_accumulate(&traced->calls, row->calls);
	pts_accumulate(&traced->untraced, row->untraced);
}

/* From 0 to 1. Calls that never leave an event, such as MPI_Comm_rank, count as traced. */
double pts_traced_fraction(const struct pts_model *model, struct pts_traced traced);

/* The time that one thread's gaps take, as its rows pass. All zeros is the start. */
struct pts_windows {
	int64_t last_end; /* Of its calls and gaps, on the node's clock. */
	int64_t gaps_ns;
	bool has_rows;
};

void pts_windows_add_gap(struct pts_windows *windows, const struct pts_rank *rank, int64_t time,
			 struct pts_span bounds);

/* row is a gap, or starts a call. Only the rank's mask within bounds counts. */
static inline void pts_windows_add(struct pts_windows *windows, const struct pts_rank *rank,
				   const struct pts_event_row *row, struct pts_span bounds)
{
	if (row->op == PTS_OP_GAP && !pts_gap_is_of_others(row))
		pts_windows_add_gap(windows, rank, row->time, bounds);
	windows->last_end = pts_add(row->time, pts_duration(row->duration_ns));
	windows->has_rows = true;
}

/* After the last row: the part of bounds that was traced. */
int64_t pts_windows_traced_ns(const struct pts_windows *windows, const struct pts_model *model,
			      const struct pts_rank *rank, struct pts_traced calls,
			      struct pts_span bounds);

#endif
