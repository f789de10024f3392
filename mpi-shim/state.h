/*
 * A thread's MPI state is one 64-bit word in the shared memory. A thread-local pointer leads to it,
 * and is NULL until the thread's first MPI call. The word is 0 outside MPI.
 */
#ifndef PTS_SHIM_STATE_H
#define PTS_SHIM_STATE_H

#define PTS_STATE_SITE_MASK 0x7fffffffu /* The call site's id, as in the log. */
#define PTS_STATE_TIMED 0x80000000u	/* This call will leave an event with its duration. */
#define PTS_STATE_PEER_SHIFT 32		/* The upper half is the shim's own, for the peer. */

#endif
