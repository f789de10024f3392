#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "merge/excisions.h"
#include "merge/numbers.h"

static void what_follows_moves_up_and_what_is_inside_stands_still(void **state)
{
	struct pts_excisions cuts = { 0 };

	(void)state;
	assert_true(pts_excisions_add(&cuts, 100, 130));
	assert_true(pts_excisions_add(&cuts, 15, 30));
	assert_true(pts_excisions_add(&cuts, 10, 20));
	assert_true(pts_excisions_add(&cuts, 110, 120));
	assert_true(pts_excisions_add(&cuts, 60, 50));
	pts_excisions_finish(&cuts);
	assert_int_equal(cuts.total_ns, 50);

	static const int64_t cases[][3] = { { 9, 9, 0 },    { 10, 10, 1 }, { 29, 10, 1 },
					    { 30, 10, 0 },  { 55, 35, 0 }, { 125, 80, 1 },
					    { 200, 150, 0 } };

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		assert_int_equal(pts_excisions_apply(&cuts, cases[i][0]), cases[i][1]);
		assert_int_equal(pts_excisions_have(&cuts, cases[i][0]), cases[i][2]);
	}
	free(cuts.list.items);
}

static void damaged_times_do_not_overflow(void **state)
{
	struct pts_excisions cuts = { 0 };

	(void)state;
	assert_true(pts_excisions_add(&cuts, INT64_MIN, INT64_MAX));
	assert_true(pts_excisions_add(&cuts, 0, INT64_MAX));
	pts_excisions_finish(&cuts);
	assert_int_equal(cuts.total_ns, 2 * PTS_TIME_LIMIT);
	assert_int_equal(pts_excisions_apply(&cuts, PTS_TIME_LIMIT), -PTS_TIME_LIMIT);
	free(cuts.list.items);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_follows_moves_up_and_what_is_inside_stands_still),
		cmocka_unit_test(damaged_times_do_not_overflow),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
