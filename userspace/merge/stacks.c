#include "merge/stacks.h"

#include "base/lock.h"
#include "merge/frame_pages.h"

/* Deeper than any stack that the agent takes. It bounds the work that a bad log can cause. */
#define MAX_DEPTH 16384

struct pts_stack_names {
	struct pts_namer *namer;
	struct pts_frame_pages frames;
	struct pts_stack_names *keeper; /* Of the paths: this one, or the one that it is beside. */
	pthread_mutex_t mutex;		/* For paths. */
	struct pts_table paths;
	PTS_ARRAY(struct pts_held_frame *) unresolved;
	struct pts_stack cut, system;
	const struct pts_function *unknown;
};

/* NULL without memory, as function may be. */
static const struct pts_path *extend(struct pts_stack_names *stacks, const struct pts_path *caller,
				     const struct pts_function *function)
{
	const void *key[] = { caller, function };
	bool is_new;
	PTS_HOLD(&stacks->keeper->mutex);
	struct pts_path *path = function ? pts_table_obtain(&stacks->keeper->paths, key,
							    sizeof(key), sizeof(*path), &is_new)
					 : NULL;

	if (path && is_new)
		*path = (struct pts_path){ caller, function, caller ? caller->depth + 1 : 1 };
	return path;
}

static const struct pts_function *made_up(struct pts_namer *namer, const char *name)
{
	return pts_namer_function(namer, (struct pts_function){ name, "" });
}

static struct pts_stack_names *create(struct pts_namer *namer, struct pts_stack_names *keeper)
{
	struct pts_stack_names *stacks = calloc(1, sizeof(*stacks));

	if (!stacks)
		return NULL;
	stacks->namer = namer;
	stacks->keeper = keeper ?: stacks;
	stacks->frames.namer = namer;
	stacks->cut.path = extend(stacks, NULL, made_up(namer, "[cut stack]"));
	stacks->system.path = extend(stacks, NULL, made_up(namer, "[system]"));
	stacks->system.whole = true; /* No walk was cut short. */
	stacks->unknown = made_up(namer, PTS_UNKNOWN_CODE);
	if (stacks->cut.path && stacks->system.path && stacks->unknown)
		return stacks;
	pts_stacks_free(stacks);
	return NULL;
}

struct pts_stack_names *pts_stacks_create(struct pts_namer *namer)
{
	return create(namer, NULL);
}

struct pts_stack_names *pts_stacks_create_beside(struct pts_stack_names *first)
{
	return create(first->namer, first->keeper);
}

void pts_stacks_free(struct pts_stack_names *stacks)
{
	if (!stacks)
		return;
	pts_frame_pages_release(&stacks->frames);
	pts_table_clear(&stacks->paths);
	free(stacks->unresolved.items);
	free(stacks);
}

/* caller is resolved, or NULL if the log has none. */
static struct pts_stack stack_above(const struct pts_stack_names *stacks,
				    const struct pts_held_frame *frame,
				    const struct pts_held_frame *caller)
{
	if (caller && caller->stack.path->depth < MAX_DEPTH)
		return caller->stack;
	if (frame->caller || frame->flags & PTS_FRAME_CUT)
		return stacks->cut;
	return (struct pts_stack){ .whole = true };
}

static bool add_location(struct pts_stack_names *stacks, struct pts_stack *stack,
			 const struct pts_location *location)
{
	stack->file = location->lines[0].file;
	stack->line = location->lines[0].line;
	if (location->in_shim && stack->path && stack->path->function == location->lines->function)
		return true;
	for (size_t i = location->count; i--;) {
		stack->path = extend(stacks, stack->path, location->lines[i].function);
		if (!stack->path)
			return false;
	}
	return true;
}

static int resolve_frame(struct pts_stack_names *stacks, struct pts_held_frame *frame,
			 const struct pts_held_frame *caller, struct pts_err *err)
{
	struct pts_stack stack = stack_above(stacks, frame, caller);
	struct pts_line symbol = { 0 };
	const struct pts_location in_kernel = { 1, &symbol }, *location = &in_kernel;

	if (frame->flags & PTS_FRAME_KERNEL) {
		symbol.function = pts_frame_pages_kernel_symbol(&stacks->frames, frame->address)
					  ?: stacks->unknown;
	} else {
		int rc = pts_namer_locate(stacks->namer, stacks->frames.node, frame->object,
					  frame->address, &location, err);

		if (rc)
			return rc;
	}
	if (!add_location(stacks, &stack, location))
		return pts_fail_memory(err);
	stack.guessed |= (frame->flags & PTS_FRAME_GUESSED) != 0;
	frame->stack = stack;
	return 0;
}

static int resolve(struct pts_stack_names *stacks, const struct pts_node *node, int64_t id,
		   struct pts_stack *out, struct pts_err *err)
{
	struct pts_frame_pages *frames = &stacks->frames;
	struct pts_held_frame *at = NULL;
	int rc = pts_frame_pages_turn_to(frames, node, err)
			 ?: pts_frame_pages_find(frames, id, &at, err);

	stacks->unresolved.count = 0;
	while (!rc && at && !at->stack.path) {
		struct pts_held_frame **slot = PTS_PUSH(&stacks->unresolved);

		if (!slot)
			return pts_fail_memory(err);
		*slot = at;
		rc = pts_frame_pages_find(frames, at->caller < at->id ? at->caller : 0, &at, err);
	}
	for (size_t i = stacks->unresolved.count; !rc && i--; at = stacks->unresolved.items[i])
		rc = resolve_frame(stacks, stacks->unresolved.items[i], at, err);
	*out = at && !rc ? at->stack : stacks->cut;
	return rc;
}

int pts_stacks_resolve(struct pts_stack_names *stacks, const struct pts_rank *rank, int64_t id,
		       int64_t site_id, struct pts_stack *out, struct pts_err *err)
{
	*out = stacks->system;

	int rc = id ? resolve(stacks, rank->node, id, out, err) : 0;

	if (rc || !site_id)
		return rc;
	const struct pts_site *site = pts_rank_site(rank, site_id);
	const struct pts_function unlisted = { "[MPI]", rank->library_file ?: "", .named = true,
					       .is_mpi = true };

	if (site && site->call->file) {
		out->file = site->call->file;
		out->line = site->call->line;
	}
	out->path = extend(stacks, out->path,
			   site ? site->callee : pts_namer_function(stacks->namer, unlisted));
	return out->path ? 0 : pts_fail_memory(err);
}

char *pts_path_text(const struct pts_path *path)
{
	size_t size = 1;

	for (const struct pts_path *at = path; at; at = at->caller)
		size += strlen(at->function->name) + (at->caller != NULL);
	char *text = malloc(size);

	if (!text)
		return NULL;
	text[--size] = '\0';
	for (const struct pts_path *at = path; at; at = at->caller) {
		size_t length = strlen(at->function->name);

		size -= length;
		memcpy(text + size, at->function->name, length);
		if (at->caller)
			text[--size] = ';';
	}
	return text;
}
