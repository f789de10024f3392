#include "analysis/call_paths.h"

#include <string.h>

#include "merge/database.h"
#include "merge/numbers.h"

/* A function beyond these limits, unless it is MPI's, is charged to its nearest caller. */
#define MOST_PATHS 200000
#define MOST_DEPTH 200
/* The C library takes no more to get to main(). */
#define START_FRAMES 6

int pts_call_paths_child(struct pts_call_paths *paths, int parent, const char *function,
			 size_t length)
{
	paths->key.count = 0;
	char *key = PTS_EXTEND(&paths->key, sizeof(parent) + length);

	if (!key)
		return -1;
	memcpy(mempcpy(key, &parent, sizeof(parent)), function, length);
	int *index = pts_table_find(&paths->indices, key, paths->key.count);
	int depth = parent < 0 ? 0 : paths->paths.items[parent].depth + 1;

	if (index)
		return *index;
	bool is_mpi = pts_table_find(&paths->mpi_functions, function, length);

	if (!is_mpi && (paths->paths.count >= MOST_PATHS || depth > MOST_DEPTH))
		return parent;
	index = pts_table_obtain(&paths->indices, key, paths->key.count, sizeof(*index), NULL);
	struct pts_call_path *path = index ? PTS_PUSH(&paths->paths) : NULL;

	if (!path)
		return -1;
	*path = (struct pts_call_path){ (const char *)pts_table_key(index) + sizeof(parent), parent,
					depth, is_mpi };
	return *index = (int)paths->paths.count - 1;
}

static bool is_named(const char *frame, size_t length, const char *name)
{
	return !strncmp(frame, name, length) && !name[length];
}

/* Skips what leads to main(), or in a program without symbols, to its first function. */
static const char *skip_start(const char *stack)
{
	static const char starter[] = "__libc_start_";
	const char *start = stack;

	for (int i = 0; i < START_FRAMES; i++) {
		const char *end = strchrnul(stack, ';');

		if (is_named(stack, (size_t)(end - stack), "main"))
			return stack;
		if (!*end)
			break;
		if (!strncmp(stack, starter, sizeof(starter) - 1))
			start = end + 1;
		stack = end + 1;
	}
	return start;
}

/* Stacks come sorted, so most frames are those of the stack before. */
static void keep_common_frames(struct pts_call_paths *paths, const char *stack, size_t length)
{
	for (; paths->last_frames.count; paths->last_frames.count--) {
		size_t end = paths->last_frames.items[paths->last_frames.count - 1].end;

		if (end < length && stack[end] == ';' &&
		    !memcmp(stack, paths->last_stack.items, end))
			return;
	}
}

/* Up to the next ";" that is no part of a function's name. */
static size_t frame_size(const struct pts_call_paths *paths, const char *frame)
{
	size_t size = strcspn(frame, ";");

	for (size_t end = size; frame[end] && end < paths->longest_parted;) {
		end += 1 + strcspn(frame + end + 1, ";");
		if (pts_table_find(&paths->parted_names, frame, end))
			size = end;
	}
	return size;
}

/* -1 without memory. */
static int find_path(struct pts_call_paths *paths, const char *stack)
{
	size_t length = strlen(stack), at = 0;
	int path = PTS_ROOT_PATH;

	keep_common_frames(paths, stack, length);
	paths->last_stack.count = 0;
	if (!PTS_EXTEND(&paths->last_stack, length + 1))
		return -1;
	memcpy(paths->last_stack.items, stack, length);
	if (paths->last_frames.count) {
		at = paths->last_frames.items[paths->last_frames.count - 1].end + 1;
		path = paths->last_frames.items[paths->last_frames.count - 1].path;
	}
	while (at < length) {
		size_t size = frame_size(paths, stack + at);
		struct pts_stack_frame *frame = PTS_PUSH(&paths->last_frames);

		/* A function that calls itself is one node. */
		if (!is_named(stack + at, size, paths->paths.items[path].function))
			path = pts_call_paths_child(paths, path, stack + at, size);
		if (!frame || path < 0)
			return -1;
		*frame = (struct pts_stack_frame){ at + size, path };
		at += size + 1;
	}
	return path;
}

static bool add_stack(struct pts_call_paths *paths, sqlite3_stmt *row)
{
	int path = find_path(paths, skip_start(pts_db_column_text(row, 0) ?: ""));
	struct pts_path_time *time = path < 0 ? NULL : PTS_PUSH(&paths->times);

	if (!time)
		return false;
	*time = (struct pts_path_time){
		path, (int32_t)pts_clamp(sqlite3_column_int64(row, 2), 0, INT32_MAX),
		sqlite3_column_double(row, 1)
	};
	paths->paths.items[path].sampled_s += time->seconds;
	return true;
}

static bool add_mpi_function(struct pts_call_paths *paths, const char *name)
{
	return pts_table_obtain(&paths->mpi_functions, name, strlen(name), 1, NULL);
}

static bool add_parted_name(struct pts_call_paths *paths, const char *name)
{
	size_t length = strlen(name);

	if (length > paths->longest_parted)
		paths->longest_parted = length;
	return pts_table_obtain(&paths->parted_names, name, length, 1, NULL);
}

static bool add_rank(struct pts_call_paths *paths, int64_t number)
{
	struct pts_path_rank *rank = PTS_PUSH(&paths->ranks);

	if (rank)
		rank->rank = number;
	return rank;
}

int pts_call_paths_read(struct pts_call_paths *paths, sqlite3 *db, const int64_t *ranks,
			size_t count, struct pts_err *err)
{
	PTS_AUTO(prepared)
	sqlite3_stmt *all = pts_db_query(db, "SELECT rank FROM ranks ORDER BY 1");
	PTS_AUTO(prepared)
	sqlite3_stmt *functions = pts_db_query(db, "SELECT DISTINCT function FROM mpi_calls");
	PTS_AUTO(prepared)
	sqlite3_stmt *stacks =
		pts_db_query(db, "SELECT stack, self_s, samples FROM stacks WHERE rank = ?");
	PTS_AUTO(prepared)
	sqlite3_stmt *parted =
		pts_db_query(db, "SELECT function FROM functions WHERE instr(function, ';')");

	if (!all || !functions || !stacks || !parted)
		return pts_fail(err, -EIO, "cannot read the stacks: %s; run ptsample merge",
				sqlite3_errmsg(db));
	bool ok = pts_call_paths_child(paths, -1, "[all]", strlen("[all]")) == PTS_ROOT_PATH &&
		  add_mpi_function(paths, "[MPI]");

	while (ok && sqlite3_step(functions) == SQLITE_ROW)
		ok = add_mpi_function(paths, pts_db_column_text(functions, 0) ?: "");
	while (ok && sqlite3_step(parted) == SQLITE_ROW)
		ok = add_parted_name(paths, pts_db_column_text(parted, 0) ?: "");
	while (ok && !ranks && sqlite3_step(all) == SQLITE_ROW)
		ok = add_rank(paths, sqlite3_column_int64(all, 0));
	for (size_t i = 0; ok && ranks && i < count; i++)
		ok = add_rank(paths, ranks[i]);
	PTS_EACH(rank, &paths->ranks) {
		rank->first_time = paths->times.count;
		sqlite3_bind_int64(stacks, 1, rank->rank);
		while (ok && sqlite3_step(stacks) == SQLITE_ROW)
			ok = add_stack(paths, stacks);
		if (sqlite3_reset(stacks))
			return pts_fail(err, -EIO, "cannot read the stacks: %s; run ptsample merge",
					sqlite3_errmsg(db));
		rank->times = paths->times.count - rank->first_time;
	}
	return ok ? 0 : pts_fail_memory(err);
}

void pts_call_paths_release(struct pts_call_paths *paths)
{
	free(paths->paths.items);
	free(paths->times.items);
	free(paths->ranks.items);
	pts_table_clear(&paths->indices);
	pts_table_clear(&paths->mpi_functions);
	pts_table_clear(&paths->parted_names);
	free(paths->key.items);
	free(paths->last_stack.items);
	free(paths->last_frames.items);
}
