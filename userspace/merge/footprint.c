#include "merge/footprint.h"

#include <math.h>

/* Repeats count only within a batch, so data that move during a long run do not add up. */
#define BATCH 512
#define FEWEST_ACCESSES 20
/* A few hot variables would hide a large array behind their repeats. */
#define HOT_ACCESSES 5
/* With fewer, blocks are used: they repeat 16 times as often, but overstate scattered data. */
#define ENOUGH_PAGE_REPEATS 30
#define Z_95 1.96
/* Beyond this, most equal hashes are of different pages. */
#define LARGEST_BYTES ((double)PTS_PAGE_HASHES * PTS_PAGE_BYTES)

struct seen {
	int pages, blocks;
};

static struct pts_block_count *block_of(struct pts_footprint_room *room, uint32_t page)
{
	return &room->blocks[page / PTS_BLOCK_PAGES];
}

static void count_access(struct pts_repeats *repeats, int seen, bool is_new)
{
	repeats->chances += seen;
	repeats->count += !is_new;
}

/* Hot blocks are set aside, unless they are where most accesses go. */
static bool sets_hot_aside(const struct pts_footprint *footprint, struct pts_footprint_room *room)
{
	size_t hot = 0;

	PTS_EACH(page, &footprint->batch)
		block_of(room, *page)->accesses++;
	PTS_EACH(page, &footprint->batch)
		hot += block_of(room, *page)->accesses >= HOT_ACCESSES;
	return 2 * hot < footprint->batch.count;
}

static void count_batch(struct pts_footprint *footprint, struct pts_footprint_room *room)
{
	bool sets_aside = sets_hot_aside(footprint, room);
	struct seen usual = { 0 }, hot = { 0 };

	PTS_EACH(page, &footprint->batch) {
		struct pts_block_count *block = block_of(room, *page);
		uint16_t bit = 1U << *page % PTS_BLOCK_PAGES;
		bool is_new_page = !(block->pages_seen & bit), is_new_block = !block->pages_seen;
		struct seen *seen = sets_aside && block->accesses >= HOT_ACCESSES ? &hot : &usual;

		if (seen == &usual) {
			count_access(&footprint->pages, seen->pages, is_new_page);
			count_access(&footprint->blocks, seen->blocks, is_new_block);
		}
		seen->pages += is_new_page;
		seen->blocks += is_new_block;
		block->pages_seen |= bit;
	}
	footprint->pages.hot += (double)hot.pages * (double)footprint->batch.count;
	footprint->blocks.hot += (double)hot.blocks * (double)footprint->batch.count;
	PTS_EACH(page, &footprint->batch)
		*block_of(room, *page) = (struct pts_block_count){ 0 };
	footprint->batch.count = 0;
}

bool pts_footprint_add(struct pts_footprint *footprint, struct pts_footprint_room *room,
		       int64_t page)
{
	uint32_t *slot = PTS_PUSH(&footprint->batch);

	if (!slot)
		return false;
	*slot = ((uint64_t)page - 1) % PTS_PAGE_HASHES;
	footprint->accesses++;
	if (footprint->batch.count == BATCH)
		count_batch(footprint, room);
	return true;
}

/* The bytes that would give so many repeats, less those that equal hashes give by chance. */
static double bytes_for(const struct pts_footprint *footprint, const struct pts_repeats *repeats,
			double count, double unit)
{
	double by_chance = unit / PTS_PAGE_BYTES / PTS_PAGE_HASHES;
	double rate = count / repeats->chances - by_chance;

	return rate > 0 ? unit * (1 / rate + repeats->hot / (double)footprint->accesses) : INFINITY;
}

bool pts_footprint_estimate(struct pts_footprint *footprint, struct pts_footprint_room *room,
			    struct pts_footprint_size *out)
{
	if (footprint->accesses < FEWEST_ACCESSES)
		return false;
	count_batch(footprint, room);

	bool by_pages = footprint->pages.count >= ENOUGH_PAGE_REPEATS;
	const struct pts_repeats *repeats = by_pages ? &footprint->pages : &footprint->blocks;
	double unit = PTS_PAGE_BYTES * (by_pages ? 1 : PTS_BLOCK_PAGES);
	/* The square root of a Poisson count has a deviation of a half. */
	double most = pow(sqrt(repeats->count + 1) + Z_95 / 2, 2);
	double fewest = pow(fmax(sqrt(repeats->count) - Z_95 / 2, 0), 2);

	out->low = bytes_for(footprint, repeats, most, unit);
	out->high = bytes_for(footprint, repeats, fewest, unit);
	out->likely = bytes_for(footprint, repeats, repeats->count + 1, unit);
	out->low = fmin(out->low, LARGEST_BYTES);
	out->likely = fmin(out->likely, LARGEST_BYTES);
	if (out->high > LARGEST_BYTES)
		out->high = INFINITY;
	return true;
}
