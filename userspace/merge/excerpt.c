#include "merge/excerpt.h"

#define NUMBERS 14
#define MOST_BYTES_OF_NUMBER 10
#define DIGIT_BITS 7
#define MORE_DIGITS (1 << DIGIT_BITS)

/* Numbers near 0 take one byte, whatever their sign. */
static uint8_t *put(uint8_t *at, int64_t number)
{
	uint64_t rest = (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0);

	for (; rest >= MORE_DIGITS; rest >>= DIGIT_BITS)
		*at++ = (uint8_t)(rest | MORE_DIGITS);
	*at++ = (uint8_t)rest;
	return at;
}

static inline int64_t get(const uint8_t **at)
{
	uint64_t folded = 0, digit = MORE_DIGITS;

	for (int shift = 0; digit & MORE_DIGITS; shift += DIGIT_BITS) {
		digit = *(*at)++;
		folded |= (digit & (MORE_DIGITS - 1)) << shift;
	}
	return (int64_t)(folded >> 1 ^ -(folded & 1));
}

bool pts_excerpt_add(struct pts_excerpt *excerpt, const struct pts_event *event)
{
	const struct pts_event_row *row = event->row;
	const int64_t numbers[NUMBERS] = {
		event->start_ns - excerpt->last_start_ns,
		event->end_ns - event->start_ns,
		event->tid ^ event->rank->main_tid,
		event->collective,
		event->is_end + 2 * event->is_loss,
		row->site,
		row->op,
		row->flags,
		row->comm,
		row->peer,
		row->tag,
		row->bytes,
		row->bytes_in,
		row->request,
	};
	uint8_t *at = PTS_EXTEND(&excerpt->bytes, (size_t)NUMBERS * MOST_BYTES_OF_NUMBER);

	if (!at)
		return false;
	for (size_t i = 0; i < NUMBERS; i++)
		at = put(at, numbers[i]);
	excerpt->bytes.count = at - excerpt->bytes.items;
	excerpt->last_start_ns = event->start_ns;
	excerpt->events++;
	return true;
}

bool pts_excerpt_next(struct pts_excerpt_reader *reader, struct pts_event *event)
{
	if (reader->at == reader->excerpt->bytes.count)
		return false;

	const uint8_t *first = reader->excerpt->bytes.items, *at = first + reader->at;
	struct pts_event_row *row = &reader->row;

	event->start_ns = reader->last_start_ns += get(&at);
	event->end_ns = event->start_ns + get(&at);
	event->tid = get(&at) ^ event->rank->main_tid;
	event->collective = get(&at);

	const int64_t marks = get(&at);

	event->is_end = marks & 1;
	event->is_loss = marks & 2;
	event->row = row;
	row->site = get(&at);
	row->op = get(&at);
	row->flags = get(&at);
	row->comm = get(&at);
	row->peer = get(&at);
	row->tag = get(&at);
	row->bytes = get(&at);
	row->bytes_in = get(&at);
	row->request = get(&at);
	reader->at = at - first;
	return true;
}
