/* The rank's running totals, logged as increases. */
#include "agent/rank_reader_state.h"

/* Brings *logged up to date, and returns by how much. */
static int64_t increase(const uint64_t *shared, uint64_t *logged)
{
	uint64_t before = *logged;

	*logged = PTS_LOAD(*shared);
	return (int64_t)(*logged - before);
}

static void log_counter(struct pts_rank_reader *reader, struct pts_rank_counter *counter,
			int64_t now)
{
	const struct pts_shared_totals *totals = &counter->shared->totals;
	struct pts_count_row count = {
		.time = now,
		.site = counter->site,
		.calls = increase(&totals->calls, &counter->logged.calls),
		.bytes = increase(&totals->bytes, &counter->logged.bytes),
		.untraced = increase(&totals->untraced, &counter->logged.untraced),
	};

	if (count.calls || count.bytes || count.untraced)
		pts_rank_reader_log(reader, PTS_KIND_COUNT, &count);
	for (int bucket = 0; bucket < PTS_SIZE_BUCKETS; bucket++) {
		struct pts_size_row size = {
			.time = now,
			.site = counter->site,
			.bucket = bucket,
			.calls = increase(&totals->sizes[bucket], &counter->logged.sizes[bucket]),
		};

		if (size.calls)
			pts_rank_reader_log(reader, PTS_KIND_SIZE, &size);
	}
}

/* Until the world's size is known, the totals wait. */
static void log_pairs(struct pts_rank_reader *reader, struct pts_rank_pairs *pairs, int64_t now)
{
	int64_t first = pairs->first_peer;

	for (int i = 0; i < PTS_PEERS_PER_BLOCK && first + i < reader->world_size; i++) {
		const struct pts_shared_pair *sent = &pairs->shared->to[i];
		struct pts_pair_row row = {
			.time = now,
			.peer = first + i,
			.messages = increase(&sent->messages, &pairs->logged[i].messages),
			.bytes = increase(&sent->bytes, &pairs->logged[i].bytes),
		};

		if (row.messages || row.bytes)
			pts_rank_reader_log(reader, PTS_KIND_PAIR, &row);
	}
}

void pts_rank_reader_count(struct pts_rank_reader *reader, int64_t now)
{
	if (reader->drops_counts)
		return;
	PTS_EACH(counter, &reader->counters)
		log_counter(reader, counter, now);
	PTS_EACH(pairs, &reader->pairs)
		log_pairs(reader, pairs, now);
}

void pts_rank_reader_cut_counts(struct pts_rank_reader *reader, bool is_paused, int64_t now)
{
	pts_rank_reader_scan(reader);
	pts_rank_reader_count(reader, now);
	if (reader->drops_counts) {
		PTS_EACH(counter, &reader->counters)
			counter->logged = counter->shared->totals;
		PTS_EACH(pairs, &reader->pairs)
			memcpy(pairs->logged, pairs->shared->to, sizeof(pairs->logged));
	}
	reader->drops_counts = is_paused;
}

void pts_rank_reader_drop_counts(struct pts_rank_reader *reader)
{
	reader->drops_counts = true;
}
