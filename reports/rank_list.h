/* The ranks that a user chose, written like 0,2-5. */
#ifndef PTS_REPORTS_RANK_LIST_H
#define PTS_REPORTS_RANK_LIST_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/error.h"

struct pts_rank_range {
	int64_t first, last;
};

/* All zeros means every rank. free(list.ranges.items) releases it. */
struct pts_rank_list {
	PTS_ARRAY(struct pts_rank_range) ranges;
};

/* Adds the ranks in text to the list. */
PTS_MUST_CHECK int pts_rank_list_parse(struct pts_rank_list *list, const char *text,
				       struct pts_err *err);
bool pts_rank_list_has(const struct pts_rank_list *list, int64_t rank);

#endif
