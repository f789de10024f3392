#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "agent/timebase.h"
#include "mpi-shim/cycles.h"

static void stamps_are_interpolated_in_any_order(void **state)
{
	struct pts_timebase timebase = { true,
					 { { 1000, 50 }, { 3000, 1050 }, { 7000, 2050 } },
					 3 };

	(void)state;
	assert_int_equal(pts_timebase_to_ns(&timebase, 5000), 1550);
	assert_int_equal(pts_timebase_to_ns(&timebase, 2000), 550);
	assert_int_equal(pts_timebase_to_ns(&timebase, 7000), 2050);
	assert_int_equal(pts_timebase_to_ns(&timebase, 3000), 1050);
}

static void time_keeps_rising_when_anchors_are_thinned(void **state)
{
	struct pts_timebase timebase;
	int64_t previous = 0;

	(void)state;
	pts_timebase_init(&timebase);
	if (!timebase.use_cycle_counter)
		skip();
	struct pts_anchor first = timebase.anchors[0];

	for (int i = 0; i < 5 * PTS_TIMEBASE_ANCHORS; i++) {
		int64_t now = pts_timebase_to_ns(&timebase, pts_cycles());

		assert_true(now >= previous);
		previous = now;
	}
	assert_true(previous > first.ns);
	assert_int_equal(pts_timebase_to_ns(&timebase, first.cycles), first.ns);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stamps_are_interpolated_in_any_order),
		cmocka_unit_test(time_keeps_rising_when_anchors_are_thinned),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
