#include "analysis/waits_mark.h"

static const struct pts_party nobody = { PTS_NOWHERE, PTS_NOWHERE };

const char *pts_wait_kind_name(enum pts_wait_kind kind)
{
	static const char *const names[PTS_WAIT_KINDS] = {
		[PTS_WAIT_LATE_SENDER] = "late-sender",
		[PTS_WAIT_LATE_RECEIVER] = "late-receiver",
		[PTS_WAIT_BARRIER] = "barrier",
		[PTS_WAIT_ALL_TO_ALL] = "all-to-all",
		[PTS_WAIT_LATE_BROADCAST] = "late-broadcast",
		[PTS_WAIT_EARLY_REDUCE] = "early-reduce",
	};

	return names[kind];
}

/* A call waits once, for the last of its partners. */
static void wait_for(struct pts_step *step, struct pts_party partner, enum pts_wait_kind kind)
{
	if (!pts_party_is_known(partner)) {
		step->is_unresolved = true;
		return;
	}
	int64_t until = pts_min(partner.enter, step->exit);

	if (until <= step->waited_until)
		return;
	step->waited_until = until;
	step->late = partner;
	step->wait = kind;
}

static void wait_for_receiver(struct pts_step *step, const struct pts_transfer *transfer)
{
	const struct pts_party post = transfer->post;

	if (transfer->bytes <= PTS_ALWAYS_EAGER_BYTES && !transfer->is_synchronous)
		return;
	if (pts_party_is_known(post) && post.enter > step->exit)
		return;
	/* A partner that sends and posts in one breath is a late sender, whichever comes first. */
	bool is_mostly_explained =
		step->wait && post.enter - step->waited_until <= step->waited_until - step->enter;

	wait_for(step, post, is_mostly_explained ? step->wait : PTS_WAIT_LATE_RECEIVER);
}

static void mark_messages(const struct pts_slice *slice, const struct pts_lane *lane,
			  struct pts_step *step)
{
	const struct pts_transfer *transfers = slice->transfers.items;
	const int32_t end = step->first_act + step->acts;

	step->wait = PTS_WAIT_NONE;
	step->waited_until = step->enter;
	step->late = nobody;
	for (int32_t i = step->first_act; i < end; i++) {
		const struct pts_act *act = &lane->acts.items[i];

		if (act->kind == PTS_ACT_RECEIVE || act->kind == PTS_ACT_PROBE)
			wait_for(step, transfers[act->index].send, PTS_WAIT_LATE_SENDER);
	}
	for (int32_t i = step->first_act; i < end; i++)
		if (lane->acts.items[i].kind == PTS_ACT_SENT)
			wait_for_receiver(step, &transfers[lane->acts.items[i].index]);
}

struct arrivals {
	struct pts_party last, root, first_but_root;
	bool are_all_known;
};

static struct arrivals arrivals_at(const struct pts_slice *slice, const struct pts_meeting *meeting)
{
	struct arrivals arrivals = { nobody, nobody, nobody, meeting->members >= meeting->size };

	for (int32_t i = meeting->first_member; i < meeting->first_member + meeting->members; i++) {
		const struct pts_party join = slice->members.items[i].join;

		if (!pts_party_is_known(join)) {
			arrivals.are_all_known = false;
			continue;
		}
		if (!pts_party_is_known(arrivals.last) || join.enter > arrivals.last.enter)
			arrivals.last = join;
		if (i == meeting->root)
			arrivals.root = join;
		else if (!pts_party_is_known(arrivals.first_but_root) ||
			 join.enter < arrivals.first_but_root.enter)
			arrivals.first_but_root = join;
	}
	return arrivals;
}

static void mark_member(struct pts_step *step, const struct pts_meeting *meeting,
			const struct arrivals *arrivals, bool is_root)
{
	switch (meeting->pattern) {
	case PTS_PATTERN_BARRIER:
	case PTS_PATTERN_ALL_TO_ALL:
		wait_for(step, arrivals->last,
			 meeting->pattern == PTS_PATTERN_BARRIER ? PTS_WAIT_BARRIER
								 : PTS_WAIT_ALL_TO_ALL);
		step->is_unresolved |= !arrivals->are_all_known;
		break;
	case PTS_PATTERN_FROM_ROOT:
		if (!is_root)
			wait_for(step, arrivals->root, PTS_WAIT_LATE_BROADCAST);
		break;
	case PTS_PATTERN_TO_ROOT:
		if (!is_root || meeting->size == 1)
			break;
		/* A member that is unknown may have been the first. */
		wait_for(step, arrivals->are_all_known ? arrivals->first_but_root : nobody,
			 PTS_WAIT_EARLY_REDUCE);
		break;
	case PTS_PATTERN_PREFIX:
		/* Whom it needs is not recorded, so only the last to come surely did not wait. */
		step->is_unresolved |=
			!arrivals->are_all_known || arrivals->last.enter > step->enter;
		break;
	}
}

static void mark_meeting(struct pts_slice *slice, const struct pts_meeting *meeting)
{
	const struct arrivals arrivals = arrivals_at(slice, meeting);

	for (int32_t i = meeting->first_member; i < meeting->first_member + meeting->members; i++) {
		const struct pts_party leave = slice->members.items[i].leave;

		if (pts_party_is_here(leave))
			mark_member(&slice->lanes.items[leave.lane].steps.items[leave.step],
				    meeting, &arrivals, i == meeting->root);
	}
}

void pts_slice_mark_waits(struct pts_slice *slice)
{
	PTS_EACH(lane, &slice->lanes)
		PTS_EACH(step, &lane->steps)
			mark_messages(slice, lane, step);
	PTS_EACH(meeting, &slice->meetings)
		mark_meeting(slice, meeting);
}
