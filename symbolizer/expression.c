#include "symbolizer/expression.h"

#include <dwarf.h>

#define MAX_DEPTH 16
#define MAX_OPERATIONS 256 /* Branches can loop. */

struct machine {
	struct pts_walk *walk;
	uint64_t cfa;
	uint64_t stack[MAX_DEPTH];
	size_t depth;
};

static bool push(struct machine *machine, uint64_t value)
{
	if (machine->depth == MAX_DEPTH)
		return false;
	machine->stack[machine->depth++] = value;
	return true;
}

static bool pop(struct machine *machine, uint64_t *value)
{
	if (!machine->depth)
		return false;
	*value = machine->stack[--machine->depth];
	return true;
}

static bool push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
	uint64_t value;

	return pts_walk_register(machine->walk, number, &value) && push(machine, value + offset);
}

static bool pick(struct machine *machine, uint64_t index)
{
	return index < machine->depth && push(machine, machine->stack[machine->depth - 1 - index]);
}

static bool run_binary(struct machine *machine, uint8_t atom, uint64_t a, uint64_t b)
{
	switch (atom) {
	case DW_OP_swap:
		return push(machine, b) && push(machine, a);
	case DW_OP_plus:
		return push(machine, a + b);
	case DW_OP_minus:
		return push(machine, a - b);
	case DW_OP_mul:
		return push(machine, a * b);
	case DW_OP_and:
		return push(machine, a & b);
	case DW_OP_or:
		return push(machine, a | b);
	case DW_OP_xor:
		return push(machine, a ^ b);
	case DW_OP_shl:
		return push(machine, b < 64 ? a << b : 0);
	case DW_OP_shr:
		return push(machine, b < 64 ? a >> b : 0);
	case DW_OP_shra:
		return push(machine, (int64_t)a >> (b < 64 ? b : 63));
	case DW_OP_eq:
		return push(machine, a == b);
	case DW_OP_ne:
		return push(machine, a != b);
	case DW_OP_lt:
		return push(machine, (int64_t)a < (int64_t)b);
	case DW_OP_le:
		return push(machine, (int64_t)a <= (int64_t)b);
	case DW_OP_gt:
		return push(machine, (int64_t)a > (int64_t)b);
	case DW_OP_ge:
		return push(machine, (int64_t)a >= (int64_t)b);
	default:
		return false;
	}
}

/* For operations that take the top of the stack, which the caller has popped. */
static bool run_on(struct machine *machine, const Dwarf_Op *op, uint64_t top)
{
	uint64_t other;

	switch (op->atom) {
	case DW_OP_drop:
		return true;
	case DW_OP_plus_uconst:
		return push(machine, top + op->number);
	case DW_OP_neg:
		return push(machine, -top);
	case DW_OP_not:
		return push(machine, ~top);
	case DW_OP_deref:
		return pts_walk_read(machine->walk, top, &other) && push(machine, other);
	case DW_OP_deref_size:
		return pts_walk_read(machine->walk, top, &other) &&
		       push(machine, op->number < 8 ? other & ~(~0ULL << 8 * op->number) : other);
	default:
		return pop(machine, &other) && run_binary(machine, op->atom, other, top);
	}
}

static bool run(struct machine *machine, const Dwarf_Op *op)
{
	uint64_t top;

	switch (op->atom) {
	case DW_OP_nop:
	case DW_OP_stack_value:
		return true;
	case DW_OP_call_frame_cfa:
		return push(machine, machine->cfa);
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(machine, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(machine, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(machine, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(machine, op->number, op->number2);
	case DW_OP_regx:
		return push_register(machine, op->number, 0);
	case DW_OP_dup:
		return pick(machine, 0);
	case DW_OP_over:
		return pick(machine, 1);
	case DW_OP_pick:
		return pick(machine, op->number);
	default:
		return pop(machine, &top) && run_on(machine, op, top);
	}
}

/* A branch counts bytes from its own end. Returns count for the end of the expression. */
static size_t branch_target(const Dwarf_Op *ops, size_t count, const Dwarf_Op *branch)
{
	uint64_t offset = branch->offset + 3 + (int16_t)branch->number;
	size_t i = 0;

	while (i < count && ops[i].offset != offset)
		i++;
	return i;
}

bool pts_expression_evaluate(struct pts_walk *walk, const Dwarf_Op *ops, size_t count, uint64_t cfa,
			     uint64_t *out)
{
	struct machine machine = { .walk = walk, .cfa = cfa };

	for (size_t next = 0, done = 0; next < count; done++) {
		const Dwarf_Op *op = &ops[next++];
		uint64_t taken = 1;

		if (done == MAX_OPERATIONS || (op->atom == DW_OP_bra && !pop(&machine, &taken)))
			return false;
		if (op->atom == DW_OP_bra || op->atom == DW_OP_skip)
			next = taken ? branch_target(ops, count, op) : next;
		else if (!run(&machine, op))
			return false;
	}
	return pop(&machine, out);
}
