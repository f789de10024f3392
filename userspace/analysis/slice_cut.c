#include "analysis/slice_cut.h"

#include "analysis/slice_accesses.h"

static bool has_returned(const struct pts_track *track, const struct pts_read_call *call,
			 int64_t by)
{
	return call->exit <= by && (call->enter < by || by >= track->rank->end_ns);
}

const struct pts_read_call *pts_slice_call(const struct pts_ledger *ledger, size_t lane,
					   size_t step)
{
	const struct pts_track *track = &ledger->tracks.items[lane];

	return pts_track_call(track, track->calls.first + step);
}

static bool add_step(struct pts_lane *lane, const struct pts_read_call *call,
		     struct pts_span bounds)
{
	struct pts_step *step = PTS_PUSH(&lane->steps);

	if (!step)
		return false;
	step->enter = pts_clamp(call->enter, bounds.from, bounds.to);
	step->exit = pts_clamp(call->exit, bounds.from, bounds.to);
	step->site = call->site;
	step->is_unresolved = call->is_unresolved;
	step->late = PTS_NOBODY;
	step->before = step->inside = PTS_NOWHERE;
	return true;
}

/* Another thread's lane starts with its first call: what it did before is nobody's concern. */
static int64_t lane_start(const struct pts_track *track, const struct pts_slice *slice)
{
	int64_t from = slice->continues ? track->cut_until : slice->span.from;

	from = pts_clamp(from, track->rank->start_ns, track->rank->end_ns);
	if (track->tid == track->rank->main_tid || track->calls.first ||
	    pts_queue_empty(&track->calls))
		return from;
	return pts_max(from, pts_min(pts_track_call(track, 0)->enter, slice->span.to));
}

static bool cut_lane(struct pts_lane *lane, struct pts_track *track, const struct pts_slice *slice,
		     bool is_last)
{
	const int64_t to = slice->span.to, end_ns = track->rank->end_ns;

	lane->rank = track->rank;
	lane->tid = track->tid;
	lane->is_main = track->tid == track->rank->main_tid;
	lane->from = track->cut_until = lane_start(track, slice);
	lane->steps.count = lane->acts.count = 0;

	const struct pts_span bounds = { lane->from, pts_max(lane->from, pts_min(to, end_ns)) };

	for (size_t i = track->calls.first; i != track->calls.end; i++) {
		const struct pts_read_call *call = pts_track_call(track, i);

		if (!has_returned(track, call, to) && !(is_last && call->enter < to))
			break;
		if (!add_step(lane, call, bounds))
			return false;
		track->cut_until = lane->steps.items[lane->steps.count - 1].exit;
	}
	if (!lane->is_main || (!is_last && to < end_ns) || end_ns <= slice->span.from ||
	    lane->from > to)
		return true;
	track->cut_until = bounds.to;
	return add_step(lane, &(struct pts_read_call){ bounds.to, bounds.to }, bounds);
}

bool pts_slice_cut_steps(struct pts_slice *slice, struct pts_ledger *ledger, bool is_last)
{
	if (!slice->lanes.count && !PTS_EXTEND(&slice->lanes, ledger->tracks.count))
		return false;
	slice->transfers.count = slice->meetings.count = slice->members.count = 0;
	PTS_EACH(track, &ledger->tracks)
		if (!cut_lane(&slice->lanes.items[track->lane], track, slice, is_last))
			return false;
	return true;
}

static struct pts_party place(const struct pts_slice *slice, const struct pts_ledger *ledger,
			      struct pts_party party)
{
	if (!pts_party_is_known(party))
		return PTS_NOBODY;

	const struct pts_lane *lane = &slice->lanes.items[party.lane];
	uint32_t step =
		(uint32_t)party.step - (uint32_t)ledger->tracks.items[party.lane].calls.first;

	if (step >= lane->steps.count || !lane->steps.items[step].site)
		return (struct pts_party){ party.lane, PTS_NOWHERE, party.enter };
	return (struct pts_party){ party.lane, (int32_t)step, lane->steps.items[step].enter };
}

static bool add_transfer(struct pts_slice *slice, const struct pts_ledger *ledger,
			 struct pts_passage *passage)
{
	struct pts_transfer *transfer = PTS_PUSH(&slice->transfers);

	if (!transfer)
		return false;
	*transfer = passage->transfer;
	transfer->send = place(slice, ledger, transfer->send);
	transfer->sent = place(slice, ledger, transfer->sent);
	transfer->post = place(slice, ledger, transfer->post);
	transfer->receive = place(slice, ledger, transfer->receive);
	passage->cut = ledger->cuts;
	passage->index = (int32_t)slice->transfers.count - 1;
	return true;
}

static bool add_meeting(struct pts_slice *slice, const struct pts_ledger *ledger,
			struct pts_gathering *gathering)
{
	struct pts_meeting *meeting = PTS_PUSH(&slice->meetings);
	struct pts_member *member = PTS_EXTEND(&slice->members, gathering->members.count);

	if (!meeting || !member)
		return false;
	gathering->cut = ledger->cuts;
	gathering->index = (int32_t)slice->meetings.count - 1;
	*meeting = gathering->meeting;
	meeting->first_member = (int32_t)(member - slice->members.items);
	meeting->members = (int32_t)gathering->members.count;
	meeting->size = (int32_t)pts_max(meeting->size, meeting->members);
	if (meeting->root != PTS_NOWHERE)
		meeting->root += meeting->first_member;
	PTS_EACH(known, &gathering->members)
		*member++ =
			(struct pts_member){ place(slice, ledger, known->join),
					     place(slice, ledger, known->leave), known->bytes_out,
					     known->bytes_in, gathering->index };
	return true;
}

static bool push_act(struct pts_lane *lane, int kind, int32_t index)
{
	struct pts_act *act = PTS_PUSH(&lane->acts);

	if (act)
		*act = (struct pts_act){ kind, index };
	return act;
}

static bool add_act(struct pts_slice *slice, const struct pts_ledger *ledger, struct pts_lane *lane,
		    struct pts_step *step, struct pts_entry entry)
{
	struct pts_gathering *gathering = entry.gathering;

	if (gathering)
		return (gathering->cut == ledger->cuts || add_meeting(slice, ledger, gathering)) &&
		       push_act(lane, entry.kind,
				slice->meetings.items[gathering->index].first_member + entry.index);

	struct pts_passage *passage = pts_ledger_passage(ledger, entry.index);

	if (passage->is_cancelled)
		return true;
	/* Its other end is in another world, or is a wildcard still. */
	if (passage->transfer.src < 0 || passage->transfer.dst < 0) {
		step->is_unresolved |= entry.kind != PTS_ACT_SEND && entry.kind != PTS_ACT_POST;
		return true;
	}
	return (passage->cut == ledger->cuts || add_transfer(slice, ledger, passage)) &&
	       push_act(lane, entry.kind, passage->index);
}

static bool is_start(int kind)
{
	return kind == PTS_ACT_SEND || kind == PTS_ACT_POST || kind == PTS_ACT_JOIN;
}

/* A call such as MPI_Sendrecv starts all that it does before it waits for any of it. */
static bool cut_acts(struct pts_slice *slice, const struct pts_ledger *ledger,
		     const struct pts_track *track)
{
	struct pts_lane *lane = &slice->lanes.items[track->lane];
	size_t first = track->entries.first, number = track->calls.first;

	PTS_EACH(step, &lane->steps) {
		const size_t end =
			first + (step->site ? pts_track_call(track, number++)->entries : 0);

		step->first_act = (int32_t)lane->acts.count;
		for (int starts = 1; starts >= 0; starts--)
			for (size_t i = first; i < end; i++) {
				const struct pts_entry *entry =
					pts_queue_at(&track->entries, i, sizeof(*entry));

				if (is_start(entry->kind) == starts &&
				    !add_act(slice, ledger, lane, step, *entry))
					return false;
			}
		step->acts = (int32_t)lane->acts.count - step->first_act;
		first = end;
	}
	return true;
}

bool pts_slice_cut_acts(struct pts_slice *slice, struct pts_ledger *ledger)
{
	ledger->cuts++;
	PTS_EACH(track, &ledger->tracks)
		if (!cut_acts(slice, ledger, track))
			return false;
	return pts_slice_cut_accesses(slice, ledger);
}

static void drop_calls(struct pts_ledger *ledger, struct pts_track *track, int64_t until)
{
	for (const struct pts_read_call *call;
	     (call = pts_queue_peek(&track->calls, sizeof(*call))) &&
	     has_returned(track, call, until);
	     track->calls.first++)
		for (int32_t i = 0; i < call->entries; i++) {
			const struct pts_entry *entry =
				pts_queue_pop(&track->entries, sizeof(*entry));

			pts_ledger_release(ledger, *entry);
		}
}

void pts_ledger_drop(struct pts_ledger *ledger, int64_t until)
{
	PTS_EACH(track, &ledger->tracks)
		drop_calls(ledger, track, until);
	pts_ledger_drop_accesses(ledger, until);
	pts_ledger_sweep(ledger);
}

void pts_slice_clear(struct pts_slice *slice)
{
	PTS_EACH(lane, &slice->lanes) {
		free(lane->steps.items);
		free(lane->acts.items);
	}
	free(slice->lanes.items);
	free(slice->transfers.items);
	free(slice->meetings.items);
	free(slice->members.items);
	free(slice->regions.items);
	free(slice->accesses.items);
}
