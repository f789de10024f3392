/* Says which of the names in its arguments dlsym() finds, and what a weak MPI_Initialized answers.
 */
#include <dlfcn.h>
#include <stdio.h>

extern int MPI_Initialized(int *flag) __attribute__((weak));

int main(int argc, char **argv)
{
	void *everything = dlopen(NULL, RTLD_NOW);
	int running = 0;

	for (int i = 1; i < argc; i++) {
		void *found = dlsym(everything, argv[i]);

		printf("%s %s, %s\n", argv[i], found ? "found" : "missing",
		       dlerror() ? "error" : "no error");
	}
	if (MPI_Initialized) {
		running = 1;
		MPI_Initialized(&running);
	}
	printf("running %d\n", running);
	return 0;
}
