#include "agent/workers.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "base/clock.h"

#define STACK_SIZE (512 << 10)
/* Far above a scheduler's slice, and well within what the rings hold. */
#define PATIENCE_NS (50 * PTS_NS_PER_MS)

enum phase {
	IDLE,
	ORDERED,
	BUSY
};

struct worker {
	struct pts_workers *all;
	const struct pts_chore *chores;
	pthread_t thread;
	sem_t bell;
	_Atomic enum phase phase; /* Whoever takes it from ORDERED to BUSY does the chores. */
	cpu_set_t bound;
};

/* The chores that were given to one CPU in this round. */
struct share {
	struct pts_chore *first;
	size_t count;
	cpu_set_t cpus; /* What they all allow. */
	struct worker *worker;
};

struct pts_workers {
	pts_chore_doer *doer;
	void *context;
	atomic_size_t unfinished;
	atomic_bool stopping;
	sem_t done;
	size_t started;
	int cpu_limit; /* No share from here on has been used. */
	struct share shares[CPU_SETSIZE];
};

struct pts_workers *pts_workers_new(pts_chore_doer *doer, void *context)
{
	struct pts_workers *workers = calloc(1, sizeof(*workers));

	if (!workers)
		return NULL;
	workers->doer = doer;
	workers->context = context;
	sem_init(&workers->done, 0, 0);
	return workers;
}

static void do_chores(const struct pts_workers *workers, const struct pts_chore *chore)
{
	for (; chore; chore = chore->next)
		workers->doer(workers->context, chore->subject);
}

static void count_finished(struct pts_workers *workers)
{
	if (--workers->unfinished == 0)
		sem_post(&workers->done);
}

static void take_order(struct worker *worker)
{
	enum phase expected = ORDERED;

	if (!atomic_compare_exchange_strong(&worker->phase, &expected, BUSY))
		return;
	do_chores(worker->all, worker->chores);
	worker->phase = IDLE;
	count_finished(worker->all);
}

static void *work(void *self)
{
	struct worker *worker = self;

	pthread_setname_np(pthread_self(), "ptsample-worker");
	while (!worker->all->stopping)
		if (!sem_wait(&worker->bell))
			take_order(worker);
	return NULL;
}

static struct worker *start_worker(struct pts_workers *workers)
{
	PTS_AUTO(memory) struct worker *worker = calloc(1, sizeof(*worker));
	pthread_attr_t attributes;

	if (!worker || pthread_attr_init(&attributes))
		return NULL;
	worker->all = workers;
	sem_init(&worker->bell, 0, 0);
	int rc = pthread_attr_setstacksize(&attributes, STACK_SIZE)
			 ?: pthread_create(&worker->thread, &attributes, work, worker);

	pthread_attr_destroy(&attributes);
	workers->started += !rc;
	return rc ? NULL : PTS_MOVE(worker);
}

/* If the kernel refuses, as for CPUs outside our cpuset, the worker runs where it may. */
static void bind_to(struct worker *worker, const cpu_set_t *cpus)
{
	if (CPU_EQUAL(&worker->bound, cpus))
		return;
	worker->bound = *cpus;
	pthread_setaffinity_np(worker->thread, sizeof(*cpus), cpus);
}

static void unbind(struct worker *worker)
{
	cpu_set_t all;

	memset(&all, 0xff, sizeof(all));
	bind_to(worker, &all);
}

void pts_workers_free(struct pts_workers *workers)
{
	if (!workers)
		return;
	workers->stopping = true;
	for (int cpu = 0; cpu < workers->cpu_limit; cpu++) {
		struct worker *worker = workers->shares[cpu].worker;

		if (!worker)
			continue;
		unbind(worker);
		sem_post(&worker->bell);
		pthread_join(worker->thread, NULL);
		free(worker);
	}
	free(workers);
}

/* The CPU of the set with the fewest chores, or -1. */
static int least_loaded(const struct pts_workers *workers, const cpu_set_t *cpus)
{
	int best = -1;

	for (int cpu = 0, left = cpus ? CPU_COUNT(cpus) : 0; left; cpu++) {
		if (!CPU_ISSET(cpu, cpus))
			continue;
		if (!workers->shares[cpu].count)
			return cpu;
		if (best < 0 || workers->shares[cpu].count < workers->shares[best].count)
			best = cpu;
		left--;
	}
	return best;
}

/* Returns the list of those that are left to the caller. */
static struct pts_chore *share_out(struct pts_workers *workers, struct pts_chore *chores,
				   size_t count)
{
	struct pts_chore *own = NULL;

	for (struct pts_chore *chore = chores; chore < chores + count; chore++) {
		int cpu = least_loaded(workers, chore->cpus);

		if (cpu < 0) {
			chore->next = own;
			own = chore;
			continue;
		}
		struct share *share = &workers->shares[cpu];

		if (!share->count++)
			share->cpus = *chore->cpus;
		CPU_AND(&share->cpus, &share->cpus, chore->cpus);
		chore->next = share->first;
		share->first = chore;
		if (cpu >= workers->cpu_limit)
			workers->cpu_limit = cpu + 1;
	}
	return own;
}

static void give_order(struct pts_workers *workers, struct share *share)
{
	struct pts_chore *chores = PTS_MOVE(share->first);

	share->count = 0;
	if (!share->worker)
		share->worker = start_worker(workers);
	if (!share->worker) {
		do_chores(workers, chores);
		return;
	}
	bind_to(share->worker, &share->cpus);
	share->worker->chores = chores;
	workers->unfinished++;
	share->worker->phase = ORDERED;
	sem_post(&share->worker->bell);
}

/* A worker that is held up in mid-chore may hold a lock, so all are set free before we step in. */
static void rescue(struct pts_workers *workers)
{
	for (int cpu = 0; cpu < workers->cpu_limit; cpu++)
		if (workers->shares[cpu].worker && workers->shares[cpu].worker->phase != IDLE)
			unbind(workers->shares[cpu].worker);
	for (int cpu = 0; cpu < workers->cpu_limit; cpu++)
		if (workers->shares[cpu].worker)
			take_order(workers->shares[cpu].worker);
}

static void await_workers(struct pts_workers *workers)
{
	int64_t end = pts_clock_ns(CLOCK_REALTIME) + PATIENCE_NS;
	const struct timespec deadline = { end / PTS_NS_PER_S, end % PTS_NS_PER_S };

	count_finished(workers);
	if (!TEMP_FAILURE_RETRY(sem_timedwait(&workers->done, &deadline)))
		return;
	rescue(workers);
	TEMP_FAILURE_RETRY(sem_wait(&workers->done));
}

void pts_workers_run(struct pts_workers *workers, struct pts_chore *chores, size_t count)
{
	/* Before the others start, so that no starved worker's lock can keep us from the rescue. */
	do_chores(workers, share_out(workers, chores, count));

	int here = sched_getcpu();

	workers->unfinished = 1; /* Ours, until all orders are out. */
	/* The worker on our own CPU comes last, as it may take the CPU from us. */
	for (int step = 1; step <= workers->cpu_limit; step++) {
		struct share *share = &workers->shares[(here + step) % workers->cpu_limit];

		if (share->count)
			give_order(workers, share);
	}
	await_workers(workers);
}

size_t pts_workers_count(const struct pts_workers *workers)
{
	return workers->started;
}
