/*
 * Serial work: what one rank computes while nearly all others wait and do none of it. The finding
 * "serial" and the replay's scenario both mean this, and "imbalance" is the rest of computation.
 *
 * "None of it": within a slice, one rank has 98% of the time under some call path, and that is at
 * least 2% of the slice. "Nearly all wait": in the intervals that hold this work, the other ranks
 * are in MPI for 80% as long as it takes, on average. Only main threads count, and sleep
 * outside MPI counts as work.
 */
#ifndef PTS_ANALYSIS_SERIAL_H
#define PTS_ANALYSIS_SERIAL_H

#include "analysis/slice.h"

/* All zeros is an empty one. */
struct pts_serial {
	bool is_present;
	PTS_ARRAY(double) shares; /* By region: the part of it that is serial work. */
	struct pts_table paths;
};

/* Replaces what serial holds by the serial work of a slice that has its regions. */
PTS_MUST_CHECK int pts_serial_find(struct pts_serial *serial, const struct pts_slice *slice,
				   struct pts_err *err);
/* Whether an ingredient of one of the slice's regions is serial work. */
bool pts_serial_has(const struct pts_serial *serial, const struct pts_slice *slice, int32_t region,
		    const struct pts_ingredient *ingredient);
void pts_serial_release(struct pts_serial *serial);

#endif
