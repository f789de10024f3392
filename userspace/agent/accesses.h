/* Says of a sample which kind of instruction it waited for, and which page that one touched. */
#ifndef PTS_AGENT_ACCESSES_H
#define PTS_AGENT_ACCESSES_H

#include "recording/records.h"
#include "symbolizer/unwind.h"

#define PTS_RECENT_ACCESSES 4

/* A thread's latest sampled accesses. All zeros is an empty one. */
struct pts_recent_accesses {
	struct {
		uint64_t address;
		int64_t time;
	} items[PTS_RECENT_ACCESSES];
	uint64_t count;
	uint64_t samples; /* Accesses or not. */
	int far_in_run;
	bool keeps_run;
};

/* code is where the sample lies. Given the row's time, fills instruction and page, or leaves it
 * out. */
void pts_accesses_describe(struct pts_recent_accesses *recent, const struct pts_code *code,
			   const struct pts_registers *registers, struct pts_sample_row *row);

#endif
