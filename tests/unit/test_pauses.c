/* What the pauses of a node and of a process leave of a span of time. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "agent/pauses.h"

static struct pts_pauses with_edges(int64_t *edges, size_t count)
{
	struct pts_pauses pauses = { 0 };

	pauses.edges.items = edges;
	pauses.edges.count = count;
	return pauses;
}

static void a_pause_holds_from_its_beginning_up_to_its_end(void **state)
{
	const struct pts_pauses pauses = with_edges((int64_t[]){ 10, 20, 30 }, 3);

	(void)state;
	assert_false(pts_pauses_hold_at(&pauses, 9));
	assert_true(pts_pauses_hold_at(&pauses, 10));
	assert_false(pts_pauses_hold_at(&pauses, 20));
	assert_true(pts_pauses_hold_at(&pauses, INT64_MAX));
	assert_true(pts_pauses_hold_now(&pauses));
}

static void only_what_neither_holds_is_left(void **state)
{
	const struct pts_pauses node = with_edges((int64_t[]){ 10, 20, 50 }, 3);
	const struct pts_pauses process = with_edges((int64_t[]){ 15, 25, 25, 30, 40, 45 }, 6);
	const int64_t left[][2] = { { 5, 10 }, { 30, 40 }, { 45, 50 }, { 99, 99 } };
	int64_t from = 5;

	(void)state;
	for (size_t i = 0; i < PTS_COUNT(left); i++) {
		int64_t to = pts_pauses_next_span(&node, &process, &from, 99);

		assert_int_equal(from, left[i][0]);
		assert_int_equal(to, left[i][1]);
		from = to;
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_pause_holds_from_its_beginning_up_to_its_end),
		cmocka_unit_test(only_what_neither_holds_is_left),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
