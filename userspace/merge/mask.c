#include "merge/mask.h"

void pts_mask_release(struct pts_mask *mask)
{
	free(mask->pieces.items);
	*mask = (struct pts_mask){ 0 };
}

bool pts_mask_add(struct pts_mask *mask, struct pts_span span)
{
	span = pts_span_within(PTS_ALL_TIME, span);
	if (span.from == span.to)
		return true;
	struct pts_mask_piece *piece = PTS_PUSH(&mask->pieces);

	if (piece)
		piece->span = span;
	return piece;
}

bool pts_mask_add_part(struct pts_mask *mask, const struct pts_mask *other, struct pts_span span)
{
	PTS_MASK_EACH(part, other, span)
		if (!pts_mask_add(mask, part))
			return false;
	return true;
}

bool pts_mask_add_rest(struct pts_mask *mask, const struct pts_mask *other, struct pts_span span)
{
	struct pts_span rest = span;

	PTS_MASK_EACH(part, other, span) {
		if (!pts_mask_add(mask, (struct pts_span){ rest.from, part.from }))
			return false;
		rest.from = part.to;
	}
	return pts_mask_add(mask, rest);
}

static int by_start(const void *a, const void *b)
{
	return pts_compare(((const struct pts_mask_piece *)a)->span.from,
			   ((const struct pts_mask_piece *)b)->span.from);
}

void pts_mask_settle(struct pts_mask *mask)
{
	struct pts_mask_piece *last = mask->pieces.items;

	if (!mask->pieces.count)
		return;
	qsort(last, mask->pieces.count, sizeof(*last), by_start);
	last->before_ns = 0;
	PTS_EACH(piece, &mask->pieces) {
		if (piece->span.from <= last->span.to) {
			last->span.to = pts_max(last->span.to, piece->span.to);
			continue;
		}
		last[1] = (struct pts_mask_piece){
			piece->span, last->before_ns + (last->span.to - last->span.from)
		};
		last++;
	}
	mask->pieces.count = last + 1 - mask->pieces.items;
}

size_t pts_mask_find(const struct pts_mask *mask, int64_t ns)
{
	size_t low = 0;

	for (size_t high = mask->pieces.count; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (mask->pieces.items[middle].span.to <= ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int64_t pts_mask_before(const struct pts_mask *mask, int64_t ns)
{
	if (!mask->pieces.count)
		return 0;
	const size_t at = pts_mask_find(mask, ns);
	const struct pts_mask_piece *piece = &mask->pieces.items[at - (at == mask->pieces.count)];

	return piece->before_ns +
	       (pts_clamp(ns, piece->span.from, piece->span.to) - piece->span.from);
}

struct pts_span pts_mask_first(const struct pts_mask *mask, struct pts_span span)
{
	if (!mask || span.from >= span.to)
		return span;
	const size_t at = pts_mask_find(mask, span.from);

	return at < mask->pieces.count ? pts_span_within(span, mask->pieces.items[at].span)
				       : (struct pts_span){ span.to, span.to };
}
