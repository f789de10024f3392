#include "agent/probe_plans.h"

#include <inttypes.h>
#include <string.h>

#include "counters/nearest.h"
#include "symbolizer/elf_file.h"
#include "symbolizer/passages.h"

struct file {
	struct pts_probe_plan plan;
	struct pts_object_identity identity;
	char build_id[PTS_BUILD_ID_TEXT];
};

struct likenesses {
	struct pts_nearest qualified; /* The wanted name, in a scope or without its parameters. */
	struct pts_nearest others;
};

PTS_DEFINE_DROP(names, struct pts_names, pts_names_free)

/* By its path if that still leads to it, as a debug file may lie beside it. */
static struct pts_names *open_names(struct pts_object_identity identity, int fd)
{
	struct pts_names *names = NULL;
	struct pts_err ignored; /* The profile then has no names for it either. */
	char path[32];

	if (!pts_names_open(&identity, &names, &ignored) || fd < 0)
		return names;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	identity.path = path;
	return pts_names_open(&identity, &names, &ignored) ? NULL : names;
}

static int find_breakpoints(struct pts_probe_plan *plan, struct pts_image *image,
			    const struct pts_function_code *function, struct pts_err *err)
{
	struct pts_passages passages = { 0 };
	int rc = pts_passages_find(image, function, PTS_MAX_BREAKPOINTS, &passages, err);
	PTS_AUTO(memory) struct pts_passage *found = passages.list.items;

	if (rc)
		return rc;
	if (!PTS_EXTEND(&plan->breakpoints, passages.list.count))
		return pts_fail_memory(err);
	for (size_t i = 0; i < passages.list.count; i++)
		plan->breakpoints.items[i] =
			(struct pts_breakpoint){ pts_image_offset_of(image, found[i].address),
						 found[i].role };
	plan->address = found[0].address;
	plan->is_timed = passages.is_timed;
	return 0;
}

static void search(struct file *file, struct pts_image *image, const char *name)
{
	PTS_AUTO(names) struct pts_names *names = open_names(file->identity, pts_image_fd(image));
	struct pts_function_code function = { 0 };
	struct pts_err err;

	if (names && !pts_function_find(names, name, &function) && function.bodies.count) {
		file->plan.name = strdup(function.name);
		if (find_breakpoints(&file->plan, image, &function, &err))
			file->plan.refusal = strdup(err.text);
	}
	free(function.bodies.items);
}

const struct pts_probe_plan *pts_probe_plan_for(struct pts_probe_plans *plans,
						const struct pts_object *object)
{
	struct pts_image *image = object->image;
	PTS_AUTO(memory) char *key = NULL;
	bool is_new;

	if (!image || object->is_vdso || object->is_shim)
		return NULL;
	/* Read as a string, the key is the path. */
	int size = asprintf(&key, "%s%c%" PRId64 " %" PRId64, object->path, '\0', object->size,
			    object->mtime_ns);
	struct file *file =
		size < 0 ? NULL
			 : pts_table_obtain(&plans->by_file, key, size, sizeof(*file), &is_new);

	if (file && is_new) {
		snprintf(file->build_id, sizeof(file->build_id), "%s", pts_image_build_id(image));
		file->identity = (struct pts_object_identity){ pts_table_key(file), file->build_id,
							       object->size, object->mtime_ns };
		search(file, image, plans->function);
	}
	return file ? &file->plan : NULL;
}

static void compare(void *context, const char *name)
{
	struct likenesses *like = context;
	const char *wanted = like->others.wanted, *within = strstr(name, wanted);
	size_t length = strlen(wanted);
	bool is_in_scope =
		within && (within == name || within[-1] == ':') && strchr("<", within[length]);

	if (is_in_scope || (!strncmp(wanted, name, strlen(name)) && wanted[strlen(name)] == '('))
		pts_nearest_offer(&like->qualified, name);
	else if (!like->qualified.count && strlen(name) <= 2 * length + 8)
		pts_nearest_offer(&like->others, name);
}

void pts_probe_plans_explain_lack(const struct pts_probe_plans *plans, struct pts_err *out)
{
	const struct pts_nearest none = { .wanted = plans->function, .keeps_case = true };
	struct likenesses like = { none, none };

	PTS_TABLE_EACH(struct file, file, &plans->by_file) {
		PTS_AUTO(names) struct pts_names *names = open_names(file->identity, -1);

		if (names)
			pts_function_each_name(names, compare, &like);
	}
	struct pts_nearest *best = like.qualified.count ? &like.qualified : &like.others;

	pts_err_set(out,
		    "the job has no function %s%s%s%s; name it as the profile does, or if it was "
		    "inlined everywhere, probe its caller",
		    plans->function, best->count ? " (nearest: " : "", pts_nearest_text(best),
		    best->count ? ")" : "");
}

void pts_probe_plans_release(struct pts_probe_plans *plans)
{
	PTS_TABLE_EACH(struct file, file, &plans->by_file) {
		free(file->plan.name);
		free(file->plan.refusal);
		free(file->plan.breakpoints.items);
	}
	pts_table_clear(&plans->by_file);
}
