#include "analysis/critical_segments.h"

#include "merge/namer.h"

static void join(struct pts_segment *into, const struct pts_segment *next)
{
	into->span.to = next->span.to;
	into->stays += next->stays;
	if (into->rank == next->rank) {
		into->rank_ns += next->rank_ns;
	} else if (next->rank_ns > into->rank_ns) {
		into->rank = next->rank;
		into->rank_ns = next->rank_ns;
		into->arrival = next->arrival;
	}
}

static void append(struct pts_segments *segments, struct pts_segment next)
{
	struct pts_segment *items = segments->items;
	size_t count = segments->count;

	if (count && next.span.to - items[count - 1].span.from <= segments->grain)
		join(&items[count - 1], &next);
	else
		items[segments->count++] = next;
}

/* Any two neighbours outlast the grain, so this grain leaves the list at most half full. */
static void coarsen(struct pts_segments *segments)
{
	size_t count = segments->count;
	int64_t extent = segments->items[count - 1].span.to - segments->items[0].span.from;

	segments->grain = extent / (PTS_MAX_SEGMENTS / 4) + 1;
	segments->count = 0;
	for (size_t i = 0; i < count; i++)
		append(segments, segments->items[i]);
}

static void close_stay(struct pts_segments *segments)
{
	if (!segments->open.stays)
		return;
	if (segments->count == PTS_MAX_SEGMENTS)
		coarsen(segments);
	append(segments, segments->open);
	segments->open.stays = 0;
}

void pts_segments_add(struct pts_segments *segments, struct pts_span span, int rank,
		      const struct pts_site *arrival)
{
	struct pts_segment *open = &segments->open;

	if (!open->stays || open->rank != rank || open->span.to != span.from) {
		close_stay(segments);
		*open = (struct pts_segment){ span, rank, arrival, .stays = 1 };
	}
	open->span.to = span.to;
	open->rank_ns += span.to - span.from;
}

void pts_segments_write(struct pts_segments *segments, struct pts_db *db)
{
	close_stay(segments);
	for (size_t i = 0; i < segments->count; i++) {
		const struct pts_segment *segment = &segments->items[i];
		const struct pts_site *site = segment->arrival;

		PTS_DB_RUN(db, "INSERT INTO critical_segments VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
			   pts_db_int(i), pts_db_int(segment->rank),
			   pts_db_seconds(segment->span.from), pts_db_seconds(segment->span.to),
			   pts_db_text(site ? site->callee->name : NULL),
			   pts_db_text(site ? site->label : NULL), pts_db_int(segment->stays),
			   pts_db_seconds(segment->rank_ns));
	}
}
