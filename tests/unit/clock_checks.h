/* Compares the merge's clocks with the true ones of a fake cluster. A failure fails the test. */
#ifndef PTS_TESTS_CLOCK_CHECKS_H
#define PTS_TESTS_CLOCK_CHECKS_H

#include "fake_cluster.h"
#include "profile_checks.h"

struct pts_profile *merge_cluster(struct fake_cluster *cluster, struct fake_recording *recording);
int64_t aligned_time(const struct fake_cluster *cluster, const struct pts_profile *profile,
		     int node, int64_t time);
/* The most that two nodes disagree by, about any instant of the run. */
int64_t real_error(const struct fake_cluster *cluster, const struct pts_profile *profile, int a,
		   int b);
/* node is -1 for the run. */
int64_t reported_error(const struct pts_profile *profile, int node);
void assert_errors(const struct fake_cluster *cluster, const struct pts_profile *profile,
		   int64_t most_real, int64_t most_reported);
void assert_table_in_order(const struct pts_profile *profile);
/* The receives that the maps leave before their sends, and that have to be moved. */
int count_early(const struct fake_cluster *cluster, const struct pts_profile *profile);
/* By the maps alone, with no receive moved. */
void assert_in_order(const struct fake_cluster *cluster, const struct pts_profile *profile);
void assert_aligned(struct fake_cluster *cluster, struct fake_recording *recording,
		    int64_t most_real, int64_t most_reported);

#endif
