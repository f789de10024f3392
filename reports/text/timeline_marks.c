#include "reports/text/timeline_marks.h"

#include <ctype.h>

#include "merge/marks.h"
#include "merge/mask.h"
#include "reports/prose.h"

#define LETTERS 12
#define OTHER '*'

/* One mark at one depth, where its visits cannot overlap. */
struct key {
	const struct pts_mark *mark;
	int64_t depth;
};

struct tally {
	const struct pts_rank *rank;
	const struct pts_time_axis *axis;
	struct pts_table times; /* From struct key to its ns in each column. */
};

void pts_drop_mark_rows(struct pts_mark_rows *rows)
{
	pts_table_clear(&rows->letters);
}

static int on_stay(void *context, const struct pts_stay *stay, struct pts_err *err)
{
	struct tally *tally = context;
	const struct pts_time_axis *axis = tally->axis;
	const struct pts_span span = pts_span_within(axis->span, stay->span);
	const struct key key = { stay->mark, stay->depth };

	if (!pts_stay_is_on_main_thread(tally->rank, stay) || span.from == span.to)
		return 0;
	int64_t *ns =
		pts_table_obtain(&tally->times, &key, sizeof(key), axis->bins * sizeof(*ns), NULL);

	if (!ns)
		return pts_fail_memory(err);
	for (int64_t column = (span.from - axis->span.from) / axis->bin_ns;
	     column <= (span.to - 1 - axis->span.from) / axis->bin_ns; column++)
		pts_accumulate(&ns[column], pts_mask_overlap(tally->rank->region, span,
							     pts_time_axis_bin(axis, column)));
	return 0;
}

static char capital_of(struct pts_mark_rows *rows, const char *name)
{
	const size_t known = pts_table_count(&rows->letters);
	char *letter = pts_table_find(&rows->letters, name, strlen(name));

	if (!letter && known < LETTERS) {
		letter = pts_table_obtain(&rows->letters, name, strlen(name), 1, NULL);
		if (letter)
			*letter = (char)('A' + known);
	}
	rows->has_others |= !letter;
	return (char)(letter ? *letter : OTHER);
}

static int symbol_of(struct pts_mark_rows *rows, const struct tally *tally, enum pts_mark_kind kind,
		     size_t column)
{
	const int64_t shown_ns =
		pts_mask_ns(tally->rank->region, pts_time_axis_bin(tally->axis, column));
	const struct key *innermost = NULL, *longest = NULL;
	int64_t longest_ns = 0;

	PTS_TABLE_EACH(int64_t, ns, &tally->times) {
		const struct key *key = pts_table_key(ns);

		if (key->mark->kind != kind)
			continue;
		if (ns[column] > shown_ns / 2 && (!innermost || key->depth > innermost->depth))
			innermost = key;
		if (ns[column] > longest_ns) {
			longest = key;
			longest_ns = ns[column];
		}
	}
	if (innermost)
		return capital_of(rows, innermost->mark->name);
	return longest ? tolower(capital_of(rows, longest->mark->name)) : ' ';
}

static void draw_row(struct pts_mark_rows *rows, const struct tally *tally, enum pts_mark_kind kind,
		     int indent)
{
	char row[tally->axis->bins + 1];
	int length = 0;

	for (size_t column = 0; column < tally->axis->bins; column++) {
		row[column] = (char)symbol_of(rows, tally, kind, column);
		length = row[column] == ' ' ? length : (int)column + 1;
	}
	if (length)
		fprintf(rows->scope->request->out, "%-*s%.*s\n", indent,
			kind == PTS_MARK_REGION ? "  regions" : "  probes", length, row);
}

int pts_mark_rows_draw(struct pts_mark_rows *rows, size_t index, const struct pts_time_axis *axis,
		       int indent, struct pts_err *err)
{
	const struct pts_model *model = pts_profile_model(rows->scope->request->profile);
	struct tally tally = { pts_model_rank(model, rows->scope->ranks.numbers.items[index]),
			       axis };
	PTS_AUTO(marks) struct pts_marks marks = { 0 };
	int rc = pts_marks_load(tally.rank, &marks, err)
			 ?: pts_marks_each_stay(&marks, on_stay, &tally, err);

	for (int kind = PTS_MARK_REGION; !rc && kind <= PTS_MARK_PROBE; kind++)
		draw_row(rows, &tally, kind, indent);
	pts_table_clear(&tally.times);
	return rc;
}

void pts_mark_rows_explain(const struct pts_mark_rows *rows, bool has_bands)
{
	const struct pts_request *request = rows->scope->request;
	char label[16];

	if (!pts_table_count(&rows->letters))
		return;
	pts_prose(request, "",
		  "In the rows of regions and probes%s, a capital fills half the column. Only "
		  "logged visits show.",
		  has_bands ? ", which are of a band's first rank" : "");
	PTS_TABLE_EACH(char, letter, &rows->letters) {
		snprintf(label, sizeof(label), "  %c %c  ", *letter, tolower(*letter));
		pts_prose(request, label, "%s", (const char *)pts_table_key(letter));
	}
	if (rows->has_others)
		pts_prose(request, "  *    ", "another");
}
