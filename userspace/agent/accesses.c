#include "agent/accesses.h"

#include <pthread.h>
#include <sys/param.h>
#include <sys/random.h>

#include "symbolizer/retired.h"

/* A sweep of under 250 MB/s waits for something other than memory. */
#define SLOW_NS_PER_BYTE 4
#define MOST_NEAR_BYTES (2 << 20)
/* Describing every sample would add a quarter to the log. Runs of them compress best. */
#define ALL_LOGGED 1024
#define RUN_LENGTH 64
#define MOST_THINNING 16

/* Never logged, so that the hashes do not tell where the job's memory lies. */
static uint64_t secret;

static void draw_secret(void)
{
	if (getrandom(&secret, sizeof(secret), GRND_NONBLOCK) < 0)
		secret = (uintptr_t)&secret;
}

static uint64_t mix(uint64_t number)
{
	number *= UINT64_C(0x9e3779b97f4a7c15);
	return (number ^ number >> 32) * UINT64_C(0xd6e8feb86659fd93) >> 32;
}

static int64_t hash_of_page(uint64_t address)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, draw_secret);

	uint64_t page = address / PTS_PAGE_BYTES;
	uint64_t mixed = mix(page / PTS_BLOCK_PAGES ^ secret);

	return (int64_t)((mixed ^ page % PTS_BLOCK_PAGES) % PTS_PAGE_HASHES) + 1;
}

static bool is_far(const struct pts_recent_accesses *recent, uint64_t address, int64_t time)
{
	for (size_t i = 0; i < MIN(recent->count, PTS_RECENT_ACCESSES); i++) {
		uint64_t earlier = recent->items[i].address;
		uint64_t reach = (uint64_t)(time - recent->items[i].time) / SLOW_NS_PER_BYTE;

		if (MAX(address, earlier) - MIN(address, earlier) <= MIN(reach, MOST_NEAR_BYTES))
			return false;
	}
	return true;
}

static void describe(struct pts_recent_accesses *recent, const struct pts_code *code,
		     const struct pts_registers *registers, struct pts_sample_row *row)
{
	static const enum pts_instruction instructions[] = {
		[PTS_RETIRED_SCALAR] = PTS_INSTRUCTION_SCALAR,
		[PTS_RETIRED_VECTOR] = PTS_INSTRUCTION_VECTOR,
		[PTS_RETIRED_FIXED_ACCESS] = PTS_INSTRUCTION_ACCESS,
		[PTS_RETIRED_ACCESS] = PTS_INSTRUCTION_ACCESS,
		[PTS_RETIRED_CHASE] = PTS_INSTRUCTION_ACCESS,
	};

	if (!code->image)
		return;
	const struct pts_retired retired =
		pts_retired_before(code->image, code->address, registers);

	row->instruction = instructions[retired.kind];
	if (!retired.address)
		return;
	if (is_far(recent, retired.address, row->time))
		row->instruction = retired.kind == PTS_RETIRED_CHASE ? PTS_INSTRUCTION_FAR_CHASE
								     : PTS_INSTRUCTION_FAR_ACCESS;
	row->page = hash_of_page(retired.address);

	size_t slot = recent->count++ % PTS_RECENT_ACCESSES;

	recent->items[slot].address = retired.address;
	recent->items[slot].time = row->time;
}

/*
 * Each time that a thread's samples double, half as many runs are kept, and at random, since jobs
 * have periods. While that goes on, a spell of far accesses is kept whole: it may be a short one.
 */
static bool keeps_next_run(const struct pts_recent_accesses *recent)
{
	uint64_t thinning = 1;

	while (thinning < MOST_THINNING && recent->samples >= thinning * ALL_LOGGED)
		thinning *= 2;
	return mix(recent->samples) % thinning == 0 ||
	       (thinning < MOST_THINNING && 2 * recent->far_in_run >= RUN_LENGTH);
}

void pts_accesses_describe(struct pts_recent_accesses *recent, const struct pts_code *code,
			   const struct pts_registers *registers, struct pts_sample_row *row)
{
	if (recent->samples % RUN_LENGTH == 0) {
		recent->keeps_run = keeps_next_run(recent);
		recent->far_in_run = 0;
	}
	recent->samples++;
	if (recent->keeps_run || recent->samples < (uint64_t)MOST_THINNING / 2 * ALL_LOGGED)
		describe(recent, code, registers, row);
	recent->far_in_run += row->instruction >= PTS_INSTRUCTION_FAR_ACCESS;
	if (!recent->keeps_run)
		row->instruction = row->page = 0;
}
