/* What the summary says of the recording's own cost. */
#ifndef PTS_REPORTS_TEXT_OVERHEAD_H
#define PTS_REPORTS_TEXT_OVERHEAD_H

#include "reports/scope.h"

/* SQL for a figure of the chosen rank that paid most, from the tables costs and ranks. */
#define PTS_OF_DEAREST_RANK(columns)                                                               \
	"SELECT " columns " FROM costs JOIN ranks USING (rank) WHERE chosen(rank)"                 \
	" AND overhead_pct IS NOT NULL ORDER BY overhead_pct DESC, rank LIMIT 1"

/* The lines under Quality. Nothing for a recording that has no account of its cost. */
PTS_MUST_CHECK int pts_overhead_show(const struct pts_scope *scope, struct pts_err *err);

#endif
