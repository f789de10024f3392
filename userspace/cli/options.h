/* argp, with a wrong call reported as one line in err rather than printed. */
#ifndef PTS_CLI_OPTIONS_H
#define PTS_CLI_OPTIONS_H

#include <argp.h>

#include "base/error.h"

#define PTS_OPTIONS_HELPED 1

struct pts_syntax {
	const char *name;		   /* "ptsample report" */
	const struct argp_option *options; /* May be NULL. --help is added. */
	const char *usage, *doc;	   /* As argp's args_doc and doc. */
	/* Gets each option, and each other word as ARGP_KEY_ARG. Returns 0, or fails with err. */
	int (*take)(void *settings, int key, const char *value, struct pts_err *err);
};

/* Returns 0 to go on, PTS_OPTIONS_HELPED after printing the help, or -EINVAL. */
PTS_MUST_CHECK int pts_options_parse(const struct pts_syntax *syntax, int argc, char **argv,
				     void *settings, struct pts_err *err);

/* Reads a whole number from min to max, or fails naming the option. */
PTS_MUST_CHECK int pts_options_integer(const char *option, const char *value, long min, long max,
				       long *out, struct pts_err *err);

struct pts_amounts {
	double min, max;
	const char *unit; /* May follow the number: "%". */
	const char *noun; /* "a percentage" */
};

/* Reads a decimal number, or fails naming the option. */
PTS_MUST_CHECK int pts_options_amount(const char *option, const char *value,
				      const struct pts_amounts *allowed, double *out,
				      struct pts_err *err);
/* Returns the index of value among choices, which a NULL ends, or fails listing them. */
PTS_MUST_CHECK int pts_options_choice(const char *option, const char *value,
				      const char *const *choices, struct pts_err *err);

#endif
