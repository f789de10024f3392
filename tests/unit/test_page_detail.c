/* How the page gives up detail to stay within its size. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "reports/html/binned.h"
#include "reports/html/block.h"

static const char keys[100];

static int64_t time_of(const struct pts_binned *binned, const void *key)
{
	int64_t ns = 0;

	PTS_EACH(row, &binned->rows)
		ns += row->key == key ? row->ns : 0;
	return ns;
}

static void time_is_coarsened_before_any_key_is_lost(void **state)
{
	struct pts_binned binned = { .most_rows = 16, .bins = 1024 };

	(void)state;
	for (size_t bin = 0; bin < 1024; bin++)
		for (int key = 0; key < 2; key++)
			assert_true(pts_binned_add(
				&binned, (struct pts_binned_row){ &keys[key], bin, key + 1 }));
	assert_true(pts_binned_finish(&binned));
	assert_int_equal(binned.rows.count, 16);
	assert_int_equal(1 << binned.shift, 128);
	assert_int_equal(time_of(&binned, &keys[0]), 1024);
	assert_int_equal(time_of(&binned, &keys[1]), 2048);
	free(binned.rows.items);
}

static void the_lightest_keys_are_joined_and_the_total_stays(void **state)
{
	struct pts_binned binned = { .most_rows = 3, .bins = 100 };

	(void)state;
	for (int key = 0; key < 100; key++)
		assert_true(pts_binned_add(
			&binned, (struct pts_binned_row){ &keys[key], key,
							  key == 7 || key == 50 ? 1000 : 1 }));
	assert_true(pts_binned_finish(&binned));
	assert_int_equal(binned.rows.count, 3);
	assert_int_equal(time_of(&binned, &keys[7]), 1000);
	assert_int_equal(time_of(&binned, &keys[50]), 1000);
	assert_int_equal(time_of(&binned, NULL), 98);
	free(binned.rows.items);
}

static void a_block_drops_and_counts_the_rows_past_its_budget(void **state)
{
	PTS_AUTO(block) struct pts_block *block = pts_block_create("noise", 8000, "value");
	PTS_AUTO(memory) char *text = NULL;
	size_t size;
	struct pts_document document = { open_memstream(&text, &size), PTS_MB };
	struct pts_err err;
	uint64_t noise = 1;

	(void)state;
	for (int i = 0; i < 10000; i++) {
		noise = noise * 6364136223846793005U + 1442695040888963407U;
		PTS_BLOCK_ADD(block, pts_cell_real((double)noise));
	}
	assert_int_equal(pts_block_write(block, &document, &err), 0);
	assert_int_equal(fclose(document.out), 0);
	assert_in_range(PTS_MB - document.room, 6000, 8000);
	/* A row has between six and eight bytes of noise. */
	assert_in_range(strtol(strstr(text, "dropped=\"") + strlen("dropped=\""), NULL, 10),
			10000 - 8000 / 6, 10000 - 6000 / 8);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(time_is_coarsened_before_any_key_is_lost),
		cmocka_unit_test(the_lightest_keys_are_joined_and_the_total_stays),
		cmocka_unit_test(a_block_drops_and_counts_the_rows_past_its_budget),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
