#include "recording/compressors.h"

#define COMPRESSION_LEVEL 1
#define SHORTEST_MATCH 4 /* Less than the level would choose: rows repeat in short patterns. */

static ZSTD_CCtx *new_compressor(void)
{
	ZSTD_CCtx *compressor = ZSTD_createCCtx();

	if (compressor) {
		ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
		ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch, SHORTEST_MATCH);
	}
	return compressor;
}

static ZSTD_CCtx *borrow_compressor(struct pts_compressors *compressors)
{
	PTS_HOLD(&compressors->lock);

	return compressors->idle.count ? compressors->idle.items[--compressors->idle.count]
				       : new_compressor();
}

static void return_compressor(struct pts_compressors *compressors, ZSTD_CCtx *compressor)
{
	PTS_HOLD(&compressors->lock);
	ZSTD_CCtx **place = PTS_PUSH(&compressors->idle);

	if (place)
		*place = compressor;
	else
		ZSTD_freeCCtx(compressor);
}

size_t pts_compressors_pack(struct pts_compressors *compressors, const void *in, size_t size,
			    void *out)
{
	ZSTD_CCtx *compressor = borrow_compressor(compressors);

	if (!compressor)
		return 0;
	size_t packed = ZSTD_compress2(compressor, out, ZSTD_compressBound(size), in, size);

	return_compressor(compressors, compressor);
	return ZSTD_isError(packed) ? 0 : packed;
}

void pts_compressors_release(struct pts_compressors *compressors)
{
	PTS_EACH(compressor, &compressors->idle)
		ZSTD_freeCCtx(*compressor);
	free(compressors->idle.items);
}
