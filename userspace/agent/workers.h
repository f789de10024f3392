/* Threads that do each piece of work on the CPUs of whoever caused it. One thread gives orders. */
#ifndef PTS_AGENT_WORKERS_H
#define PTS_AGENT_WORKERS_H

#include <sched.h>
#include <stddef.h>

#include "base/cleanup.h"

struct pts_workers;

struct pts_chore {
	void *subject;
	const cpu_set_t *cpus;	/* Where it should run. NULL or empty leaves it to the caller. */
	struct pts_chore *next; /* For pts_workers_run() alone. */
};

typedef void pts_chore_doer(void *context, void *subject);

/* Starts no thread yet. NULL without memory. */
struct pts_workers *pts_workers_new(pts_chore_doer *doer, void *context);
void pts_workers_free(struct pts_workers *workers); /* Accepts NULL. */
PTS_DEFINE_DROP(workers, struct pts_workers, pts_workers_free)

/*
 * Does each chore once, in parallel, and returns when all are done. The caller stands in for a
 * worker that cannot be started or gets no CPU.
 */
void pts_workers_run(struct pts_workers *workers, struct pts_chore *chores, size_t count);
/* The threads started so far: at most one for each CPU. */
size_t pts_workers_count(const struct pts_workers *workers);

#endif
