/* Each call prints its own address, which is the address as linked if built with -no-pie. */
#include <stdio.h>

__attribute__((noinline)) void probe(void)
{
	printf("%lx\n", (unsigned long)__builtin_return_address(0) - 1);
}
