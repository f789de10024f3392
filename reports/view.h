/* What every view is given, and the views. */
#ifndef PTS_REPORTS_VIEW_H
#define PTS_REPORTS_VIEW_H

#include "merge/profile.h"
#include "reports/metric.h"
#include "reports/rank_list.h"
#include "reports/table.h"

struct pts_request {
	struct pts_profile *profile; /* Opened with the window. */
	const char *dir; /* As the user named it, for the commands that a view suggests. */
	FILE *out;
	FILE *remarks; /* For sentences that CSV and JSON have no place for. */
	enum pts_format format;
	struct pts_rank_list ranks; /* Every rank in it is in the recording. */
	struct pts_window window;
	int width;  /* Of the terminal, in columns: at least 40. */
	long limit; /* Rows of text: 0 for all, negative for the view's own choice. */
	const struct pts_machine *machine;     /* Of --machine, or NULL. */
	const struct pts_own_metrics *metrics; /* Of --metric, or NULL. */
	const char *running; /* If the job still runs, a sentence that says so; else NULL. */
};

/*
 * A view writes to request->out. Its caller flushes and checks that stream, and prints the
 * recording's notes after any view but the summary, which places them itself.
 */
PTS_MUST_CHECK int pts_view_summary(const struct pts_request *request, struct pts_err *err);
PTS_MUST_CHECK int pts_view_flat(const struct pts_request *request, struct pts_err *err);
PTS_MUST_CHECK int pts_view_callgraph(const struct pts_request *request, struct pts_err *err);
PTS_MUST_CHECK int pts_view_source(const struct pts_request *request, struct pts_err *err);
PTS_MUST_CHECK int pts_view_mpi(const struct pts_request *request, struct pts_err *err);
PTS_MUST_CHECK int pts_view_matrix(const struct pts_request *request, struct pts_err *err);
PTS_MUST_CHECK int pts_view_timeline(const struct pts_request *request, struct pts_err *err);
PTS_MUST_CHECK int pts_view_nodes(const struct pts_request *request, struct pts_err *err);
PTS_MUST_CHECK int pts_view_waits(const struct pts_request *request, struct pts_err *err);
PTS_MUST_CHECK int pts_view_critical_path(const struct pts_request *request, struct pts_err *err);
PTS_MUST_CHECK int pts_view_supersteps(const struct pts_request *request, struct pts_err *err);
PTS_MUST_CHECK int pts_view_imbalance(const struct pts_request *request, struct pts_err *err);
PTS_MUST_CHECK int pts_view_ranks(const struct pts_request *request, struct pts_err *err);
PTS_MUST_CHECK int pts_view_regions(const struct pts_request *request, struct pts_err *err);
PTS_MUST_CHECK int pts_view_probes(const struct pts_request *request, struct pts_err *err);

#endif
