/* Numbers as people read them. */
#ifndef PTS_BASE_FIGURE_H
#define PTS_BASE_FIGURE_H

#include <stdio.h>

struct pts_figure {
	char text[48];
};

#define PTS_FIGURE(...)                                                                            \
	({                                                                                         \
		struct pts_figure figure_;                                                         \
		snprintf(figure_.text, sizeof(figure_.text), __VA_ARGS__);                         \
		figure_;                                                                           \
	})

struct pts_figure pts_figure_duration(double seconds); /* 12.5 ms */
struct pts_figure pts_figure_bytes(double count);      /* 12.5 MiB */
struct pts_figure pts_figure_count(double count);      /* 12,500 */

#endif
