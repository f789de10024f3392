/* Memory that a process has shared: a header that starts with a magic number, and then blocks. */
#ifndef PTS_AGENT_SHIM_MEMORY_H
#define PTS_AGENT_SHIM_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

#include "base/error.h"

/* Does not take fd. munmap() releases the memory. */
PTS_MUST_CHECK int pts_shim_memory_map(int fd, uint64_t magic, size_t header_size, void **memory,
				       size_t *size, struct pts_err *err);

/* False for a block that makes no sense, which is any that is too small for its kind. */
typedef bool pts_block_taker(void *context, void *block, uint32_t kind, size_t size);

/* Advances *scanned over the blocks before the offset used. False if the memory is damaged. */
bool pts_shim_memory_scan(void *memory, size_t size, uint64_t used, size_t *scanned,
			  pts_block_taker *take, void *context);

#endif
