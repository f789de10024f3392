/* The rows into which supersteps fold: one for each world and site, up to a limit. */
#ifndef PTS_ANALYSIS_SUPERSTEP_ROWS_H
#define PTS_ANALYSIS_SUPERSTEP_ROWS_H

#include "analysis/supersteps.h"

/* All zeros is an empty set, without figures by rank. */
struct pts_superstep_rows {
	PTS_ARRAY(struct pts_superstep_row *) list;
	struct pts_table by_key;
	struct pts_table other_uses; /* The keys of sites whose calls may end no superstep. */
	bool keeps_ranks;
};

/* These find or add, and give NULL without memory. ns orders the rows. */
struct pts_superstep_row *pts_superstep_row_at(struct pts_superstep_rows *rows,
					       const struct pts_rank *rank,
					       const struct pts_site *site, int64_t ns);
/* For a superstep that ends with its rank, or else with what was examined. */
struct pts_superstep_row *pts_superstep_row_open(struct pts_superstep_rows *rows,
						 const struct pts_rank *rank, bool has_ended);

/* Notes a collective that ended no superstep. False without memory. */
bool pts_superstep_rows_pass(struct pts_superstep_rows *rows, const struct pts_rank *rank,
			     const struct pts_site *site);

/* Sorts the list, and sets each one's step and is_every_call. */
void pts_superstep_rows_number(struct pts_superstep_rows *rows);
void pts_superstep_rows_clear(struct pts_superstep_rows *rows);

#endif
