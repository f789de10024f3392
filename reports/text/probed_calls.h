/* What probes add to gprof's column of calls. */
#ifndef PTS_REPORTS_TEXT_PROBED_CALLS_H
#define PTS_REPORTS_TEXT_PROBED_CALLS_H

#include "reports/scope.h"

/*
 * SQL for a WITH clause: probed(function, probed_calls, partial, estimated), of the chosen ranks.
 * A count is partial too if some rank ran the function without a probe.
 */
#define PTS_PROBED                                                                                 \
	"probed AS MATERIALIZED (SELECT function, sum(calls) AS probed_calls,"                     \
	" max(partial) OR EXISTS (SELECT 1 FROM ranks r CROSS JOIN functions f"                    \
	"  ON f.rank = r.rank AND f.function = p.function WHERE chosen(r.rank) AND NOT EXISTS"     \
	"  (SELECT 1 FROM probes q WHERE q.rank = r.rank AND q.function = p.function)) AS "        \
	"partial,"                                                                                 \
	" max(estimated) AS estimated FROM probes p WHERE chosen(rank) GROUP BY function)"

/* SQL for a field of PTS_STYLE_COUNT: the number itself, unless it needs a mark. */
#define PTS_CALLS_TEXT(calls, partial, estimated)                                                  \
	"CASE WHEN " estimated " THEN '~' || format('%,d', " calls ") || iif(" partial             \
	", '+', '')"                                                                               \
	" WHEN " partial " THEN format('%,d+', " calls ") ELSE " calls " END"

/* The start of a sentence on which calls are counted, such as "Only MPI calls are counted". */
const char *pts_probed_calls_legend(const struct pts_scope *scope);

#endif
