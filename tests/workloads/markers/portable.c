/* Valid in every C and C++. With LIBRARY it is one; with CALLER or OPENER it uses that library. */
#include <dlfcn.h>

#include "mpi-shim/include/ptsample.h"

void work(const char *name);

#if !defined(CALLER) && !defined(OPENER)
void work(const char *name)
{
	ptsample_region_begin(name);
	ptsample_counter(name, 2.5);
	ptsample_region_end(name);
}
#endif

#ifndef LIBRARY
int main(int argc, char **argv)
{
#ifdef OPENER
	void *library = dlopen(OPENER, RTLD_NOW | RTLD_LOCAL);

	((void (*)(const char *))dlsym(library, "work"))(argv[argc - 1]);
	return dlclose(library);
#else
	work(argv[argc - 1]);
	return 0;
#endif
}
#endif
