#include "base/quantity.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/cleanup.h"

#define LONGEST 64
#define LARGEST 1e21
#define DIGITS "0123456789"
/* What the functions that read a unit give instead of its worth. */
#define UNKNOWN 0.0
#define BITS_OR_BYTES (-1.0)

struct unit {
	const char *name;
	double worth;
};

/* Takes the first of the words, which blanks divide, that *text starts with in any case. */
static bool take(const char **text, const char *words)
{
	for (size_t length; (length = strcspn(words, " ")); words += length + !!words[length]) {
		if (!strncasecmp(*text, words, length)) {
			*text += length;
			return true;
		}
	}
	return false;
}

static double take_unit(const char **text, const struct unit *units, double otherwise)
{
	for (; units->name; units++)
		if (take(text, units->name))
			return units->worth;
	return otherwise;
}

static double take_multiple(const char **text)
{
	static const struct unit multiples[] = {
		{ "kilo", 1e3 },
		{ "mega", 1e6 },
		{ "giga", 1e9 },
		{ "tera", 1e12 },
		{ "ki", 0x1p10 },
		{ "mi", 0x1p20 },
		{ "gi", 0x1p30 },
		{ "ti", 0x1p40 },
		{ "k", 1e3 },
		{ "m", 1e6 },
		{ "g", 1e9 },
		{ "t", 1e12 },
		{ 0 },
	};

	return take_unit(text, multiples, 1);
}

static double take_time(const char **text)
{
	/* The micro sign, and the Greek mu in both cases. */
	static const struct unit fractions[] = { { "micro u \u00b5 \u03bc \u039c", 1e-6 },
						 { "milli m", 1e-3 },
						 { "nano n", 1e-9 },
						 { "pico p", 1e-12 },
						 { 0 } };
	double worth = take_unit(text, fractions, 1);

	return take(text, "seconds second secs sec s") ? worth : UNKNOWN;
}

static double take_time_per_byte(const char **text)
{
	double worth = take_time(text);

	return take(text, "/byte /b") ? worth : UNKNOWN;
}

static double take_size(const char **text)
{
	double worth = take_multiple(text);

	if (take(text, "bytes byte b"))
		return worth;
	/* A bare 64k is binary, as tc and the MPIs have it. */
	return exp2(10 * round(log2(worth) / 10));
}

static bool take_per_second(const char **text)
{
	return take(text, "/second /sec /s ps");
}

static double take_bandwidth(const char **text)
{
	const char *start = *text;
	double worth = take_multiple(text);
	const char *letter = *text;

	if (take(text, "bits bit")) {
		take_per_second(text);
		return worth / CHAR_BIT;
	}
	if (take(text, "bytes byte"))
		return take_per_second(text) ? worth : UNKNOWN;
	if (!take(text, "b") || !take_per_second(text))
		return UNKNOWN;
	if (letter[1] != '/') /* Gbps, gbps and GBPS are bits; only GBps is bytes. */
		return !strcmp(letter, "Bps") ? worth : worth / CHAR_BIT;
	if (*letter == 'B')
		return worth;
	return isupper((unsigned char)*start) ? worth / CHAR_BIT : BITS_OR_BYTES;
}

static double take_flop_rate(const char **text)
{
	double worth = take_multiple(text);

	return take(text, "flops/s flop/sec flop/s flops") ? worth : UNKNOWN;
}

static const struct kind {
	double (*take)(const char **text);
	const char *example;
	bool may_be_zero;
	struct unit written[6]; /* Ascending. */
} kinds[] = {
	[PTS_QUANTITY_TIME] = { take_time,
				"a time such as 1.5 us, in ns, us, ms or s",
				true,
				{ { "ns", 1e-9 }, { "us", 1e-6 }, { "ms", 1e-3 }, { "s", 1 } } },
	[PTS_QUANTITY_SIZE] = { take_size,
				"a size such as 4096 B or 64 KiB",
				true,
				{ { "B", 1 },
				  { "KiB", 0x1p10 },
				  { "MiB", 0x1p20 },
				  { "GiB", 0x1p30 } } },
	[PTS_QUANTITY_BANDWIDTH] = { take_bandwidth,
				     "a bandwidth such as 10 Gbit/s or 12.5 GB/s",
				     false,
				     { { "kbit/s", 125 },
				       { "Mbit/s", 125e3 },
				       { "Gbit/s", 125e6 } } },
	[PTS_QUANTITY_FLOP_RATE] = { take_flop_rate,
				     "a rate such as 8 Gflop/s",
				     false,
				     { { "Mflop/s", 1e6 }, { "Gflop/s", 1e9 } } },
	[PTS_QUANTITY_TIME_PER_BYTE] = { take_time_per_byte,
					 "a time per byte such as 0.8 ns/B",
					 true,
					 { { "ns/B", 1e-9 }, { "us/B", 1e-6 } } },
	[PTS_QUANTITY_BYTE_RATE] = { take_bandwidth,
				     "a bandwidth such as 12.5 GB/s",
				     false,
				     { { "Mbyte/s", 1e6 }, { "Gbyte/s", 1e9 } } },
	[PTS_QUANTITY_COUNT] = { NULL, "a whole number such as 16", false, { { "", 1 } } },
};

/* Also the spaces that do not break, which word processors put before a unit. */
static void skip_blanks(const char **text)
{
	while (**text == ' ' ? ++*text != NULL : take(text, "\t \u00a0 \u202f \u2009"))
		continue;
}

static bool is_group(const char *digits)
{
	return strspn(digits, DIGITS) == 3;
}

/* Copies the whole part without the marks between its thousands. Returns the commas among them. */
static int take_whole_part(const char **text, char **digits)
{
	size_t length = strspn(*text, DIGITS);
	const bool may_have_groups = length && length <= 3 && **text != '0';
	int commas = 0;

	for (;; length = 3) {
		*digits = mempcpy(*digits, *text, length);
		*text += length;

		const char *next = *text;

		if (!take(&next, ", ' _"))
			skip_blanks(&next);
		if (!may_have_groups || !is_group(next))
			return commas;
		commas += **text == ',';
		*text = next;
	}
}

/* NAN if there is none. is_unclear is for 1,500, which is either 1.5 or 1500. */
static double take_number(const char **text, bool *is_unclear)
{
	char plain[LONGEST + 1], *end = plain;
	const int commas = take_whole_part(text, &end);
	const bool has_fraction = **text == '.' || (**text == ',' && !commas);
	const size_t whole = (size_t)(end - plain);

	*is_unclear = commas == 1 && !has_fraction;
	memcpy(end, *text, strlen(*text) + 1);
	if (has_fraction)
		*end = '.';
	end[strspn(end, DIGITS ".eE+-")] = '\0';

	double number = strtod(plain, &end);

	if (end == plain || *plain == '-')
		return NAN;
	*text += (size_t)(end - plain) - whole;
	return number;
}

/* "Gbit / s" and "Gbit per second" become Gbit/s and Gbit/second. */
static double unit_worth(const char *text, const struct kind *kind)
{
	char joined[LONGEST + 1], *end = joined;
	const char *rest = joined;

	for (skip_blanks(&text); *text; skip_blanks(&text))
		*end++ = (char)(take(&text, "per") ? '/' : *text++);
	*end = '\0';

	double worth = kind->take ? kind->take(&rest) : UNKNOWN;

	return *rest ? UNKNOWN : worth;
}

static const char *fault_of_value(double value, enum pts_quantity kind)
{
	if (value > (kind == PTS_QUANTITY_COUNT ? INT_MAX : LARGEST))
		return "is too large";
	if (value < 1 && !kinds[kind].may_be_zero)
		return "is too small";
	return kind == PTS_QUANTITY_COUNT && value != floor(value) ? "has a fraction" : NULL;
}

int pts_quantity_parse(const char *text, enum pts_quantity kind, double *out, struct pts_err *err)
{
	const char *rest = text, *example = kinds[kind].example;
	bool is_unclear;

	if (strlen(text) > LONGEST)
		return pts_fail(err, -EINVAL, "the value is over %d characters long; give %s",
				LONGEST, example);
	skip_blanks(&rest);

	double number = take_number(&rest, &is_unclear);

	skip_blanks(&rest);
	if (isnan(number))
		return pts_fail(err, -EINVAL, "\"%s\" is no number of 0 or more; give %s", text,
				example);
	if (is_unclear && kind != PTS_QUANTITY_COUNT)
		return pts_fail(err, -EINVAL, "the comma in \"%s\" is unclear; write %g or %.0f",
				text, number / 1000, number);
	if (!*rest && number && kinds[kind].take)
		return pts_fail(err, -EINVAL, "\"%s\" has no unit; give %s", text, example);

	double worth = *rest ? unit_worth(rest, &kinds[kind]) : 1;

	if (worth == BITS_OR_BYTES)
		return pts_fail(
			err, -EINVAL,
			"\"%s\" may be bits or bytes; spell it out, as in Gbit/s or Gbyte/s", text);

	const char *fault =
		worth == UNKNOWN ? "has an unknown unit" : fault_of_value(number * worth, kind);

	if (fault)
		return pts_fail(err, -EINVAL, "\"%s\" %s; give %s", text, fault, example);
	*out = number * worth;
	return 0;
}

struct pts_figure pts_quantity_text(double value, enum pts_quantity kind)
{
	const struct unit *unit = kinds[kind].written;
	const bool is_exact = kind == PTS_QUANTITY_SIZE || kind == PTS_QUANTITY_COUNT;

	while (unit[1].name && value >= unit[1].worth && !(is_exact && fmod(value, unit[1].worth)))
		unit++;
	return PTS_FIGURE("%.*g%s%s", is_exact ? 15 : 4, value / unit->worth,
			  *unit->name ? " " : "", unit->name);
}
