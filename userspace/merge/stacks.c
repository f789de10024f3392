#include "merge/stacks.h"

#include "merge/visit.h"

/* Deeper than any stack that the agent takes. It bounds the work that a bad log can cause. */
#define MAX_DEPTH 16384

struct frame {
	int64_t id, caller, object, address, flags;
	struct pts_stack stack; /* Its path is NULL until a sample needs it. */
};

struct node_frames {
	bool is_read;
	PTS_ARRAY(struct frame) frames;	 /* By id. */
	struct pts_table kernel_symbols; /* int64_t id to const struct pts_function *. */
	struct pts_namer *namer;
};

struct pts_stacks {
	const struct pts_model *model;
	struct pts_namer *namer;
	struct node_frames *nodes;
	struct pts_table paths;
	PTS_ARRAY(struct frame *) unresolved;
	struct pts_stack cut, system;
	const struct pts_function *unknown;
};

/* NULL without memory, as function may be. */
static const struct pts_path *extend(struct pts_stacks *stacks, const struct pts_path *caller,
				     const struct pts_function *function)
{
	const void *key[] = { caller, function };
	struct pts_path *path =
		function ? pts_table_obtain(&stacks->paths, key, sizeof(key), sizeof(*path), NULL)
			 : NULL;

	if (path)
		*path = (struct pts_path){ caller, function, caller ? caller->depth + 1 : 1 };
	return path;
}

static const struct pts_function *made_up(struct pts_namer *namer, const char *name)
{
	return pts_namer_function(namer, (struct pts_function){ name, "" });
}

struct pts_stacks *pts_stacks_create(const struct pts_model *model, struct pts_namer *namer)
{
	struct pts_stacks *stacks = calloc(1, sizeof(*stacks));

	if (!stacks)
		return NULL;
	stacks->model = model;
	stacks->namer = namer;
	stacks->nodes = calloc(model->nodes.count + 1, sizeof(*stacks->nodes));
	stacks->cut.path = extend(stacks, NULL, made_up(namer, "[cut stack]"));
	stacks->system.path = extend(stacks, NULL, made_up(namer, "[system]"));
	stacks->system.whole = true; /* No walk was cut short. */
	stacks->unknown = made_up(namer, PTS_UNKNOWN_CODE);
	if (stacks->nodes && stacks->cut.path && stacks->system.path && stacks->unknown)
		return stacks;
	pts_stacks_free(stacks);
	return NULL;
}

void pts_stacks_free(struct pts_stacks *stacks)
{
	if (!stacks)
		return;
	for (size_t i = 0; stacks->nodes && i < stacks->model->nodes.count; i++) {
		free(stacks->nodes[i].frames.items);
		pts_table_clear(&stacks->nodes[i].kernel_symbols);
	}
	pts_table_clear(&stacks->paths);
	free(stacks->unresolved.items);
	free(stacks->nodes);
	free(stacks);
}

static int on_frame(void *context, const void *data, struct pts_err *err)
{
	struct node_frames *node = context;
	const struct pts_frame_row *row = data;

	if (row->id <= (node->frames.count ? node->frames.items[node->frames.count - 1].id : 0))
		return 0;
	struct frame *frame = PTS_PUSH(&node->frames);

	if (!frame)
		return pts_fail_memory(err);
	*frame = (struct frame){ row->id, row->caller, row->object, row->address, row->flags };
	return 0;
}

static int on_kernel_symbol(void *context, const void *data, struct pts_err *err)
{
	struct node_frames *node = context;
	const struct pts_kernel_symbol_row *row = data;
	const struct pts_function **slot = pts_table_obtain(&node->kernel_symbols, &row->id,
							    sizeof(row->id), sizeof(*slot), NULL);

	if (!slot)
		return pts_fail_memory(err);
	*slot = pts_namer_function(node->namer,
				   (struct pts_function){ row->name.data, "[kernel]", true });
	return *slot ? 0 : pts_fail_memory(err);
}

static int read_frames(struct node_frames *frames, struct pts_log *log, struct pts_err *err)
{
	int rc = pts_visit(log, pts_stream_of(PTS_KIND_FRAME, 0), on_frame, frames, err);

	rc = rc
		     ?: pts_visit(log, pts_stream_of(PTS_KIND_KERNEL_SYMBOL, 0), on_kernel_symbol,
				  frames, err);
	frames->is_read = !rc;
	return rc;
}

static int compare_with_frame(const void *id, const void *frame)
{
	return pts_compare(*(const int64_t *)id, ((const struct frame *)frame)->id);
}

static struct frame *find_frame(const struct node_frames *node, int64_t id)
{
	if (id <= 0 || !node->frames.count)
		return NULL;
	/* Ids leave gaps only after damage. */
	if ((size_t)id <= node->frames.count && node->frames.items[id - 1].id == id)
		return &node->frames.items[id - 1];
	return bsearch(&id, node->frames.items, node->frames.count, sizeof(struct frame),
		       compare_with_frame);
}

static struct frame *caller_of(const struct node_frames *node, const struct frame *frame)
{
	return frame->caller < frame->id ? find_frame(node, frame->caller) : NULL;
}

/* The stack above a frame whose caller, if it has one, is resolved. */
static struct pts_stack stack_above(const struct pts_stacks *stacks, const struct node_frames *node,
				    const struct frame *frame)
{
	const struct frame *caller = caller_of(node, frame);

	if (caller && caller->stack.path->depth < MAX_DEPTH)
		return caller->stack;
	if (frame->caller || frame->flags & PTS_FRAME_CUT)
		return stacks->cut;
	return (struct pts_stack){ .whole = true };
}

static bool add_location(struct pts_stacks *stacks, struct pts_stack *stack,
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

static int resolve_frame(struct pts_stacks *stacks, const struct pts_node *node,
			 const struct node_frames *frames, struct frame *frame, struct pts_err *err)
{
	struct pts_stack stack = stack_above(stacks, frames, frame);
	struct pts_line symbol = { stacks->unknown };
	const struct pts_location in_kernel = { 1, &symbol }, *location = &in_kernel;

	if (frame->flags & PTS_FRAME_KERNEL) {
		const struct pts_function **known = pts_table_find(
			&frames->kernel_symbols, &frame->address, sizeof(frame->address));

		if (known)
			symbol.function = *known;
	} else {
		int rc = pts_namer_locate(stacks->namer, node, frame->object, frame->address,
					  &location, err);

		if (rc)
			return rc;
	}
	if (!add_location(stacks, &stack, location))
		return pts_fail_memory(err);
	stack.guessed |= (frame->flags & PTS_FRAME_GUESSED) != 0;
	frame->stack = stack;
	return 0;
}

static int resolve(struct pts_stacks *stacks, const struct pts_node *node, int64_t id,
		   struct pts_stack *out, struct pts_err *err)
{
	struct node_frames *frames = &stacks->nodes[node - stacks->model->nodes.items];

	frames->namer = stacks->namer;

	int rc = frames->is_read ? 0 : read_frames(frames, node->log, err);
	struct frame *leaf = find_frame(frames, id);

	stacks->unresolved.count = 0;
	for (struct frame *at = leaf; at && !at->stack.path; at = caller_of(frames, at)) {
		struct frame **slot = PTS_PUSH(&stacks->unresolved);

		if (!slot)
			return pts_fail_memory(err);
		*slot = at;
	}
	for (size_t i = stacks->unresolved.count; !rc && i--;)
		rc = resolve_frame(stacks, node, frames, stacks->unresolved.items[i], err);
	*out = leaf ? leaf->stack : stacks->cut;
	return rc;
}

int pts_stacks_resolve(struct pts_stacks *stacks, const struct pts_rank *rank, int64_t id,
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
