/* Walks a copy of a thread's stack by call frame information. Needs no frame pointers. */
#ifndef PTS_SYMBOLIZER_UNWIND_H
#define PTS_SYMBOLIZER_UNWIND_H

#include "symbolizer/image.h"
#include "symbolizer/registers.h"

#define PTS_MAX_FRAMES 1024

struct pts_stack_piece {
	uint64_t address;
	size_t size;
	const uint8_t *bytes;
};

/* Where an address of the process lies. */
struct pts_code {
	struct pts_image *image; /* NULL for code in no readable ELF file. */
	uint64_t address;	 /* As linked, if there is an image. */
	void *owner;		 /* The caller's own; the unwinder passes it through. */
};

struct pts_snapshot {
	struct pts_registers registers; /* All of them, in user mode. */
	/* In any order, none overlapping. They may include the red zone below the stack pointer. */
	const struct pts_stack_piece *pieces;
	size_t piece_count;
	/* False if nothing executable was mapped at the address. */
	bool (*locate)(void *context, uint64_t address, struct pts_code *out);
	void *context;
};

struct pts_unwound_frame {
	/* The sampled or interrupted instruction; in a caller, the return address less 1. */
	uint64_t pc;
	struct pts_code
		code; /* Of pc. All zeros if locate() failed, which only frame 0 can have. */
	bool guessed; /* Found by searching the stack. */
};

struct pts_unwound {
	size_t count;	  /* At least 1. */
	bool whole;	  /* The walk reached the start of the thread. */
	uint64_t missing; /* If not whole: a stack address that the walk needed and lacked, or 0. */
	struct pts_unwound_frame frames[PTS_MAX_FRAMES]; /* Innermost first. */
};

void pts_unwind(const struct pts_snapshot *snapshot, struct pts_unwound *out);

#endif
