/* How a process of the job reaches its node's agent, and what the sampler reads from a rank. */
#ifndef PTS_SHIM_LINK_H
#define PTS_SHIM_LINK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "mpi-shim/state.h"

/* The job's name, unique on its nodes. Without it the shim only passes calls on. */
#define PTS_ENV_JOB "PTSAMPLE_JOB"
#define PTS_ENV_FOLDER "PTSAMPLE_DIR"
#define PTS_ENV_OPTIONS "PTSAMPLE_OPTIONS"
#define PTS_ENV_EVENTS "PTSAMPLE_EVENTS" /* Set only by -e. */
#define PTS_ENV_PROBES "PTSAMPLE_PROBES" /* Set only by --probe. */
#define PTS_AGENT_FILE "ptsample-agent"
#define PTS_SHIM_FILE_PREFIX "libptsample-"
#define PTS_SHIM_FRONT_FILE PTS_SHIM_FILE_PREFIX "mpi.so"
#define PTS_LINK_VERSION 1

enum pts_hello_role {
	PTS_HELLO_LAUNCHER, /* Asks the agent to follow pid and all that it starts. */
	PTS_HELLO_RANK,	    /* Sent on entering MPI_Init, with the shared memory's descriptor. */
	PTS_HELLO_NOTE,	    /* The shim cannot record this process; text gives cause and cure. */
	PTS_HELLO_STARTED,  /* A launcher has started the sender: follow it and all that it starts.
			     */
	PTS_HELLO_LEAVING,  /* The sender is exiting. The agent hangs up once the log is written. */
	PTS_HELLO_MARKERS,  /* Sent at the first region or counter, with their memory's descriptor.
			     */
	PTS_HELLO_LOADED,   /* Before main(). The agent hangs up once the probes are in place. */
};

/* The first message on a connection, which is SOCK_SEQPACKET. Both ends check the other's uid. */
struct pts_hello {
	uint32_t version;
	uint32_t role;
	int64_t pid;
	int64_t state_tls_offset; /* From the thread pointer to the pointer to the state word. */
	char text[256];
};

enum pts_trace_mode {
	PTS_TRACE_AUTO,
	PTS_TRACE_ALL,
	PTS_TRACE_OFF
};

/*
 * The answer, sent once the sampler knows of the process. After it a rank may send any one byte,
 * to ask for a drain ahead of time. The agent closes the connection only when it stops reading.
 */
struct pts_welcome {
	uint32_t trace_mode;
	uint32_t use_cycle_counter; /* Else events are stamped with CLOCK_MONOTONIC. */
	uint64_t first_allowance;   /* Of events, for --trace auto; see pts_shared_header. */
};

/* The name is abstract, so that nothing is left behind. Returns the length of the address. */
static inline socklen_t pts_link_address(const char *job, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, "ptsample-%.64s", job);
	return offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address->sun_path + 1);
}

/* Gives the other end of a connection. False if it is another user's. */
static inline bool pts_link_peer(int fd, struct ucred *peer)
{
	socklen_t size = sizeof(*peer);

	return !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &size) && peer->uid == geteuid();
}

#endif
