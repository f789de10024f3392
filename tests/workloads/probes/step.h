/* A function to probe, and a known number of calls of it. */
#ifndef STEP_H
#define STEP_H

static volatile int sink;

__attribute__((noinline)) void step(int value)
{
	sink = value;
}

static inline void take_steps(int calls)
{
	for (int i = 0; i < calls; i++)
		step(i);
}

#endif
