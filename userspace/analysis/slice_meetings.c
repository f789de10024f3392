/* The ledger's collectives: the n-th on a communicator is the same operation in all members. */
#include "analysis/slice_ledger.h"

/* How many cuts a collective waits for a member that has not come. */
#define PATIENCE 2

/* Its number is 0 if a gap has left that unknown. */
static struct pts_gathering_key key_of(const struct pts_deed *deed, struct pts_known_comm *comm)
{
	const struct pts_event *event = deed->event;
	struct pts_gathering_key key = { comm->row.inter ? 0 : event->rank->world_key,
					 comm->row.key, event->collective };

	/* Each rank has a communicator of itself, whose key need not differ from another's. */
	if (comm->row.size == 1)
		key.world = ~(int64_t)event->rank->rank;
	/* No anchor counts reads and writes. */
	if (event->row->op != PTS_OP_COLLECTIVE) {
		key.joint_io = 1;
		key.number = deed->rank->has_gaps ? 0 : ++comm->joint_io;
	}
	return key;
}

static struct pts_meeting start_meeting(const struct pts_deed *deed,
					const struct pts_comm_row *comm)
{
	/* On an inter-communicator a member waits for the other group, which the log does not list.
	 */
	return (struct pts_meeting){
		.pattern = comm->inter ? PTS_PATTERN_PREFIX : deed->role.pattern,
		.function = deed->role.site->function,
		.size = (int32_t)pts_clamp(comm->size, 1, INT32_MAX),
		.root = PTS_NOWHERE,
		.is_global = !comm->inter && comm->size == deed->event->rank->world_size,
	};
}

static bool add_member(struct pts_ledger *ledger, const struct pts_deed *deed,
		       struct pts_gathering *gathering)
{
	const struct pts_event_row *row = deed->event->row;
	const struct pts_party party = deed->track->latest;
	struct pts_entry entry = { gathering, (int32_t)gathering->members.count, PTS_ACT_JOIN };
	struct pts_member *member = PTS_PUSH(&gathering->members);

	if (!member)
		return false;
	*member = (struct pts_member){ party, row->request ? PTS_NOBODY : party };
	if (row->op == PTS_OP_COLLECTIVE) {
		member->bytes_out = pts_duration(row->bytes);
		member->bytes_in = pts_duration(row->bytes_in);
		if (row->peer == deed->event->rank->world_rank)
			gathering->meeting.root = entry.index;
	}
	if (!pts_ledger_enter(ledger, deed->track, entry))
		return false;
	entry.kind = PTS_ACT_LEAVE;
	return row->request ? pts_ledger_open_request(ledger, deed, entry)
			    : pts_ledger_enter(ledger, deed->track, entry);
}

bool pts_ledger_join(struct pts_ledger *ledger, const struct pts_deed *deed)
{
	struct pts_known_comm *comm =
		pts_table_find(&deed->rank->comms, &deed->event->row->comm, sizeof(int64_t));
	const struct pts_gathering_key key =
		comm ? key_of(deed, comm) : (struct pts_gathering_key){ 0 };
	bool is_new;

	if (!key.number) {
		pts_track_last_call(deed->track)->is_unresolved = true;
		return true;
	}
	struct pts_gathering *gathering = pts_table_obtain(&ledger->gatherings, &key, sizeof(key),
							   sizeof(*gathering), &is_new);

	if (!gathering)
		return false;
	if (is_new) {
		gathering->meeting = start_meeting(deed, &comm->row);
		gathering->cut = ledger->cuts;
	}
	return add_member(ledger, deed, gathering);
}

void pts_ledger_sweep(struct pts_ledger *ledger)
{
	PTS_TABLE_EACH(struct pts_gathering, gathering, &ledger->gatherings) {
		bool is_full = gathering->members.count >= (size_t)gathering->meeting.size;

		if (gathering->users || (!is_full && ledger->cuts - gathering->cut < PATIENCE))
			continue;
		free(gathering->members.items);
		pts_table_remove(&ledger->gatherings, gathering);
	}
}
