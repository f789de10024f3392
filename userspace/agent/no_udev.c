/* The tarball's static hwloc gets this for every function of libudev, and takes it as "no udev". */
#include <stddef.h>

void *pts_no_udev(void)
{
	return NULL;
}
