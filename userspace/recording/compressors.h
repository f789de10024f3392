/* zstd's contexts are large, so all threads of a writer share as few as they need at once. */
#ifndef PTS_RECORDING_COMPRESSORS_H
#define PTS_RECORDING_COMPRESSORS_H

#include <zstd.h>

#include "base/array.h"
#include "base/lock.h"

/* All zeros is an empty one. */
struct pts_compressors {
	pthread_mutex_t lock;
	PTS_ARRAY(ZSTD_CCtx *) idle;
};

/* Any thread. out has room for ZSTD_compressBound(size). Returns its size, or 0 without memory. */
size_t pts_compressors_pack(struct pts_compressors *compressors, const void *in, size_t size,
			    void *out);
void pts_compressors_release(struct pts_compressors *compressors);

#endif
