/* Uses of the markers without MPI, right and wrong. Its argument chooses one. */
#include <errno.h>
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mpi-shim/include/ptsample.h"
#include "now.h"
#include "tests/workloads/steer/gate.h"

static const char *gates;

static void visit(const char *name)
{
	ptsample_region_begin(name);
	ptsample_region_end(name);
}

static void *visit_once(void *name)
{
	visit(name);
	return NULL;
}

static void on_a_thread(void *(*work)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, work, argument) || pthread_join(thread, NULL))
		exit(1);
}

static void use_threads(void)
{
#pragma omp parallel for num_threads(4) schedule(static)
	for (int i = 1; i <= 4000; i++) {
		visit("loop");
		ptsample_counter("index", i);
	}
	for (int i = 0; i < 300; i++)
		on_a_thread(visit_once, "brief");
}

static double descend(const char *name, int levels, double seconds)
{
	for (int i = 0; i < levels; i++)
		ptsample_region_begin(name);

	double taken = spin(seconds);

	for (int i = 0; i < levels; i++)
		ptsample_region_end(name);
	return taken;
}

static void use_a_buffer(void)
{
	char name[64];

	for (int i = 0; i < 6; i++) {
		snprintf(name, sizeof(name), "the same start %d and the same end", i % 3 % 2);
		visit(name);
	}
}

/* The child goes on in a region of its parent's, which is no mistake. */
static void use_fork(void)
{
	ptsample_region_begin("parent");

	pid_t child = fork();

	visit(child ? "after" : "child");
	ptsample_region_end("parent");
	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
}

static void right(void)
{
	errno = EDOM;
	visit("first");
	ptsample_counter("first", 1.5);
	if (errno != EDOM || towctrans(L'a', wctrans("toupper")) != L'A')
		exit(1);
	use_threads();
	use_a_buffer();
	use_fork();

	double before = now(), inner = descend("recursive", 10, 0.02);

	printf("%.9f %.9f\n", inner, now() - before);
}

static void *leave_open(void *name)
{
	ptsample_region_begin(name);
	return NULL;
}

static void wrong(void)
{
	static char huge[1 << 20];
	char name[32];

	visit(NULL);
	visit("");
	ptsample_counter("  ", 1);
	visit(memset(huge, 'x', sizeof(huge) - 1));
	ptsample_region_end("stray");
	ptsample_region_begin("outer");
	ptsample_region_begin("forgotten");
	ptsample_region_end("outer");
	on_a_thread(leave_open, "abandoned");
	descend("deep", 100, 0);
	feenableexcept(FE_INVALID | FE_OVERFLOW);
	for (int i = 0; i < 10; i++)
		ptsample_counter("odd", (double[]){ NAN, 2, INFINITY, DBL_MAX, -DBL_MAX }[i / 2]);
	for (int i = 0; i < 2000; i++) {
		snprintf(name, sizeof(name), "many %d", i);
		visit(name);
	}
	visit("outer");
}

static void hot(void)
{
	for (int round = 0; round < 20; round++) {
		ptsample_region_begin("long");
		for (int i = 0; i < 100000; i++) {
			visit("hot");
			ptsample_counter("one", 1);
		}
		visit("rare");
		descend("hot", 1, 0.02);
		ptsample_region_end("long");
	}
}

static void crowded(void)
{
	for (int i = 0; i < 200000; i++) {
		descend("nested", 4, 0);
		visit("apart");
	}
}

static void killed(void)
{
	double before = now();

	ptsample_region_begin("outer");
	ptsample_region_begin("held");

	double start = now();

	ptsample_counter("level", 9);
	spin(0.002);
	gate(gates, "first");
	ptsample_region_end("held");
	printf("%.9f ", now() - before);
	ptsample_counter("level", 3);
	ptsample_region_begin("last");
	printf("%.9f\n", now() - start);
	fflush(stdout);
	raise(SIGKILL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} uses[] = { { "right", right },
		     { "wrong", wrong },
		     { "hot", hot },
		     { "crowded", crowded },
		     { "killed", killed } };

	gates = argv[argc - 1];
	for (size_t i = 0; argc > 1 && i < sizeof(uses) / sizeof(*uses); i++) {
		if (!strcmp(argv[1], uses[i].name)) {
			uses[i].run();
			return 0;
		}
	}
	return 2;
}
