#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "agent/address_space.h"

#define UNMAPPED UINT64_MAX

static void map(struct pts_address_space *space, uint64_t start, uint64_t end, uint64_t file_offset,
		int64_t time)
{
	assert_true(pts_address_space_map(space,
					  (struct pts_mapping){ start, end, file_offset, time }));
}

static uint64_t offset_at(const struct pts_address_space *space, uint64_t address, int64_t time)
{
	const struct pts_mapping *mapping = pts_address_space_find(space, address, time);

	return mapping ? address - mapping->start + mapping->file_offset : UNMAPPED;
}

static void an_address_means_what_was_mapped_at_the_time(void **state)
{
	struct pts_address_space space = { 0 };

	(void)state;
	map(&space, 100, 200, 1000, 10);
	map(&space, 100, 200, 2000, 20);
	assert_int_equal(offset_at(&space, 150, 9), UNMAPPED);
	assert_int_equal(offset_at(&space, 150, 19), 1050);
	assert_int_equal(offset_at(&space, 150, 20), 2050);
	assert_int_equal(offset_at(&space, 200, 20), UNMAPPED);
	pts_address_space_forget_before(&space, 21);
	assert_int_equal(offset_at(&space, 150, 19), UNMAPPED);
	pts_address_space_release(&space);
}

static void a_partial_overlap_leaves_the_rest_in_place(void **state)
{
	struct pts_address_space space = { 0 };

	(void)state;
	map(&space, 300, 400, 3000, 1);
	map(&space, 100, 200, 1000, 2);
	map(&space, 210, 220, 2000, 3);
	map(&space, 150, 350, 4000, 4);
	map(&space, 110, 120, 5000, 5);
	assert_int_equal(space.live.count, 5);
	assert_int_equal(offset_at(&space, 109, 5), 1009);
	assert_int_equal(offset_at(&space, 110, 5), 5000);
	assert_int_equal(offset_at(&space, 149, 5), 1049);
	assert_int_equal(offset_at(&space, 215, 5), 4065);
	assert_int_equal(offset_at(&space, 215, 3), 2005);
	assert_int_equal(offset_at(&space, 350, 5), 3050);
	pts_address_space_release(&space);
}

static void a_child_keeps_what_its_parent_drops_by_exec(void **state)
{
	struct pts_address_space parent = { 0 }, child = { 0 };

	(void)state;
	map(&parent, 100, 200, 1000, 1);
	assert_true(pts_address_space_inherit(&child, &parent));
	assert_true(pts_address_space_clear(&parent, 5));
	assert_int_equal(offset_at(&parent, 100, 4), 1000);
	assert_int_equal(offset_at(&parent, 100, 5), UNMAPPED);
	assert_int_equal(offset_at(&child, 100, 5), 1000);
	pts_address_space_release(&parent);
	pts_address_space_release(&child);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_address_means_what_was_mapped_at_the_time),
		cmocka_unit_test(a_partial_overlap_leaves_the_rest_in_place),
		cmocka_unit_test(a_child_keeps_what_its_parent_drops_by_exec),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
