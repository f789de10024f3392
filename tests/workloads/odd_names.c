/* Spends time under names that a careless web page would trip over. A test renames the long one. */
#include <mpi.h>
#include <time.h>

#define SPINNER(name)                                                                              \
	static __attribute__((noinline)) void name(void)                                           \
	{                                                                                          \
		for (clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;)                  \
			for (volatile int i = 0; i < 100000; i++) {                                \
			}                                                                          \
		MPI_Barrier(MPI_COMM_WORLD);                                                       \
	}

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the name is the point.
 */
SPINNER(__proto__) /* </script><img src=x onerror=alert(2)> */
SPINNER(constructor)
SPINNER(a_name_that_is_long_enough_to_make_room_for_another)

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	__proto__();
	constructor();
	a_name_that_is_long_enough_to_make_room_for_another();
	return MPI_Finalize();
}
