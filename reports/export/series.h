/* What was measured over time, as points: the nodes' statistics, and all kinds of counters. */
#ifndef PTS_REPORTS_EXPORT_SERIES_H
#define PTS_REPORTS_EXPORT_SERIES_H

#include "reports/export/export.h"

struct pts_export_series {
	const struct pts_node *node;
	const struct pts_rank *rank; /* NULL for the node's own. */
	char name[PTS_TRACK_NAME_SIZE];
	const char *unit, *meaning;
	bool is_level, is_counted; /* is_counted: an event of -e. */
	bool is_own;		   /* A counter of the program's. */
	int64_t points, last_ns;   /* Before the point that is being shown. */
	double total;		   /* With that point. */
};

struct pts_series_visitor {
	/* A level from span.to on, or what a counter grew by within span. */
	void (*point)(void *context, const struct pts_export_series *series, struct pts_span span,
		      double value);
	void (*end)(void *context, const struct pts_export_series *series); /* May be NULL. */
	void (*end_node)(void *context);				    /* May be NULL. */
	void *context;
};

/* Node by node, for those that have a chosen rank. */
void pts_export_series(struct pts_export *export, const struct pts_series_visitor *visitor);

#endif
