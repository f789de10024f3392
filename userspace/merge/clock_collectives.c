/*
 * Collectives as evidence of clocks. The first rank read of each communicator is its hub. Some of
 * the hub's calls are kept, and each other member is compared with those alone.
 */
#include "merge/clock_graph.h"
#include "merge/events.h"
#include "merge/visit.h"

/* A hub keeps its first calls, and then a few in a row from each slot of the run. */
#define FIRST_CALLS 256
#define SLOTS 1024
#define CALLS_PER_SLOT 8
#define MAX_KEPT_CALLS (1 << 18)

/* Numbers are those of pts_event.collective; 0 marks that it has a hub. */
struct call_key {
	int64_t world, comm_key, number;
};

struct call {
	int clock;
	int64_t entry_ns, exit_ns;
};

struct comm {
	struct call_key last;
	bool is_hub;
	int64_t calls, slot, calls_in_slot;
};

struct member {
	struct pts_clock_graph *graph;
	struct pts_table *calls;
	const struct pts_rank *rank;
	struct pts_table comms; /* By id. */
};

/* In these, what each member gets depends on every other. Without data they may return at once. */
static bool synchronizes(const struct pts_event *event)
{
	static const char *const with_data[] = { "MPI_Allreduce", "MPI_Allgather", "MPI_Alltoall",
						 "MPI_Reduce_scatter_block" };
	const struct pts_site *site = pts_rank_site(event->rank, event->row->site);

	if (!site)
		return false;
	for (size_t i = 0; i < PTS_COUNT(with_data); i++) {
		size_t length = strlen(with_data[i]);

		if (!strncmp(site->function, with_data[i], length) &&
		    (!site->function[length] || !strcmp(site->function + length, "_c")))
			return event->row->bytes > 0;
	}
	return !strcmp(site->function, "MPI_Barrier");
}

static int on_comm(void *context, const void *data, struct pts_err *err)
{
	struct member *member = context;
	const struct pts_comm_row *row = data;

	/* On an inter-communicator, a member waits only for the other group. */
	if (row->inter || row->size < 2)
		return 0;

	struct comm *comm =
		pts_table_obtain(&member->comms, &row->id, sizeof(row->id), sizeof(*comm), NULL);

	if (!comm)
		return pts_fail_memory(err);
	comm->last = (struct call_key){ member->rank->world_key, row->key };
	return 0;
}

static bool has_room(const struct member *member)
{
	return pts_table_count(member->calls) < MAX_KEPT_CALLS;
}

static bool keep_call(struct member *member, struct comm *comm, struct call call)
{
	const struct pts_rank *rank = member->rank;
	int64_t slot = call.entry_ns / ((rank->end_ns - rank->start_ns) / SLOTS + 1);

	comm->calls_in_slot = slot == comm->slot ? comm->calls_in_slot + 1 : 1;
	comm->slot = slot;
	if ((++comm->calls > FIRST_CALLS && comm->calls_in_slot > CALLS_PER_SLOT) ||
	    !has_room(member))
		return true;

	struct call *kept = pts_table_obtain(member->calls, &comm->last, sizeof(comm->last),
					     sizeof(*kept), NULL);

	if (kept)
		*kept = call;
	return kept;
}

static bool compare_call(struct member *member, const struct comm *comm, struct call call)
{
	struct call *hub = pts_table_find(member->calls, &comm->last, sizeof(comm->last));

	if (!hub)
		return true;
	if (hub->clock == call.clock) {
		hub->entry_ns = pts_max(hub->entry_ns, call.entry_ns);
		hub->exit_ns = pts_min(hub->exit_ns, call.exit_ns);
	}
	return pts_clock_graph_add(member->graph, hub->clock, hub->entry_ns, call.clock,
				   call.exit_ns) &&
	       pts_clock_graph_add(member->graph, call.clock, call.entry_ns, hub->clock,
				   hub->exit_ns);
}

static bool take_call(struct member *member, const struct pts_event *event)
{
	const struct call call = { member->rank->node->clock, event->start_ns, event->end_ns };
	struct comm *comm = pts_table_find(&member->comms, &event->row->comm, sizeof(int64_t));

	if (!comm || event->row->flags & PTS_EVENT_UNFINISHED || !synchronizes(event))
		return true;
	if (!comm->last.number && has_room(member) &&
	    !pts_table_obtain(member->calls, &comm->last, sizeof(comm->last), 1, &comm->is_hub))
		return false;
	comm->last.number = event->collective;
	return comm->is_hub ? keep_call(member, comm, call) : compare_call(member, comm, call);
}

static int read_member(struct member *member, const struct pts_model *model, struct pts_err *err)
{
	const struct pts_rank *rank = member->rank;
	PTS_AUTO(events) struct pts_events *events = NULL;
	const struct pts_event *event;
	int rc = pts_visit(rank->node->log, pts_stream_of(PTS_KIND_COMM, rank->processes.items[0]),
			   on_comm, member, err);

	rc = rc ?: pts_events_open(model, rank, &events, err);
	if (rc)
		return rc;
	while ((rc = pts_events_next(events, &event, err)) > 0)
		if (event->collective && !take_call(member, event))
			return pts_fail_memory(err);
	return rc;
}

int pts_clock_graph_add_collectives(struct pts_clock_graph *graph, const struct pts_model *model,
				    struct pts_err *err)
{
	struct pts_table calls = { 0 };
	int rc = 0;

	PTS_EACH(rank, &model->ranks) {
		struct member member = { graph, &calls, rank };

		if (!rc && rank->is_mpi)
			rc = read_member(&member, model, err);
		pts_table_clear(&member.comms);
	}
	pts_table_clear(&calls);
	return rc;
}
