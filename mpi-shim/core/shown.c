#include "mpi-shim/core/shown.h"

#include <stdlib.h>
#include <sys/param.h>

#include "mpi-shim/errno_guard.h"

#define SHARE_OF_MEMORY 8 /* The counts come first. */
#define SMALLEST_BLOCK 4096

void *pts_shown_allocate(size_t size)
{
	PTS_KEEP_ERRNO;
	void *memory = NULL;

	size = roundup(size, sizeof(uint64_t));
	pthread_mutex_lock(&pts_process.lock);
	size_t wanted = MAX(size + PTS_CACHE_LINE, SMALLEST_BLOCK);

	if (size > pts_process.shown.left &&
	    pts_process.shown.taken + wanted <=
		    (pts_process.size - pts_process.used) / SHARE_OF_MEMORY) {
		char *block = pts_process_add_block(PTS_BLOCK_TABLES, wanted);

		if (block) {
			pts_process.shown.next = block + PTS_CACHE_LINE;
			pts_process.shown.left = wanted - PTS_CACHE_LINE;
			pts_process.shown.taken += wanted;
			pts_shown_tables()->base = (uintptr_t)pts_process.header;
			pts_process_publish_blocks();
		}
	}
	if (size <= pts_process.shown.left) {
		memory = pts_process.shown.next;
		pts_process.shown.next += size;
		pts_process.shown.left -= size;
	}
	pthread_mutex_unlock(&pts_process.lock);
	return memory ?: calloc(1, size);
}
