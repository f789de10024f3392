/* The program's step() calls a library's step(), which computes. -DLIBRARY builds the library. */
#include "own_clock.h"

void enter_library(void);

#ifdef LIBRARY
static DISTINCT void step(void)
{
	compute_for(0.2);
}

void enter_library(void)
{
	step();
}
#else
static DISTINCT void step(void)
{
	enter_library();
	__asm__ volatile(""); /* No tail call: the frame stays on the stack. */
}

int main(void)
{
	step();
	return 0;
}
#endif
