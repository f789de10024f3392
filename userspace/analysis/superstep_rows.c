#include "analysis/superstep_rows.h"

#include <string.h>

/* Further sites share a row, so that the table by row and rank stays small. */
#define MOST_ROWS 500
#define LEAST_ROWS 24
#define MOST_ROWS_BY_RANK 500000

struct key {
	int64_t world;
	const void *callee, *label;
};

static struct pts_superstep_row *obtain(struct pts_superstep_rows *rows,
					const struct pts_rank *rank, const void *callee,
					struct pts_superstep_row fresh)
{
	const struct key key = { rank->world, callee, fresh.site };
	bool is_new;
	struct pts_superstep_row *row =
		pts_table_obtain(&rows->by_key, &key, sizeof(key), sizeof(*row), &is_new);

	if (!row || !is_new)
		return row;
	if (!PTS_PUSH(&rows->list))
		return NULL;
	rows->list.items[rows->list.count - 1] = row;
	*row = fresh;
	row->is_outside = rank->region;
	row->step = (int)rows->list.count;
	row->world = rank->world;
	row->world_base = rank->world_base;
	row->world_size = rank->world_size;
	if (!rows->keeps_ranks || row->world_size <= 0)
		return row;
	row->by_rank = calloc((size_t)row->world_size, sizeof(*row->by_rank));
	return row->by_rank ? row : NULL;
}

struct pts_superstep_row *pts_superstep_row_at(struct pts_superstep_rows *rows,
					       const struct pts_rank *rank,
					       const struct pts_site *site, int64_t ns)
{
	static const char other_sites[] = "[other sites]";
	const struct key key = { rank->world, site->callee, site->label };
	struct pts_superstep_row *row = pts_table_find(&rows->by_key, &key, sizeof(key));

	if (row)
		return row;
	int64_t limit =
		pts_clamp(MOST_ROWS_BY_RANK / pts_max(rank->world_size, 1), LEAST_ROWS, MOST_ROWS);
	bool has_room = (int64_t)rows->list.count < limit;

	return obtain(rows, rank, has_room ? site->callee : NULL,
		      (struct pts_superstep_row){ .function = has_room ? site->function : NULL,
						  .site = has_room ? site->label : other_sites,
						  .is_synchronized = true,
						  .is_every_call = has_room && !rank->world_rank,
						  .first_ns = ns });
}

struct pts_superstep_row *pts_superstep_row_open(struct pts_superstep_rows *rows,
						 const struct pts_rank *rank, bool has_ended)
{
	static const char run_end[] = "[end of the run]", record_end[] = "[end of the recording]",
			  untraced_end[] = "[end not traced]";
	struct pts_superstep_row fresh = { .site = has_ended ? record_end : untraced_end,
					   .first_ns = INT64_MAX };

	if (has_ended && rank->finalized) {
		fresh.function = "MPI_Finalize";
		fresh.site = run_end;
		PTS_TABLE_EACH(const struct pts_site, site, &rank->sites)
			if (!strcmp(site->function, fresh.function))
				fresh.site = site->label;
	}
	return obtain(rows, rank, NULL, fresh);
}

bool pts_superstep_rows_pass(struct pts_superstep_rows *rows, const struct pts_rank *rank,
			     const struct pts_site *site)
{
	const struct key key = { rank->world, site->callee, site->label };

	return pts_table_obtain(&rows->other_uses, &key, sizeof(key), 1, NULL);
}

static int by_first_occurrence(const void *a, const void *b)
{
	const struct pts_superstep_row *first = *(struct pts_superstep_row *const *)a;
	const struct pts_superstep_row *second = *(struct pts_superstep_row *const *)b;

	return pts_compare(first->world, second->world) ?: pts_compare(first->first_ns, second->first_ns) ?: pts_compare(first->step, second->step);
}

void pts_superstep_rows_number(struct pts_superstep_rows *rows)
{
	size_t kept = 0;

	PTS_EACH(row, &rows->list) {
		if ((*row)->is_outside)
			free(PTS_MOVE((*row)->by_rank));
		else
			rows->list.items[kept++] = *row;
	}
	rows->list.count = kept;
	if (rows->list.count)
		qsort(rows->list.items, rows->list.count, sizeof(void *), by_first_occurrence);
	for (size_t i = 0; i < rows->list.count; i++) {
		struct pts_superstep_row *row = rows->list.items[i];

		row->step = (int)i + 1;
		if (pts_table_find(&rows->other_uses, pts_table_key(row), sizeof(struct key)))
			row->is_every_call = false;
	}
}

void pts_superstep_rows_clear(struct pts_superstep_rows *rows)
{
	PTS_EACH(row, &rows->list)
		free((*row)->by_rank);
	pts_table_clear(&rows->by_key);
	pts_table_clear(&rows->other_uses);
	free(rows->list.items);
}
