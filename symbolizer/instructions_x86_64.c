#include "symbolizer/instructions.h"

#include <string.h>
#include <sys/param.h>

#include "symbolizer/image_private.h"

enum {
	CALL_RELATIVE = 0xe8,
	JUMP_RELATIVE = 0xe9,
	RELATIVE_SIZE = 5,
	INDIRECT = 0xff, /* The next byte's middle field tells a call from a jump. */
	INDIRECT_CALL = 2,
	INDIRECT_JUMP = 4,
	LONGEST_CALL = 7, /* Without prefixes. */
	LOADER_ENTRY_SIZE = 80,
	LONGEST_WRAPPER = 4096,
};

#define SKIP(code, end, text) skip(code, end, text, sizeof(text) - 1)
#define ENDBR64 "\xf3\x0f\x1e\xfa"

static bool skip(const uint8_t **code, const uint8_t *end, const char *bytes, size_t size)
{
	if ((size_t)(end - *code) < size || memcmp(*code, bytes, size) != 0)
		return false;
	*code += size;
	return true;
}

static int64_t displacement(const uint8_t *code)
{
	int32_t value;

	memcpy(&value, code, sizeof(value));
	return value;
}

bool pts_instructions_stub_slot(const uint8_t *code, size_t size, uint64_t address, uint64_t *slot)
{
	const uint8_t *at = code, *end = code + size;

	SKIP(&at, end, ENDBR64);
	SKIP(&at, end, "\xf2");				 /* bnd */
	if (!SKIP(&at, end, "\xff\x25") || end - at < 4) /* jmp *slot(%rip) */
		return false;
	*slot = address + (at + 4 - code) + displacement(at);
	return true;
}

bool pts_instructions_start_loader(const struct pts_image *image, uint64_t address)
{
	uint8_t code[8];

	if (address - image->entry >= LOADER_ENTRY_SIZE)
		return false;

	const uint8_t *at = code;
	const uint8_t *end = code + pts_image_read_code(image, image->entry, code, sizeof(code));

	SKIP(&at, end, ENDBR64);
	return SKIP(&at, end, "\x48\x89\xe7\xe8"); /* mov %rsp,%rdi; call */
}

bool pts_instructions_start_context(const struct pts_image *image, uint64_t address)
{
	uint8_t code[16];
	const uint8_t *at = code;
	const uint8_t *end = code + pts_image_read_code(image, address, code, sizeof(code));

	SKIP(&at, end, ENDBR64);
	/* mov %rbx,%rsp; mov (%rsp),%rdi or pop %rdi; test %rdi,%rdi */
	return SKIP(&at, end, "\x48\x89\xdc") &&
	       (SKIP(&at, end, "\x48\x8b\x3c\x24") || SKIP(&at, end, "\x5f")) &&
	       SKIP(&at, end, "\x48\x85\xff");
}

bool pts_instructions_end_clone(const struct pts_image *image, uint64_t address)
{
	uint8_t code[10];

	for (uint64_t back = 0; back < sizeof(code); back++) {
		const uint8_t *at = code;
		const uint8_t *end =
			code + pts_image_read_code(image, address - back, code, sizeof(code));

		/* syscall; test %rax,%rax; jl anywhere; jz past the next; ret */
		if (!SKIP(&at, end, "\x0f\x05\x48\x85\xc0\x7c") || at == end)
			continue;
		at++;
		return SKIP(&at, end, "\x74\x01\xc3");
	}
	return false;
}

static bool is_indirect(const uint8_t *code, int operation)
{
	return code[0] == INDIRECT && (code[1] >> 3 & 7) == operation;
}

/* Of an indirect call, from its ModRM byte and the SIB byte that may follow. */
static int indirect_size(uint8_t modrm, uint8_t sib)
{
	int mode = modrm >> 6, base = modrm & 7, size = 2;

	if (mode == 3)
		return size;
	if (base == 4) {
		size++;
		base = sib & 7;
	}
	if (mode == 1)
		return size + 1;
	return mode == 2 || base == 5 ? size + 4 : size;
}

/* Looks at every byte and not at every instruction, so it errs towards yes. */
static bool may_jump_out(struct pts_image *image, const struct pts_range *function)
{
	uint8_t code[LONGEST_WRAPPER];
	size_t size = pts_image_read_code(image, function->start, code,
					  MIN(sizeof(code), function->end - function->start));

	for (size_t i = 0; i + 2 <= size; i++) {
		if (is_indirect(&code[i], INDIRECT_JUMP))
			return true;
		if (code[i] != JUMP_RELATIVE || i + RELATIVE_SIZE > size)
			continue;

		uint64_t target = function->start + i + RELATIVE_SIZE + displacement(&code[i + 1]);
		uint8_t byte;

		if ((target < function->start || target >= function->end) &&
		    pts_image_read_code(image, target, &byte, 1))
			return true;
	}
	return false;
}

static enum pts_call_kind call_to(struct pts_image *image, uint64_t target)
{
	uint8_t code[16];
	size_t size = pts_image_read_code(image, target, code, sizeof(code));
	uint64_t slot;

	if (!size)
		return PTS_NOT_A_CALL;
	if (pts_instructions_stub_slot(code, size, target, &slot))
		return PTS_CALLS_ANYTHING;

	const struct pts_range *function = pts_image_function_at(image, target);

	if (!function)
		return PTS_CALLS_BARE;
	return may_jump_out(image, function) ? PTS_CALLS_ANYTHING : PTS_CALLS_DESCRIBED;
}

enum pts_call_kind pts_instructions_call_ending_at(struct pts_image *image, uint64_t last_byte)
{
	uint8_t code[LONGEST_CALL + 1] = { 0 }; /* One more, for the SIB byte that is not there. */
	const uint8_t *end = code + LONGEST_CALL;
	uint64_t next = last_byte + 1;

	if (pts_image_read_code(image, next - LONGEST_CALL, code, LONGEST_CALL) != LONGEST_CALL)
		return PTS_NOT_A_CALL;
	if (end[-RELATIVE_SIZE] == CALL_RELATIVE) {
		enum pts_call_kind kind = call_to(image, next + displacement(end - 4));

		if (kind != PTS_NOT_A_CALL)
			return kind;
	}
	for (const uint8_t *at = code; at + 2 <= end; at++)
		if (is_indirect(at, INDIRECT_CALL) && indirect_size(at[1], at[2]) == end - at)
			return PTS_CALLS_ANYTHING;
	return PTS_NOT_A_CALL;
}

uint64_t pts_instructions_callee(const struct pts_image *image, uint64_t last_byte)
{
	uint8_t call[RELATIVE_SIZE + 1], stub[16];
	uint64_t next = last_byte + 1, slot;

	if (pts_image_read_code(image, next - sizeof(call), call, sizeof(call)) != sizeof(call))
		return 0;
	uint64_t target = next + displacement(call + 2);

	if (call[0] == INDIRECT && call[1] == 0x15) /* call *slot(%rip) */
		return target;
	if (call[1] != CALL_RELATIVE)
		return 0;
	size_t size = pts_image_read_code(image, target, stub, sizeof(stub));

	return pts_instructions_stub_slot(stub, size, target, &slot) ? slot : target;
}
