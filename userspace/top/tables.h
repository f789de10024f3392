/* A picture as tables that can be sorted, and written whole or in part. */
#ifndef PTS_TOP_TABLES_H
#define PTS_TOP_TABLES_H

#include "reports/table.h"
#include "top/picture.h"

#define PTS_TOP_MAX_FIELDS 80

enum pts_top_table {
	PTS_TOP_RANKS,
	PTS_TOP_NODES,
	PTS_TOP_FUNCTIONS,
	PTS_TOP_FINDINGS,
	PTS_TOP_TABLES
};

extern const char *const pts_top_table_names[]; /* Ended by NULL. */
extern const char *const pts_top_state_names[PTS_RANK_STATES];

struct pts_top_layout {
	struct pts_field fields[PTS_TOP_MAX_FIELDS];
	size_t count, rows;
};

/* One row's cells, and the texts that were made for them. */
struct pts_top_row {
	struct pts_cell cells[PTS_TOP_MAX_FIELDS];
	char doing[160];
	struct pts_figure figures[PTS_MAX_OWN_METRICS];
};

/* A column that only text has is followed by the one to sort it by. */
void pts_top_lay_out(const struct pts_top_picture *picture, enum pts_top_table table,
		     struct pts_top_layout *out);
void pts_top_fill(const struct pts_top_picture *picture, enum pts_top_table table, size_t index,
		  struct pts_top_row *out);

/* NAN for a cell that is no number. */
static inline double pts_top_number(const struct pts_cell *cell)
{
	if (cell->type == PTS_CELL_INTEGER)
		return (double)cell->integer;
	return cell->type == PTS_CELL_REAL ? cell->real : NAN;
}

bool pts_top_is_rank_column(const char *key);
/* Fills each rank's metrics. Gives -EINVAL for a faulty one, even without ranks. */
PTS_MUST_CHECK int pts_top_evaluate_metrics(struct pts_top_picture *picture, struct pts_err *err);

#endif
