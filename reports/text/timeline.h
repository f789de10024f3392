/* The parts of the timeline view. */
#ifndef PTS_REPORTS_TEXT_TIMELINE_H
#define PTS_REPORTS_TEXT_TIMELINE_H

#include "merge/timeline.h"
#include "reports/scope.h"

/* span is the part of the window in which any of the chosen ranks ran. */
PTS_MUST_CHECK int pts_timeline_draw(const struct pts_scope *scope, struct pts_span span,
				     struct pts_err *err);
PTS_MUST_CHECK int pts_timeline_list_messages(const struct pts_scope *scope, struct pts_span span,
					      struct pts_err *err);
/* If only windows were traced, says how much they hold, and what follows from that. */
void pts_timeline_tell_share(const struct pts_scope *scope, const char *consequence);
/* Two lines, of times and of ticks, above columns that start after indent. */
void pts_timeline_draw_axis(FILE *out, const struct pts_time_axis *axis, int indent);

/* The timeline of the index-th of the chosen ranks. */
static inline PTS_MUST_CHECK int pts_timeline_of(const struct pts_scope *scope, size_t index,
						 const struct pts_time_axis *axis,
						 struct pts_timeline *timeline, struct pts_err *err)
{
	const struct pts_model *model = pts_profile_model(scope->request->profile);
	const struct pts_rank *rank = pts_model_rank(model, scope->ranks.numbers.items[index]);

	return pts_timeline_reduce(model, rank, axis, timeline, err);
}

#endif
