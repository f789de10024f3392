/* Tells the reader when figures of waiting are scaled from a part of the run. */
#ifndef PTS_REPORTS_SCALED_H
#define PTS_REPORTS_SCALED_H

#include <sqlite3.h>

struct pts_remark {
	char text[192];
};

/* One sentence from the table examined, with its full stop. Empty if all of the run was examined.
 */
struct pts_remark pts_scaled_remark(sqlite3 *db);

#endif
