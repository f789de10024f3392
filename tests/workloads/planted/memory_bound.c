/*
 * memory_bound KERNEL BYTES SECONDS: runs one kernel over so much memory, for so much CPU time.
 * The data are ready before MPI_Init. Prints the nanoseconds that an element took.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "../own_clock.h"

#define STEP 1024 /* Elements in one call of a kernel. */
#define CALLS_PER_LOOK 64
#define TILE_PASSES 200

struct link {
	struct link *next;
	char rest_of_line[56];
};

static struct link *volatile place;

DISTINCT static void triad(double *a, const double *b, const double *c)
{
	for (int i = 0; i < STEP; i++)
		a[i] = b[i] + 3 * c[i];
}

DISTINCT static void arithmetic(double *a)
{
	for (int i = 0; i < STEP; i++) {
		double x = a[i];

		for (int k = 0; k < 40; k++)
			x = 1 / (x * x + 1.5);
		a[i] = x;
	}
}

DISTINCT static struct link *chase(struct link *at)
{
	for (int i = 0; i < STEP; i++)
		at = at->next;
	return at;
}

/* count is a power of 2, so that this generator visits every link, in no order that can be
 * foreseen. */
static void link_up(struct link *links, size_t count)
{
	for (size_t i = 0; i < count; i++)
		links[i].next = &links[(i * 1664525 + 1013904223) % count];
	place = links;
}

static void step(const char *kernel, double *a, size_t third)
{
	if (!strcmp(kernel, "chase"))
		place = chase(place);
	else if (!strcmp(kernel, "arithmetic"))
		arithmetic(a);
	else
		for (int pass = !strcmp(kernel, "tiles") ? TILE_PASSES : 1; pass > 0; pass--)
			triad(a, a + third, a + 2 * third);
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	size_t bytes = strtoul(argv[2], NULL, 0), third = bytes / sizeof(double) / 3 / STEP * STEP;
	double *data =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (!third || data == MAP_FAILED)
		return 1;
	madvise(data, bytes, MADV_HUGEPAGE);
	memset(data, 0, bytes);
	if (!strcmp(argv[1], "chase"))
		link_up((struct link *)data, bytes / sizeof(struct link));
	MPI_Init(&argc, &argv);

	double start = cpu_seconds(), seconds = strtod(argv[3], NULL);
	size_t done = 0;

	while (cpu_seconds() - start < seconds)
		for (int i = 0; i < CALLS_PER_LOOK; i++, done += STEP)
			step(argv[1], data + done % third, third);
	printf("%.3f\n", (cpu_seconds() - start) * 1e9 / (double)done);
	return MPI_Finalize();
}
