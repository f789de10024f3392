/*
 * known_shares DEPTH SECONDS: under DEPTH frames of recursion, three functions take 50%, 30% and
 * 20% of SECONDS on the CPU. Prints what each really took, as JSON.
 */
#include <stdio.h>
#include <stdlib.h>

#include "own_clock.h"

enum {
	ROUNDS = 3
};

static double large_s, medium_s, small_s;

static DISTINCT void large(double seconds)
{
	large_s += compute_for(0.5 * seconds);
}

static DISTINCT void medium(double seconds)
{
	medium_s += compute_for(0.3 * seconds);
}

static DISTINCT void small(double seconds)
{
	small_s += compute_for(0.2 * seconds);
}

static DISTINCT void descend(long depth, double seconds)
{
	if (depth > 1) {
		descend(depth - 1, seconds);
	} else {
		large(seconds);
		medium(seconds);
		small(seconds);
	}
	__asm__ volatile(""); /* No tail call: every frame stays on the stack. */
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	for (int round = 0; round < ROUNDS; round++)
		descend(strtol(argv[1], NULL, 10), strtod(argv[2], NULL) / ROUNDS);
	printf("{\"large\": %f, \"medium\": %f, \"small\": %f}\n", large_s, medium_s, small_s);
	return 0;
}
