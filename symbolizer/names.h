/* Names the addresses of one ELF object: functions, inlined calls, files and lines. */
#ifndef PTS_SYMBOLIZER_NAMES_H
#define PTS_SYMBOLIZER_NAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define PTS_MAX_INLINE_DEPTH 64

struct pts_names;
struct pts_symbols;

/* An object as it was when it ran. */
struct pts_object_identity {
	const char *path;
	const char *build_id; /* In hexadecimal. If "", size and mtime_ns identify the file. */
	int64_t size, mtime_ns;
	const void *image; /* If image_size is not 0, the object itself; it is copied. */
	size_t image_size;
};

struct pts_place {
	/* Qualified, without parameters. Where there is no name: "object+0xstart". */
	const char *function;
	const char *file; /* Absolute if the debug information allows; NULL if unknown. */
	int line;	  /* In a caller of an inlined function, that of the call. 0 if unknown. */
	bool named;
};

/*
 * Also finds a separate debug file, on this machine only. Fails with -ENOENT if the object is gone
 * and with -ESTALE if it has changed, unless a debug file with its build ID can stand in.
 */
PTS_MUST_CHECK int pts_names_open(const struct pts_object_identity *object, struct pts_names **out,
				  struct pts_err *err);
void pts_names_free(struct pts_names *names); /* Accepts NULL. */

/*
 * Fills places for an address as linked, innermost first: inlined functions, then the real one.
 * Returns how many, at least 1, or -ENOMEM. The strings live as long as names.
 */
int pts_names_lookup(struct pts_names *names, uint64_t address,
		     struct pts_place places[PTS_MAX_INLINE_DEPTH]);
/* Reads no DWARF. They live as long as names, or until a lookup fails. NULL without memory. */
const struct pts_symbols *pts_names_symbols(struct pts_names *names);

#endif
