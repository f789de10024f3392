/* What a comparison needs of one recording. docs/compare.md defines the figures. */
#ifndef PTS_ANALYSIS_DIGEST_H
#define PTS_ANALYSIS_DIGEST_H

#include <sqlite3.h>
#include <stdbool.h>

#include "base/array.h"
#include "base/error.h"

/* The run's time, and the mean rank's split of it. Waiting is a part of MPI. */
enum pts_part {
	PTS_PART_WALL,
	PTS_PART_COMPUTE,
	PTS_PART_MPI,
	PTS_PART_WAITING,
	PTS_PART_OFF_CPU,
	PTS_PARTS
};

/* Seconds, and the square of their sampling error. NAN if not measured. */
struct pts_estimate {
	double seconds, variance;
};

/* A function outside MPI, by its own time, or an MPI call site. */
struct pts_item {
	char *function;
	char *site;  /* NULL for a function. */
	char *group; /* The caller of a site, if it has a name; the named caller of a function; or
			"". */
	struct pts_estimate mean, most; /* Over ranks. */
	double calls, bytes;		/* Of all ranks. NAN for a function. */
};

struct pts_digest {
	const char *name; /* Borrowed. */
	char *command, *sampler;
	int ranks;
	int exit_status; /* 0 also if it is not known. */
	bool is_complete;
	double parts[PTS_PARTS]; /* NAN if not measured. */
	double sample_s;	 /* What a sample stands for. NAN without a sampler. */
	double paused_s;	 /* Of the mean rank. */
	/* In the order of pts_item_order(); the sites of a group as they are in the source. */
	PTS_ARRAY(struct pts_item) items;
};

/* Release the digest, which starts as zeros, also after a failure. */
PTS_MUST_CHECK int pts_digest_read(sqlite3 *profile, const char *name, struct pts_digest *digest,
				   struct pts_err *err);
void pts_digest_release(struct pts_digest *digest);

/* 0 for the same function, and for sites of one MPI function in one group. */
int pts_item_order(const struct pts_item *a, const struct pts_item *b);
/* The figures, without names, of an item like this one in a run that does not have it. */
struct pts_item pts_item_absent(const struct pts_digest *digest, const struct pts_item *like);
/* How far chance moves, 19 times in 20, a figure that is the greatest of so many. */
double pts_sampling_error(double variance, int among);

#endif
