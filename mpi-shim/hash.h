#ifndef PTS_SHIM_HASH_H
#define PTS_SHIM_HASH_H

#include <stdint.h>

#define PTS_GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* Folds value into hash, with the finalizer of SplitMix64. */
static inline uint64_t pts_hash(uint64_t hash, uint64_t value)
{
	uint64_t bits = (hash + 1) * PTS_GOLDEN_RATIO + value;

	bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
	return bits ^ (bits >> 31);
}

static inline uint64_t pts_hash_text(uint64_t hash, const char *text)
{
	for (; *text; text++)
		hash = pts_hash(hash, (unsigned char)*text);
	return pts_hash(hash, 0);
}

#endif
