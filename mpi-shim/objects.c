#include "mpi-shim/objects.h"

#include <link.h>
#include <string.h>

struct search {
	uintptr_t address;
	int position; /* Wanted, or -1. */
	int visited;
	struct pts_object *found;
};

static bool contains(const struct dl_phdr_info *info, uintptr_t address)
{
	for (int i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD &&
		    address - (info->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
			return true;
	}
	return false;
}

static const char *soname_of(const struct dl_phdr_info *info)
{
	const ElfW(Dyn) *entry = NULL;
	uintptr_t strings = 0, offset = 0;

	for (int i = 0; i < info->dlpi_phnum; i++)
		if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
			entry = (const ElfW(Dyn) *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
	for (; entry && entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag == DT_STRTAB)
			strings = entry->d_un.d_ptr;
		else if (entry->d_tag == DT_SONAME)
			offset = entry->d_un.d_val;
	}
	/* The loader leaves a read-only dynamic section, such as the vDSO's, unrelocated. */
	if (offset && contains(info, strings))
		return (const char *)(strings + offset);
	return basename(info->dlpi_name);
}

static int visit(struct dl_phdr_info *info, size_t size, void *data)
{
	struct search *search = data;
	int position = search->visited++;

	(void)size;
	if (position != search->position && !(search->address && contains(info, search->address)))
		return 0;
	*search->found = (struct pts_object){ position, info->dlpi_name, soname_of(info) };
	return 1;
}

bool pts_object_at(uintptr_t address, struct pts_object *object)
{
	struct search search = { .address = address, .position = -1, .found = object };

	return dl_iterate_phdr(visit, &search);
}

bool pts_object_by_position(int position, struct pts_object *object)
{
	struct search search = { .position = position, .found = object };

	return dl_iterate_phdr(visit, &search);
}

int pts_object_count(void)
{
	struct pts_object unused;
	struct search search = { .position = -1, .found = &unused };

	dl_iterate_phdr(visit, &search);
	return search.visited;
}
