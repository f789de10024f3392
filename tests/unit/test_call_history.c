#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "agent/call_history.h"
#include "mpi-shim/state.h"

#define TID 7
#define TIMED(site) ((site) | PTS_STATE_TIMED)
#define CALL(from, to, state) ((struct pts_traced_call){ from, to, state })

static void assert_moment(const struct pts_call_history *history, int64_t time, uint32_t state,
			  int64_t timed_ns)
{
	struct pts_call_moment moment = pts_call_history_at(history, TID, time);

	assert_int_equal(moment.state, state);
	assert_int_equal(moment.before.timed_ns, timed_ns);
}

static void an_instant_is_in_the_call_that_covers_it(void **state)
{
	struct pts_call_history history = { 0 };

	(void)state;
	pts_call_history_add(&history, TID, CALL(100, 200, TIMED(1)));
	pts_call_history_add(&history, TID, CALL(300, 350, TIMED(2)));
	pts_call_history_add(&history, TID + 1, CALL(0, 1000, TIMED(3)));
	assert_moment(&history, 99, 0, 0);
	assert_moment(&history, 130, TIMED(1), 30);
	assert_moment(&history, 200, 0, 100);
	pts_call_history_forget_before(&history, 310);
	assert_moment(&history, 320, TIMED(2), 120);
	assert_moment(&history, 400, 0, 150);
	pts_call_history_release(&history);
}

static void a_call_that_spans_drains_is_counted_once(void **state)
{
	struct pts_call_history history = { 0 };

	(void)state;
	pts_call_history_peek(&history, TID, 0, CALL(300, 0, TIMED(2)));
	pts_call_history_add(&history, TID, CALL(100, 200, TIMED(1)));
	assert_moment(&history, 250, 0, 100);
	assert_moment(&history, 500, TIMED(2), 300);
	pts_call_history_forget_before(&history, 500);

	/* It returns between the look at the state and the reading of the ring. */
	pts_call_history_peek(&history, TID, 0, CALL(300, 0, TIMED(2)));
	pts_call_history_add(&history, TID, CALL(300, 700, TIMED(2)));
	assert_moment(&history, 600, TIMED(2), 400);
	assert_moment(&history, 800, 0, 500);
	pts_call_history_release(&history);
}

static void calls_from_a_callback_belong_to_the_outer_call(void **state)
{
	struct pts_call_history history = { 0 };

	(void)state;
	pts_call_history_add(&history, TID, CALL(120, 130, TIMED(2)));
	pts_call_history_add(&history, TID, CALL(140, 150, TIMED(2)));
	pts_call_history_add(&history, TID, CALL(100, 200, TIMED(1)));
	assert_moment(&history, 135, TIMED(1), 35);
	assert_moment(&history, 300, 0, 100);
	pts_call_history_release(&history);
}

static void a_run_of_polls_is_not_a_timed_call(void **state)
{
	struct pts_call_history history = { 0 };

	(void)state;
	pts_call_history_peek(&history, TID, 3, CALL(100, 0, 3));
	assert_true(pts_call_history_at(&history, TID, 150).in_polls);
	pts_call_history_peek(&history, TID, 0, CALL(200, 0, TIMED(1)));
	pts_call_history_add(&history, TID, CALL(100, 200, 3));
	assert_int_equal(pts_call_history_poll_after(&history, TID, 90), 3);
	assert_int_equal(pts_call_history_poll_after(&history, TID, -1000000), 0);
	assert_moment(&history, 150, 0, 0);
	assert_moment(&history, 230, TIMED(1), 30);
	assert_int_equal(pts_call_history_at(&history, TID, 230).before.polls_ns, 100);
	assert_int_equal(pts_call_history_at(&history, TID, 230).state_in_polls, 3);
	pts_call_history_release(&history);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_instant_is_in_the_call_that_covers_it),
		cmocka_unit_test(a_call_that_spans_drains_is_counted_once),
		cmocka_unit_test(calls_from_a_callback_belong_to_the_outer_call),
		cmocka_unit_test(a_run_of_polls_is_not_a_timed_call),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
