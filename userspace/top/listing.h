/* Some rows of a table, in some order. */
#ifndef PTS_TOP_LISTING_H
#define PTS_TOP_LISTING_H

#include "top/tables.h"

/* Up to so many ranks or nodes are listed by number or name; more, the outlying first. */
#define PTS_TOP_FEW_ROWS 32

struct pts_top_listing {
	enum pts_top_table table;
	int column; /* To sort by; -1 for the table's usual order. */
	bool is_reversed;
	size_t first, limit;
};

/* Sets listing->column, or gives -EINVAL with the keys that there are. */
PTS_MUST_CHECK int pts_top_sort_by(const struct pts_top_picture *picture,
				   struct pts_top_listing *listing, const char *key,
				   struct pts_err *err);
/* The key of the column that it is sorted by; NULL if by none. */
const char *pts_top_sort_key(const struct pts_top_picture *picture,
			     const struct pts_top_listing *listing);
/* Text sorts upwards, as do rank and pid; other numbers downwards. What is not known comes last. */
PTS_MUST_CHECK int pts_top_list(const struct pts_top_picture *picture,
				const struct pts_top_listing *listing, FILE *out,
				enum pts_format format, int width, struct pts_err *err);

#endif
