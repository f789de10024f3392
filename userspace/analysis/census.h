/* Where the ranks were when ctl stacks last asked, and who waited for whom. */
#ifndef PTS_ANALYSIS_CENSUS_H
#define PTS_ANALYSIS_CENSUS_H

#include "analysis/hang.h"
#include "merge/namer.h"

struct pts_found_thread {
	size_t rank; /* In model->ranks. */
	struct pts_whereabouts_row row;
	size_t first_line, line_count; /* In lines, innermost first, without the MPI function. */
	bool is_cut;
};

struct pts_census {
	struct pts_model *model;
	struct pts_namer *namer;
	PTS_ARRAY(struct pts_found_thread) threads; /* By rank. One that did not answer has none. */
	PTS_ARRAY(const struct pts_line *) lines;
	struct pts_hang *hang;
};

PTS_MUST_CHECK int pts_census_read(const char *dir, struct pts_census **out, struct pts_err *err);
void pts_census_free(struct pts_census *census); /* Accepts NULL. */
PTS_DEFINE_DROP(census, struct pts_census, pts_census_free)

#endif
