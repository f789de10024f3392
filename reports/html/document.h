/* The HTML file around the data: the page's code, then blocks that it unpacks when it needs them.
 */
#ifndef PTS_REPORTS_HTML_DOCUMENT_H
#define PTS_REPORTS_HTML_DOCUMENT_H

#include <stdio.h>

#include "base/error.h"

#define PTS_KB ((size_t)1000)
#define PTS_MB (1000 * PTS_KB)

struct pts_document {
	FILE *out;
	size_t room; /* Compressed bytes that blocks may still take. */
};

/* view, which may be NULL, opens first. It is one of our own words, as is a block's name. */
struct pts_document pts_document_begin(FILE *out, const char *view);
void pts_document_add(struct pts_document *document, const char *name, size_t dropped_rows,
		      const unsigned char *bytes, size_t size);
/* Flushes, and fails if any write did. */
PTS_MUST_CHECK int pts_document_end(struct pts_document *document, struct pts_err *err);

#endif
