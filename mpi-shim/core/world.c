#include "mpi-shim/core/world.h"

#include <unistd.h>

#include "base/clock.h"
#include "mpi-shim/hash.h"

uint64_t pts_world_of_its_own(void)
{
	char host[256] = "";

	gethostname(host, sizeof(host) - 1);
	return pts_hash_text(pts_hash(pts_clock_ns(CLOCK_REALTIME), getpid()), host);
}
