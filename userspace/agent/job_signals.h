/*
 * A batch system signals every process of a job, the agent too, and the job may then run on for a
 * while. The agent takes such a signal as a warning to write what it has, and ends with the job.
 */
#ifndef PTS_AGENT_JOB_SIGNALS_H
#define PTS_AGENT_JOB_SIGNALS_H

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
