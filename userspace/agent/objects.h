/* The executable files of the job on this node, each opened once. */
#ifndef PTS_AGENT_OBJECTS_H
#define PTS_AGENT_OBJECTS_H

#include <sys/types.h>

#include "base/lock.h"
#include "base/table.h"
#include "recording/writer.h"
#include "symbolizer/image.h"

/* A job may run any number of programs, and load any number of libraries. */
#define PTS_OBJECTS_MOST_UNUSED 1024
#define PTS_OBJECTS_MOST_CACHED_BYTES (10 << 20)
/* Rules that are in use must be read again, so they are forgotten at most once in so many calls. */
#define PTS_OBJECTS_TRIMS_TO_FORGET 30

struct pts_object {
	struct pts_image
		*_Atomic image; /* NULL if it could not be read, or while nothing maps it. */
	_Atomic int64_t id;	/* 0 until the log needs it. */
	int64_t size, mtime_ns;
	const char *path;
	struct pts_mpi_code *_Atomic mpi_code; /* See pts_mpi_code_of(). */
	bool is_shim, is_vdso;
	bool in_use; /* See pts_objects_trim(). */
};

struct pts_objects {
	struct pts_writer *writer;
	pthread_mutex_t lock; /* Any thread may open objects, and ask for their ids. */
	struct pts_table table;
	int64_t last_id;
	size_t cached_bytes; /* Of unwind rules, after the latest trim. */
	int trims_since_forgetting;
};

/* Executable memory, as the kernel reports it. */
struct pts_map_event {
	pid_t pid;
	int64_t time;
	uint64_t start, end, file_offset;
	uint64_t inode;
	const char *path;
};

/* NULL for memory that is in no file. */
struct pts_object *pts_objects_open(struct pts_objects *objects, const struct pts_map_event *map);
/* Logs the object if this is its first use. NULL gives 0. */
int64_t pts_objects_id(struct pts_objects *objects, struct pts_object *object);
/* Between rounds: closes those not marked in_use since the last call, and keeps the limits. */
void pts_objects_trim(struct pts_objects *objects);
void pts_objects_release(struct pts_objects *objects);

#endif
