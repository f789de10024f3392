#include "analysis/slice_ledger.h"

#include "analysis/slice_accesses.h"

#include "merge/visit.h"

/* Sites count from 1, so only a damaged log has higher ones. */
#define MOST_ROLES (1 << 16)

static struct pts_caller *rank_of(const struct pts_ledger *ledger, const struct pts_rank *rank)
{
	return &ledger->ranks.items[rank - ledger->model->ranks.items];
}

static int32_t add_track(struct pts_ledger *ledger, const struct pts_rank *rank, int64_t tid)
{
	struct pts_track *track = PTS_PUSH(&ledger->tracks);

	if (!track)
		return PTS_NOWHERE;
	*track = (struct pts_track){ rank, tid, (int32_t)ledger->tracks.count - 1,
				     .latest = PTS_NOBODY, .read_until = rank->start_ns };
	return track->lane;
}

static bool add_other_tracks(struct pts_ledger *ledger, const struct pts_rank *rank)
{
	const struct pts_stream *streams;
	size_t count = pts_log_streams_of(rank->node->log, PTS_KIND_EVENT, rank->processes.items[0],
					  &streams);

	for (size_t i = 0; i < count; i++) {
		const int64_t key[] = { rank->rank, streams[i].tid };

		if (streams[i].tid == rank->main_tid)
			continue;
		int32_t *lane = pts_table_obtain(&ledger->other_lanes, key, sizeof(key),
						 sizeof(*lane), NULL);

		if (!lane)
			return false;
		*lane = add_track(ledger, rank, streams[i].tid);
		if (*lane == PTS_NOWHERE)
			return false;
	}
	return true;
}

static int on_comm(void *context, const void *data, struct pts_err *err)
{
	const struct pts_comm_row *row = data;
	struct pts_known_comm *comm =
		pts_table_obtain(context, &row->id, sizeof(row->id), sizeof(*comm), NULL);

	if (!comm)
		return pts_fail_memory(err);
	comm->row = *row;
	return 0;
}

static int add_rank(struct pts_ledger *ledger, const struct pts_rank *rank, struct pts_err *err)
{
	struct pts_caller *own = PTS_PUSH(&ledger->ranks);

	if (!own)
		return pts_fail_memory(err);
	if (!rank->is_mpi)
		return 0;
	own->main_lane = add_track(ledger, rank, rank->main_tid);
	if (own->main_lane == PTS_NOWHERE)
		return pts_fail_memory(err);
	return pts_visit(rank->node->log, pts_stream_of(PTS_KIND_COMM, rank->processes.items[0]),
			 on_comm, &own->comms, err);
}

int pts_ledger_open(struct pts_ledger *ledger, const struct pts_model *model, struct pts_err *err)
{
	int rc = PTS_PUSH(&ledger->passages) ? 0 : pts_fail_memory(err);

	ledger->model = model;
	PTS_EACH(rank, &model->ranks)
		rc = rc ?: add_rank(ledger, rank, err);
	PTS_EACH(rank, &model->ranks)
		if (!rc && rank->is_mpi && !add_other_tracks(ledger, rank))
			rc = pts_fail_memory(err);
	return rc;
}

void pts_ledger_clear(struct pts_ledger *ledger)
{
	PTS_EACH(rank, &ledger->ranks) {
		free(rank->roles.items);
		pts_table_clear(&rank->comms);
		pts_table_clear(&rank->requests);
		pts_table_clear(&rank->probes);
	}
	PTS_EACH(track, &ledger->tracks) {
		free(track->calls.items);
		free(track->entries.items);
	}
	PTS_TABLE_EACH(struct pts_gathering, gathering, &ledger->gatherings)
		free(gathering->members.items);
	pts_table_clear(&ledger->gatherings);
	pts_table_clear(&ledger->other_lanes);
	free(ledger->ranks.items);
	free(ledger->tracks.items);
	free(ledger->passages.items);
	free(ledger->accesses.items);
}

static void hold(struct pts_ledger *ledger, struct pts_entry entry)
{
	if (entry.gathering)
		entry.gathering->users++;
	else
		ledger->passages.items[entry.index].users++;
}

void pts_ledger_release(struct pts_ledger *ledger, struct pts_entry entry)
{
	if (entry.gathering)
		entry.gathering->users--;
	else
		pts_ledger_release_passage(ledger, entry.index);
}

bool pts_ledger_enter(struct pts_ledger *ledger, struct pts_track *track, struct pts_entry entry)
{
	struct pts_entry *slot = pts_queue_push(&track->entries, sizeof(*slot));

	if (!slot)
		return false;
	*slot = entry;
	hold(ledger, entry);
	pts_track_last_call(track)->entries++;
	return true;
}

static struct pts_open_request *recent_request(struct pts_caller *rank, int64_t number)
{
	return &rank->recent[(uint64_t)number % PTS_RECENT_REQUESTS];
}

bool pts_ledger_open_request(struct pts_ledger *ledger, const struct pts_deed *deed,
			     struct pts_entry entry)
{
	const int64_t number = deed->event->row->request;
	struct pts_open_request *slot = recent_request(deed->rank, number);

	if (!number)
		return true;
	if (slot->number)
		slot = pts_table_obtain(&deed->rank->requests, &number, sizeof(number),
					sizeof(*slot), NULL);
	if (!slot)
		return false;
	hold(ledger, entry);
	if (slot->number)
		pts_ledger_release(ledger, slot->entry);
	*slot = (struct pts_open_request){ number, entry };
	return true;
}

static struct pts_open_request *find_request(struct pts_caller *rank, int64_t number)
{
	struct pts_open_request *recent = recent_request(rank, number);

	if (!number)
		return NULL;
	return recent->number == number ? recent
					: pts_table_find(&rank->requests, &number, sizeof(number));
}

static void close_request(struct pts_ledger *ledger, struct pts_caller *rank,
			  struct pts_open_request *request)
{
	pts_ledger_release(ledger, request->entry);
	if (request == recent_request(rank, request->number))
		request->number = 0;
	else
		pts_table_remove(&rank->requests, request);
}

static bool complete(struct pts_ledger *ledger, const struct pts_deed *deed, struct pts_entry open)
{
	if (open.gathering)
		open.gathering->members.items[open.index].leave = deed->track->latest;
	else
		pts_ledger_passage(ledger, open.index)->transfer.sent = deed->track->latest;
	return pts_ledger_enter(ledger, deed->track, open);
}

static bool end_request(struct pts_ledger *ledger, const struct pts_deed *deed, int64_t *token)
{
	const struct pts_event_row *row = deed->event->row;
	struct pts_open_request *request = find_request(deed->rank, row->request);
	const struct pts_entry *open = request ? &request->entry : NULL;
	bool is_receive = open && open->kind == PTS_ACT_RECEIVE, done = true;

	if (row->op == PTS_OP_RECEIVE)
		done = pts_ledger_receive(ledger, deed, is_receive ? open : NULL, token);
	else if (row->op == PTS_OP_DONE && open && !is_receive)
		done = complete(ledger, deed, *open);
	else if (row->op == PTS_OP_CANCELLED && open && !open->gathering)
		pts_ledger_cancel(ledger, open->index);
	else if (row->op == PTS_OP_DONE && deed->rank->has_gaps)
		pts_track_last_call(deed->track)->is_unresolved = true;
	if (request)
		close_request(ledger, deed->rank, request);
	return done;
}

static bool add_deed(struct pts_ledger *ledger, const struct pts_deed *deed, int64_t *token)
{
	switch (deed->event->row->op) {
	case PTS_OP_SEND:
		return pts_ledger_send(ledger, deed, token);
	case PTS_OP_POST:
		return pts_ledger_post(ledger, deed, token);
	case PTS_OP_RECEIVE:
	case PTS_OP_DONE:
	case PTS_OP_CANCELLED:
	case PTS_OP_ABANDONED:
		return end_request(ledger, deed, token);
	case PTS_OP_COLLECTIVE:
		return deed->role.traits & PTS_TRAIT_LOCAL || pts_ledger_join(ledger, deed);
	case PTS_OP_PUT:
	case PTS_OP_GET:
		return pts_ledger_access(ledger, deed);
	case PTS_OP_READ:
	case PTS_OP_WRITE:
		return !(deed->role.traits & PTS_TRAIT_JOINT_IO) || pts_ledger_join(ledger, deed);
	case PTS_OP_NONE:
		return !(deed->role.traits & PTS_TRAIT_PROBES) || pts_ledger_probe(ledger, deed);
	default:
		return true;
	}
}

/* The missing rows may have ended any request. */
static void take_gap(struct pts_ledger *ledger, struct pts_caller *rank)
{
	rank->has_gaps = true;
	PTS_TABLE_EACH(struct pts_open_request, request, &rank->requests)
		close_request(ledger, rank, request);
	for (size_t i = 0; i < PTS_RECENT_REQUESTS; i++)
		if (rank->recent[i].number)
			close_request(ledger, rank, &rank->recent[i]);
	PTS_TABLE_EACH(struct pts_sighting, seen, &rank->probes)
		pts_ledger_release_passage(ledger, seen->passage);
	pts_table_clear(&rank->probes);
}

/* The role has no site if the log lacks it. */
static bool find_role(struct pts_deed *deed)
{
	const int64_t id = deed->event->row->site;
	__auto_type roles = &deed->rank->roles;

	if ((uint64_t)id < roles->count && roles->items[id].site) {
		deed->role = roles->items[id];
		return true;
	}
	const struct pts_site *site = pts_rank_site(deed->event->rank, id);

	if (site)
		deed->role = pts_role_of(site);
	if (!site || (uint64_t)id >= MOST_ROLES)
		return true;
	if ((size_t)id >= roles->count && !PTS_EXTEND(roles, id + 1 - roles->count))
		return false;
	roles->items[id] = deed->role;
	return true;
}

static bool is_step(const struct pts_deed *deed)
{
	const struct pts_event *event = deed->event;
	const struct pts_rank *rank = event->rank;

	return deed->role.site && !(deed->role.traits & PTS_TRAIT_FINALIZES) &&
	       (event->start_ns >= rank->start_ns || event->end_ns > rank->start_ns) &&
	       (event->start_ns < rank->end_ns || event->end_ns <= rank->end_ns);
}

/* Any call ends a run of failed polls in the log, but only these can be what the loop was for. */
static bool may_end_polls(const struct pts_deed *deed)
{
	const struct pts_event_row *row = deed->event->row;

	if (deed->role.traits & PTS_TRAIT_POLLS)
		return row->op != PTS_OP_POLLS;
	return row->request && (row->op == PTS_OP_RECEIVE || row->op == PTS_OP_DONE);
}

/* A call from which MPI called back comes after those inside it, and keeps the time after them. */
static bool add_call(struct pts_ledger *ledger, const struct pts_deed *deed)
{
	const struct pts_event *event = deed->event;
	struct pts_track *track = deed->track;
	const int64_t end_ns = pts_max(event->rank->end_ns, track->read_until);
	const int64_t enter = pts_clamp(event->start_ns, track->read_until, end_ns);
	const bool is_polls = event->row->op == PTS_OP_POLLS;
	const bool ends_polls =
		track->is_polling && !pts_queue_empty(&track->calls) && may_end_polls(deed);

	if (!ends_polls) {
		struct pts_read_call *fresh = pts_queue_push(&track->calls, sizeof(*fresh));

		if (!fresh)
			return false;
		*fresh = (struct pts_read_call){ enter,
						 .polls = is_polls ? pts_max(event->row->bytes, 1)
								   : 0 };
		ledger->calls++;
	}
	struct pts_read_call *call = pts_track_last_call(track);

	call->exit = track->read_until = pts_clamp(event->end_ns, enter, end_ns);
	if (is_polls)
		call->polled_until = call->exit;
	call->site = deed->role.site;
	call->is_unresolved = event->row->flags & PTS_EVENT_UNFINISHED;
	track->is_polling = is_polls;
	track->has_polled |= is_polls;
	track->latest =
		(struct pts_party){ track->lane, (int32_t)(track->calls.end - 1), call->enter };
	return true;
}

static struct pts_track *track_of(const struct pts_ledger *ledger, const struct pts_deed *deed)
{
	const struct pts_event *event = deed->event;
	const int64_t key[] = { event->rank->rank, event->tid };
	const int32_t *lane = event->tid == event->rank->main_tid
				      ? &deed->rank->main_lane
				      : pts_table_find(&ledger->other_lanes, key, sizeof(key));

	return lane ? &ledger->tracks.items[*lane] : NULL;
}

bool pts_ledger_add(struct pts_ledger *ledger, const struct pts_event *event, int64_t *token)
{
	struct pts_deed deed = { event, rank_of(ledger, event->rank) };

	*token = 0;
	deed.track = track_of(ledger, &deed);
	if (!deed.track || pts_event_is_note(event->row))
		return true;
	if (event->row->op == PTS_OP_GAP) {
		take_gap(ledger, deed.rank);
		deed.track->is_polling = false;
		deed.track->latest = PTS_NOBODY;
		return true;
	}
	if (!find_role(&deed))
		return false;
	if (pts_event_starts_call(event->row)) {
		deed.track->latest = PTS_NOBODY;
		if (is_step(&deed) && !add_call(ledger, &deed))
			return false;
	}
	if (!pts_party_is_known(deed.track->latest) || pts_queue_empty(&deed.track->calls) ||
	    !deed.role.site)
		return true;
	return add_deed(ledger, &deed, token);
}
