#include "counters/group.h"

#include <ctype.h>
#include <ini.h>

#include "base/cleanup.h"

#define BLANKS " \t"

struct parser {
	FILE *in;
	struct pts_group *group;
	int line, status;
	struct pts_err *err;
};

static void copy_lowered(char to[PTS_LINE_SIZE], const char *from)
{
	snprintf(to, PTS_LINE_SIZE, "%s", from);
	for (; *to; to++)
		*to = (char)tolower((unsigned char)*to);
}

/*
 * Counts lines and drops comments. It also drops indentation, which inih would take for a
 * continuation, and refuses a long line, which inih would take for two.
 */
static char *next_line(char *text, int size, void *stream)
{
	struct parser *parser = stream;
	bool in_comment = false;
	int length = 0, byte = getc(parser->in);

	if (byte == EOF || parser->status)
		return NULL;
	parser->line++;
	for (; byte != EOF && byte != '\n' && byte != '\r'; byte = getc(parser->in)) {
		in_comment |= byte == ';' || byte == '#';
		if (!byte)
			parser->status = pts_fail(parser->err, -EINVAL,
						  "this is not UTF-8 text; save it as such");
		else if (length + 1 >= size && !in_comment && !isspace(byte))
			parser->status = pts_fail(parser->err, -EINVAL,
						  "it is over %d characters long; shorten names "
						  "with event.NAME = EVENT",
						  size - 1);
		if (parser->status)
			return NULL;
		if (!in_comment && length + 1 < size && byte != '"' && (length || !isspace(byte)))
			text[length++] = (char)(isspace(byte) ? ' ' : byte);
	}
	if (byte == '\r' && (byte = getc(parser->in)) != '\n')
		ungetc(byte, parser->in);
	text[length] = '\0';
	return text;
}

static int add(struct pts_group *group, struct pts_group_entry entry, struct pts_err *err)
{
	if (!*entry.value)
		return pts_fail(err, -EINVAL, "nothing follows the =");
	if (entry.kind == PTS_ENTRY_EVENT &&
	    strlen(entry.value) + sizeof(PTS_OF_NODE) > PTS_NAME_SIZE)
		return pts_fail(err, -EINVAL, "the event's name is too long");
	PTS_EACH(other, &group->entries) {
		if (other->kind != entry.kind || strcmp(other->name, entry.name) != 0 ||
		    (*other->section && strcmp(other->section, entry.section) != 0))
			continue;
		if (!strcmp(other->value, entry.value))
			return 0;
		return pts_fail(err, -EINVAL, "line %d has defined %s; rename one of them",
				other->line, entry.name);
	}
	struct pts_group_entry *added = PTS_PUSH(&group->entries);

	if (!added)
		return pts_fail_memory(err);
	*added = entry;
	return 0;
}

static int add_event(struct pts_group *group, struct pts_group_entry entry, const char *event,
		     struct pts_err *err)
{
	copy_lowered(entry.name, event);
	copy_lowered(entry.value, event);
	return add(group, entry, err);
}

int pts_group_add_event(struct pts_group *group, const char *event, struct pts_err *err)
{
	return add_event(group, (struct pts_group_entry){ PTS_ENTRY_EVENT }, event, err);
}

static int take_entry(struct parser *parser, struct pts_group_entry entry, const char *key)
{
	char list[PTS_LINE_SIZE], *rest;
	int rc = 0;

	if (!strcmp(key, "events")) {
		memcpy(list, entry.value, sizeof(list));
		for (char *event = strtok_r(list, "," BLANKS, &rest); event && !rc;
		     event = strtok_r(NULL, "," BLANKS, &rest))
			rc = add_event(parser->group, entry, event, parser->err);
		return rc;
	}
	if (!strncmp(key, "metric.", strlen("metric.")))
		entry.kind = PTS_ENTRY_METRIC;
	else if (strncmp(key, "event.", strlen("event.")) != 0)
		return pts_fail(parser->err, -EINVAL,
				"unknown key \"%s\"; use description, events, event.NAME or "
				"metric.NAME",
				key);
	const char *name = strchr(key, '.') + 1;

	if (!isalpha((unsigned char)*name) || strlen(name) >= PTS_NAME_SIZE / 2 ||
	    name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-")] ||
	    !strcmp(name, "seconds"))
		return pts_fail(parser->err, -EINVAL,
				"\"%s\" cannot be a name; use a letter, then letters, digits and _",
				name);
	copy_lowered(entry.name, name);
	return add(parser->group, entry, parser->err);
}

static int on_entry(void *user, const char *section, const char *name, const char *value)
{
	struct parser *parser = user;
	struct pts_group_entry entry = { PTS_ENTRY_EVENT, parser->line };
	char key[PTS_LINE_SIZE];

	copy_lowered(key, name);
	copy_lowered(entry.section, section);
	copy_lowered(entry.value, value);
	if (!strcmp(key, "description"))
		snprintf(parser->group->description, PTS_LINE_SIZE, "%s", value);
	else
		parser->status = take_entry(parser, entry, key);
	return true;
}

int pts_group_read(FILE *in, struct pts_group *group, struct pts_err *err)
{
	struct parser parser = { in, group, .err = err };
	int bad_line = ini_parse_stream(next_line, &parser, on_entry, &parser);

	if (ferror(in))
		return pts_fail(err, -errno, "cannot read it: %m");
	if (bad_line)
		return pts_fail(err, -EINVAL, "line %d: write KEY = VALUE or [CPU], on one line",
				bad_line);
	if (parser.status)
		return pts_wrap(err, parser.status, "line %d", parser.line);
	PTS_EACH(entry, &group->entries)
		if (entry->kind == PTS_ENTRY_EVENT)
			return 0;
	return pts_fail(err, -EINVAL, "it has no events; add a line such as events = cycles");
}

int pts_group_load(const char *path, struct pts_group *group, struct pts_err *err)
{
	PTS_AUTO(file) FILE *in = fopen(path, "re");

	return in ? pts_group_read(in, group, err) : pts_fail(err, -errno, "cannot open it: %m");
}

void pts_group_write(const struct pts_group *group, FILE *out)
{
	const char *section = "";

	PTS_EACH(entry, &group->entries) {
		if (strcmp(entry->section, section) != 0)
			fprintf(out, "[%s]\n", entry->section);
		section = entry->section;
		if (entry->kind == PTS_ENTRY_EVENT && !strcmp(entry->name, entry->value))
			fprintf(out, "events=%s\n", entry->value);
		else
			fprintf(out, "%s.%s=%s\n",
				entry->kind == PTS_ENTRY_EVENT ? "event" : "metric", entry->name,
				entry->value);
	}
}

void pts_group_release(struct pts_group *group)
{
	free(group->entries.items);
	*group = (struct pts_group){ 0 };
}
