/* The job in a few lines, however many ranks it has. */
#ifndef PTS_TOP_OVERVIEW_H
#define PTS_TOP_OVERVIEW_H

#include "top/picture.h"

/* The lines are safe for a terminal. They are kept to about width. */
void pts_top_overview(const struct pts_top_picture *picture, FILE *out, int width);

#endif
