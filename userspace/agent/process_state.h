/* Whether a process runs, and what waits for it, from /proc/PID/status. */
#ifndef PTS_AGENT_PROCESS_STATE_H
#define PTS_AGENT_PROCESS_STATE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define PTS_SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

struct pts_process_state {
	char name[64];
	char state; /* Of its first thread. */
	pid_t parent, tracer;
	int threads;
	uint64_t pending, caught; /* Signals, by PTS_SIGNAL_BIT(). */
};

/* False if it has ended, reaped or not. */
bool pts_process_state_read(pid_t pid, struct pts_process_state *out);

#endif
