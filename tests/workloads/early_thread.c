/* Makes a thread before any preloaded library's constructor has run, as UCX does, then computes. */
#include <pthread.h>

#include "own_clock.h"

static void *do_nothing(void *unused)
{
	return unused;
}

static void make_thread(void)
{
	pthread_t thread;

	if (!pthread_create(&thread, NULL, do_nothing, NULL))
		pthread_join(thread, NULL);
}

__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = make_thread;

int main(void)
{
	compute_for(0.3);
	return 0;
}
