#include "top/namer.h"

#include <inttypes.h>
#include <limits.h>

#include "base/cleanup.h"
#include "symbolizer/names.h"

#define MOST_FILES 512
#define MOST_PLACES 1000000
#define LONGEST_NAME 1024

struct file {
	struct pts_names *names; /* NULL if it is gone, or has changed. */
	char name[NAME_MAX + 1];
};

struct place_key {
	const struct file *file;
	uint64_t address;
};

void pts_drop_top_namer(struct pts_top_namer *namer)
{
	PTS_TABLE_EACH(struct file, file, &namer->files)
		pts_names_free(file->names);
	pts_table_clear(&namer->files);
	pts_table_clear(&namer->places);
	pts_table_clear(&namer->functions);
	pts_table_clear(&namer->files_by_id);
}

void pts_top_namer_trim(struct pts_top_namer *namer)
{
	if (pts_table_count(&namer->places) + pts_table_count(&namer->functions) +
		    pts_table_count(&namer->files) >
	    MOST_PLACES)
		pts_drop_top_namer(namer);
}

static struct file *open_file(struct pts_top_namer *namer, const struct pts_status_object *object)
{
	const struct pts_object_identity identity = {
		pts_status_string(namer->status, object->path),
		pts_status_string(namer->status, object->build_id), object->size, object->mtime_ns
	};
	char key[PATH_MAX + 256];
	struct pts_err ignored; /* Its addresses are then shown as they are. */
	bool is_new;

	snprintf(key, sizeof(key), "%" PRId64 " %.128s %.*s",
		 *identity.build_id ? 0 : identity.mtime_ns, identity.build_id, PATH_MAX,
		 identity.path);
	struct file *file =
		pts_table_obtain(&namer->files, key, strlen(key), sizeof(*file), &is_new);

	if (!file || !is_new)
		return file;
	snprintf(file->name, sizeof(file->name), "%.*s", NAME_MAX, basename(identity.path));
	if (pts_table_count(&namer->files) > MOST_FILES ||
	    pts_names_open(&identity, &file->names, &ignored))
		file->names = NULL;
	return file;
}

void pts_top_namer_turn_to(struct pts_top_namer *namer, const struct pts_status *status)
{
	namer->status = status;
	pts_table_clear(&namer->files_by_id);
	for (uint32_t i = 0; i < status->head->object_count && i < MOST_FILES; i++) {
		uint32_t id = (uint32_t)status->objects[i].id;
		void **file =
			pts_table_obtain(&namer->files_by_id, &id, sizeof(id), sizeof(*file), NULL);

		if (file)
			*file = open_file(namer, &status->objects[i]);
	}
}

static struct pts_top_function *function_of(struct pts_top_namer *namer, const char *name,
					    const char *object, bool is_mpi)
{
	char key[LONGEST_NAME + NAME_MAX + 3];
	size_t length = strnlen(name, LONGEST_NAME);
	char *end = stpcpy(mempcpy(mempcpy(key, name, length), "", 1), object);
	struct pts_top_function *function =
		pts_table_obtain(&namer->functions, key, end - key, sizeof(*function), NULL);

	if (function && !function->name) {
		function->name = pts_table_key(function);
		function->object = *object ? function->name + length + 1 : NULL;
		function->is_mpi = is_mpi;
	}
	return function;
}

static struct pts_top_place look_up(struct pts_top_namer *namer, const struct place_key *key)
{
	struct pts_place places[PTS_MAX_INLINE_DEPTH];
	char label[NAME_MAX + 32];

	/* Only eBPF gives a sample in the kernel its stack. */
	if (!key->file)
		return (struct pts_top_place){ function_of(
			namer, key->address ? "[unknown]" : "[system]", "", false) };
	if (key->file->names && pts_names_lookup(key->file->names, key->address, places) > 0)
		return (struct pts_top_place){ function_of(namer, places[0].function,
							   key->file->name, false),
					       places[0].file, places[0].line };
	/* Where functions begin is not known either, so the file stands for all of them. */
	snprintf(label, sizeof(label), "(in %s)", key->file->name);
	return (struct pts_top_place){ function_of(namer, label, key->file->name, false) };
}

const struct pts_top_place *pts_top_name_code(struct pts_top_namer *namer,
					      const struct pts_status_place *place)
{
	void **file = pts_table_find(&namer->files_by_id, &place->object, sizeof(place->object));
	const struct place_key key = { file ? *file : NULL,
				       file ? place->address : place->address != 0 };
	struct pts_top_place *named =
		pts_table_obtain(&namer->places, &key, sizeof(key), sizeof(*named), NULL);

	if (named && !named->function)
		*named = look_up(namer, &key);
	return named && named->function ? named : NULL;
}

struct pts_top_function *pts_top_name_spot(struct pts_top_namer *namer,
					   const struct pts_status_place *spot)
{
	const char *call = pts_status_string(namer->status, spot->call);

	if (*call)
		return function_of(namer, call, "", true);
	const struct pts_top_place *place = pts_top_name_code(namer, spot);

	return place ? place->function : NULL;
}
