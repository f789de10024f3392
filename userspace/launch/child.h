/* Runs the user's command so that it cannot tell us from a shell: same descriptors, same signals.
 */
#ifndef PTS_LAUNCH_CHILD_H
#define PTS_LAUNCH_CHILD_H

#include <signal.h>

#include "base/error.h"
#include "launch/witness.h"

/* As env(1) has them. */
enum {
	PTS_EXIT_OWN_FAILURE = 125,
	PTS_EXIT_CANNOT_RUN = 126,
	PTS_EXIT_NOT_FOUND = 127
};

struct pts_child {
	const char *name;
	pid_t pid;
	int gate; /* The socket that holds the child back. */
	struct pts_witness witness;
	sigset_t original_mask;
};

/* Forks a child with our present environment, and holds it before its exec. */
PTS_MUST_CHECK int pts_child_prepare(struct pts_child *child, char **command, const char *preload,
				     struct pts_err *err);
/* Ends a child that was never released. */
void pts_child_cancel(struct pts_child *child);
/* Lets it exec. If that fails, the child is gone and the result is the exec's -errno. */
PTS_MUST_CHECK int pts_child_release(struct pts_child *child, struct pts_err *err);
/* Passes signals on until it ends. Returns its status as waitpid() gives it. */
int pts_child_wait(struct pts_child *child);

/* The status as a shell reports it. */
int pts_child_exit_status(int wait_status);
/* If a signal killed the child, dies of the same: a shell stops a loop on Ctrl-C only then. */
void pts_child_mirror_signal(int wait_status);

#endif
