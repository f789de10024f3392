#include <ctype.h>
#include <ini.h>
#include <math.h>
#include <string.h>

#include "analysis/machine_keys.h"
#include "base/cleanup.h"
#include "base/utf8.h"

#define LARGEST_FILE 65536
#define NAME_SIZE 64
#define BLANKS " \t"
#define BYTE_ORDER_MARK "\ufeff"

struct parser {
	const char *rest, *end;
	int line, status;
	struct pts_err *err;
	const struct pts_machine_section *section;
	struct pts_machine machine, basis;
	int figures;
	/* The line that has set what is at each offset in the machine, or 0. */
	int set_by[sizeof(struct pts_machine) / sizeof(int)];
	int format_set_by;
};

static const struct pts_machine_section *const general = &pts_machine_sections[0];
static const struct pts_machine_section *const routes = &pts_machine_sections[1];

/* "Eager limit" and "eager-limit" are eager_limit. */
static void normalize(char name[NAME_SIZE], const char *text, size_t length)
{
	while (length && strchr(BLANKS, text[length - 1]))
		length--;
	snprintf(name, NAME_SIZE, "%.*s", (int)length, text);
	for (; *name; name++)
		*name = (char)(strchr(BLANKS "-", *name) ? '_' : tolower((unsigned char)*name));
}

static void add_to_list(char *list, size_t size, const char *name)
{
	const size_t used = strlen(list);

	snprintf(list + used, size - used, "%s%s", used ? ", " : "", name);
}

/* inih is silent about a section without keys, and about what follows the bracket. */
static int enter_section(struct parser *parser, const char *line)
{
	const char *start = line + 1 + strspn(line + 1, BLANKS), *close = strchr(start, ']');
	char name[NAME_SIZE], known[256] = "";

	if (!close || close[1 + strspn(close + 1, BLANKS)])
		return pts_fail(parser->err, -EINVAL, "write [SECTION] on a line of its own");
	normalize(name, start, (size_t)(close - start));
	for (size_t i = 0; i < PTS_MACHINE_SECTIONS; i++) {
		parser->section = &pts_machine_sections[i];
		if (!strcmp(name, parser->section->name))
			return 0;
		add_to_list(known, sizeof(known), parser->section->name);
	}
	return pts_fail(parser->err, -EINVAL, "unknown section [%s]; use one of: %s", name, known);
}

static int copy_line(struct parser *parser, const char *line, size_t length, char *text, int size)
{
	while (length && isspace((unsigned char)line[length - 1]))
		length--;
	if (length >= (size_t)size)
		return pts_fail(parser->err, -EINVAL,
				"it is over %d characters long; write one KEY = VALUE on a line",
				size - 1);

	bool is_text = pts_utf8_is_valid(line, length);

	for (size_t i = 0; i < length; i++) {
		is_text &= line[i] == '\t' || !iscntrl((unsigned char)line[i]);
		if (line[i] != '"')
			*text++ = line[i];
	}
	*text = '\0';
	return is_text ? 0
		       : pts_fail(parser->err, -EINVAL, "this is not UTF-8 text; save it as such");
}

/* Without its comment, and without its indentation, which inih would take for a continuation. */
static char *next_line(char *text, int size, void *stream)
{
	struct parser *parser = stream;

	if (parser->rest >= parser->end || parser->status)
		return NULL;

	const char *line = parser->rest + strspn(parser->rest, BLANKS);
	const char *end = line + strcspn(line, "\r\n");

	parser->line++;
	parser->rest = end + 1 + !strncmp(end, "\r\n", 2);
	parser->status = copy_line(parser, line, strcspn(line, ";#\r\n"), text, size);
	if (!parser->status && *text == '[')
		parser->status = enter_section(parser, text);
	else if (!parser->status && *text && !strpbrk(text, "=:"))
		parser->status = pts_fail(parser->err, -EINVAL,
					  "it has no =; write KEY = VALUE, or ; before a comment");
	return parser->status ? NULL : text;
}

static int claim(struct parser *parser, int *set_by, const char *name)
{
	if (*set_by)
		return pts_fail(parser->err, -EINVAL, "line %d has set %s; remove one of the two",
				*set_by, name);
	*set_by = parser->line;
	return 0;
}

static int claim_offset(struct parser *parser, size_t offset, const char *name)
{
	return claim(parser, &parser->set_by[offset / sizeof(int)], name);
}

static int set_figure(struct parser *parser, const struct pts_machine_section *section,
		      const struct pts_machine_key *key, const char *text)
{
	const size_t offset = section->offset + key->offset;
	void *field = (char *)&parser->machine + offset;
	double value;
	int rc = pts_quantity_parse(text, key->kind, &value, parser->err);

	if (rc)
		return pts_wrap(parser->err, rc, "%s", key->name);
	if (key->kind == PTS_QUANTITY_COUNT)
		*(int *)field = (int)value;
	else
		*(double *)field = value;
	parser->figures++;
	return claim_offset(parser, offset, key->name);
}

static int set_format(struct parser *parser, const char *text)
{
	double format;
	int rc = pts_quantity_parse(text, PTS_QUANTITY_COUNT, &format, parser->err);

	if (rc || format > PTS_MACHINE_FORMAT)
		return pts_fail(parser->err, -EINVAL,
				"this ptsample reads format %d, not \"%s\"; use a newer one, or "
				"calibrate again",
				PTS_MACHINE_FORMAT, text);
	return claim(parser, &parser->format_set_by, "format");
}

static const struct pts_machine_key *find_key(const struct pts_machine_key *keys, const char *name)
{
	for (; keys && keys->name; keys++)
		if (!strcmp(keys->name, name))
			return keys;
	return NULL;
}

static int fail_unknown_key(struct parser *parser, const struct pts_machine_section *section,
			    const char *name)
{
	char known[256] = "";

	for (size_t i = 0; i < PTS_MACHINE_SECTIONS; i++)
		if (find_key(pts_machine_sections[i].keys, name))
			return pts_fail(parser->err, -EINVAL,
					"%s is out of place; move it under [%s]%s", name,
					pts_machine_sections[i].name,
					&pts_machine_sections[i] == routes ? " or [between]" : "");
	if (!section->keys)
		return pts_fail(parser->err, -EINVAL,
				"unknown key \"%s\"; in [%s] write SIZE = TIME, as in 4 KiB = 2 us",
				name, section->name);
	for (const struct pts_machine_key *key = section->keys; key->name; key++)
		add_to_list(known, sizeof(known), key->name);
	for (size_t i = 0; section == general && i < PTS_ROUTE_KEYS; i++)
		add_to_list(known, sizeof(known), pts_route_keys[i].name);
	return pts_fail(parser->err, -EINVAL, "unknown key \"%s\"; use one of: %s", name, known);
}

static int set_basis(struct parser *parser, const char *text)
{
	char *route = (char *)&parser->basis + parser->section->offset, *end;

	for (const struct pts_machine_key *key = pts_route_keys; key->name; key++, text = end) {
		const double value = strtod(text, &end);

		if (end == text || value < (key->kind == PTS_QUANTITY_BANDWIDTH) || isinf(value) ||
		    (!key[1].name && *end))
			return pts_fail(parser->err, -EINVAL,
					"the basis was changed; restore it, or remove all of [%s]",
					parser->section->name);
		*(double *)(route + key->offset) = value;
	}
	return claim_offset(parser, pts_section_curve_offset(parser->section), "basis");
}

static int add_point(struct parser *parser, const char *size, const char *time)
{
	struct pts_curve *curve =
		(void *)((char *)&parser->machine + pts_section_curve_offset(parser->section));
	double bytes, seconds;
	int at = 0;
	int rc = pts_quantity_parse(size, PTS_QUANTITY_SIZE, &bytes, parser->err)
			 ?: pts_quantity_parse(time, PTS_QUANTITY_TIME, &seconds, parser->err);

	if (rc)
		return rc;
	bytes = round(bytes);
	while (at < curve->count && curve->points[at].bytes < bytes)
		at++;
	if (at < curve->count && curve->points[at].bytes == bytes)
		return pts_fail(parser->err, -EINVAL, "[%s] has %s already; remove one of the two",
				parser->section->name, size);
	if (curve->count == PTS_CURVE_POINTS)
		return pts_fail(parser->err, -EINVAL, "[%s] has over %d sizes; remove some",
				parser->section->name, PTS_CURVE_POINTS);
	memmove(&curve->points[at + 1], &curve->points[at],
		(size_t)(curve->count++ - at) * sizeof(curve->points[0]));
	curve->points[at].bytes = bytes;
	curve->points[at].seconds = seconds;
	parser->figures++;
	return 0;
}

static int take_entry(struct parser *parser, const char *written, const char *value)
{
	const struct pts_machine_section *section = parser->section;
	char name[NAME_SIZE];

	normalize(name, written, strlen(written));

	const struct pts_machine_key *key = find_key(section->keys, name);

	if (key)
		return set_figure(parser, section, key, value);
	if (section == general && !strcmp(name, "format"))
		return set_format(parser, value);
	if (section == general && (key = find_key(pts_route_keys, name)))
		return set_figure(parser, &routes[0], key, value)
			       ?: set_figure(parser, &routes[1], key, value);
	if (section->kind == PTS_SECTION_ROUTE_CURVE && !strcmp(name, "basis"))
		return set_basis(parser, value);
	if (!section->keys && isdigit((unsigned char)*name))
		return add_point(parser, written, value);
	return fail_unknown_key(parser, section, name);
}

static int on_entry(void *user, const char *section, const char *name, const char *value)
{
	struct parser *parser = user;

	(void)section;
	parser->status = take_entry(parser, name, value);
	return true;
}

/* A curve without a basis was written by hand, for the figures beside it. */
static void follow_edits(struct parser *parser)
{
	for (size_t i = 0; i < PTS_MACHINE_SECTIONS; i++) {
		const struct pts_machine_section *section = &pts_machine_sections[i];

		if (section->kind != PTS_SECTION_ROUTE_CURVE)
			continue;

		const struct pts_route *route =
			(void *)((char *)&parser->machine + section->offset);
		struct pts_route *basis = (void *)((char *)&parser->basis + section->offset);

		if (parser->set_by[pts_section_curve_offset(section) / sizeof(int)])
			basis->one_way = route->one_way;
		else
			*basis = *route;
	}
	pts_machine_follow(&parser->machine, &parser->basis);
}

int pts_machine_parse(const char *text, struct pts_machine *machine, struct pts_err *err)
{
	struct parser parser = { text, text + strlen(text), .err = err, .section = general,
				 .machine = pts_machine_unknown() };

	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		parser.rest += strlen(BYTE_ORDER_MARK);

	const int bad_line = ini_parse_stream(next_line, &parser, on_entry, &parser);

	if (bad_line)
		return pts_fail(err, -EINVAL, "line %d: write KEY = VALUE or [SECTION]", bad_line);
	if (parser.status)
		return pts_wrap(err, parser.status, "line %d", parser.line);
	if (!parser.figures)
		return pts_fail(err, -EINVAL,
				"it has no figures; write at least latency = 2 us and, on the next "
				"line, bandwidth = 10 Gbit/s");
	follow_edits(&parser);
	*machine = parser.machine;
	return 0;
}

static int load(const char *path, struct pts_machine *machine, struct pts_err *err)
{
	PTS_AUTO(memory) char *text = calloc(LARGEST_FILE + 2, 1);

	if (!text)
		return pts_fail_memory(err);

	PTS_AUTO(file) FILE *in = fopen(path, "re");
	const size_t size = in ? fread(text, 1, LARGEST_FILE + 1, in) : 0;

	if (!in || ferror(in))
		return pts_fail(err, -errno,
				"%m; give a file that ptsample calibrate or you wrote");
	if (size > LARGEST_FILE)
		return pts_fail(err, -EFBIG,
				"it is over %d KiB; give a machine file, which is short",
				LARGEST_FILE / 1024);
	if (strlen(text) < size)
		return pts_fail(err, -EINVAL, "this is not UTF-8 text; save it as such");
	return pts_machine_parse(text, machine, err);
}

int pts_machine_load(const char *path, struct pts_machine *machine, struct pts_err *err)
{
	const int rc = load(path, machine, err);

	return rc ? pts_wrap(err, rc, "machine %s", path) : 0;
}
