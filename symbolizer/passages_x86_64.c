#include "symbolizer/passages.h"

#include <Zydis/Zydis.h>

#include "symbolizer/decoder.h"
#include "symbolizer/image_private.h"

#define LARGEST_BODY (4 << 20)
#define MOST_SKIPPED 32
#define RETURN_ADDRESS_BYTES 8
/* A jump table's entry is added to its base within so many instructions before the jump. */
#define TABLE_REACH 3
#define REFUSED_PREFIXES                                                                           \
	(ZYDIS_ATTRIB_HAS_LOCK | ZYDIS_ATTRIB_HAS_NOTRACK | ZYDIS_ATTRIB_HAS_SEGMENT_CS |          \
	 ZYDIS_ATTRIB_HAS_SEGMENT_DS | ZYDIS_ATTRIB_HAS_SEGMENT_ES | ZYDIS_ATTRIB_HAS_SEGMENT_SS)

struct instruction {
	ZydisDecodedInstruction head;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	uint64_t address;
};

struct search {
	struct pts_image *image;
	const struct pts_function_code *function;
	struct pts_passages *out;
	uint64_t *entries; /* Of each body; 0 for one that is never called. */
};

/* One pass through a body. */
struct reading {
	const struct pts_body *body;
	uint8_t *bytes;
	enum {
		STARTS = 1,
		IS_TARGET = 2
	} * marks; /* For each byte. */
	ZydisRegister summed;
	int since_sum;
};

static bool decode(const uint8_t *bytes, size_t size, uint64_t address, struct instruction *out)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	out->address = address;
	return ZYAN_SUCCESS(
		ZydisDecoderDecodeFull(&decoder, bytes, size, &out->head, out->operands));
}

static bool is_branch(const struct instruction *it)
{
	return it->head.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE;
}

/* 0 unless it is a direct jump or call. */
static uint64_t target_of(const struct instruction *it)
{
	const ZydisDecodedOperand *first = &it->operands[0];

	if (!is_branch(it) || first->type != ZYDIS_OPERAND_TYPE_IMMEDIATE ||
	    !first->imm.is_relative)
		return 0;
	return it->address + it->head.length + first->imm.value.s;
}

/* The kernel refuses some prefixes. Worse, it may take an AVX opcode for a jump or a push. */
static bool bears_breakpoint(const struct instruction *it)
{
	return it->head.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
	       it->head.opcode_map <= ZYDIS_OPCODE_MAP_0F &&
	       !(it->head.attributes & REFUSED_PREFIXES);
}

static uint32_t price_of(const struct instruction *it)
{
	bool pushes_register = it->head.mnemonic == ZYDIS_MNEMONIC_PUSH &&
			       it->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER;

	return pushes_register || target_of(it) ? 0 : PTS_PROBE_IS_STEPPED;
}

static bool add(struct pts_passages *passages, const struct instruction *it, uint32_t role)
{
	PTS_EACH(passage, &passages->list) {
		if (passage->address == it->address) {
			passage->role |= role;
			return true;
		}
	}
	struct pts_passage *passage = PTS_PUSH(&passages->list);

	if (passage)
		*passage = (struct pts_passage){ it->address, role | price_of(it) };
	return passage;
}

/* The first that can have a breakpoint. Those before it neither branch nor move the stack. */
static bool find_entry(const struct pts_image *image, uint64_t address, struct instruction *out)
{
	for (int i = 0; i < MOST_SKIPPED; i++, address += out->head.length) {
		uint8_t bytes[PTS_LONGEST_INSTRUCTION];
		size_t size = pts_image_read_code(image, address, bytes, sizeof(bytes));

		if (!decode(bytes, size, address, out))
			return false;
		if (bears_breakpoint(out) && out->head.mnemonic != ZYDIS_MNEMONIC_ENDBR64)
			return true;
		if (is_branch(out))
			return false;
	}
	return false;
}

/* Only then can a jump be a tail call. The program checks this too, but each hit costs. */
static bool may_have_no_frame(struct pts_image *image, uint64_t address)
{
	const struct pts_frame_rule *rule = pts_frame_rules_find(image, address);

	return !rule || rule->kind == PTS_RULE_NONE ||
	       (rule->kind == PTS_RULE_OFFSETS && rule->cfa_register == PTS_REG_SP &&
		rule->cfa_offset == RETURN_ADDRESS_BYTES);
}

static uint32_t role_of_direct(const struct search *search, const struct pts_body *from,
			       const struct instruction *it)
{
	const struct pts_body *bodies = search->function->bodies.items;
	bool is_call = it->head.mnemonic == ZYDIS_MNEMONIC_CALL;
	uint64_t target = target_of(it);

	PTS_EACH(to, &search->function->bodies) {
		if (target - to->start >= to->size)
			continue;
		if (target > search->entries[to - bodies])
			return 0;
		if (to->kind == PTS_BODY_SPLIT && to != from)
			return PTS_PROBE_GOES_ON;
		/* A loop may start at the very first instruction. */
		if (!is_call && (to == from || from->kind == PTS_BODY_COLD))
			return PTS_PROBE_GOES_ON;
	}
	return !is_call && may_have_no_frame(search->image, it->address) ? PTS_PROBE_LEAVES : 0;
}

static bool is_switch(const struct reading *reading, const struct instruction *it)
{
	const ZydisDecodedOperand *where = &it->operands[0];

	if (it->head.attributes & ZYDIS_ATTRIB_HAS_NOTRACK)
		return true;
	if (where->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return where->reg.value == reading->summed && reading->since_sum <= TABLE_REACH;
	return where->mem.base == ZYDIS_REGISTER_NONE && where->mem.index != ZYDIS_REGISTER_NONE;
}

static uint32_t role_of(const struct search *search, const struct reading *reading,
			const struct instruction *it)
{
	if (it->head.mnemonic == ZYDIS_MNEMONIC_RET)
		return PTS_PROBE_LEAVES;
	if (target_of(it))
		return role_of_direct(search, reading->body, it);
	if (it->head.mnemonic != ZYDIS_MNEMONIC_JMP || is_switch(reading, it))
		return 0;
	return may_have_no_frame(search->image, it->address) ? PTS_PROBE_LEAVES : 0;
}

/* False for a jump that depends on more than the flags. */
static bool add_condition(const struct instruction *it, uint32_t *role)
{
	if (it->head.meta.category != ZYDIS_CATEGORY_COND_BR)
		return true;
	*role |= PTS_PROBE_IS_CONDITIONAL | (it->head.opcode & PTS_PROBE_CONDITION);
	return it->head.opcode >> 4 == (it->head.opcode_map == ZYDIS_OPCODE_MAP_0F ? 8 : 7);
}

static void remember(struct reading *reading, const struct instruction *it)
{
	uint64_t target = target_of(it) - reading->body->start;

	reading->marks[it->address - reading->body->start] |= STARTS;
	if (target < reading->body->size)
		reading->marks[target] |= IS_TARGET;
	reading->since_sum++;
	if (it->head.mnemonic == ZYDIS_MNEMONIC_ADD &&
	    it->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER) {
		reading->summed = it->operands[0].reg.value;
		reading->since_sum = 0;
	}
}

/* Sound code decodes up to its very end, and jumps only to where instructions start. */
static bool read_body(struct search *search, struct reading *reading)
{
	const struct pts_body *body = reading->body;
	struct instruction it;

	for (size_t at = 0; at < body->size; at += it.head.length) {
		if (!decode(reading->bytes + at, body->size - at, body->start + at, &it))
			return false;
		remember(reading, &it);

		uint32_t role = role_of(search, reading, &it);

		if (role && !(bears_breakpoint(&it) && add_condition(&it, &role) &&
			      add(search->out, &it, role)))
			return false;
	}
	for (size_t at = 0; at < body->size; at++)
		if (reading->marks[at] == IS_TARGET)
			return false;
	return true;
}

static bool add_exits(struct search *search, const struct pts_body *body)
{
	if (!body->size || body->size > LARGEST_BODY)
		return false;
	PTS_AUTO(memory) uint8_t *bytes = malloc(body->size);
	struct reading reading = { body, bytes };
	PTS_AUTO(memory) void *marks = reading.marks = calloc(body->size, sizeof(*reading.marks));

	return bytes && marks &&
	       pts_image_read_code(search->image, body->start, bytes, body->size) == body->size &&
	       read_body(search, &reading);
}

static int add_entries(struct search *search, struct pts_err *err)
{
	const struct pts_function_code *function = search->function;
	struct instruction entry;

	PTS_EACH(body, &function->bodies) {
		/* Even beside a plain body, as with glibc's memcpy: few calls go to that one. */
		if (body->kind == PTS_BODY_RESOLVER)
			return pts_fail(err, -ENOEXEC,
					"calls of that name go to other code, picked for "
					"the processor; take its name from the profile");
		if (body->kind == PTS_BODY_COLD)
			continue;
		if (!find_entry(search->image, body->start, &entry) ||
		    (body->size && entry.address - body->start >= body->size))
			return pts_fail(err, -ENOEXEC,
					"its first instructions can have no breakpoint; probe its "
					"caller");
		if (!add(search->out, &entry, PTS_PROBE_ENTERS))
			return pts_fail_memory(err);
		search->entries[body - function->bodies.items] = entry.address;
	}
	if (!search->out->list.count)
		return pts_fail(err, -ENOEXEC,
				"only its rare paths have a symbol; probe its caller");
	return 0;
}

int pts_passages_find(struct pts_image *image, const struct pts_function_code *function,
		      size_t most, struct pts_passages *out, struct pts_err *err)
{
	PTS_AUTO(memory) uint64_t *entries = calloc(function->bodies.count, sizeof(*entries));
	struct search search = { image, function, out, entries };
	int rc = entries ? add_entries(&search, err) : pts_fail_memory(err);
	size_t entry_count = out->list.count;

	if (rc)
		return rc;
	if (entry_count > most)
		return pts_fail(err, -E2BIG, "it has over %zu copies; probe its caller", most);
	out->is_timed = true;
	PTS_EACH(body, &function->bodies)
		out->is_timed =
			out->is_timed && add_exits(&search, body) && out->list.count <= most;
	if (out->is_timed)
		return 0;
	out->list.count = entry_count;
	PTS_EACH(entry, &out->list)
		entry->role = (entry->role & PTS_PROBE_IS_STEPPED) | PTS_PROBE_ENTERS |
			      PTS_PROBE_IS_UNTIMED;
	return 0;
}
