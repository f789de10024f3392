/* One piece of work that runs beside the thread which started it. */
#ifndef PTS_BASE_ERRAND_H
#define PTS_BASE_ERRAND_H

#include <pthread.h>
#include <stdbool.h>

#include "base/error.h"

/* All zeros but for work and context is an idle one. */
struct pts_errand {
	int (*work)(void *context, struct pts_err *err);
	void *context;
	pthread_t thread;
	bool is_running;
	int rc;
	struct pts_err err;
};

/* errand is idle. If no thread can be had, the work is done before this returns. */
void pts_errand_start(struct pts_errand *errand);
/* Makes errand idle, and gives the result of its work; 0 if there was none. */
int pts_errand_await(struct pts_errand *errand, struct pts_err *err);

#endif
