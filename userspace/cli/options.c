#include "cli/options.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct parse {
	const struct pts_syntax *syntax;
	void *settings;
	struct pts_err *err;
	int next_word; /* The first that has not been taken: where argp failed, if it does. */
	bool wants_help, refused;
};

static error_t on_option(int key, char *value, struct argp_state *state)
{
	struct parse *parse = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = parse;
	if (key >= ARGP_KEY_END)
		return ARGP_ERR_UNKNOWN;
	parse->next_word = state->next;
	parse->refused = parse->syntax->take(parse->settings, key, value, parse->err) != 0;
	return parse->refused ? EINVAL : 0;
}

static error_t on_help(int key, char *value, struct argp_state *state)
{
	struct parse *parse = state->input;

	(void)value;
	if (key != 'h')
		return ARGP_ERR_UNKNOWN;
	parse->wants_help = true;
	return ECANCELED;
}

static bool needs_value(const struct argp_option *option, const char *word)
{
	for (; option && (option->name || option->key || option->doc); option++) {
		bool is_long =
			option->name && !strncmp(word, "--", 2) && !strcmp(word + 2, option->name);

		if (option->arg && (is_long || (word[1] == option->key && !word[2])))
			return true;
	}
	return false;
}

int pts_options_parse(const struct pts_syntax *syntax, int argc, char **argv, void *settings,
		      struct pts_err *err)
{
	static const struct argp_option help_options[] = {
		{ "help", 'h', NULL, 0, "Show this help", -1 },
		{ 0 },
	};
	static const struct argp help = { help_options, on_help };
	static const struct argp_child children[] = { { &help }, { 0 } };
	const struct argp argp = { syntax->options, on_option, syntax->usage, syntax->doc,
				   children };
	struct parse parse = { syntax, settings, err, .next_word = 1 };
	unsigned flags = ARGP_SILENT | ARGP_IN_ORDER;

	if (!argp_parse(&argp, argc, argv, flags, NULL, &parse))
		return 0;
	if (parse.wants_help) {
		argp_help(&argp, stdout, ARGP_HELP_STD_HELP, (char *)syntax->name);
		return PTS_OPTIONS_HELPED;
	}
	if (parse.refused)
		return -EINVAL;

	const char *word = argv[parse.next_word < argc ? parse.next_word : argc - 1];

	if (needs_value(syntax->options, word))
		return pts_fail(err, -EINVAL, "option %s needs a value; see %s --help", word,
				syntax->name);
	return pts_fail(err, -EINVAL, "unknown option %s; see %s --help", word, syntax->name);
}

int pts_options_integer(const char *option, const char *value, long min, long max, long *out,
			struct pts_err *err)
{
	char *end;

	errno = 0;
	long number = strtol(value, &end, 10);

	if (errno || end == value || *end || number < min || number > max)
		return pts_fail(err, -EINVAL,
				"%s cannot be \"%s\"; give a whole number from %ld to %ld", option,
				value, min, max);
	*out = number;
	return 0;
}

int pts_options_amount(const char *option, const char *value, const struct pts_amounts *allowed,
		       double *out, struct pts_err *err)
{
	char *end;
	double number = strtod(value, &end);

	if (end != value + strspn(value, "0123456789.") ||
	    (*end && strcmp(end, allowed->unit) != 0) || number < allowed->min ||
	    number > allowed->max)
		return pts_fail(err, -EINVAL, "%s cannot be \"%s\"; give %s, from %g to %.0f",
				option, value, allowed->noun, allowed->min, allowed->max);
	*out = number;
	return 0;
}

int pts_options_choice(const char *option, const char *value, const char *const *choices,
		       struct pts_err *err)
{
	char list[256] = "";

	for (int i = 0; choices[i]; i++) {
		size_t used = strlen(list);

		if (!strcmp(value, choices[i]))
			return i;
		snprintf(list + used, sizeof(list) - used, "%s%s", i ? ", " : "", choices[i]);
	}
	return pts_fail(err, -EINVAL, "%s cannot be \"%s\"; give one of: %s", option, value, list);
}
