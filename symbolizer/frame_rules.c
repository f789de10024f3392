#include "symbolizer/frame_rules.h"

#include <dwarf.h>

#include "symbolizer/image_private.h"

#define FIRST_CAPACITY 128
/* What libdw keeps of a function, at worst for each rule. */
#define LIBDW_BYTES_PER_RULE 128

struct slot {
	struct pts_frame_rule rule;
	_Atomic bool is_taken; /* Set last: it publishes the rule. */
	_Atomic uint8_t call;  /* What pts_frame_rules_call() found, or 0. */
};

/* At most half full. */
struct pts_rule_cache {
	struct pts_rule_cache *outgrown; /* Other threads may still be reading it. */
	size_t capacity;
	struct slot slots[];
};

static size_t size_of(Elf *elf, const char *section)
{
	GElf_Shdr header;

	return pts_elf_section(elf, section, &header) ? header.sh_size : 0;
}

static Dwarf_Frame *find_row(struct pts_image *image, uint64_t address)
{
	static const char *const frame_only[] = { "frame", NULL };
	struct pts_frame_rules *rules = &image->rules;
	Dwarf_Frame *row;

	if (!rules->eh_frame_opened) {
		rules->eh_frame = dwarf_getcfi_elf(image->elf);
		rules->section_bytes = size_of(image->elf, ".eh_frame") +
				       size_of(image->elf, ".eh_frame_hdr") +
				       size_of(image->elf, ".debug_frame");
	}
	rules->eh_frame_opened = true;
	if (dwarf_cfi_addrframe(rules->eh_frame, address, &row) == 0)
		return row;
	if (!rules->debug_frame_opened)
		rules->debug_frame = pts_elf_open_dwarf(image->elf, frame_only);
	rules->debug_frame_opened = true;
	return dwarf_cfi_addrframe(dwarf_getcfi(rules->debug_frame), address, &row) ? NULL : row;
}

static bool return_is_undefined(Dwarf_Frame *row)
{
	Dwarf_Op space[3], *ops;
	size_t count;

	return dwarf_frame_register(row, PTS_REG_PC, space, &ops, &count) == 0 && !count && ops;
}

static bool compact_cfa(Dwarf_Frame *row, struct pts_frame_rule *rule)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(row, &ops, &count) || count != 1 || ops->atom != DW_OP_bregx ||
	    ops->number >= PTS_REG_COUNT || (int64_t)ops->number2 != (int32_t)ops->number2)
		return false;
	rule->cfa_register = ops->number;
	rule->cfa_offset = (int32_t)ops->number2;
	return true;
}

static bool compact_save(Dwarf_Frame *row, int number, int16_t *saved_at)
{
	Dwarf_Op space[3], *ops;
	size_t count;

	if (dwarf_frame_register(row, number, space, &ops, &count))
		return false;
	if (!count)
		return number != PTS_REG_PC;
	if (count != 2 || ops[0].atom != DW_OP_call_frame_cfa || ops[1].atom != DW_OP_plus_uconst)
		return false;
	*saved_at = (int16_t)ops[1].number;
	return *saved_at && *saved_at == (int64_t)ops[1].number;
}

/* longjmp() and its kin give the stack pointer a rule of its own. */
static bool stack_pointer_is_cfa(Dwarf_Frame *row)
{
	Dwarf_Op space[3], *ops;
	size_t count;

	if (dwarf_frame_register(row, PTS_REG_SP, space, &ops, &count))
		return false;
	return !count || (count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
			  ops[1].atom == DW_OP_stack_value);
}

static bool compact(Dwarf_Frame *row, struct pts_frame_rule *rule)
{
	static const uint8_t preserved[] = PTS_PRESERVED_REGISTERS;

	for (size_t i = 0; i < PTS_PRESERVED_COUNT; i++)
		if (!compact_save(row, preserved[i], &rule->saved_at[i]))
			return false;
	return compact_cfa(row, rule) && stack_pointer_is_cfa(row);
}

/* glibc leaves these instructions bare, since no one rule fits both threads. */
static enum pts_rule_kind describe_clone(struct pts_frame_rule *rule)
{
	rule->cfa_register = PTS_REG_SP;
	rule->cfa_offset = sizeof(uint64_t);
	rule->saved_at[PTS_PRESERVED_COUNT - 1] = -(int16_t)sizeof(uint64_t);
	return PTS_RULE_CLONE;
}

static enum pts_rule_kind read_rule(struct pts_image *image, struct pts_frame_rule *rule)
{
	PTS_AUTO(memory) Dwarf_Frame *row = find_row(image, rule->address);
	Dwarf_Addr end = 0;
	bool signal = false;

	if (row && dwarf_frame_info(row, NULL, &end, &signal) != PTS_REG_PC)
		return PTS_RULE_NONE;
	if ((!row || end == rule->address + 1) &&
	    pts_instructions_start_context(image, rule->address + 1))
		return PTS_RULE_CONTEXT_START;
	if (!row && pts_instructions_end_clone(image, rule->address))
		return describe_clone(rule);
	if (!row)
		return pts_instructions_start_loader(image, rule->address) ? PTS_RULE_THREAD_START
									   : PTS_RULE_NONE;
	if (return_is_undefined(row))
		return PTS_RULE_THREAD_START;
	if (!signal && compact(row, rule))
		return PTS_RULE_OFFSETS;
	rule->row = PTS_MOVE(row);
	return signal ? PTS_RULE_SIGNAL : PTS_RULE_GENERAL;
}

/* False if the address has no slot; *out is then the free one that it would take. */
static bool find(struct pts_rule_cache *cache, uint64_t address, struct slot **out)
{
	for (size_t i = (address * 0x9e3779b97f4a7c15ULL) >> 40;; i++) {
		struct slot *slot = *out = &cache->slots[i & (cache->capacity - 1)];

		if (!slot->is_taken)
			return false;
		if (slot->rule.address == address)
			return true;
	}
}

static struct pts_rule_cache *grow(struct pts_frame_rules *rules)
{
	struct pts_rule_cache *old = rules->cache;
	size_t capacity = old ? 2 * old->capacity : FIRST_CAPACITY;
	struct pts_rule_cache *cache = calloc(1, sizeof(*cache) + capacity * sizeof(struct slot));
	struct slot *place;

	if (!cache)
		return NULL;
	*cache = (struct pts_rule_cache){ old, capacity };
	for (size_t i = 0; old && i < old->capacity; i++)
		if (old->slots[i].is_taken && !find(cache, old->slots[i].rule.address, &place))
			*place = old->slots[i];
	rules->cache = cache;
	return cache;
}

static struct slot *add(struct pts_image *image, uint64_t address)
{
	struct pts_frame_rules *rules = &image->rules;
	PTS_HOLD(&rules->lock);
	struct pts_rule_cache *cache = rules->cache;
	struct slot *slot;

	if (!cache || 2 * rules->count >= cache->capacity)
		cache = grow(rules);
	if (!cache)
		return NULL;
	if (!find(cache, address, &slot)) {
		slot->rule.address = address;
		slot->rule.kind = read_rule(image, &slot->rule);
		slot->is_taken = true;
		rules->count++;
	}
	return slot;
}

static struct slot *obtain(struct pts_image *image, uint64_t address)
{
	struct pts_rule_cache *cache = image->rules.cache;
	struct slot *slot;

	return cache && find(cache, address, &slot) ? slot : add(image, address);
}

const struct pts_frame_rule *pts_frame_rules_find(struct pts_image *image, uint64_t address)
{
	const struct slot *slot = obtain(image, address);

	return slot ? &slot->rule : NULL;
}

enum pts_call_kind pts_frame_rules_call(struct pts_image *image, uint64_t last_byte)
{
	struct slot *slot = obtain(image, last_byte);

	if (!slot)
		return PTS_NOT_A_CALL;
	if (!slot->call) {
		PTS_HOLD(&image->rules.lock);

		slot->call = pts_instructions_call_ending_at(image, last_byte);
	}
	return slot->call;
}

uint64_t pts_frame_rules_row_start(struct pts_image *image, uint64_t address)
{
	PTS_HOLD(&image->rules.lock);
	PTS_AUTO(memory) Dwarf_Frame *row = find_row(image, address);
	Dwarf_Addr start = 0;
	bool signal = false;

	/* A signal's trampoline is described from one byte before its start. */
	return row && dwarf_frame_info(row, &start, NULL, &signal) >= 0 && !signal ? start : 0;
}

static void free_caches(struct pts_rule_cache *cache)
{
	while (cache) {
		struct pts_rule_cache *older = cache->outgrown;

		free(cache);
		cache = older;
	}
}

size_t pts_frame_rules_trim(struct pts_frame_rules *rules)
{
	struct pts_rule_cache *cache = rules->cache;

	if (!cache)
		return 0;
	free_caches(PTS_MOVE(cache->outgrown));
	return rules->section_bytes + cache->capacity * sizeof(struct slot) +
	       rules->count * LIBDW_BYTES_PER_RULE;
}

void pts_frame_rules_clear(struct pts_frame_rules *rules)
{
	struct pts_rule_cache *cache = rules->cache;

	for (size_t i = 0; cache && i < cache->capacity; i++)
		free(cache->slots[i].rule.row);
	free_caches(cache);
	dwarf_cfi_end(rules->eh_frame);
	dwarf_end(rules->debug_frame);
	*rules = (struct pts_frame_rules){ 0 };
}
