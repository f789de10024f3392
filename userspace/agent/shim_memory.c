#include "agent/shim_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "mpi-shim/shared.h"

#define LARGEST_MEMORY ((off_t)1 << 32)

int pts_shim_memory_map(int fd, uint64_t magic, size_t header_size, void **memory, size_t *size,
			struct pts_err *err)
{
	int seals = fcntl(fd, F_GET_SEALS);
	struct stat status;

	/* Memory that shrank would kill us with SIGBUS. */
	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &status) ||
	    status.st_size < (off_t)header_size || status.st_size > LARGEST_MEMORY)
		return pts_fail(err, -EPROTO, "a rank sent something other than the shim's memory");
	uint64_t *header = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (header == MAP_FAILED)
		return pts_fail(err, -errno, "cannot map a rank's memory: %m; raise ulimit -v");
	if (*header != magic) {
		munmap(header, status.st_size);
		return pts_fail(
			err, -EPROTO,
			"a rank has the shim of another ptsample; use one version throughout");
	}
	*memory = header;
	*size = status.st_size;
	return 0;
}

bool pts_shim_memory_scan(void *memory, size_t size, uint64_t used, size_t *scanned,
			  pts_block_taker *take, void *context)
{
	if (used > size || used % PTS_CACHE_LINE)
		return false;
	while (*scanned < used) {
		struct pts_block *block = (void *)((char *)memory + *scanned);
		size_t block_size = PTS_LOAD(block->size);

		if (block_size % PTS_CACHE_LINE || block_size > used - *scanned ||
		    !take(context, block, PTS_LOAD(block->kind), block_size))
			return false;
		*scanned += block_size;
	}
	return true;
}
