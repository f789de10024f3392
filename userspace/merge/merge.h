/*
 * A merge that several processes share, through the recording's folder. The tables are those of
 * pts_profile_merge(), for any number of shares.
 *
 *	each process	pts_merge_open()
 *	the first	pts_merge_begin(), and sends the ticket to the others
 *	each process	pts_merge_reduce(), the first with share 0
 *	the first	pts_merge_join(), once all have succeeded
 *	each process	pts_merge_free()
 */
#ifndef PTS_MERGE_MERGE_H
#define PTS_MERGE_MERGE_H

#include "merge/model.h"

struct pts_merge;

/* Plain bytes, to be sent as they are. */
struct pts_merge_ticket {
	char name[32]; /* Of the temporary files in the folder. */
	uint64_t shares;
	int64_t log_bytes; /* All processes must see the same logs. */
};

/* model, which must outlive the merge, is that of the recording in dir. */
PTS_MUST_CHECK int pts_merge_open(const char *dir, struct pts_model *model, struct pts_merge **out,
				  struct pts_err *err);
/* Accepts NULL. In the first process it removes the temporary files, as a fatal signal does. */
void pts_merge_free(struct pts_merge *merge);
PTS_DEFINE_DROP(merge, struct pts_merge, pts_merge_free)

PTS_MUST_CHECK int pts_merge_begin(struct pts_merge *merge, size_t shares,
				   struct pts_merge_ticket *ticket, struct pts_err *err);
/* On this thread alone. Of other shares' logs it reads only the objects. */
PTS_MUST_CHECK int pts_merge_reduce(struct pts_merge *merge, const struct pts_merge_ticket *ticket,
				    size_t share, struct pts_err *err);
/* Leaves DIR/profile.db. */
PTS_MUST_CHECK int pts_merge_join(struct pts_merge *merge, struct pts_err *err);

#endif
