#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

#include "agent/workers.h"

#define RANKS 128

struct rank {
	cpu_set_t cpus, ran_within;
	pthread_t doer;
	int drains;
};

static struct rank ranks[RANKS];
static struct pts_chore chores[RANKS];
static cpu_set_t allowed;

/* The link sends the workers' calls of pthread_create() here. */
static enum {
	THREADS_RUN,
	THREADS_FAIL,
	THREADS_STARVE
} fate;
static void *(*starved_routine)(void *);
static sem_t nourishment;

int real_create(pthread_t *, const pthread_attr_t *, void *(*)(void *),
		void *) __asm__("__real_pthread_create");
int create(pthread_t *, const pthread_attr_t *, void *(*)(void *),
	   void *) __asm__("__wrap_pthread_create");

static void *starve(void *argument)
{
	sem_wait(&nourishment);
	return starved_routine(argument);
}

int create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
	   void *argument)
{
	if (fate == THREADS_FAIL)
		return EAGAIN;
	starved_routine = routine;
	return real_create(thread, attributes, fate == THREADS_STARVE ? starve : routine, argument);
}

static void drain(void *context, void *subject)
{
	struct rank *rank = subject;

	(void)context;
	rank->drains++;
	rank->doer = pthread_self();
	sched_getaffinity(0, sizeof(rank->ran_within), &rank->ran_within);
}

static void bind_rank(struct rank *rank, int position)
{
	int cpu = -1;

	for (int left = position % CPU_COUNT(&allowed); left >= 0;
	     left -= !!CPU_ISSET(cpu, &allowed))
		cpu++;
	CPU_ZERO(&rank->cpus);
	CPU_SET(cpu, &rank->cpus);
}

static int bind_in_turn(void **state)
{
	fate = THREADS_RUN;
	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int i = 0; i < RANKS; i++) {
		ranks[i] = (struct rank){ 0 };
		bind_rank(&ranks[i], i);
		chores[i] = (struct pts_chore){ &ranks[i], &ranks[i].cpus };
	}
	*state = pts_workers_new(drain, NULL);
	return !*state;
}

static int stop(void **state)
{
	pts_workers_free(*state);
	return 0;
}

static bool all_ran_on_their_cpus(void)
{
	for (int i = 0; i < RANKS; i++)
		if (pthread_equal(ranks[i].doer, pthread_self()) ||
		    !CPU_EQUAL(&ranks[i].cpus, &ranks[i].ran_within))
			return false;
	return true;
}

/* On a busy machine the caller may step in, so one round in many is enough. */
static void expect_a_round_on_their_cpus(struct pts_workers *workers)
{
	for (int round = 0; round < 100; round++) {
		pts_workers_run(workers, chores, RANKS);
		if (all_ran_on_their_cpus())
			return;
	}
	fail();
}

static void expect_drains(int drains)
{
	for (int i = 0; i < RANKS; i++)
		assert_int_equal(ranks[i].drains, drains);
}

static void work_runs_on_the_ranks_cpus_and_follows_them(void **state)
{
	expect_a_round_on_their_cpus(*state);
	for (int i = 0; i < RANKS; i++)
		bind_rank(&ranks[i], i + 1);
	expect_a_round_on_their_cpus(*state);
	for (int i = 0; i < RANKS; i++)
		ranks[i].cpus = allowed;
	expect_a_round_on_their_cpus(*state);
}

static void there_is_one_worker_for_each_cpu_in_use(void **state)
{
	int cpus = CPU_COUNT(&allowed);

	for (int i = 0; i < RANKS; i++)
		ranks[i].cpus = allowed;
	pts_workers_run(*state, chores, 1);
	assert_int_equal(pts_workers_count(*state), 1);
	ranks[0].drains = 0;
	for (int round = 0; round < 50; round++)
		pts_workers_run(*state, chores, RANKS);
	assert_int_equal(pts_workers_count(*state), cpus < RANKS ? cpus : RANKS);
	expect_drains(50);
}

static void the_caller_stands_in_for_workers_that_cannot_start(void **state)
{
	fate = THREADS_FAIL;
	pts_workers_run(*state, chores, RANKS);
	assert_int_equal(pts_workers_count(*state), 0);
	expect_drains(1);
	fate = THREADS_RUN;
	expect_a_round_on_their_cpus(*state);
}

static void the_caller_stands_in_for_starved_workers(void **state)
{
	fate = THREADS_STARVE;
	sem_init(&nourishment, 0, 0);
	pts_workers_run(*state, chores, RANKS);
	pts_workers_run(*state, chores, RANKS);
	for (size_t i = 0; i < pts_workers_count(*state); i++)
		sem_post(&nourishment);
	expect_drains(2);
	/* They wake to orders that are no longer theirs. */
	pts_workers_run(*state, chores, RANKS);
	expect_drains(3);
	expect_a_round_on_their_cpus(*state);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, bind_in_turn, stop)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(work_runs_on_the_ranks_cpus_and_follows_them),
		TEST(there_is_one_worker_for_each_cpu_in_use),
		TEST(the_caller_stands_in_for_workers_that_cannot_start),
		TEST(the_caller_stands_in_for_starved_workers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
