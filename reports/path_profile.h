/* SQL for the critical path's profile beside the ordinary one. Group pts_path_means first. */
#ifndef PTS_REPORTS_PATH_PROFILE_H
#define PTS_REPORTS_PATH_PROFILE_H

#include "reports/scope.h"

/* What the kernel held up is a row of its own, named after the cause. */
#define PTS_PATH_PROFILE                                                                           \
	"(WITH ordinary AS MATERIALIZED (SELECT * FROM means), by_rank AS ("                       \
	"  SELECT iif(cause IN ('compute', 'transfer', 'unknown'), function, '[' || cause || ']')" \
	"   AS function, cause, rank, sum(seconds) AS seconds FROM critical_parts"                 \
	"  WHERE iif(rank IS NULL, 1, chosen(rank)) GROUP BY 1, 2, 3),"                            \
	" path AS (SELECT function, cause, sum(seconds) AS seconds, rank, max(seconds) AS most"    \
	"  FROM by_rank GROUP BY 1, 2)"                                                            \
	" SELECT path.*, iif(cause IN ('compute', 'transfer'), time_mean, NULL) AS mean,"          \
	"  iif(function GLOB '[[]*', (SELECT culprit FROM critical_parts p"                        \
	"   WHERE p.cause = path.cause AND culprit <> '' AND chosen(p.rank) GROUP BY culprit"      \
	"   ORDER BY sum(p.seconds) DESC), NULL) AS culprit"                                       \
	" FROM path LEFT JOIN ordinary USING (function))"

static const struct pts_grouping pts_path_means = {
	"means", "k~",
	"SELECT rank, function, self_s AS time FROM functions WHERE NOT is_mpi"
	" UNION ALL SELECT rank, function, time_s FROM mpi_calls WHERE NOT " PTS_IS_OUTSIDE_RUN
	" ORDER BY 1"
};

#endif
