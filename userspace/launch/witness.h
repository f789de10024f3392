/*
 * Tells a signal sent to our process group, such as Ctrl-C, from one sent to us alone. The command
 * is in the group too, and must not get the first kind twice: mpirun takes a second SIGINT as an
 * order to quit without cleaning up. The kernel does not say which kind a signal is, so an idle
 * process in the group is asked whether it got the signal as well.
 */
#ifndef PTS_LAUNCH_WITNESS_H
#define PTS_LAUNCH_WITNESS_H

#include <stdbool.h>
#include <sys/types.h>

struct pts_witness {
	pid_t pid; /* 0 if there is none. */
	int socket;
};

/* The signals of interest must be blocked already. Returns 0 or -errno. */
int pts_witness_start(struct pts_witness *witness);
bool pts_witness_got(const struct pts_witness *witness, int signal_number);
void pts_witness_stop(struct pts_witness *witness);

#endif
