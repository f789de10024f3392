/* Finds a function's code by the name that reports give it. */
#ifndef PTS_SYMBOLIZER_FUNCTIONS_H
#define PTS_SYMBOLIZER_FUNCTIONS_H

#include "base/array.h"
#include "symbolizer/names.h"

enum pts_body_kind {
	PTS_BODY_WHOLE,	   /* An overload, or a clone. */
	PTS_BODY_SPLIT,	   /* All but the first tests, which another body or a caller has made. */
	PTS_BODY_COLD,	   /* Rare paths, which nobody calls. */
	PTS_BODY_RESOLVER, /* It only picks the function that is to be called in its place. */
};

struct pts_body {
	uint64_t start, size; /* As linked. The size is 0 if it is not known. */
	enum pts_body_kind kind;
};

/* All zeros is an empty one. */
struct pts_function_code {
	PTS_ARRAY(struct pts_body) bodies;
	const char *name; /* As a lookup of its first body gives it. It lives as long as names. */
};

/* Leaves no bodies if there is none. Returns 0 or -ENOMEM; free the bodies even then. */
PTS_MUST_CHECK int pts_function_find(struct pts_names *names, const char *name,
				     struct pts_function_code *out);
/* Offers the name of each function that has a symbol, some more than once. */
void pts_function_each_name(struct pts_names *names, void (*take)(void *context, const char *name),
			    void *context);

#endif
