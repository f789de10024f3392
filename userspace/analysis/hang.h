/* A recording's ranks at one instant, judged for a deadlock, and the words for the outcome. */
#ifndef PTS_ANALYSIS_HANG_H
#define PTS_ANALYSIS_HANG_H

#include "analysis/deadlock.h"
#include "merge/stalls.h"

/* A rank that ended so long before the others were last seen was not killed along with them. */
#define PTS_LONG_GONE_NS (5 * PTS_NS_PER_S)

/* Indexes are those of model->ranks. */
struct pts_hang {
	const struct pts_model *model;
	struct pts_stall **stalls;
	struct pts_deadlock *deadlock;
};

/* rows has one for each rank. The model must outlive *out, and have its sites labelled. */
PTS_MUST_CHECK int pts_hang_judge(const struct pts_model *model, const struct pts_stall_row *rows,
				  struct pts_hang **out, struct pts_err *err);
void pts_hang_free(struct pts_hang *hang); /* Accepts NULL. */
PTS_DEFINE_DROP(hang, struct pts_hang, pts_hang_free)

/* The last row of a rank that has ended, as it stands at ns since the job started. */
struct pts_stall_row pts_hang_of_departed(const struct pts_rank *rank, struct pts_stall_row last,
					  int64_t ns);

/* NULL if the rank is in no call that is known. */
const struct pts_site *pts_hang_site(const struct pts_hang *hang, size_t rank);
/* "MPI_Recv at main (ring.c:12)". Like the next, it may hold any bytes of the program's names. */
void pts_hang_write_call(const struct pts_hang *hang, size_t rank, FILE *out);
/* These two need a deadlock. Its evidence has sentences from 0 on; false past the last. */
bool pts_hang_write_sentence(const struct pts_hang *hang, size_t number, size_t most_links,
			     FILE *out);
const char *pts_hang_advice(const struct pts_hang *hang);

#endif
