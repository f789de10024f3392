/* Figures against time that belong to one node, or one band. page/data/tracks.js reads them. */
#ifndef PTS_REPORTS_HTML_TRACKS_H
#define PTS_REPORTS_HTML_TRACKS_H

#include "merge/readings.h"
#include "merge/timeline.h"
#include "reports/html/block.h"

struct pts_track {
	/* The metric's, "counted" for an event, or "formula". A track without one is left out. */
	const char *unit;
	double capacity; /* 0 if unknown. */
	struct pts_span measured;
	double sums[]; /* For each bin: a counter's growth, or a level's integral over seconds. */
};

/* Set the first two, and leave the rest zero. pts_table_clear(&tracks.by_name) releases it. */
struct pts_tracks {
	struct pts_cell owner;
	struct pts_time_axis axis;
	struct pts_table by_name;
};

/* NULL without memory. Widens what the track has measured. */
struct pts_track *pts_tracks_obtain(struct pts_tracks *tracks, const char *metric,
				    const char *instance, const char *unit,
				    struct pts_span measured);
/* Spreads the reading evenly over its span. */
void pts_track_add(struct pts_track *track, const struct pts_time_axis *axis,
		   const struct pts_reading *reading);

/* Adds the events that were counted for a rank, or with NULL for the node as a whole. */
PTS_MUST_CHECK int pts_tracks_count(struct pts_tracks *tracks, const struct pts_node *node,
				    const struct pts_rank *rank, double scale, struct pts_err *err);
/* Adds what the node's formulas make of the events so far. */
PTS_MUST_CHECK int pts_tracks_work_out(struct pts_tracks *tracks, const struct pts_node *node,
				       struct pts_err *err);

/* A block with a row for each track, and one with their points. */
struct pts_track_blocks {
	struct pts_block *tracks, *points;
	size_t point_count;
};

struct pts_track_blocks pts_track_blocks_create(const char *tracks, const char *points,
						size_t budget);
void pts_track_blocks_add(struct pts_track_blocks *blocks, const struct pts_tracks *tracks);
/* Also frees them. */
PTS_MUST_CHECK int pts_track_blocks_finish(struct pts_track_blocks *blocks,
					   struct pts_document *document, struct pts_err *err);

#endif
