/* Reads a host's logs into tracks. */
#ifndef PTS_REPORTS_HTML_HOST_TRACKS_H
#define PTS_REPORTS_HTML_HOST_TRACKS_H

#include "reports/html/tracks.h"

struct pts_host_tracks {
	PTS_ARRAY(const struct pts_node *) logs;
	PTS_ARRAY(const struct pts_rank *) ranks;
	size_t stride; /* Samples and counters are scaled up from one rank in so many. */
	/* Metrics, with CPUs and ranks summed; sampled.compute and sampled.mpi; counters. */
	struct pts_tracks node;
	struct pts_tracks cores; /* cpu.busy, for each CPU. */
};

PTS_MUST_CHECK int pts_host_tracks_read(struct pts_host_tracks *host, const struct pts_model *model,
					struct pts_err *err);
void pts_host_tracks_release(struct pts_host_tracks *host);

#endif
