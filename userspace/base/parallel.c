#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#define MAX_HELPERS 15
/* Fewer would not pay for starting it. */
#define INDEXES_PER_THREAD 32

struct loop {
	size_t count;
	void (*work)(void *context, size_t index);
	void *context;
	atomic_size_t next;
};

int pts_usable_cpus(void)
{
	cpu_set_t cpus[8];

	return sched_getaffinity(0, sizeof(cpus), cpus) ? 1 : CPU_COUNT_S(sizeof(cpus), cpus);
}

static void *take_indexes(void *data)
{
	struct loop *loop = data;

	for (size_t index; (index = loop->next++) < loop->count;)
		loop->work(loop->context, index);
	return NULL;
}

static void run(struct loop *loop, size_t most_threads)
{
	const size_t cpus = pts_usable_cpus();
	pthread_t helpers[MAX_HELPERS];
	size_t started = 0;

	while (started < MAX_HELPERS && started + 1 < cpus && started + 1 < most_threads &&
	       !pthread_create(&helpers[started], NULL, take_indexes, loop))
		started++;
	take_indexes(loop);
	while (started)
		pthread_join(helpers[--started], NULL);
}

void pts_parallel_for(size_t count, void (*work)(void *context, size_t index), void *context)
{
	run(&(struct loop){ count, work, context }, count / INDEXES_PER_THREAD);
}

void pts_parallel_tasks(size_t count, void (*work)(void *context, size_t index), void *context)
{
	run(&(struct loop){ count, work, context }, count);
}
