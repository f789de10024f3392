/* Formulas, the scaling of multiplexed counts, and the groups' files. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <glob.h>

#include "base/cleanup.h"
#include "base/formula.h"
#include "counters/group.h"
#include "counters/scaling.h"
#include "counters/units.h"

#include <perfmon/pfmlib_perf_event.h>

static const struct pts_variable known[] = {
	{ "page", 7 },		{ "faults", 2 }, { "page-faults", 100 },
	{ "l1:miss", 5, true }, { "lost", NAN },
};

static int evaluate(const char *text, struct pts_result *result, struct pts_err *err)
{
	return pts_formula_evaluate(text, (struct pts_variables){ known, PTS_COUNT(known) }, result,
				    err);
}

static struct pts_result result_of(const char *text)
{
	struct pts_result result;
	struct pts_err err;

	if (evaluate(text, &result, &err))
		fail_msg("%s: %s", text, err.text);
	return result;
}

static void formulas_follow_the_rules_of_arithmetic(void **state)
{
	static const struct pts_variable cases[] = {
		{ "1 + 2 * 3", 7 },	      { "(1 + 2) * 3", 9 },
		{ "8 / 4 / 2", 1 },	      { "8 - 4 - 2", 2 },
		{ "-2 * -3 - -1", 7 },	      { "1e3 * 2.5e-1", 250 },
		{ "PAGE-Faults/faults", 50 }, { "page - faults", 5 },
		{ "faults-page", -5 },	      { "2 * max(1, min (page, 3 + 1)) + 1", 9 },
	};

	(void)state;
	for (size_t i = 0; i < PTS_COUNT(cases); i++)
		if (result_of(cases[i].name).value != cases[i].value)
			fail_msg("%s gives %g", cases[i].name, result_of(cases[i].name).value);
}

static void the_unknown_and_the_estimated_carry_over(void **state)
{
	(void)state;
	assert_true(isnan(result_of("page / (faults - 2)").value));
	assert_true(isnan(result_of("max(lost, 1)").value));
	assert_true(isnan(result_of("min(1, lost)").value));
	assert_true(result_of("page + l1:miss").is_estimate);
	assert_false(result_of("page + faults").is_estimate);
}

static void a_faulty_formula_gets_its_cause(void **state)
{
	static const char *const cases[][2] = {
		{ "pages", "unknown name \"pages\"" },
		{ "inf", "unknown name" },
		{ "page +", "ends where it needs a name" },
		{ "(page", "closing bracket" },
		{ "page)", "before \")\"" },
		{ "1,5", "before \",5\"" },
		{ "2 page", "before \"page\"" },
		{ "min(1)", "a comma" },
		{ "", "ends" },
	};
	char deep[200] = "";
	struct pts_result result;
	struct pts_err err;

	(void)state;
	for (size_t i = 0; i < PTS_COUNT(cases); i++)
		if (!evaluate(cases[i][0], &result, &err) || !strstr(err.text, cases[i][1]))
			fail_msg("%s", cases[i][0]);
	memset(deep, '(', sizeof(deep) - 1);
	assert_int_equal(evaluate(deep, &result, &err), -EINVAL);
}

static struct pts_counted_row charge(struct pts_event_totals *charged, struct pts_event_totals now)
{
	struct pts_counted_row row = { 0 };

	pts_scaling_charge(&row, 2, charged, now);
	return row;
}

static void multiplexed_counts_are_scaled_and_marked(void **state)
{
	struct pts_event_totals charged = { 0 };
	struct pts_counted_row whole = charge(&charged, (struct pts_event_totals){ 500, 100, 100 });
	struct pts_counted_row quarter =
		charge(&charged, (struct pts_event_totals){ 530, 200, 125 });
	struct pts_counted_row off = charge(&charged, (struct pts_event_totals){ 530, 300, 125 });
	struct pts_counted_row back = charge(&charged, (struct pts_event_totals){ 540, 400, 175 });

	(void)state;
	assert_true(whole.values[2] == 500 && whole.known == 4 && !whole.scaled);
	assert_true(quarter.values[2] == 120 && quarter.known == 4 && quarter.scaled == 4);
	assert_true(!off.values[2] && !off.known);
	assert_true(back.values[2] == 40 && back.scaled == 4); /* 10 in 50 ns, for 200 ns. */
}

static int read_group(const char *text, struct pts_group *group, struct pts_err *err)
{
	PTS_AUTO(file) FILE *in = fmemopen((char *)text, strlen(text), "r");

	return pts_group_read(in, group, err);
}

static void untidy_files_read_like_clean_ones(void **state)
{
	static const char *const texts[] = {
		"events = a, b\n[icx]\nevent.c = x:y\nmetric.m = a / c\n",
		"\xef\xbb\xbf"
		"Events=A,B,\r\n\r\n[ICX]\r\n  EVENT.C = \"X:Y\"\r\n\tmetric.M = a / c;why",
		"# mine\revents = a # first\revents: b\r[icx] ; Intel\revent.c = x:y \rmetric.m=a "
		"/ c\r",
	};

	(void)state;
	for (size_t i = 0; i < PTS_COUNT(texts); i++) {
		PTS_SCOPED_GROUP group = { 0 };
		char written[256] = "";
		FILE *out = fmemopen(written, sizeof(written), "w");
		struct pts_err err;

		assert_int_equal(read_group(texts[i], &group, &err), 0);
		pts_group_write(&group, out);
		fclose(out);
		assert_string_equal(written,
				    "events=a\nevents=b\n[icx]\nevent.c=x:y\nmetric.m=a / c\n");
	}
}

static void a_faulty_file_gets_line_and_cause(void **state)
{
	static const char *const cases[][2] = {
		{ "events = a\r\n\r\ncycles\r\n", "line 3: write KEY = VALUE" },
		{ "events = a\nmetrik.m = a\n", "line 2: unknown key \"metrik.m\"" },
		{ "events = a\nmetric.m = a\nmetric.m = 2\n", "line 3: line 2 has defined m" },
		{ "events = a\nmetric.m =\n", "line 2: nothing follows" },
		{ "; nothing\n", "it has no events" },
	};

	(void)state;
	for (size_t i = 0; i < PTS_COUNT(cases); i++) {
		PTS_SCOPED_GROUP group = { 0 };
		struct pts_err err = { "" };

		if (!read_group(cases[i][0], &group, &err) || !strstr(err.text, cases[i][1]))
			fail_msg("%s gives \"%s\"", cases[i][0], err.text);
	}
}

static void assert_encodes(const char *pmu, const char *event)
{
	char own[2 * PTS_LINE_SIZE], generic[2 * PTS_LINE_SIZE];
	pfm_pmu_encode_arg_t encoding = { (uint64_t[8]){ 0 }, .count = 8,
					  .size = sizeof(encoding) };

	snprintf(own, sizeof(own), "%s::%s", pmu, event);
	snprintf(generic, sizeof(generic), "perf::%s", event);
	if (pfm_get_os_event_encoding(own, PFM_PLM3, PFM_OS_NONE, &encoding) &&
	    pfm_get_os_event_encoding(generic, PFM_PLM3, PFM_OS_NONE, &encoding))
		fail_msg("libpfm4 refuses %s", own);
}

/* Returns how many of the four server CPUs the group has events for. */
static int check_shipped(const char *path)
{
	static const char *const pmus[][2] = { { "icx", "icx" },
					       { "spr", "spr" },
					       { "zen3", "amd64_fam19h_zen3" },
					       { "zen4", "amd64_fam19h_zen4" } };
	PTS_SCOPED_GROUP group = { 0 };
	struct pts_err err;
	int served = 0;

	assert_int_equal(pts_group_load(path, &group, &err), 0);
	PTS_EACH(entry, &group.entries)
		for (size_t i = 0; entry->kind == PTS_ENTRY_EVENT &&
				   !pts_units_have_name(entry->value) && i < PTS_COUNT(pmus);
		     i++)
			if (!*entry->section || strstr(entry->section, pmus[i][0])) {
				assert_encodes(strchr(entry->section, '_') ? entry->section
									   : pmus[i][1],
					       entry->value);
				served |= 1 << i;
			}
	return __builtin_popcount(served);
}

static void libpfm4_encodes_every_shipped_event(void **state)
{
	glob_t files;

	(void)state;
	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	assert_int_equal(pfm_initialize(), PFM_SUCCESS);
	assert_int_equal(glob("userspace/counters/groups/*.ini", 0, NULL, &files), 0);
	for (size_t i = 0; i < files.gl_pathc; i++)
		assert_int_equal(check_shipped(files.gl_pathv[i]),
				 strstr(files.gl_pathv[i], "uncore")	 ? 1
				 : strstr(files.gl_pathv[i], "dram.ini") ? 0
									 : 4);
	globfree(&files);
	pfm_terminate();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(formulas_follow_the_rules_of_arithmetic),
		cmocka_unit_test(the_unknown_and_the_estimated_carry_over),
		cmocka_unit_test(a_faulty_formula_gets_its_cause),
		cmocka_unit_test(multiplexed_counts_are_scaled_and_marked),
		cmocka_unit_test(untidy_files_read_like_clean_ones),
		cmocka_unit_test(a_faulty_file_gets_line_and_cause),
		cmocka_unit_test(libpfm4_encodes_every_shipped_event),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
