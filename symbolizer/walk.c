#include "symbolizer/walk.h"

#include <dwarf.h>
#include <string.h>

#include "symbolizer/expression.h"

static bool holds_word(const struct pts_stack_piece *piece, uint64_t address)
{
	return piece->size >= sizeof(uint64_t) &&
	       address - piece->address <= piece->size - sizeof(uint64_t);
}

bool pts_walk_peek(struct pts_walk *walk, uint64_t address, uint64_t *out)
{
	const struct pts_snapshot *snapshot = walk->snapshot;
	size_t i = walk->piece;

	for (size_t tried = 0; tried < snapshot->piece_count; tried++) {
		const struct pts_stack_piece *piece = &snapshot->pieces[i];

		if (holds_word(piece, address)) {
			memcpy(out, piece->bytes + (address - piece->address), sizeof(*out));
			walk->piece = i;
			return true;
		}
		if (++i == snapshot->piece_count)
			i = 0;
	}
	return false;
}

bool pts_walk_read(struct pts_walk *walk, uint64_t address, uint64_t *out)
{
	if (pts_walk_peek(walk, address, out))
		return true;
	walk->missing = address;
	return false;
}

bool pts_walk_register(struct pts_walk *walk, uint64_t number, uint64_t *out)
{
	if (number >= PTS_REG_COUNT)
		return false;

	uint32_t bit = 1U << number;

	walk->doubtful_used |= walk->doubtful & bit;
	if (walk->saved & bit)
		return pts_walk_read(walk, walk->value[number], out);
	*out = walk->value[number];
	return true;
}

static void set_value(struct pts_walk *walk, int number, uint64_t value)
{
	walk->value[number] = value;
	walk->saved &= ~(1U << number);
	walk->doubtful &= ~(1U << number);
}

static void set_saved(struct pts_walk *walk, int number, uint64_t address, uint64_t callee_sp)
{
	uint64_t word;

	/* An epilogue's rules still name the slots that it has popped into their registers. */
	if (address < callee_sp && number != PTS_REG_PC && !pts_walk_peek(walk, address, &word))
		return;
	set_value(walk, number, address);
	walk->saved |= 1U << number;
}

static bool step_by_offsets(struct pts_walk *walk, const struct pts_frame_rule *rule)
{
	static const uint8_t preserved[] = PTS_PRESERVED_REGISTERS;
	uint64_t sp = walk->value[PTS_REG_SP], cfa;

	if (!pts_walk_register(walk, rule->cfa_register, &cfa))
		return false;
	cfa += rule->cfa_offset;
	if (cfa <= sp)
		return false;
	for (size_t i = 0; i < PTS_PRESERVED_COUNT; i++)
		if (rule->saved_at[i])
			set_saved(walk, preserved[i], cfa + rule->saved_at[i], sp);
	set_value(walk, PTS_REG_SP, cfa);
	return true;
}

static bool restore(struct pts_walk *callee, Dwarf_Frame *row, uint64_t cfa, int number,
		    struct pts_walk *caller)
{
	Dwarf_Op space[3], *ops;
	size_t count;
	uint64_t result;

	if (dwarf_frame_register(row, number, space, &ops, &count))
		return false;
	/* libdw calls some registers undefined that the ABI preserves, so keep them all. */
	if (!count)
		return number != PTS_REG_PC;
	if (!pts_expression_evaluate(callee, ops, count, cfa, &result))
		return false;
	if (ops[count - 1].atom == DW_OP_stack_value || ops[0].atom == DW_OP_regx)
		set_value(caller, number, result);
	else
		set_saved(caller, number, result, callee->value[PTS_REG_SP]);
	return true;
}

static bool step_by_row(struct pts_walk *walk, Dwarf_Frame *row)
{
	Dwarf_Op *ops;
	size_t count;
	uint64_t cfa;

	if (dwarf_frame_cfa(row, &ops, &count) ||
	    !pts_expression_evaluate(walk, ops, count, 0, &cfa))
		return false;

	struct pts_walk caller = *walk;

	set_value(&caller, PTS_REG_SP, cfa);
	for (int number = 0; number < PTS_REG_COUNT; number++) {
		walk->missing = 0;
		if (restore(walk, row, cfa, number, &caller))
			continue;
		if (number == PTS_REG_PC || number == PTS_REG_SP)
			return false;
		/* Fail only the frame that needs this register, and with the same lack. */
		set_saved(&caller, number, walk->missing, 0);
	}
	caller.doubtful_used = walk->doubtful_used;
	*walk = caller;
	return true;
}

static bool load(struct pts_walk *walk, int number)
{
	uint64_t value;

	if (!pts_walk_register(walk, number, &value))
		return false;
	set_value(walk, number, value);
	return true;
}

bool pts_walk_step(struct pts_walk *walk, const struct pts_frame_rule *rule)
{
	uint64_t sp = walk->value[PTS_REG_SP], pc = walk->value[PTS_REG_PC];
	bool stepped = rule->row ? step_by_row(walk, rule->row) : step_by_offsets(walk, rule);

	walk->interrupted = rule->kind == PTS_RULE_SIGNAL;
	return stepped && load(walk, PTS_REG_SP) && load(walk, PTS_REG_PC) &&
	       (walk->value[PTS_REG_SP] != sp || walk->value[PTS_REG_PC] != pc);
}
