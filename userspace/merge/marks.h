/* A rank's regions, probes and counters, and the visits that its log has of them. */
#ifndef PTS_MERGE_MARKS_H
#define PTS_MERGE_MARKS_H

#include "merge/span.h"

struct pts_mark {
	enum pts_mark_kind kind;
	int64_t object, address;
	char *name;
};

/* All zeros is an empty one. */
struct pts_marks {
	const struct pts_rank *rank;
	struct pts_table by_id;
};

/* Release them after a failure too. */
PTS_MUST_CHECK int pts_marks_load(const struct pts_rank *rank, struct pts_marks *out,
				  struct pts_err *err);
void pts_marks_release(struct pts_marks *marks);
#define pts_drop_marks pts_marks_release

/* NULL for an id that the log does not define. */
const struct pts_mark *pts_marks_find(const struct pts_marks *marks, uint32_t process, int64_t id);

/* "region", "probe" or "counter". */
const char *pts_mark_kind_name(enum pts_mark_kind kind);

/* For the values of pts_mark_value_row. */
static inline double pts_mark_value(int64_t bits)
{
	double value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

/* A visit, or a piece of one; see pts_visit_row. */
struct pts_stay {
	const struct pts_mark *mark;
	struct pts_span span;
	int64_t tid, depth, flags;
};

/* Without MPI, that is the first thread of any of the rank's processes. */
bool pts_stay_is_on_main_thread(const struct pts_rank *rank, const struct pts_stay *stay);

/* Whether some of span lies in the rank's time of --region. True without that option. */
bool pts_span_meets_region(const struct pts_rank *rank, struct pts_span span);

/* False for a row that is no stay in a region or a probed function. */
bool pts_marks_read_stay(const struct pts_marks *marks, uint32_t process,
			 const struct pts_visit_row *row, struct pts_stay *out);

/* A result other than 0 ends the walk. */
typedef int pts_stay_visitor(void *context, const struct pts_stay *stay, struct pts_err *err);

/* In the log's order. */
PTS_MUST_CHECK int pts_marks_each_stay(const struct pts_marks *marks, pts_stay_visitor *visitor,
				       void *context, struct pts_err *err);

#endif
