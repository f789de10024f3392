/* Footprints from made-up accesses, and the table that sets them against the caches. */
#include <math.h>

#include "merge/footprint.h"
#include "profile_checks.h"

#define MIB (1 << 20)

static uint64_t scramble(uint64_t number)
{
	number = (number + 1) * UINT64_C(0x9e3779b97f4a7c15);
	number = (number ^ number >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	return (number ^ number >> 27) * UINT64_C(0x94d049bb133111eb) >> 16;
}

/* The nth of a fixed series of random accesses to an array. */
static int64_t random_page(uint64_t n, double bytes)
{
	uint64_t page = scramble(n) % (uint64_t)(bytes / PTS_PAGE_BYTES);

	return 1 + (int64_t)((scramble(~(page / PTS_BLOCK_PAGES)) ^ page % PTS_BLOCK_PAGES) %
			     PTS_PAGE_HASHES);
}

/* Of every ten accesses, so many go to one page. All NAN if there is no estimate. */
static struct pts_footprint_size estimate(double bytes, int accesses, int hot, uint64_t seed)
{
	static struct pts_footprint_room room;
	struct pts_footprint footprint = { 0 };
	struct pts_footprint_size size = { NAN, NAN, NAN };

	for (int i = 0; i < accesses; i++)
		assert_true(pts_footprint_add(
			&footprint, &room, i % 10 < hot ? 7 : random_page(seed << 32 | i, bytes)));
	pts_footprint_estimate(&footprint, &room, &size);
	assert_true(footprint.batch.capacity <= 1024);
	free(footprint.batch.items);
	return size;
}

static void many_accesses_give_the_size(void **state)
{
	static const double sizes[] = { 24 << 10, MIB, 8 * MIB, 32 * MIB, 480 * MIB, 2048. * MIB };

	(void)state;
	for (size_t i = 0; i < PTS_COUNT(sizes); i++)
		assert_true(fabs(estimate(sizes[i], 100000, 0, i).likely / sizes[i] - 1) < 0.2);
}

static void the_interval_mostly_holds_the_size(void **state)
{
	int held = 0;

	(void)state;
	for (int seed = 0; seed < 200; seed++) {
		struct pts_footprint_size size = estimate(64 * MIB, 200, 0, seed);

		held += size.low <= 64 * MIB && 64 * MIB <= size.high;
	}
	assert_in_range(held, 180, 199);
}

static void a_hot_page_does_not_hide_an_array_nor_strays_make_one(void **state)
{
	(void)state;
	assert_true(estimate(256 * MIB, 5000, 3, 0).low > 128 * MIB);
	assert_true(estimate(256 * MIB, 5000, 9, 0).high < MIB);
}

static void few_accesses_give_nothing_and_vast_arrays_no_limit(void **state)
{
	(void)state;
	assert_true(isnan(estimate(MIB, 19, 0, 0).likely));
	assert_true(isinf(estimate(1e12, 50000, 0, 0).high));
	assert_true(estimate(1e12, 50000, 0, 0).low == 4096. * MIB);
}

/* Each rank streams over 24 MiB. Ranks 0 and 1 share an L3 of 32 MiB, and rank 2 has its own. */
static void write_three_ranks(struct fake_recording *recording)
{
	fake_begin(recording);
	FAKE_ROW(recording, FRAME, frame, 0, .id = 1, .address = 0x1000);
	for (int rank = 0; rank < 3; rank++) {
		FAKE_ROW(recording, CPU, cpu, 0, .cpu = rank, .l1_bytes = 32 << 10, .l2_bytes = MIB,
			 .l3_bytes = 32 << 20, .l3 = rank / 2);
		fake_rank(recording, rank + 1, 1, rank, 3, 0, FAKE_MS(4001));
		for (int i = 1; i <= 4000; i++)
			FAKE_ROW(recording, SAMPLE, sample, rank + 1, .time = FAKE_MS(i),
				 .tid = (int64_t)FAKE_TID(rank + 1), .weight_ns = FAKE_MS(1),
				 .stack = 1, .cpu = rank,
				 .instruction = i % 4 ? PTS_INSTRUCTION_FAR_ACCESS
						      : PTS_INSTRUCTION_VECTOR,
				 .page = i % 4 ? random_page(i, 24 * MIB) : 0);
	}
	fake_end(recording, FAKE_MS(4002));
}

static void ranks_that_share_a_cache_get_a_part_each(void **state)
{
	write_three_ranks(*state);

	struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile,
		    "SELECT samples, vector_pct / 1000, memory_pct / 1000, cache_bytes >> 20,"
		    " exceeds FROM memory_estimates",
		    "4000|25|75|17|L3\n4000|25|75|17|L3\n4000|25|75|33|L2");
	assert_rows(profile, "SELECT rank, seconds FROM findings WHERE kind = 'memory-bound'",
		    "0|2400");
	pts_profile_free(profile);
}

static void a_short_window_has_too_few_samples(void **state)
{
	write_three_ranks(*state);

	struct pts_profile *profile = open_profile(*state, &(struct pts_window){ 1.0005, 1.0105 });

	assert_rows(profile,
		    "SELECT samples, memory_pct, footprint_bytes, exceeds FROM memory_estimates"
		    " WHERE rank = 0",
		    "10|-|-|-");
	assert_rows(profile, "SELECT outcome, detail FROM checks WHERE kind = 'memory-bound'",
		    "not measured|too few samples");
	pts_profile_free(profile);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(many_accesses_give_the_size),
		cmocka_unit_test(the_interval_mostly_holds_the_size),
		cmocka_unit_test(a_hot_page_does_not_hide_an_array_nor_strays_make_one),
		cmocka_unit_test(few_accesses_give_nothing_and_vast_arrays_no_limit),
		FAKE_TEST(ranks_that_share_a_cache_get_a_part_each),
		FAKE_TEST(a_short_window_has_too_few_samples),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
