/* One-sided transfers. No call of their target takes part, so they stand beside the lanes. */
#include "analysis/slice_accesses.h"

bool pts_ledger_access(struct pts_ledger *ledger, const struct pts_deed *deed)
{
	const struct pts_event_row *row = deed->event->row;
	const struct pts_rank *origin = deed->event->rank;

	if (row->peer < 0 || row->peer >= origin->world_size)
		return true;
	struct pts_access *access = pts_queue_push(&ledger->accesses, sizeof(*access));
	int32_t target = origin->world_base + (int32_t)row->peer;
	bool is_put = row->op == PTS_OP_PUT;

	if (access)
		*access = (struct pts_access){ deed->track->latest.enter, pts_max(row->bytes, 0),
					       is_put ? origin->rank : target,
					       is_put ? target : origin->rank };
	return access;
}

bool pts_slice_cut_accesses(struct pts_slice *slice, const struct pts_ledger *ledger)
{
	slice->accesses.count = 0;
	for (size_t i = ledger->accesses.first; i != ledger->accesses.end; i++) {
		const struct pts_access *access =
			pts_queue_at(&ledger->accesses, i, sizeof(*access));

		if (access->enter >= slice->span.to)
			break;
		if (!PTS_PUSH(&slice->accesses))
			return false;
		slice->accesses.items[slice->accesses.count - 1] = *access;
	}
	return true;
}

void pts_ledger_drop_accesses(struct pts_ledger *ledger, int64_t until)
{
	for (const struct pts_access *access;
	     (access = pts_queue_peek(&ledger->accesses, sizeof(*access))) &&
	     access->enter < until;)
		ledger->accesses.first++;
}
