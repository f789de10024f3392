#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <signal.h>

#include "reports/escape.h"
#include "reports/table.h"

static const struct pts_field name_and_value[] = {
	{ "name", "name", PTS_STYLE_NAME },
	{ "value", "value" },
};

static int write_table(FILE *out, enum pts_format format, const struct pts_field *fields,
		       const struct pts_cell *cells, size_t count)
{
	PTS_AUTO(sheet) struct pts_sheet *sheet = NULL;
	struct pts_err err;
	int rc = pts_sheet_open(out, format, 40, fields, 2, &sheet, &err);

	for (size_t i = 0; !rc && i < count; i += 2)
		rc = pts_sheet_add(sheet, cells + i, &err);
	return rc ?: pts_sheet_finish(sheet, &err);
}

static void assert_table(enum pts_format format, const struct pts_field *fields,
			 const struct pts_cell *cells, size_t count, const char *expected)
{
	PTS_AUTO(memory) char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	assert_int_equal(write_table(out, format, fields, cells, count), 0);
	assert_int_equal(fclose(out), 0);
	assert_string_equal(text, expected);
}

#define ASSERT_TABLE(format, expected, ...)                                                        \
	do {                                                                                       \
		const struct pts_cell cells[] = { __VA_ARGS__ };                                   \
		assert_table(PTS_FORMAT_##format, name_and_value, cells, PTS_COUNT(cells),         \
			     expected);                                                            \
	} while (0)

static void text_is_aligned_in_terminal_columns(void **state)
{
	(void)state;
	ASSERT_TABLE(TEXT,
		     "name    value\n"
		     "größe       7\n"
		     "日本語    n/a\n",
		     pts_cell_text("größe"), pts_cell_integer(7), pts_cell_text("日本語"),
		     pts_cell_null());
}

static void text_spells_out_what_a_terminal_would_obey(void **state)
{
	const char reversal[] = { '\xe2', '\x80', '\xae', 0 };

	(void)state;
	ASSERT_TABLE(TEXT,
		     "name                 value\n"
		     "\\x1b[2J\\n\\u009b\\xff  \\u202e\n",
		     pts_cell_text("\x1b[2J\n\xc2\x9b\xff"), pts_cell_text(reversal));
}

static void long_names_lose_their_middle(void **state)
{
	(void)state;
	ASSERT_TABLE(TEXT,
		     "name                               value\n"
		     "abcdefghijklmno...LMNOPQRSTUVWXYZ      1\n",
		     pts_cell_text("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"),
		     pts_cell_integer(1));
}

static void csv_quotes_and_disarms_formulas_but_not_numbers(void **state)
{
	(void)state;
	ASSERT_TABLE(CSV,
		     "name,value\r\n"
		     "\"a,\"\"b\"\"\n\",\r\n"
		     "'=1+1,-2\r\n"
		     "' @x,-0.5\r\n"
		     "\"\",\r\n",
		     pts_cell_text("a,\"b\"\n"), pts_cell_null(), pts_cell_text("=1+1"),
		     pts_cell_integer(-2), pts_cell_text(" @x"), pts_cell_real(-0.5),
		     pts_cell_text(""), pts_cell_real(NAN));
}

static void json_is_valid_whatever_the_cells_hold(void **state)
{
	const struct pts_cell blob = { PTS_CELL_BLOB, .bytes = "\0\xff", .size = 2 };

	(void)state;
	ASSERT_TABLE(JSON,
		     "[\n{\"name\": \"a\\uFFFD\\uFFFD\\u001B\", \"value\": 9223372036854775807},\n"
		     "{\"name\": \"00ff\", \"value\": null}\n]\n",
		     pts_cell_text("a\xc0\x80\x1b"), pts_cell_integer(INT64_MAX), blob,
		     pts_cell_real(INFINITY));
}

static void columns_of_one_name_all_survive(void **state)
{
	const struct pts_field fields[] = { { "rank" }, { "rank" } };
	const struct pts_cell cells[] = { pts_cell_integer(1), pts_cell_integer(2) };

	(void)state;
	assert_table(PTS_FORMAT_JSON, fields, cells, 2, "[\n{\"rank\": 1, \"rank_2\": 2}\n]\n");
}

static void empty_tables_are_well_formed(void **state)
{
	(void)state;
	assert_table(PTS_FORMAT_TEXT, name_and_value, NULL, 0, "name  value\n");
	assert_table(PTS_FORMAT_CSV, name_and_value, NULL, 0, "name,value\r\n");
	assert_table(PTS_FORMAT_JSON, name_and_value, NULL, 0, "[]\n");
}

static void every_format_writes_before_the_last_row(void **state)
{
	const struct pts_cell cells[] = { pts_cell_text("a"), pts_cell_integer(1) };
	struct pts_err err;

	(void)state;
	for (int format = PTS_FORMAT_TEXT; format <= PTS_FORMAT_JSON; format++) {
		PTS_AUTO(file) FILE *out = tmpfile();
		PTS_AUTO(sheet) struct pts_sheet *sheet = NULL;

		assert_int_equal(pts_sheet_open(out, format, 0, name_and_value, 2, &sheet, &err),
				 0);
		for (int row = 0; row < 40000; row++)
			assert_int_equal(pts_sheet_add(sheet, cells, &err), 0);
		assert_true(ftell(out) > 100000);
	}
}

static void write_errors_keep_their_cause(void **state)
{
	(void)state;
	signal(SIGPIPE, SIG_IGN);
	for (int format = PTS_FORMAT_TEXT; format <= PTS_FORMAT_JSON; format++) {
		int ends[2];

		assert_int_equal(pipe(ends), 0);
		close(ends[0]);
		PTS_AUTO(file) FILE *closed = fdopen(ends[1], "w");
		PTS_AUTO(file) FILE *full = fopen("/dev/full", "we");

		assert_int_equal(write_table(closed, format, name_and_value, NULL, 0), -EPIPE);
		assert_int_equal(write_table(full, format, name_and_value, NULL, 0), -ENOSPC);
	}
}

static void figures_change_unit_where_they_round_up(void **state)
{
	(void)state;
	assert_string_equal(pts_figure_of(PTS_STYLE_DURATION, 0.99996).text, "1.00 s");
	assert_string_equal(pts_figure_of(PTS_STYLE_DURATION, 0.0123).text, "12.3 ms");
	assert_string_equal(pts_figure_of(PTS_STYLE_BYTES, 1536).text, "1.50 KiB");
	assert_string_equal(pts_figure_of(PTS_STYLE_COUNT, 1234567).text, "1,234,567");
	assert_string_equal(pts_figure_of(PTS_STYLE_PERCENT, NAN).text, "n/a");
}

static void shell_words_are_quoted_on_one_line(void **state)
{
	static const char *const cases[][2] = {
		{ "run-1/a.b", "run-1/a.b" },
		{ "it's $x", "'it'\\''s $x'" },
		{ "a\n'", "$'a\\012\\047'" },
	};

	(void)state;
	for (size_t i = 0; i < PTS_COUNT(cases); i++) {
		PTS_AUTO(memory) char *word = pts_escape_shell(cases[i][0]);

		assert_string_equal(word, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_is_aligned_in_terminal_columns),
		cmocka_unit_test(text_spells_out_what_a_terminal_would_obey),
		cmocka_unit_test(long_names_lose_their_middle),
		cmocka_unit_test(csv_quotes_and_disarms_formulas_but_not_numbers),
		cmocka_unit_test(json_is_valid_whatever_the_cells_hold),
		cmocka_unit_test(columns_of_one_name_all_survive),
		cmocka_unit_test(empty_tables_are_well_formed),
		cmocka_unit_test(every_format_writes_before_the_last_row),
		cmocka_unit_test(write_errors_keep_their_cause),
		cmocka_unit_test(figures_change_unit_where_they_round_up),
		cmocka_unit_test(shell_words_are_quoted_on_one_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
