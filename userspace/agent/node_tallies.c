#include "agent/node_tallies.h"

#include "base/clock.h"

_Static_assert((int)PTS_BPF_TALLY_DROP == (int)PTS_TALLY_DROP, "one numbering");

bool pts_node_tallies_add(struct pts_node_tallies *tallies, const struct pts_processes *processes,
			  const struct pts_loader_tallies *taken)
{
	for (uint32_t i = 0; i < taken->count; i++) {
		struct pts_loader_tally item = taken->items[i];

		/* The process may be forgotten by the time that this is logged. */
		if (item.key.kind == PTS_BPF_TALLY_RETRANSMIT && item.key.id) {
			const struct pts_process *owner =
				pts_processes_find(processes, (pid_t)item.key.id);

			item.key.id = owner && !pts_process_is_paused(owner) ? owner->number : 0;
		}

		struct pts_loader_tally *total = pts_table_obtain(
			&tallies->sums, &item.key, sizeof(item.key), sizeof(*total), NULL);

		if (!total)
			return false;
		item.sum.count += total->sum.count;
		item.sum.ns += total->sum.ns;
		*total = item;
	}
	return true;
}

void pts_node_tallies_log(struct pts_node_tallies *tallies, struct pts_writer *writer)
{
	int64_t now = pts_clock_ns(CLOCK_MONOTONIC);

	PTS_TABLE_EACH(struct pts_loader_tally, total, &tallies->sums) {
		const struct pts_bpf_tally_key *key = &total->key;
		struct pts_tally_row row = {
			.time = now,
			.duration_ns = now - tallies->since,
			.what = key->kind,
			.id = key->id,
			.detail = key->detail,
			.count = (int64_t)total->sum.count,
			.sum_ns = (int64_t)total->sum.ns,
			.name = { key->name, strnlen(key->name, sizeof(key->name)) },
			.reason = pts_text(total->drop_reason),
		};

		pts_writer_append(writer, pts_stream_of(PTS_KIND_TALLY, 0), &row);
		if (key->kind == PTS_BPF_TALLY_RETRANSMIT && key->id)
			pts_writer_append(writer, pts_stream_of(PTS_KIND_TALLY, key->id), &row);
	}
	pts_table_clear(&tallies->sums);
	tallies->since = now;
}

void pts_node_tallies_release(struct pts_node_tallies *tallies)
{
	pts_table_clear(&tallies->sums);
}
