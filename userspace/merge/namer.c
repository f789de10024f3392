#include "merge/namer.h"

#include <inttypes.h>

#include "base/lock.h"
#include "base/utf8.h"
#include "merge/visit.h"
#include "symbolizer/names.h"

#define SHIM_PREFIX "libptsample-"

/* One for each distinct file, however many nodes ran it. Its key identifies it in _names. */
struct object {
	struct pts_object_identity identity;
	const char *name;
	struct pts_names *names;
	char *failure; /* Why names could not be opened. */
	struct pts_table locations;
};

struct pts_namer {
	pthread_mutex_t lock; /* Recursive. */
	struct pts_model *model;
	struct pts_table strings, functions, objects;
	struct pts_table *objects_by_id; /* For each node. */
	bool *objects_read;
	sqlite3_stmt *saved;
	bool improve;
	struct pts_location unknown, shim;
};

/* The places of one address, before they are kept. */
struct lookup {
	struct pts_line lines[PTS_MAX_INLINE_DEPTH];
	size_t count;
	bool found;
};

const char *pts_namer_intern(struct pts_namer *namer, const char *text)
{
	PTS_HOLD(&namer->lock);
	void *string = pts_table_find(&namer->strings, text, strlen(text));

	if (string)
		return pts_table_key(string);
	PTS_AUTO(memory) char *valid = pts_utf8_mend(text, strlen(text));

	string = valid ? pts_table_obtain(&namer->strings, valid, strlen(valid), 0, NULL) : NULL;
	return string ? pts_table_key(string) : NULL;
}

const struct pts_function *pts_namer_function(struct pts_namer *namer, struct pts_function like)
{
	PTS_HOLD(&namer->lock);
	const char *key[] = { pts_namer_intern(namer, like.name),
			      pts_namer_intern(namer, like.object) };
	bool created;

	if (!key[0] || !key[1])
		return NULL;
	struct pts_function *function =
		pts_table_obtain(&namer->functions, key, sizeof(key), sizeof(*function), &created);

	if (function && created)
		*function = (struct pts_function){ key[0], key[1], like.named, like.is_mpi };
	return function;
}

static bool make_up_location(struct pts_namer *namer, struct pts_location *location,
			     const char *name)
{
	location->count = 1;
	location->lines = calloc(1, sizeof(*location->lines));
	if (!location->lines)
		return false;
	location->lines->function = pts_namer_function(
		namer, (struct pts_function){ name, "", .named = location->in_shim });
	return location->lines->function;
}

struct pts_namer *pts_namer_create(struct pts_model *model)
{
	struct pts_namer *namer = calloc(1, sizeof(*namer));

	if (!namer)
		return NULL;
	namer->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
	namer->model = model;
	namer->shim.in_shim = true;
	namer->objects_by_id = calloc(model->nodes.count + 1, sizeof(*namer->objects_by_id));
	namer->objects_read = calloc(model->nodes.count + 1, sizeof(*namer->objects_read));
	if (namer->objects_by_id && namer->objects_read &&
	    make_up_location(namer, &namer->unknown, PTS_UNKNOWN_CODE) &&
	    make_up_location(namer, &namer->shim, "[ptsample]"))
		return namer;
	pts_namer_free(namer);
	return NULL;
}

static void release_object(struct object *object)
{
	PTS_TABLE_EACH(struct pts_location, location, &object->locations)
		free(location->lines);
	pts_table_clear(&object->locations);
	pts_names_free(object->names);
	free(object->failure);
	free((void *)object->identity.path);
	free((void *)object->identity.image);
}

void pts_namer_free(struct pts_namer *namer)
{
	if (!namer)
		return;
	sqlite3_finalize(namer->saved);
	PTS_TABLE_EACH(struct object, object, &namer->objects)
		release_object(object);
	for (size_t i = 0; namer->objects_by_id && i < namer->model->nodes.count; i++)
		pts_table_clear(&namer->objects_by_id[i]);
	pts_table_clear(&namer->objects);
	pts_table_clear(&namer->functions);
	pts_table_clear(&namer->strings);
	free(namer->objects_by_id);
	free(namer->objects_read);
	free(namer->unknown.lines);
	free(namer->shim.lines);
	free(namer);
}

void pts_namer_reuse(struct pts_namer *namer, sqlite3 *saved, bool improve)
{
	sqlite3_finalize(namer->saved);
	namer->saved = pts_db_query(saved, "SELECT function, named, file, line, found FROM _names "
					   "WHERE object = ? AND address = ? ORDER BY depth");
	namer->improve = improve;
}

static void save_location(const struct object *object, const struct pts_location *location,
			  struct pts_db *db)
{
	for (size_t depth = 0; depth < location->count; depth++) {
		const struct pts_line *line = &location->lines[depth];

		PTS_DB_RUN(db, "INSERT OR IGNORE INTO _names VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
			   pts_db_text(pts_table_key(object)),
			   pts_db_int(*(const int64_t *)pts_table_key(location)), pts_db_int(depth),
			   pts_db_text(line->function->name), pts_db_int(line->function->named),
			   pts_db_text(line->file), pts_db_int(line->line),
			   pts_db_int(location->found));
		if (line->file)
			PTS_DB_RUN(db, "INSERT OR IGNORE INTO _builds VALUES (?, ?)",
				   pts_db_text(line->file), pts_db_int(object->identity.mtime_ns));
	}
}

void pts_namer_save(const struct pts_namer *namer, struct pts_db *db)
{
	PTS_TABLE_EACH(struct object, object, &namer->objects)
		PTS_TABLE_EACH(struct pts_location, location, &object->locations)
			save_location(object, location, db);
}

static bool describe_object(struct pts_namer *namer, struct object *object,
			    const struct pts_object_row *row)
{
	void *image = malloc(row->image.size + 1);

	object->identity = (struct pts_object_identity){
		.path = strdup(row->path.data),
		.build_id = pts_namer_intern(namer, row->build_id.data),
		.size = row->size,
		.mtime_ns = row->mtime_ns,
		.image = image ? memcpy(image, row->image.data, row->image.size) : NULL,
		.image_size = row->image.size,
	};
	object->name = pts_namer_intern(namer, basename(row->path.data));
	return image && object->identity.path && object->identity.build_id && object->name;
}

struct object_reader {
	struct pts_namer *namer;
	struct pts_table *by_id;
};

static int on_object(void *context, const void *data, struct pts_err *err)
{
	const struct object_reader *reader = context;
	const struct pts_object_row *row = data;
	char *text = NULL;
	bool created;

	if (asprintf(&text, "%s %s %" PRId64 " %" PRId64, row->path.data, row->build_id.data,
		     row->size, row->build_id.size ? 0 : row->mtime_ns) < 0)
		return pts_fail_memory(err);
	const char *key = pts_namer_intern(reader->namer, text);

	free(text);
	if (!key)
		return pts_fail_memory(err);
	struct object *object = pts_table_obtain(&reader->namer->objects, key, strlen(key),
						 sizeof(*object), &created);
	struct object **slot =
		pts_table_obtain(reader->by_id, &row->id, sizeof(row->id), sizeof(*slot), NULL);

	if (!object || !slot || (created && !describe_object(reader->namer, object, row)))
		return pts_fail_memory(err);
	*slot = object;
	return 0;
}

/* *out is NULL for code in no file, and for an id that the log does not define. */
static int find_object(struct pts_namer *namer, const struct pts_node *node, int64_t id,
		       struct object **out, struct pts_err *err)
{
	size_t index = node - namer->model->nodes.items;
	struct object_reader reader = { namer, &namer->objects_by_id[index] };

	if (!namer->objects_read[index]) {
		int rc = pts_visit(node->log, pts_stream_of(PTS_KIND_OBJECT, 0), on_object, &reader,
				   err);

		if (rc)
			return rc;
		namer->objects_read[index] = true;
	}
	struct object **slot = pts_table_find(reader.by_id, &id, sizeof(id));

	*out = slot ? *slot : NULL;
	return 0;
}

static bool add_place(struct pts_namer *namer, const struct object *object, struct lookup *lookup,
		      struct pts_place place)
{
	struct pts_line *line = &lookup->lines[lookup->count++];

	*line = (struct pts_line){ pts_namer_function(
		namer, (struct pts_function){ place.function, object->name, place.named }) };
	if (!place.file || place.line <= 0)
		return line->function;
	line->file = pts_namer_intern(namer, place.file);
	line->line = place.line;
	return line->file && line->function;
}

static bool look_in_saved(struct pts_namer *namer, const struct object *object, int64_t address,
			  struct lookup *lookup)
{
	sqlite3_stmt *row = namer->saved;
	bool enough_memory = true;

	if (!row)
		return true;
	sqlite3_bind_text(row, 1, pts_table_key(object), -1, SQLITE_STATIC);
	sqlite3_bind_int64(row, 2, address);
	while (enough_memory && lookup->count < PTS_MAX_INLINE_DEPTH &&
	       sqlite3_step(row) == SQLITE_ROW && pts_db_column_text(row, 0)) {
		const struct pts_place place = {
			.function = pts_db_column_text(row, 0),
			.named = sqlite3_column_int(row, 1),
			.file = pts_db_column_text(row, 2),
			.line = sqlite3_column_int(row, 3),
		};

		lookup->found = sqlite3_column_int(row, 4);
		enough_memory = add_place(namer, object, lookup, place);
	}
	sqlite3_reset(row);
	return enough_memory;
}

static bool open_names(struct object *object)
{
	struct pts_err err;

	if (object->names || object->failure)
		return true;
	int rc = pts_names_open(&object->identity, &object->names, &err);

	if (rc && rc != -ENOMEM)
		object->failure = strdup(err.text);
	return !rc || object->failure;
}

/* Leaves lookup alone if the file knows no better. */
static bool look_in_file(struct pts_namer *namer, struct object *object, int64_t address,
			 struct lookup *lookup)
{
	struct pts_place places[PTS_MAX_INLINE_DEPTH];

	if (!open_names(object))
		return false;
	if (!object->names)
		return true;
	int count = pts_names_lookup(object->names, address, places);

	if (count <= 0)
		return false;
	if (lookup->found && !places[0].named)
		return true;
	*lookup = (struct lookup){ .found = true };
	for (int i = 0; i < count; i++)
		if (!add_place(namer, object, lookup, places[i]))
			return false;
	return true;
}

static bool look_up(struct pts_namer *namer, struct object *object, int64_t address,
		    struct lookup *lookup)
{
	char name[512];

	if (!look_in_saved(namer, object, address, lookup))
		return false;
	if ((!lookup->count || (namer->improve && !lookup->lines[0].file)) &&
	    !look_in_file(namer, object, address, lookup))
		return false;
	if (lookup->count)
		return true;
	snprintf(name, sizeof(name), "%.400s+0x%" PRIx64, object->name, address);
	return add_place(namer, object, lookup, (struct pts_place){ name });
}

static int add_location(struct pts_namer *namer, struct object *object, int64_t address,
			const struct pts_location **out, struct pts_err *err)
{
	struct lookup lookup = { 0 };

	if (!look_up(namer, object, address, &lookup))
		return pts_fail_memory(err);
	size_t size = lookup.count * sizeof(struct pts_line);
	PTS_AUTO(memory) struct pts_line *lines = malloc(size);
	struct pts_location *location =
		lines ? pts_table_obtain(&object->locations, &address, sizeof(address),
					 sizeof(*location), NULL)
		      : NULL;

	if (!location)
		return pts_fail_memory(err);
	memcpy(lines, lookup.lines, size);
	*location = (struct pts_location){ lookup.count, PTS_MOVE(lines), .found = lookup.found };
	*out = location;
	if (lookup.found || !object->failure)
		return 0;
	return pts_model_note(namer->model, err,
			      "Code in %s has addresses for names: %s. Once the file that ran is "
			      "back, run \"ptsample merge\".",
			      object->name, object->failure);
}

int pts_namer_locate(struct pts_namer *namer, const struct pts_node *node, int64_t object_id,
		     int64_t address, const struct pts_location **out, struct pts_err *err)
{
	PTS_HOLD(&namer->lock);
	struct object *object;
	int rc = find_object(namer, node, object_id, &object, err);

	if (rc)
		return rc;
	if (!object)
		*out = &namer->unknown;
	else if (!strncmp(object->name, SHIM_PREFIX, strlen(SHIM_PREFIX)))
		*out = &namer->shim;
	else
		*out = pts_table_find(&object->locations, &address, sizeof(address));
	return *out ? 0 : add_location(namer, object, address, out, err);
}
