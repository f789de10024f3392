/* What ptsample top holds, and the two ways of showing it. */
#ifndef PTS_TOP_SESSION_H
#define PTS_TOP_SESSION_H

#include "top/listing.h"

struct pts_top_session {
	struct pts_watch watch;
	struct pts_top_namer namer;
	struct pts_top_picture picture;
	struct pts_own_metrics metrics;
	struct pts_top_listing listing; /* As the user asked for it. */
	bool has_chosen_table;
};

/* Prints the picture. */
PTS_MUST_CHECK int pts_top_once(const struct pts_top_session *session, FILE *out,
				enum pts_format format, struct pts_err *err);

/* Keeps the picture up to date on the terminal, until the user quits or the job ends. */
typedef int pts_top_screen(struct pts_top_session *session, struct pts_err *err);
pts_top_screen pts_top_curses; /* Only in ptsample-top. */

#endif
