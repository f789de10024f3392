/* What retired.c must know of machine code. One file per processor. */
#ifndef PTS_SYMBOLIZER_DECODER_H
#define PTS_SYMBOLIZER_DECODER_H

#include "symbolizer/retired.h"

#define PTS_LONGEST_INSTRUCTION 15
#define PTS_NO_REGISTER UINT8_MAX
/* Loops are looked for within so many bytes of an instruction. */
#define PTS_LOOP_REACH 128

/* A copy of the code from start up to end, as linked. */
struct pts_code_copy {
	const uint8_t *bytes;
	uint64_t start, end;
};

/* An access is to base + index * scale + displacement; with neither register, that is unknown. */
struct pts_decoded {
	enum pts_retired_kind kind;
	int32_t displacement;
	uint8_t base, index, scale;
	bool base_is_result; /* The load has replaced its base with what may be a further pointer.
			      */
};

/* 0 if no instruction is there. */
size_t pts_decoder_length(const struct pts_code_copy *code, uint64_t address);
/* What a sample at sampled waited for. previous is the instruction that ends there. */
struct pts_decoded pts_decoder_describe(const struct pts_code_copy *code, uint64_t previous,
					uint64_t sampled);

#endif
