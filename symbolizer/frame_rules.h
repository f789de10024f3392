/* How to get from an address to its caller: libdw's call frame information, cached. */
#ifndef PTS_SYMBOLIZER_FRAME_RULES_H
#define PTS_SYMBOLIZER_FRAME_RULES_H

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "base/lock.h"
#include "symbolizer/image.h"
#include "symbolizer/instructions.h"
#include "symbolizer/registers.h"

enum pts_rule_kind {
	PTS_RULE_NONE = 1, /* The code has no unwind information. 0 marks a free slot. */
	PTS_RULE_OFFSETS,  /* Nearly all: a register plus a constant, and saves at constants. */
	PTS_RULE_GENERAL,  /* Needs libdw's whole row. */
	PTS_RULE_SIGNAL,   /* Likewise, and the caller was interrupted: it made no call. */
	PTS_RULE_THREAD_START,
	PTS_RULE_CONTEXT_START, /* The next byte is where makecontext() has a function return. */
	PTS_RULE_CLONE,		/* The start of a thread if the result is 0; else as OFFSETS. */
};

struct pts_frame_rule {
	uint64_t address;
	Dwarf_Frame *row; /* For GENERAL and SIGNAL. libdw reads it lazily: hold the lock. */
	/* For OFFSETS. The frame address (CFA) is the caller's stack pointer. */
	int32_t cfa_offset;
	int16_t saved_at[PTS_PRESERVED_COUNT]; /* From the frame address; 0 if not saved. */
	uint8_t cfa_register;
	uint8_t kind;
};

/* All zeros is an unused one. */
struct pts_frame_rules {
	pthread_mutex_t lock; /* For libdw, and for adding to the cache. Looking up takes none. */
	bool eh_frame_opened, debug_frame_opened;
	Dwarf_CFI *eh_frame;
	Dwarf *debug_frame;
	struct pts_rule_cache *_Atomic cache;
	size_t count, section_bytes;
};

/* Valid until the image is trimmed or forgets. NULL without memory. */
const struct pts_frame_rule *pts_frame_rules_find(struct pts_image *image, uint64_t address);
/* pts_instructions_call_ending_at(), cached. */
enum pts_call_kind pts_frame_rules_call(struct pts_image *image, uint64_t last_byte);
/* Where the rule for the address begins, which is where an instruction does; 0 without a rule. */
uint64_t pts_frame_rules_row_start(struct pts_image *image, uint64_t address);
/* Frees the tables that the cache has outgrown, and estimates the bytes that remain. */
size_t pts_frame_rules_trim(struct pts_frame_rules *rules);
void pts_frame_rules_clear(struct pts_frame_rules *rules);

#endif
