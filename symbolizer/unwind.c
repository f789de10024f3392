/*
 * Follows the rules from frame to frame. Bare code, which has no rules, is crossed by searching
 * its frame for a return address from which the rules lead to the start of the thread.
 */
#include "symbolizer/unwind.h"

#include <sys/param.h>

#include "symbolizer/image_private.h"
#include "symbolizer/walk.h"

#define WORD 8
#define PAGE 4096
#define CALL_ALIGNMENT 16 /* Of the stack pointer before a call. */
#define USER_ADDRESS_END (1ULL << 56)

/* Bounds on the searches of one stack, all together. */
#define SEARCH_WORDS 16384
#define SEARCH_STEPS (4 * PTS_MAX_FRAMES)
#define SEARCH_DEPTH 8

/* This near the stack pointer, what the copy lacks was never written. Further up, it is unknown. */
#define COPIED_SPAN (60 * 1024)
#define LARGEST_STACK (1ULL << 32)
/* How far below its return address a function keeps the registers that it saved. */
#define SAVE_AREA 320
/* A stack pointer this round was very likely rounded on purpose. */
#define REALIGNMENT 1024

struct unwinder {
	const struct pts_snapshot *snapshot;
	struct pts_unwound *out;
	int words_left, steps_left;
	int depth; /* Of searches. Above 0, the frames are on trial. */
};

struct search {
	const struct pts_walk *bare;
	const struct pts_image *only_image; /* If not NULL, where the caller must be. */
	uint64_t missing; /* What the first candidate that could not be judged lacked. */
};

static const uint8_t preserved[] = PTS_PRESERVED_REGISTERS;

static bool follow(struct unwinder *unwinder, struct pts_walk *walk);

static bool locate(const struct unwinder *unwinder, uint64_t pc, struct pts_code *code)
{
	*code = (struct pts_code){ 0 };
	if (unwinder->snapshot->locate(unwinder->snapshot->context, pc, code))
		return true;
	*code = (struct pts_code){ 0 };
	return false;
}

static bool may_return_from_bare_code(const struct unwinder *unwinder, const struct search *search,
				      uint64_t word)
{
	struct pts_code code;

	if (word < PAGE || word >= USER_ADDRESS_END || !locate(unwinder, word - 1, &code) ||
	    !code.image || (search->only_image && code.image != search->only_image))
		return false;

	const struct pts_frame_rule *rule = pts_frame_rules_find(code.image, code.address);

	if (!rule || rule->kind == PTS_RULE_NONE)
		return false;
	if (rule->kind == PTS_RULE_SIGNAL || rule->kind == PTS_RULE_CONTEXT_START)
		return true;

	enum pts_call_kind call = pts_frame_rules_call(code.image, code.address);

	return call == PTS_CALLS_BARE || call == PTS_CALLS_ANYTHING;
}

static bool is_on_stack_above(uint64_t address, uint64_t bottom)
{
	return address > bottom && address - bottom < LARGEST_STACK;
}

/* Keeps the frames if they reach the start of the thread. */
static bool try_walk(struct unwinder *unwinder, struct search *search, struct pts_walk *trial)
{
	struct pts_unwound *out = unwinder->out;
	size_t count = out->count;
	uint64_t sp = trial->value[PTS_REG_SP];

	if (follow(unwinder, trial)) {
		out->frames[count].guessed = true;
		return true;
	}
	out->count = count;
	if (!search->missing && is_on_stack_above(trial->missing, sp))
		search->missing = trial->missing;
	return false;
}

/* The callers need a register that the bare code may have saved and reused: look for its copy. */
static bool try_saved_values(struct unwinder *unwinder, struct search *search,
			     struct pts_walk *caller, int number)
{
	uint64_t slot = caller->value[PTS_REG_SP] - WORD, value;
	uint64_t room = MIN(SAVE_AREA, slot - search->bare->value[PTS_REG_SP]);

	for (uint64_t below = WORD; below <= room; below += WORD) {
		if (!pts_walk_peek(caller, slot - below, &value) || !is_on_stack_above(value, slot))
			continue;

		struct pts_walk trial = *caller;

		trial.value[number] = value;
		trial.saved &= ~(1U << number);
		if (try_walk(unwinder, search, &trial))
			return true;
	}
	return false;
}

static bool try_slot(struct unwinder *unwinder, struct search *search, uint64_t slot, uint64_t word)
{
	if (!may_return_from_bare_code(unwinder, search, word))
		return false;

	struct pts_walk caller = *search->bare;

	caller.value[PTS_REG_SP] = slot + WORD;
	caller.value[PTS_REG_PC] = word;
	caller.interrupted = false;
	caller.doubtful = ~(1U << PTS_REG_SP | 1U << PTS_REG_PC);
	caller.doubtful_used = 0;

	struct pts_walk trial = caller;

	if (try_walk(unwinder, search, &trial))
		return true;
	return trial.doubtful_used &&
	       try_saved_values(unwinder, search, &caller, __builtin_ctz(trial.doubtful_used));
}

static bool copy_ends_by(const struct pts_snapshot *snapshot, uint64_t address)
{
	for (size_t i = 0; i < snapshot->piece_count; i++)
		if (snapshot->pieces[i].address > address)
			return false;
	return true;
}

static bool scan(struct unwinder *unwinder, struct search *search, uint64_t from, uint64_t span)
{
	uint64_t thread_sp = unwinder->snapshot->registers.value[PTS_REG_SP], word;
	uint64_t slot = ((from + WORD - 1) | (CALL_ALIGNMENT - 1)) + 1 - WORD;
	struct pts_walk reader = *search->bare;

	for (; slot - from < span && unwinder->words_left-- > 0; slot += CALL_ALIGNMENT) {
		/* Past what a candidate lacked, a find could be one of that candidate's callers. */
		if (search->missing && slot >= search->missing)
			return false;
		if (pts_walk_peek(&reader, slot, &word)) {
			if (try_slot(unwinder, search, slot, word))
				return true;
		} else if (slot - thread_sp >= COPIED_SPAN) {
			search->missing = search->missing ? search->missing : slot;
			return false;
		} else if (copy_ends_by(unwinder->snapshot, slot)) {
			return false;
		} else {
			slot = (slot | (PAGE - 1)) + 1 - WORD; /* The page's last slot. */
		}
	}
	return false;
}

/*
 * A function that rounds the stack pointer down to make a buffer keeps the old one in a register:
 * in OpenBLAS rbx, the first that is tried. Starting there skips the buffer, where earlier calls
 * have left return addresses. Some remain above it too, but such kernels are called from their
 * own library.
 */
static bool scan_above_buffer(struct unwinder *unwinder, struct search *search)
{
	const struct pts_unwound *out = unwinder->out;
	struct pts_walk walk = *search->bare;
	uint64_t sp = walk.value[PTS_REG_SP], from;
	bool whole = false;

	if (sp % REALIGNMENT)
		return false;
	search->only_image = out->frames[out->count - 1].code.image;
	for (size_t i = 0; i < PTS_PRESERVED_COUNT && !whole; i++)
		if (pts_walk_register(&walk, preserved[i], &from) && from > sp &&
		    from - sp < COPIED_SPAN)
			whole = scan(unwinder, search, from, SAVE_AREA);
	search->only_image = NULL;
	return whole;
}

static bool cross_bare_frame(struct unwinder *unwinder, struct pts_walk *walk)
{
	if (unwinder->depth == SEARCH_DEPTH)
		return false;

	struct search search = { .bare = walk };

	unwinder->depth++;

	bool whole = scan_above_buffer(unwinder, &search) ||
		     scan(unwinder, &search, walk->value[PTS_REG_SP], LARGEST_STACK);

	unwinder->depth--;
	walk->missing = search.missing;
	return whole;
}

/*
 * Whether a frame on trial can be the caller of one that has rules. If it calls bare code, the
 * frames before it are left over from an earlier call.
 */
static bool may_call_described_code(const struct pts_code *code, enum pts_rule_kind kind)
{
	if (!code->image || kind == PTS_RULE_SIGNAL || kind == PTS_RULE_CONTEXT_START)
		return true;

	enum pts_call_kind call = pts_frame_rules_call(code->image, code->address);

	return call == PTS_CALLS_DESCRIBED || call == PTS_CALLS_ANYTHING;
}

static struct pts_unwound_frame *add_frame(struct unwinder *unwinder, const struct pts_walk *walk)
{
	struct pts_unwound *out = unwinder->out;

	if (out->count == PTS_MAX_FRAMES || (unwinder->depth && unwinder->steps_left-- <= 0))
		return NULL;

	struct pts_unwound_frame *frame = &out->frames[out->count];

	frame->pc = walk->value[PTS_REG_PC] - !walk->interrupted;
	frame->guessed = false;
	if (!locate(unwinder, frame->pc, &frame->code) && out->count)
		return NULL;
	out->count++;
	return frame;
}

static struct pts_frame_rule rule_for(const struct pts_code *code)
{
	const struct pts_frame_rule *rule =
		code->image ? pts_frame_rules_find(code->image, code->address) : NULL;

	return rule ? *rule : (struct pts_frame_rule){ .kind = PTS_RULE_NONE };
}

static bool step(struct pts_walk *walk, struct pts_image *image, const struct pts_frame_rule *rule)
{
	if (!rule->row)
		return pts_walk_step(walk, rule);
	PTS_HOLD(&image->rules.lock);

	return pts_walk_step(walk, rule);
}

static bool is_new_thread(struct pts_walk *walk)
{
	uint64_t result;

	return walk->interrupted && pts_walk_register(walk, PTS_REG_RESULT, &result) && !result;
}

/* Adds the walk's frame and its callers. True if they reach the start of the thread. */
static bool follow(struct unwinder *unwinder, struct pts_walk *walk)
{
	for (bool first = true;; first = false) {
		struct pts_unwound_frame *frame = add_frame(unwinder, walk);

		if (!frame)
			return false;

		struct pts_frame_rule rule = rule_for(&frame->code);

		if (unwinder->depth && !first && !walk->interrupted &&
		    !may_call_described_code(&frame->code, rule.kind))
			return false;
		/* No call precedes a trampoline: the byte before it is another function's. */
		if (!walk->interrupted &&
		    (rule.kind == PTS_RULE_SIGNAL || rule.kind == PTS_RULE_CONTEXT_START)) {
			frame->pc++;
			frame->code.address++;
		}
		if (rule.kind == PTS_RULE_THREAD_START ||
		    (rule.kind == PTS_RULE_CLONE && is_new_thread(walk)))
			return true;
		if (rule.kind == PTS_RULE_CONTEXT_START)
			return !walk->interrupted;
		if (rule.kind == PTS_RULE_NONE)
			return cross_bare_frame(unwinder, walk);
		if (!step(walk, frame->code.image, &rule))
			return false;
	}
}

void pts_unwind(const struct pts_snapshot *snapshot, struct pts_unwound *out)
{
	struct unwinder unwinder = { snapshot, out, SEARCH_WORDS, SEARCH_STEPS };
	struct pts_walk walk = { .snapshot = snapshot, .interrupted = true };

	for (size_t i = 0; i < PTS_REG_COUNT; i++)
		walk.value[i] = snapshot->registers.value[i];
	out->count = 0;
	out->whole = follow(&unwinder, &walk);
	out->missing = out->whole ? 0 : walk.missing;
}
