#include "symbolizer/decoder.h"

#include <Zydis/Zydis.h>

struct instruction {
	ZydisDecodedInstruction head;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	uint64_t end;
};

struct loop {
	uint64_t start, end;
};

static ZydisDecoder new_decoder(void)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return decoder;
}

static bool has(const struct pts_code_copy *code, uint64_t address)
{
	return address >= code->start && address < code->end;
}

static bool decode_head(const struct pts_code_copy *code, uint64_t address,
			ZydisDecodedInstruction *out)
{
	ZydisDecoder decoder = new_decoder();

	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, true);
	return has(code, address) && ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
					     &decoder, NULL, code->bytes + (address - code->start),
					     code->end - address, out));
}

static bool decode(const struct pts_code_copy *code, uint64_t address, struct instruction *out)
{
	const ZydisDecoder decoder = new_decoder();

	if (!has(code, address) ||
	    ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code->bytes + (address - code->start),
					       code->end - address, &out->head, out->operands)))
		return false;
	out->end = address + out->head.length;
	return true;
}

size_t pts_decoder_length(const struct pts_code_copy *code, uint64_t address)
{
	ZydisDecodedInstruction head;

	return decode_head(code, address, &head) ? head.length : 0;
}

/* The number, as in registers.h, of the general register that this is a part of. */
static uint8_t number_of(ZydisRegister part)
{
	static const uint8_t numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);

	return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
		       ? numbers[whole - ZYDIS_REGISTER_RAX]
		       : PTS_NO_REGISTER;
}

/* Sets of registers have a bit for each number. */
static uint32_t set_of(ZydisRegister part)
{
	uint8_t number = number_of(part);

	return number == PTS_NO_REGISTER ? 0 : 1U << number;
}

static uint32_t written_by(const struct instruction *instruction)
{
	uint32_t set = 0;

	for (size_t i = 0; i < instruction->head.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			set |= set_of(operand->reg.value);
	}
	return set;
}

/* NULL if it touches no memory. */
static const ZydisDecodedOperandMem *access_of(const struct instruction *instruction)
{
	if (instruction->head.mnemonic == ZYDIS_MNEMONIC_NOP)
		return NULL;
	for (size_t i = 0; i < instruction->head.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN)
			return &operand->mem;
	}
	return NULL;
}

static uint32_t registers_of(const ZydisDecodedOperandMem *access)
{
	return access ? set_of(access->base) | set_of(access->index) : 0;
}

/* The last source tells: the others of a scalar AVX instruction are whole registers too. */
static bool is_vector(const struct instruction *instruction)
{
	ZydisInstructionCategory category = instruction->head.meta.category;
	bool scalar_code_uses_it = category == ZYDIS_CATEGORY_DATAXFER ||
				   category == ZYDIS_CATEGORY_LOGICAL ||
				   category == ZYDIS_CATEGORY_LOGICAL_FP;

	for (size_t i = instruction->head.operand_count_visible; i--;) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
			return operand->size > 128 ||
			       (operand->size == 128 && !scalar_code_uses_it);
	}
	return false;
}

/* The loop that the first jump back over an instruction closes; all zeros if none is near. */
static struct loop loop_around(const struct pts_code_copy *code, uint64_t address)
{
	ZydisDecodedInstruction head;

	for (uint64_t at = address;
	     at - address < PTS_LOOP_REACH && decode_head(code, at, &head);) {
		at += head.length;

		uint64_t target = at + head.raw.imm[0].value.s;

		if (head.raw.imm[0].is_relative && head.mnemonic != ZYDIS_MNEMONIC_CALL &&
		    target <= address)
			return (struct loop){ target, at };
	}
	return (struct loop){ 0 };
}

static bool only_widens(const struct instruction *instruction)
{
	const ZydisDecodedOperand *operands = instruction->operands;
	ZydisMnemonic mnemonic = instruction->head.mnemonic;

	return mnemonic == ZYDIS_MNEMONIC_CDQE ||
	       ((mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_MOVSXD) &&
		operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		set_of(operands[0].reg.value) == set_of(operands[1].reg.value));
}

/* The registers that a loop changes only by loading through them: p = p->next, or i = next[i]. */
static uint32_t chased_in(const struct pts_code_copy *code, struct loop loop)
{
	struct instruction instruction;
	uint32_t chased = 0, computed = 0;

	for (uint64_t at = loop.start; at < loop.end; at = instruction.end) {
		if (!decode(code, at, &instruction))
			return 0;
		uint32_t written = only_widens(&instruction) ? 0 : written_by(&instruction);
		uint32_t followed = instruction.head.meta.category == ZYDIS_CATEGORY_DATAXFER
					    ? written & registers_of(access_of(&instruction))
					    : 0;

		chased |= followed;
		computed |= written & ~followed;
	}
	return chased & ~computed;
}

static bool is_fixed(const ZydisDecodedOperandMem *access)
{
	return access->index == ZYDIS_REGISTER_NONE &&
	       (access->base == ZYDIS_REGISTER_RSP || !set_of(access->base));
}

static bool can_compute(const struct instruction *instruction, const ZydisDecodedOperandMem *access)
{
	return access->type == ZYDIS_MEMOP_TYPE_MEM && instruction->head.address_width == 64 &&
	       access->segment != ZYDIS_REGISTER_FS && access->segment != ZYDIS_REGISTER_GS;
}

static bool loads_its_base(const struct instruction *instruction,
			   const ZydisDecodedOperandMem *access)
{
	return instruction->head.mnemonic == ZYDIS_MNEMONIC_MOV &&
	       access->index == ZYDIS_REGISTER_NONE &&
	       instruction->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       instruction->operands[0].reg.value == access->base;
}

static struct pts_decoded describe(const struct instruction *instruction,
				   const struct pts_code_copy *code, struct loop loop)
{
	const ZydisDecodedOperandMem *access = access_of(instruction);
	struct pts_decoded unknown = { PTS_RETIRED_ACCESS, 0, PTS_NO_REGISTER, PTS_NO_REGISTER };

	if (!access)
		return (struct pts_decoded){ is_vector(instruction) ? PTS_RETIRED_VECTOR
								    : PTS_RETIRED_SCALAR };
	if (is_fixed(access))
		return (struct pts_decoded){ PTS_RETIRED_FIXED_ACCESS };
	if (!can_compute(instruction, access))
		return unknown;

	struct pts_decoded known = { PTS_RETIRED_ACCESS, (int32_t)access->disp.value,
				     number_of(access->base), number_of(access->index),
				     access->scale };
	/* A string instruction only steps its registers. */
	bool overwrites = written_by(instruction) & registers_of(access) &&
			  instruction->head.meta.category != ZYDIS_CATEGORY_STRINGOP;

	if (registers_of(access) & chased_in(code, loop))
		known.kind = PTS_RETIRED_CHASE;
	else if (loads_its_base(instruction, access))
		known.base_is_result = true;
	else if (overwrites)
		return unknown;
	return known;
}

struct pts_decoded pts_decoder_describe(const struct pts_code_copy *code, uint64_t previous,
					uint64_t sampled)
{
	struct instruction instruction;

	/* A repeated string instruction is interrupted in its midst. */
	if (decode(code, sampled, &instruction) &&
	    instruction.head.meta.category == ZYDIS_CATEGORY_STRINGOP &&
	    instruction.head.attributes & ZYDIS_ATTRIB_HAS_REP)
		return describe(&instruction, code, (struct loop){ 0 });
	if (!decode(code, previous, &instruction))
		return (struct pts_decoded){ PTS_RETIRED_UNKNOWN };

	struct loop loop = loop_around(code, sampled);
	ZydisInstructionCategory category = instruction.head.meta.category;

	/* The thread came here by a jump, and not from the instruction that lies before. */
	if (loop.start == sampled || category == ZYDIS_CATEGORY_UNCOND_BR ||
	    category == ZYDIS_CATEGORY_RET || category == ZYDIS_CATEGORY_CALL)
		return (struct pts_decoded){ PTS_RETIRED_SCALAR };
	return describe(&instruction, code, loop);
}
