#include "analysis/superstep_bars.h"

#define FIRST_WIDTH_NS 1000.0
#define BARS_AFTER_JOINING (PTS_MOST_BARS * 3 / 4)

static bool join(struct pts_superstep_bar *bar, const struct pts_superstep *next, double width_ns)
{
	struct pts_superstep *sum = &bar->sum;

	if (!width_ns || sum->row->world != next->row->world ||
	    (double)next->span.to - (double)sum->span.from > width_ns)
		return false;
	sum->span.to = pts_max(sum->span.to, next->span.to);
	sum->most.compute_ns += next->most.compute_ns;
	sum->most.h += next->most.h;
	for (int i = 0; i < PTS_BANDS && i < next->row->world_size; i++) {
		sum->bands[i].bytes_in += next->bands[i].bytes_in;
		sum->bands[i].bytes_out += next->bands[i].bytes_out;
	}
	bar->is_mixed |= sum->row != next->row;
	return true;
}

static int by_world_and_time(const void *a, const void *b)
{
	const struct pts_superstep *first = a, *second = b;

	return pts_compare(first->row->world, second->row->world) ?: pts_compare(first->span.from, second->span.from) ?: pts_compare(first->span.to, second->span.to);
}

static void join_neighbours(struct pts_superstep_bars *bars)
{
	struct pts_superstep_bar *last = bars->items;

	for (size_t i = 1; i < bars->count; i++) {
		const struct pts_superstep_bar *bar = &bars->items[i];

		if (join(last, &bar->sum, bars->width_ns)) {
			last->supersteps += bar->supersteps;
			last->is_mixed |= bar->is_mixed;
		} else if (++last != bar) {
			*last = *bar;
		}
	}
	bars->count = (size_t)(last - bars->items) + 1;
}

/* Only a job of very many worlds reaches the greatest width. Its last ones get no bars. */
static void make_room(struct pts_superstep_bars *bars)
{
	if (bars->width_ns >= (double)INT64_MAX)
		return;
	qsort(bars->items, bars->count, sizeof(*bars->items), by_world_and_time);
	for (;; bars->width_ns = fmax(2 * bars->width_ns, FIRST_WIDTH_NS)) {
		join_neighbours(bars);
		if (bars->count <= BARS_AFTER_JOINING || bars->width_ns >= (double)INT64_MAX)
			return;
	}
}

void pts_superstep_bars_add(struct pts_superstep_bars *bars, const struct pts_superstep *superstep)
{
	if (bars->count == PTS_MOST_BARS)
		make_room(bars);
	if (bars->count && join(&bars->items[bars->count - 1], superstep, bars->width_ns))
		bars->items[bars->count - 1].supersteps++;
	else if (bars->count < PTS_MOST_BARS)
		bars->items[bars->count++] = (struct pts_superstep_bar){ *superstep, 1 };
}

void pts_superstep_bars_write(struct pts_superstep_bars *bars, struct pts_db *db)
{
	qsort(bars->items, bars->count, sizeof(*bars->items), by_world_and_time);
	for (size_t i = 0; i < bars->count; i++) {
		const struct pts_superstep_bar *bar = &bars->items[i];
		const struct pts_superstep *sum = &bar->sum;
		int64_t base = sum->row->world_base, ranks = sum->row->world_size;
		int64_t size = pts_band_size(sum->row->world_size);

		for (int64_t band = 0; band * size < ranks; band++)
			PTS_DB_RUN(db,
				   "INSERT INTO superstep_bars VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, "
				   "?, ?)",
				   pts_db_int((int64_t)i + 1), pts_db_int(base + band * size),
				   pts_db_int(base + pts_min((band + 1) * size, ranks) - 1),
				   pts_db_real(sum->bands[band].bytes_in),
				   pts_db_real(sum->bands[band].bytes_out),
				   pts_db_if(!bar->is_mixed, pts_db_int(sum->row->step)),
				   pts_db_int(bar->supersteps), pts_db_seconds(sum->span.from),
				   pts_db_seconds(sum->span.to),
				   pts_db_real(sum->most.compute_ns / PTS_NS_PER_S),
				   pts_db_real(sum->most.h));
	}
}
