#include "agent/pauses.h"

#include <sys/param.h>

#include "recording/records.h"

/* More than a rank can list between two drains. It is even, so that the rest keep their turns. */
#define KEPT_EDGES ((size_t)8192)

void pts_pauses_set(struct pts_pauses *pauses, bool is_paused, int64_t time,
		    struct pts_writer *writer, uint32_t process)
{
	if (is_paused == pts_pauses_hold_now(pauses))
		return;
	if (pauses->edges.count == 2 * KEPT_EDGES) {
		memcpy(pauses->edges.items, pauses->edges.items + KEPT_EDGES,
		       KEPT_EDGES * sizeof(*pauses->edges.items));
		pauses->edges.count = KEPT_EDGES;
	}
	int64_t *edge = PTS_PUSH(&pauses->edges);

	if (!edge)
		return;
	*edge = pauses->edges.count > 1 ? MAX(time, edge[-1]) : time;
	pts_writer_append(writer, pts_stream_of(PTS_KIND_HIATUS, process),
			  &(struct pts_hiatus_row){ *edge, PTS_HIATUS_PAUSED, is_paused });
}

static size_t edges_up_to(const struct pts_pauses *pauses, int64_t time)
{
	size_t low = 0, high = pauses->edges.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (pauses->edges.items[middle] <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool pts_pauses_hold_at(const struct pts_pauses *pauses, int64_t time)
{
	return edges_up_to(pauses, time) % 2;
}

static int64_t next_edge(const struct pts_pauses *pauses, int64_t time, int64_t limit)
{
	size_t index = edges_up_to(pauses, time);

	return index < pauses->edges.count ? MIN(pauses->edges.items[index], limit) : limit;
}

int64_t pts_pauses_next_span(const struct pts_pauses *one, const struct pts_pauses *other,
			     int64_t *from, int64_t limit)
{
	while (*from < limit) {
		if (pts_pauses_hold_at(one, *from))
			*from = next_edge(one, *from, limit);
		else if (pts_pauses_hold_at(other, *from))
			*from = next_edge(other, *from, limit);
		else
			return next_edge(one, *from, next_edge(other, *from, limit));
	}
	return *from = limit;
}
