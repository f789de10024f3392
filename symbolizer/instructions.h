/* The few patterns of machine code that the symbolizer must recognise. One file per processor. */
#ifndef PTS_SYMBOLIZER_INSTRUCTIONS_H
#define PTS_SYMBOLIZER_INSTRUCTIONS_H

#include "symbolizer/image.h"

/* Where a call can lead. Code is bare if it has no unwind information. */
enum pts_call_kind {
	PTS_NOT_A_CALL = 1,
	PTS_CALLS_DESCRIBED, /* To a function that is not bare and makes no tail call. */
	PTS_CALLS_BARE,
	PTS_CALLS_ANYTHING,
};

enum pts_call_kind pts_instructions_call_ending_at(struct pts_image *image, uint64_t last_byte);
/*
 * Where the call that ends at last_byte leads: to the slot that it or a linker's stub goes through,
 * or else to a function. 0 for a call through a register.
 */
uint64_t pts_instructions_callee(const struct pts_image *image, uint64_t last_byte);
/* Whether the address is in the dynamic loader's entry code, which may be bare. */
bool pts_instructions_start_loader(const struct pts_image *image, uint64_t address);
/* Whether the trampoline of makecontext() begins at the address. */
bool pts_instructions_start_context(const struct pts_image *image, uint64_t address);
/* Whether the address is between clone()'s system call and the parting of the two threads. */
bool pts_instructions_end_clone(const struct pts_image *image, uint64_t address);
/* If the code at address is a linker's stub, finds the slot that it jumps through. */
bool pts_instructions_stub_slot(const uint8_t *code, size_t size, uint64_t address, uint64_t *slot);

#endif
