/* The ptsample processes that one launcher started, talking through a relay each. */
#ifndef PTS_CLI_CREW_H
#define PTS_CLI_CREW_H

#include "base/error.h"
#include "mpi-shim/identity.h"

struct pts_crew {
	int rank, size;
	pid_t relay; /* 0 if there is none. */
	int socket;
};

/* Whether a launcher started this process as one of several, and no user sits in between. */
bool pts_crew_is_expected(struct pts_identity *identity);
/* Whether the launcher, if it is on this node, passes our stderr on to a terminal. */
bool pts_crew_has_terminal(void);

/* crew starts as all zeros. Fails, in bounded time, unless all form one MPI world. */
PTS_MUST_CHECK int pts_crew_join(struct pts_crew *crew, const struct pts_identity *identity,
				 struct pts_err *err);
void pts_crew_leave(struct pts_crew *crew);

/*
 * All must make these calls, in one order. rc and err are the caller's outcome so far. The result
 * is 0 if all succeeded. Otherwise err names the failure in the one process that is to print it,
 * and is empty in the others.
 */
PTS_MUST_CHECK int pts_crew_agree(struct pts_crew *crew, int rc, struct pts_err *err);
/* The same, and gives all the bytes of rank 0. */
PTS_MUST_CHECK int pts_crew_spread(struct pts_crew *crew, int rc, void *bytes, size_t size,
				   struct pts_err *err);

#endif
