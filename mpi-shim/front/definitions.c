#include "mpi-shim/front/definitions.h"

#include <dlfcn.h>
#include <stddef.h>

#include "mpi-shim/objects.h"

static int startup_objects;

__attribute__((constructor)) static void count_startup_objects(void)
{
	startup_objects = pts_object_count();
}

static int position_of(uintptr_t address)
{
	struct pts_object object;

	return pts_object_at(address, &object) ? object.position : -1;
}

static void *open_object(const struct pts_object *object)
{
	if (!*object->path || object->position == position_of((uintptr_t)open_object))
		return NULL;
	return dlopen(object->path, RTLD_LAZY | RTLD_NOLOAD);
}

void *pts_library_open(uintptr_t address)
{
	struct pts_object object;

	return pts_object_at(address, &object) ? open_object(&object) : NULL;
}

/* Searches a library and those that it needs, and closes the handle. */
static void *find_under(void *library, const char *name)
{
	if (!library)
		return NULL;
	void *address = dlsym(library, name);
	dlclose(library);
	return address;
}

/* A tail call hides its caller, and a library may rely on the scope of the one that loaded it. */
static void *find_anywhere(const char *name)
{
	struct pts_object object;
	void *address = NULL;

	for (int i = startup_objects; !address && pts_object_by_position(i, &object); i++)
		address = find_under(open_object(&object), name);
	return address;
}

struct pts_definition pts_definition_find(const char *name, uintptr_t caller)
{
	void *global = dlsym(RTLD_NEXT, name);

	if (global) {
		int position = position_of((uintptr_t)global);

		if (position < startup_objects)
			return (struct pts_definition){ global, true, true };
		if (position < position_of(caller))
			return (struct pts_definition){ global, true };
	}
	/* The caller was bound before any global definition came, as Python's modules are. */
	void *address = find_under(pts_library_open(caller), name);
	if (!address)
		address = global ? global : find_anywhere(name);
	return (struct pts_definition){ address, address && address == global };
}
