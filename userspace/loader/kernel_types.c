#include "loader/kernel_types.h"

#include <stdint.h>
#include <string.h>

#include "base/table.h"

struct excerpt {
	const struct btf *kernel;
	struct btf *types;
	int *ids; /* By the kernel's: 0 until the type is copied. */
};

/* Empty for a type by which libbpf would not seek anything. */
static const char *name_of(const struct btf *btf, uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	return btf_is_composite(type) || btf_is_typedef(type) || btf_is_any_enum(type)
		       ? btf__name_by_offset(btf, type->name_off)
		       : "";
}

/* What follows three underscores tells our variants of one type apart. */
static bool list_names(const struct btf *programs, struct pts_table *names)
{
	for (uint32_t id = 1; id < btf__type_cnt(programs); id++) {
		const char *name = name_of(programs, id), *variant = strstr(name, "___");
		size_t length = variant ? (size_t)(variant - name) : strlen(name);

		if (length && !pts_table_obtain(names, name, length, 1, NULL))
			return false;
	}
	return true;
}

/* The copy still refers to other types by the kernel's ids. Negative on failure. */
static int copy(struct excerpt *excerpt, uint32_t id)
{
	if (id && !excerpt->ids[id])
		excerpt->ids[id] = btf__add_type(excerpt->types, excerpt->kernel,
						 btf__type_by_id(excerpt->kernel, id));
	return excerpt->ids[id];
}

/* NULL past the last. Valid until the next copy. */
static uint32_t *reference(const struct excerpt *excerpt, uint32_t id, int index)
{
	struct btf_type *type = (struct btf_type *)btf__type_by_id(excerpt->types, id);

	if (btf_is_composite(type))
		return index < btf_vlen(type) ? &btf_members(type)[index].type : NULL;
	if (btf_is_array(type) && index < 2)
		return index ? &btf_array(type)->index_type : &btf_array(type)->type;
	return !index && (btf_is_mod(type) || btf_is_typedef(type) || btf_is_ptr(type))
		       ? &type->type
		       : NULL;
}

/* To libbpf all pointers are alike, and following them would take in the whole kernel. */
static bool copy_parts(struct excerpt *excerpt, uint32_t id)
{
	bool is_pointer = btf_is_ptr(btf__type_by_id(excerpt->types, id));

	for (int index = 0; reference(excerpt, id, index); index++) {
		int part = is_pointer ? 0 : copy(excerpt, *reference(excerpt, id, index));

		if (part < 0)
			return false;
		*reference(excerpt, id, index) = part;
	}
	return true;
}

static bool fill(struct excerpt *excerpt, const struct btf *programs)
{
	struct pts_table names = { 0 };
	bool ok = list_names(programs, &names);

	for (uint32_t id = 1; ok && id < btf__type_cnt(excerpt->kernel); id++) {
		const char *name = name_of(excerpt->kernel, id);

		if (*name && pts_table_find(&names, name, strlen(name)))
			ok = copy(excerpt, id) > 0;
	}
	pts_table_clear(&names);
	for (uint32_t id = 1; ok && id < btf__type_cnt(excerpt->types); id++)
		ok = copy_parts(excerpt, id);
	return ok;
}

int pts_kernel_types_write(const struct btf *kernel, const struct btf *programs, int fd,
			   struct pts_err *err)
{
	PTS_AUTO(btf) struct btf *types = btf__new_empty();
	PTS_AUTO(memory) int *ids = calloc(btf__type_cnt(kernel), sizeof(*ids));
	uint32_t size;

	if (!types || !ids || !fill(&(struct excerpt){ kernel, types, ids }, programs))
		return pts_fail_memory(err);
	const void *bytes = btf__raw_data(types, &size);

	if (!bytes)
		return pts_fail_memory(err);
	if (write(fd, bytes, size) != (ssize_t)size)
		return pts_fail(err, -EFBIG, "cannot pass on the kernel's types; raise ulimit -f");
	return 0;
}
