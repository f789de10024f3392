/* The share of a job's calls that its tracing windows hold, for whatever rests on events. */
#ifndef PTS_REPORTS_TRACED_H
#define PTS_REPORTS_TRACED_H

#include <sqlite3.h>

struct pts_percent {
	char text[16];
};

/* run.traced_fraction; 1 for a job without calls. */
double pts_traced_share(sqlite3 *db);
/* "0.42%", "37%". A share that is neither all nor nothing never reads as either. */
struct pts_percent pts_traced_percent(double fraction);

#endif
