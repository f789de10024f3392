/* The steps of pts_model_load(), in their order. */
#ifndef PTS_MERGE_MODEL_PARTS_H
#define PTS_MERGE_MODEL_PARTS_H

#include "merge/model.h"

/* Far above any real job, and low enough to catch a damaged size. */
#define PTS_MAX_WORLD_SIZE (1 << 26)

/* Opens the logs, and reads what they say of the job and of each node as a whole. */
PTS_MUST_CHECK int pts_model_read_logs(struct pts_model *model, const char *dir,
				       struct pts_err *err);
/* Finds the ranks among the processes. They are not numbered yet. */
PTS_MUST_CHECK int pts_model_find_ranks(struct pts_model *model, struct pts_err *err);
/* Numbers worlds and ranks, and notes the ranks that are missing or ended early. */
PTS_MUST_CHECK int pts_model_number_ranks(struct pts_model *model, struct pts_err *err);

/* Gives the threads of a rank whose end is not in the log their open_call. */
PTS_MUST_CHECK int pts_rank_read_open_calls(struct pts_rank *rank, struct pts_err *err);

/* Notes that who, as in "Ranks 2-3", left no record, and what to copy. */
PTS_MUST_CHECK int pts_model_note_missing(struct pts_model *model, const char *who,
					  struct pts_err *err);

void pts_rank_release(struct pts_rank *rank);
/* Sets rank->silent_ns, once its span is known. */
PTS_MUST_CHECK int pts_rank_find_silence(struct pts_rank *rank, struct pts_err *err);

#endif
