/* The one reading of the logs that all views share: each band of ranks against time. */
#ifndef PTS_REPORTS_HTML_PASS_H
#define PTS_REPORTS_HTML_PASS_H

#include "merge/stacks.h"
#include "merge/timeline.h"
#include "reports/html/bands.h"
#include "reports/html/binned.h"

/* Where samples fell. Each thread of the pass has its own copies of these and of their paths. */
struct pts_spot {
	const struct pts_path *path;
	const char *file;
	int64_t line;
};

/* Sums over a band's ranks. */
struct pts_band_history {
	struct pts_time_bin *bins; /* function is that of the site with the most time. */
	struct pts_binned samples; /* By struct pts_spot. */
	struct pts_binned sites;   /* The main threads' time in MPI, by struct pts_site. */
	/* bins and sites are scaled up from so many of its ranks. Samples are of all. */
	size_t ranks_read;
	bool knows_mpi, knows_cpu, is_estimated; /* As in struct pts_timeline. */
};

struct pts_pass {
	struct pts_time_axis axis;
	struct pts_band_history histories[PTS_MOST_BANDS];
	struct pts_pass_reader *readers; /* They own the spots. */
	size_t reader_count;
};

/* pass starts as zeros, and needs its release after a failure too. Each rank counts as progress. */
PTS_MUST_CHECK int pts_pass_run(struct pts_pass *pass, const struct pts_bands *bands,
				struct pts_err *err);
void pts_pass_release(struct pts_pass *pass);

#endif
