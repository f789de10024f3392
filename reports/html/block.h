/*
 * A table for the page, stored by column with each string once, and compressed. Rows past its
 * budget are dropped from the end and counted, so add the most important first.
 */
#ifndef PTS_REPORTS_HTML_BLOCK_H
#define PTS_REPORTS_HTML_BLOCK_H

#include <sqlite3.h>

#include "base/cleanup.h"
#include "reports/cell.h"
#include "reports/html/document.h"

struct pts_block;

/*
 * columns are names with spaces between. budget is in compressed bytes. name must outlive the
 * block. The other functions accept the NULL that this gives without memory.
 */
struct pts_block *pts_block_create(const char *name, size_t budget, const char *columns);
void pts_block_free(struct pts_block *block);
PTS_DEFINE_DROP(block, struct pts_block, pts_block_free)

/* One cell for each column. A column holds texts or numbers. pts_block_write() tells of failure. */
void pts_block_add(struct pts_block *block, const struct pts_cell *cells);
#define PTS_BLOCK_ADD(block, ...) pts_block_add(block, (const struct pts_cell[]){ __VA_ARGS__ })
PTS_MUST_CHECK int pts_block_write(const struct pts_block *block, struct pts_document *document,
				   struct pts_err *err);

struct pts_block_query {
	const char *name;
	size_t budget;
	const char *sql; /* Its columns are named by single words. */
};

PTS_MUST_CHECK int pts_block_write_query(sqlite3 *db, const struct pts_block_query *query,
					 struct pts_document *document, struct pts_err *err);

#endif
