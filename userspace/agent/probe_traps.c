#include "agent/probe_traps.h"

#define BREAKPOINT_BYTES 1

static bool is_in_file(const struct pts_sample *sample, uint64_t address)
{
	struct pts_code code;

	return pts_process_locate(sample->process, address, sample->time, &code) && code.image;
}

/* 0 unless the word on top of the stack is in code. */
static uint64_t return_address(const struct pts_sample *sample)
{
	uint64_t word = 0;

	for (size_t i = 0; i < sample->piece_count; i++) {
		const struct pts_stack_piece *piece = &sample->pieces[i];
		uint64_t within = sample->registers.value[PTS_REG_SP] - piece->address;

		if (within < piece->size && piece->size - within >= sizeof(word))
			memcpy(&word, piece->bytes + within, sizeof(word));
	}
	return is_in_file(sample, word) ? word : 0;
}

/* At an entry or an exit, the return address is on top: that tells a trap from what looks alike. */
void pts_probe_traps_mend(struct pts_sample *sample)
{
	uint64_t *registers = sample->registers.value;
	uint64_t trap = registers[PTS_REG_PC] - BREAKPOINT_BYTES, caller = return_address(sample);

	if (!caller || !registers[PTS_REG_PC])
		return;
	if (pts_table_find(&sample->process->breakpoints, &trap, sizeof(trap))) {
		registers[PTS_REG_PC] = trap;
	} else if (!is_in_file(sample, registers[PTS_REG_PC])) {
		/* The kernel runs a copy of the instruction, which does not tell whose it is. */
		registers[PTS_REG_PC] = caller;
		registers[PTS_REG_SP] += sizeof(caller);
	}
}
