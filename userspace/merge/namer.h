/* Names the addresses in a recording, from an earlier profile or else from the objects' files. */
#ifndef PTS_MERGE_NAMER_H
#define PTS_MERGE_NAMER_H

#include "merge/database.h"
#include "merge/model.h"

#define PTS_UNKNOWN_CODE "[unknown]"

struct pts_namer;

/* The namer keeps one copy of each function and string: they compare by address. */
struct pts_function {
	const char *name, *object;
	bool named, is_mpi;
};

struct pts_line {
	const struct pts_function *function;
	const char *file; /* NULL if unknown. */
	int line;
};

struct pts_location {
	size_t count;		/* At least 1. */
	struct pts_line *lines; /* Innermost first: inlined functions, then the real one. */
	bool in_shim;
	bool found; /* False if the object's file was missing or had changed. */
};

/* Notes go to the model, which must outlive the namer. NULL without memory. */
struct pts_namer *pts_namer_create(struct pts_model *model);
void pts_namer_free(struct pts_namer *namer); /* Accepts NULL. */

/*
 * Takes names from saved, which may be NULL, until the next call. With improve, files are asked
 * again where it has no line: debug information may have been installed since.
 */
void pts_namer_reuse(struct pts_namer *namer, sqlite3 *saved, bool improve);
/* Fills _names and _builds. */
void pts_namer_save(const struct pts_namer *namer, struct pts_db *db);

/* Several threads may call the rest at once. */
PTS_MUST_CHECK int pts_namer_locate(struct pts_namer *namer, const struct pts_node *node,
				    int64_t object, int64_t address,
				    const struct pts_location **out, struct pts_err *err);
/* The namer's copy of text, as valid UTF-8. NULL without memory. */
const char *pts_namer_intern(struct pts_namer *namer, const char *text);
/* NULL without memory. The first call for a name and object decides the flags. */
const struct pts_function *pts_namer_function(struct pts_namer *namer, struct pts_function like);

#endif
