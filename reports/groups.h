/*
 * GROUP BY over ranks, by hashing. SQLite would sort, which for the millions of rows of a large job
 * takes several times as long, and room in TMPDIR.
 */
#ifndef PTS_REPORTS_GROUPS_H
#define PTS_REPORTS_GROUPS_H

#include "reports/ranks.h"

/* What becomes of a column NAME. As in SQL, only a key takes notice of NULL. */
enum pts_role {
	PTS_ROLE_KEY = 'k',
	PTS_ROLE_LEAST = '<',
	PTS_ROLE_GREATEST = '>',
	PTS_ROLE_SUM = '+',
	PTS_ROLE_SPREAD = '~', /* NAME_sum, and the five columns of PTS_SPREAD. */
};

struct pts_grouping {
	const char *name;  /* Of the table that results. It has no index: MATERIALIZE it to join. */
	const char *roles; /* One for each column after the first; at most 12. */
	const char *sql;   /* Its first column is the rank, and ascends. */
};

struct pts_groups;

/* Groups the rows of the given ranks, and adds the table to db and to *list. */
PTS_MUST_CHECK int pts_groups_add(sqlite3 *db, const struct pts_ranks *ranks,
				  const struct pts_grouping *grouping, struct pts_groups **list,
				  struct pts_err *err);
void pts_groups_free(struct pts_groups *list); /* Accepts NULL. */

#endif
