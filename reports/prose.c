#include "reports/prose.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

#include "reports/escape.h"

static void wrap(FILE *out, size_t width, const char *label, char *text)
{
	size_t indent = strlen(label), used = indent;

	fputs(label, out);
	for (char *word; (word = strsep(&text, " "));) {
		size_t length = pts_escape_width(word);

		if (used > indent && used + 1 + length > width) {
			fprintf(out, "\n%*s", (int)indent, "");
			used = indent;
		}
		fprintf(out, "%s%s", used > indent ? " " : "", word);
		used += (used > indent) + length;
	}
	fputc('\n', out);
}

void pts_prose(const struct pts_request *request, const char *label, const char *format, ...)
{
	char text[4096];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	PTS_AUTO(memory) char *safe = pts_escape_terminal(text, strlen(text));

	if (request->format == PTS_FORMAT_TEXT)
		wrap(request->out, request->width, label, safe);
	else
		wrap(request->remarks, SIZE_MAX, label, safe);
}

void pts_prose_gap(const struct pts_request *request)
{
	if (request->format == PTS_FORMAT_TEXT)
		fputc('\n', request->out);
}

void pts_prose_heading(const struct pts_scope *scope, const char *title)
{
	const struct pts_window *window = &scope->request->window;
	FILE *out = scope->request->out;

	if (!scope->is_text)
		return;
	if (scope->ranks.numbers.count == 1)
		fprintf(out, "%s of rank %" PRId64, title, scope->ranks.numbers.items[0]);
	else
		fprintf(out, "%s of %zu ranks", title, scope->ranks.numbers.count);
	if (window->region) {
		PTS_AUTO(memory)
		char *name = pts_escape_terminal(window->region, strlen(window->region));

		fprintf(out, " in region \"%s\"", name ?: "");
	}
	if (isfinite(window->from_s))
		fprintf(out, " from %g s", window->from_s);
	if (isfinite(window->to_s))
		fprintf(out, " to %g s", window->to_s);
	fputs("\n\n", out);
}

void pts_prose_region(const struct pts_request *request)
{
	if (!request->window.region || request->format != PTS_FORMAT_TEXT)
		return;
	pts_prose(request, "", "Region \"%s\"", request->window.region);
	pts_prose_gap(request);
}

void pts_prose_region_notes(const struct pts_profile *profile, FILE *remarks)
{
	const struct pts_model *model = pts_profile_model(profile);
	const struct pts_request request = { .remarks = remarks, .format = PTS_FORMAT_CSV };
	size_t index = 0;

	PTS_TABLE_EACH(char, note, &model->notes)
		if (index++ >= model->notes_of_run)
			pts_prose(&request, "Note: ", "%s", (const char *)pts_table_key(note));
}

void pts_prose_omitted(const struct pts_request *request, long limit, long count, const char *noun)
{
	if (count > limit)
		pts_prose(request, "", "Showing %ld of %ld %s; --limit 0 shows all.", limit, count,
			  noun);
}

static int describe_samples(const struct pts_scope *scope, bool with_stacks, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *row = NULL;
	int rc = pts_scope_first(scope,
				 "SELECT total(samples), total(samples - complete_stacks),"
				 " count(samples), (SELECT complete FROM run),"
				 " total(paused_s) > 99 * total(wall_s)"
				 " FROM ranks WHERE chosen(rank)",
				 &row, err);

	if (rc < 0)
		return rc;
	double samples = pts_rows_number(row, 0), cut = pts_rows_number(row, 1);

	if (!pts_rows_number(row, 2))
		pts_prose(scope->request, "", "No samples: no sampler ran.");
	else if (!samples && pts_rows_number(row, 4))
		pts_prose(scope->request, "", "No samples: recording was paused.");
	else if (!samples && !pts_rows_number(row, 3))
		pts_prose(scope->request, "",
			  "No samples: the recording is incomplete, or too little time was spent "
			  "on the CPU.");
	else if (!samples)
		pts_prose(scope->request, "",
			  "No samples: too little time was spent on the CPU. Profile a longer "
			  "stretch, or record with a higher --rate.");
	if (cut && with_stacks)
		pts_prose(
			scope->request, "",
			"%.0f of %.0f stacks could not be followed to their start, and hang under "
			"[cut stack]. Their self time is right, but their outer callers' totals "
			"lack it.",
			cut, samples);
	return 0;
}

int pts_prose_if_unsampled(const struct pts_scope *scope, struct pts_err *err)
{
	return describe_samples(scope, false, err);
}

int pts_prose_samples(const struct pts_scope *scope, struct pts_err *err)
{
	return describe_samples(scope, true, err);
}

/* The logs cannot tell a running job from a killed one, so their notes allow for both. */
#define NOTES_BUT_FOR_THE_END                                                                      \
	"SELECT text FROM notes WHERE text NOT LIKE '%the job is still running, or%' AND text "    \
	"NOT LIKE '%did not reach MPI_Finalize;%'"

int pts_prose_notes(const struct pts_request *request, const char *label, int limit,
		    struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *rows = NULL;
	int count = 0;
	int rc = pts_rows_open(pts_profile_db(request->profile),
			       request->running ? NOTES_BUT_FOR_THE_END : "SELECT text FROM notes",
			       &rows, err);

	if (request->running && count++ < limit)
		pts_prose(request, label, "%s", request->running);
	while (rc >= 0 && (rc = pts_rows_next(rows, err)) > 0)
		if (count++ < limit)
			pts_prose(request, label, "%s", pts_rows_text(rows, 0) ?: "");
	if (count > limit)
		pts_prose(request, label, "%d more: query \"SELECT text FROM notes\"",
			  count - limit);
	return rc;
}
