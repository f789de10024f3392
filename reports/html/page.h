/* A recording's page, as the writers of its data see it. docs/html.md says how to add one. */
#ifndef PTS_REPORTS_HTML_PAGE_H
#define PTS_REPORTS_HTML_PAGE_H

#include "reports/html/block.h"
#include "reports/html/pass.h"

/* Each is pts_page_write_NAME(), in data_NAME.c. The first have first call on the file's room. */
#define PTS_PAGE_PARTS(X)                                                                          \
	X(summary)                                                                                 \
	X(sites)                                                                                   \
	X(waits)                                                                                   \
	X(imbalance)                                                                               \
	X(supersteps)                                                                              \
	X(marks)                                                                                   \
	X(traffic)                                                                                 \
	X(run)                                                                                     \
	X(activity)                                                                                \
	X(profile)                                                                                 \
	X(mpi)                                                                                     \
	X(source)                                                                                  \
	X(nodes)                                                                                   \
	X(figures)                                                                                 \
	X(timeline)                                                                                \
	/* The end. */

struct pts_page {
	const struct pts_scope *scope; /* Its SQL has chosen(rank) and band(rank). */
	struct pts_document document;
	struct pts_bands bands;
	struct pts_pass pass;
};

#define PTS_DECLARE_PART(name)                                                                     \
	PTS_MUST_CHECK int pts_page_write_##name(struct pts_page *page, struct pts_err *err);
PTS_PAGE_PARTS(PTS_DECLARE_PART)

PTS_MUST_CHECK int pts_page_write_queries(struct pts_page *page,
					  const struct pts_block_query *queries, size_t count,
					  struct pts_err *err);

#endif
