/* The signals that a user or a batch system sends a job, and that would end any of our programs. */
#ifndef PTS_BASE_JOB_SIGNALS_H
#define PTS_BASE_JOB_SIGNALS_H

#include <signal.h>

#include "base/cleanup.h"

static inline sigset_t pts_job_signals(void)
{
	static const int numbers[] = { SIGHUP,	SIGINT,	 SIGQUIT, SIGTERM,
				       SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < PTS_COUNT(numbers); i++)
		sigaddset(&set, numbers[i]);
	return set;
}

#endif
