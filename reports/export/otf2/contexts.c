/* Regions, source lines and the tree of calling contexts; and the samples, which point into it. */
#include "reports/export/otf2/archive.h"

#define NO_LINE OTF2_UNDEFINED_SOURCE_CODE_LOCATION
#define NO_CONTEXT OTF2_UNDEFINED_CALLING_CONTEXT

struct region {
	OTF2_RegionRef id;
	const struct pts_function *function;
	const char *file; /* The first in which it was seen, with the lines that were seen there. */
	int first_line, last_line;
};

struct context_key {
	OTF2_RegionRef region;
	OTF2_SourceCodeLocationRef line;
	OTF2_CallingContextRef parent;
};

struct sampling {
	struct pts_otf2 *otf2;
	OTF2_AttributeList *attributes;
};

static OTF2_SourceCodeLocationRef line_of(struct pts_otf2 *otf2, const char *file, int line)
{
	const uintptr_t key[] = { (uintptr_t)file, line };
	bool is_new;
	OTF2_SourceCodeLocationRef *id = pts_export_obtain(otf2->export, &otf2->lines, key,
							   sizeof(key), sizeof(*id), &is_new);

	if (id && is_new) {
		*id = pts_table_count(&otf2->lines) - 1;
		OTF2_GlobalDefWriter_WriteSourceCodeLocation(otf2->definitions, *id,
							     pts_otf2_string(otf2, file), line);
	}
	return id ? *id : NO_LINE;
}

static OTF2_RegionRef region_of(struct pts_otf2 *otf2, const struct pts_line *place)
{
	const uintptr_t key = (uintptr_t)place->function;
	struct region *region = pts_export_obtain(otf2->export, &otf2->regions, &key, sizeof(key),
						  sizeof(*region), NULL);

	if (!region)
		return OTF2_UNDEFINED_REGION;
	if (!region->function)
		*region = (struct region){ pts_table_count(&otf2->regions) - 1, place->function };
	if (place->file && !region->file) {
		region->file = place->file;
		region->first_line = place->line;
	}
	if (place->file && place->file == region->file) {
		region->first_line = (int)pts_min(region->first_line, place->line);
		region->last_line = (int)pts_max(region->last_line, place->line);
	}
	return region->id;
}

static OTF2_CallingContextRef context_of(struct pts_otf2 *otf2, OTF2_CallingContextRef parent,
					 const struct pts_line *place)
{
	const struct context_key key = { region_of(otf2, place),
					 place->file ? line_of(otf2, place->file, place->line)
						     : NO_LINE,
					 parent };
	bool is_new;
	OTF2_CallingContextRef *id = pts_export_obtain(otf2->export, &otf2->contexts, &key,
						       sizeof(key), sizeof(*id), &is_new);

	if (id && is_new)
		*id = pts_table_count(&otf2->contexts) - 1;
	return id ? *id : NO_CONTEXT;
}

OTF2_CallingContextRef pts_otf2_call_context(struct pts_otf2 *otf2, const struct pts_event *event,
					     uint32_t *depth)
{
	static const struct pts_function unlisted = { "[MPI]", "", .is_mpi = true };
	const struct pts_site *site = pts_rank_site(event->rank, event->row->site);
	const struct pts_line callee = { site ? site->callee : &unlisted };
	const bool has_caller = site && site->call->function;

	*depth = 1 + has_caller;
	return context_of(otf2, has_caller ? context_of(otf2, NO_CONTEXT, site->call) : NO_CONTEXT,
			  &callee);
}

/* One more than the number of frames that are new since the stack before. */
static uint32_t unwind_distance(const struct pts_path *before, const struct pts_path *path)
{
	uint32_t distance = 1;

	for (; path; path = path->caller, distance++) {
		while (before && before->depth > path->depth)
			before = before->caller;
		if (before == path)
			break;
	}
	return distance;
}

static void on_sample(void *data, const struct pts_export_sample *sample)
{
	const struct sampling *sampling = data;
	struct pts_otf2 *otf2 = sampling->otf2;
	const struct pts_stack *stack = &sample->stack;
	struct pts_otf2_location *location = pts_otf2_location(
		otf2, sample->rank->node, sample->rank, sample->tid, PTS_OTF2_SAMPLES);
	/* In MPI, the line is that of the call. */
	const size_t with_line = stack->path->depth - stack->path->function->is_mpi;
	OTF2_CallingContextRef context = NO_CONTEXT;

	if (!location || !pts_export_unfold(otf2->export, stack->path))
		return;
	for (size_t depth = 1; depth <= stack->path->depth; depth++) {
		const struct pts_line place = { otf2->export->frames.items[depth - 1],
						depth == with_line ? stack->file : NULL,
						stack->line };

		context = context_of(otf2, context, &place);
	}
	OTF2_AttributeList_AddUint64(sampling->attributes, 0, sample->weight_ns);
	OTF2_EvtWriter_CallingContextSample(location->events, sampling->attributes,
					    pts_otf2_time(otf2, location, sample->ns), context,
					    unwind_distance(location->last_stack, stack->path), 0);
	location->last_stack = stack->path;
}

void pts_otf2_write_samples(struct pts_otf2 *otf2, const struct pts_rank *rank)
{
	struct sampling sampling = { otf2, OTF2_AttributeList_New() };

	if (!pts_export_need(otf2->export, sampling.attributes))
		return;
	pts_export_samples(otf2->export, rank, on_sample, &sampling);
	OTF2_AttributeList_Delete(sampling.attributes);
}

static void define_region(struct pts_otf2 *otf2, const struct region *region)
{
	const struct pts_function *function = region->function;
	const OTF2_StringRef name = pts_otf2_string(otf2, function->name);

	OTF2_GlobalDefWriter_WriteRegion(
		otf2->definitions, region->id, name, name, pts_otf2_string(otf2, function->object),
		function->is_mpi ? pts_otf2_role(function->name) : OTF2_REGION_ROLE_FUNCTION,
		function->is_mpi ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_SAMPLING,
		OTF2_REGION_FLAG_NONE, pts_otf2_string(otf2, region->file ?: ""),
		region->first_line, region->last_line);
}

void pts_otf2_define_contexts(struct pts_otf2 *otf2)
{
	if (otf2->export->rc)
		return;
	PTS_TABLE_EACH(struct region, region, &otf2->regions)
		define_region(otf2, region);
	PTS_TABLE_EACH(OTF2_CallingContextRef, id, &otf2->contexts) {
		const struct context_key *key = pts_table_key(id);

		OTF2_GlobalDefWriter_WriteCallingContext(otf2->definitions, *id, key->region,
							 key->line, key->parent);
	}
}
