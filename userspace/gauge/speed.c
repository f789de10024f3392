#include "gauge/speed.h"

#include "gauge/timings.h"

#define SECONDS 0.12
#define CACHED_ITEMS 512
#define SWEEPS 600
#define PIECE_ITEMS ((size_t)1 << 17)

/* Two operations and three doubles an item. */
__attribute__((noinline)) static void triad(double *restrict sum, const double *restrict a,
					    const double *restrict b, size_t items)
{
	for (size_t i = 0; i < items; i += 4) {
		sum[i] = a[i] + 3 * b[i];
		sum[i + 1] = a[i + 1] + 3 * b[i + 1];
		sum[i + 2] = a[i + 2] + 3 * b[i + 2];
		sum[i + 3] = a[i + 3] + 3 * b[i + 3];
	}
	__asm__ volatile("" : : "r"(sum), "r"(a), "r"(b) : "memory");
}

double pts_gauge_flop_rate(void)
{
	static double arrays[3][CACHED_ITEMS];
	struct pts_timings timings = { PTS_MOST_TIMINGS, pts_gauge_now() + SECONDS };

	while (pts_timings_want_more(&timings)) {
		const double start = pts_gauge_now();

		for (int sweep = 0; sweep < SWEEPS; sweep++)
			triad(arrays[0], arrays[1], arrays[2], CACHED_ITEMS);
		pts_timings_add(&timings, pts_gauge_now() - start);
	}
	return 2.0 * CACHED_ITEMS * SWEEPS / pts_timings_median(&timings);
}

double pts_gauge_memory_bandwidth(double *memory, size_t bytes)
{
	const size_t pieces = bytes / sizeof(double) / 3 / PIECE_ITEMS;
	const size_t third = pieces * PIECE_ITEMS;
	struct pts_timings timings = { PTS_MOST_TIMINGS, pts_gauge_now() + SECONDS };

	while (pts_timings_want_more(&timings)) {
		double *piece = memory + (size_t)timings.count % pieces * PIECE_ITEMS;
		const double start = pts_gauge_now();

		triad(piece, piece + third, piece + 2 * third, PIECE_ITEMS);
		pts_timings_add(&timings, pts_gauge_now() - start);
	}
	return 3.0 * sizeof(double) * PIECE_ITEMS / pts_timings_median(&timings);
}
