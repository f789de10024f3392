/*
 * Arithmetic on named numbers: + - * /, signs, brackets, min(a, b) and max(a, b).
 *
 * A name may hold any characters, as "page-faults" does: the longest one that fits is taken. Letter
 * case does not matter. NAN means "not known", and is also what a division by 0 gives.
 */
#ifndef PTS_BASE_FORMULA_H
#define PTS_BASE_FORMULA_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

struct pts_variable {
	const char *name;
	double value;
	bool is_estimate;
};

struct pts_variables {
	const struct pts_variable *items;
	size_t count;
};

struct pts_result {
	double value;
	bool is_estimate; /* So is a variable that it uses. */
};

/* Fails with -EINVAL for a fault in the text, whatever the values are. */
PTS_MUST_CHECK int pts_formula_evaluate(const char *text, struct pts_variables variables,
					struct pts_result *out, struct pts_err *err);
/* The variable that text starts with, or NULL. */
const struct pts_variable *pts_formula_variable_at(const char *text,
						   struct pts_variables variables);
/* The length of the word or number that text starts with. */
size_t pts_formula_word_length(const char *text);

#endif
