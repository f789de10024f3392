/* Where groups are found by name: the user's folders, then the shipped one. */
#ifndef PTS_COUNTERS_CATALOG_H
#define PTS_COUNTERS_CATALOG_H

#include <limits.h>

#include "base/error.h"
#include "base/table.h"

/* Fills a table from names in lower case to paths, as char[PATH_MAX]. The first of a name wins. */
PTS_MUST_CHECK int pts_catalog_read(struct pts_table *catalog, struct pts_err *err);
/* NULL if there is no such group, in any letter case. */
const char *pts_catalog_find(const struct pts_table *catalog, const char *name);
bool pts_catalog_is_file_name(const char *name);

#endif
