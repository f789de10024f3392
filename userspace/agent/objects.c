#include "agent/objects.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

#include "agent/mpi_code.h"
#include "base/clock.h"
#include "mpi-shim/link.h"

#define VDSO_PATH "[vdso]"
#define DELETED_SUFFIX " (deleted)"

/* A file that is rebuilt under the same path is another object. */
struct key {
	uint64_t inode;
	int64_t size, mtime_ns;
	char path[PATH_MAX];
};

static int64_t ns_of(struct timespec time)
{
	return time.tv_sec * PTS_NS_PER_S + time.tv_nsec;
}

/* Overlay file systems put their own bits in the upper half of the number that stat gives. */
static bool has_inode(const struct stat *status, uint64_t inode)
{
	return (uint32_t)status->st_ino == (uint32_t)inode;
}

static bool unchanged_since(const struct stat *status, int64_t time)
{
	int64_t age = pts_clock_ns(CLOCK_MONOTONIC) - time;

	return ns_of(status->st_ctim) < pts_clock_ns(CLOCK_REALTIME) - age - PTS_NS_PER_S;
}

/* Finds a path that leads to the very file that was mapped, which may be gone or replaced. */
static bool find_file(const struct pts_map_event *map, char path[PATH_MAX], struct stat *status)
{
	snprintf(path, PATH_MAX, "%s", map->path);
	if (!stat(path, status) && has_inode(status, map->inode))
		return true;
	snprintf(path, PATH_MAX, "/proc/%d/root%s", map->pid, map->path);
	if (!stat(path, status) &&
	    (has_inode(status, map->inode) || unchanged_since(status, map->time)))
		return true;
	snprintf(path, PATH_MAX, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, map->pid, map->start,
		 map->end);
	return !stat(path, status) && has_inode(status, map->inode);
}

static struct pts_object *obtain(struct pts_objects *objects, struct key *key, const char *path)
{
	size_t length = strnlen(path, sizeof(key->path) - 1), suffix = strlen(DELETED_SUFFIX);

	if (length > suffix && !strcmp(path + length - suffix, DELETED_SUFFIX))
		length -= suffix;
	memcpy(key->path, path, length);

	bool is_new;
	struct pts_object *object =
		pts_table_obtain(&objects->table, key, offsetof(struct key, path) + length,
				 sizeof(*object), &is_new);

	if (object)
		object->in_use = true;
	if (!object || !is_new)
		return object;
	object->path = (const char *)pts_table_key(object) + offsetof(struct key, path);
	object->size = key->size;
	object->mtime_ns = key->mtime_ns;
	object->is_shim = !strncmp(basename(object->path), PTS_SHIM_FILE_PREFIX,
				   strlen(PTS_SHIM_FILE_PREFIX));
	return object;
}

static struct pts_object *open_vdso(struct pts_objects *objects)
{
	PTS_HOLD(&objects->lock);
	struct pts_image *image;
	struct pts_object *object = obtain(objects, &(struct key){ 0 }, VDSO_PATH);
	struct pts_err ignored;
	size_t size;
	const void *bytes = pts_image_own_vdso(&size);

	if (object && !object->image && bytes &&
	    !pts_image_open_memory(bytes, size, &image, &ignored)) {
		object->is_vdso = true;
		object->image = image;
	}
	return object;
}

struct pts_object *pts_objects_open(struct pts_objects *objects, const struct pts_map_event *map)
{
	/* A 32-bit process has another vDSO, at a low address. */
	if (!strcmp(map->path, VDSO_PATH) && map->start > UINT32_MAX)
		return open_vdso(objects);
	if (map->path[0] != '/' || !map->inode)
		return NULL;

	char path[PATH_MAX];
	struct stat status;
	struct key key = { .inode = map->inode };
	bool found = find_file(map, path, &status) && S_ISREG(status.st_mode);

	if (found) {
		key.size = status.st_size;
		key.mtime_ns = ns_of(status.st_mtim);
	}
	PTS_HOLD(&objects->lock);
	struct pts_object *object = obtain(objects, &key, map->path);

	if (object && !object->image && found) {
		int fd = open(path, O_RDONLY | O_CLOEXEC);
		struct pts_err ignored; /* Its stacks are cut, and the merge says why. */
		struct pts_image *image;

		if (fd >= 0 && !pts_image_open_fd(fd, &image, &ignored))
			object->image = image;
	}
	return object;
}

int64_t pts_objects_id(struct pts_objects *objects, struct pts_object *object)
{
	if (!object || object->id)
		return object ? object->id : 0;
	PTS_HOLD(&objects->lock);

	if (object->id)
		return object->id;
	struct pts_object_row row = {
		.time = pts_clock_ns(CLOCK_MONOTONIC),
		.id = ++objects->last_id,
		.size = object->size,
		.mtime_ns = object->mtime_ns,
		.path = pts_text(object->path),
		.build_id = pts_text(object->image ? pts_image_build_id(object->image) : ""),
	};

	if (object->is_vdso)
		row.image.data = pts_image_own_vdso(&row.image.size);
	pts_writer_append(objects->writer, pts_stream_of(PTS_KIND_OBJECT, 0), &row);
	object->id = row.id;
	return row.id;
}

static void forget_rules(struct pts_objects *objects)
{
	PTS_TABLE_EACH(struct pts_object, object, &objects->table)
		if (object->image)
			pts_image_forget(object->image);
	objects->cached_bytes = 0;
	objects->trims_since_forgetting = 0;
}

/* A closed object keeps its id, and with that its frames, in case the file is used again. */
static void close_unused(struct pts_objects *objects)
{
	size_t unused = 0;

	PTS_TABLE_EACH(struct pts_object, object, &objects->table)
		unused += !object->in_use;
	PTS_TABLE_EACH(struct pts_object, object, &objects->table) {
		if (object->in_use)
			continue;
		pts_image_free(object->image);
		object->image = NULL;
		pts_mpi_code_free(object->mpi_code);
		object->mpi_code = NULL;
		if (unused-- > PTS_OBJECTS_MOST_UNUSED)
			pts_table_remove(&objects->table, object);
	}
}

void pts_objects_trim(struct pts_objects *objects)
{
	close_unused(objects);
	objects->cached_bytes = 0;
	PTS_TABLE_EACH(struct pts_object, object, &objects->table) {
		if (object->image)
			objects->cached_bytes += pts_image_trim(object->image);
		object->in_use = false;
	}
	if (++objects->trims_since_forgetting >= PTS_OBJECTS_TRIMS_TO_FORGET &&
	    objects->cached_bytes > PTS_OBJECTS_MOST_CACHED_BYTES)
		forget_rules(objects);
}

void pts_objects_release(struct pts_objects *objects)
{
	PTS_TABLE_EACH(struct pts_object, object, &objects->table) {
		pts_image_free(object->image);
		pts_mpi_code_free(object->mpi_code);
	}
	pts_table_clear(&objects->table);
}
