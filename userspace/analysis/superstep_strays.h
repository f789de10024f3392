/*
 * Bytes that no call of a rank's main thread moved: those of its other threads, and one-sided
 * transfers. They join a superstep by their time.
 */
#ifndef PTS_ANALYSIS_SUPERSTEP_STRAYS_H
#define PTS_ANALYSIS_SUPERSTEP_STRAYS_H

#include "analysis/supersteps.h"

struct pts_stray {
	int64_t rank, ns;
	double bytes_in, bytes_out;
};

/* All zeros is an empty one; free(strays.list.items) releases it. */
struct pts_strays {
	PTS_ARRAY(struct pts_stray)
	list;	       /* By rank and time. Those that were claimed have no bytes. */
	int64_t since; /* The start of the latest slice. */
};

/* Adds a step's bytes to load. Gives the global synchronization that it is, or PTS_NOWHERE. */
static inline int32_t pts_step_add_bytes(const struct pts_slice *slice, const struct pts_lane *lane,
					 const struct pts_step *step, struct pts_load *load)
{
	int32_t cut = PTS_NOWHERE;

	for (int32_t i = 0; i < step->acts; i++) {
		const struct pts_act *act = &lane->acts.items[step->first_act + i];

		if (act->kind == PTS_ACT_SEND || act->kind == PTS_ACT_RECEIVE) {
			const struct pts_transfer *transfer = &slice->transfers.items[act->index];

			if (transfer->src != transfer->dst)
				*(act->kind == PTS_ACT_SEND ? &load->bytes_out : &load->bytes_in) +=
					(double)transfer->bytes;
		} else if (act->kind == PTS_ACT_LEAVE) {
			const struct pts_member *member = &slice->members.items[act->index];

			load->bytes_in += (double)member->bytes_in;
			load->bytes_out += (double)member->bytes_out;
			if (pts_member_synchronizes(slice, member))
				cut = member->meeting;
		}
	}
	return cut;
}

/* Adds the slice's to those that are not claimed yet. False without memory. */
bool pts_strays_gather(struct pts_strays *strays, const struct pts_slice *slice);
/* Where the rank's begin. */
size_t pts_strays_find(const struct pts_strays *strays, int64_t rank);
/* Moves the rank's bytes up to that time into load, from *next on. */
void pts_strays_claim(struct pts_strays *strays, size_t *next, int64_t rank, int64_t until,
		      struct pts_load *load);

#endif
