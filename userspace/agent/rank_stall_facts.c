/* Reads a rank's tables into the facts of a stall. The rank may be changing them, or be damaged. */
#include <sys/param.h>

#include "agent/rank_reader_state.h"
#include "mpi-shim/hash.h"
#include "mpi-shim/state.h"

#define MOST_COMMS_WALKED 65536
#define MOST_MEMBERSHIPS 256
#define WORLD_ID 1
/* Far above the size up to which Open MPI, MPICH and UCX send without waiting. */
#define LARGE_BYTES (1 << 20)

struct survey {
	const struct pts_rank_reader *reader;
	const struct pts_shared_tables tables;
	struct pts_shared_awaited awaited;
	size_t awaited_requests;
	bool is_found[PTS_SHOWN_REQUESTS];
	bool buffers_sends;
	bool misses_operations, misses_totals;
	struct pts_fact blocking_send; /* Its peer is negative if there is none. */
	size_t count;
	struct pts_fact facts[PTS_MAX_STALL_FACTS];
};

/* NULL unless all of it lies in the shared memory. */
static const void *view(const struct survey *survey, uint64_t address, uint64_t count, size_t size)
{
	uint64_t offset = address - survey->tables.base, used = survey->reader->scanned;

	if (!address || offset > used || offset % sizeof(uint64_t) ||
	    count > (used - offset) / size)
		return NULL;
	return (const char *)survey->reader->header + offset;
}

static const struct pts_shared_comm *comm_at(const struct survey *survey, uint64_t address)
{
	return view(survey, address, 1, sizeof(struct pts_shared_comm));
}

static bool add(struct survey *survey, struct pts_fact fact)
{
	if (survey->count == PTS_MAX_STALL_FACTS)
		return false;
	survey->facts[survey->count++] = fact;
	return true;
}

static void add_operation(struct survey *survey, struct pts_fact fact)
{
	survey->misses_operations |= !add(survey, fact);
}

/* Equal in all ranks for functions that match; 0 if there is no telling. */
static int32_t function_at(const struct survey *survey, uint32_t site)
{
	char name[sizeof(((struct pts_shared_site *)0)->function) + 1] = "";

	if (!site || site > survey->reader->sites.count)
		return 0;
	memcpy(name, survey->reader->sites.items[site - 1]->function, sizeof(name) - 1);

	size_t length = strlen(name);

	if (length > 2 && !strcmp(name + length - 2, "_c"))
		name[length - 2] = '\0';
	return strstr(name, "_Start") ? 0 : (int32_t)(pts_hash_text(0, name) >> 33 | 1);
}

static int64_t key_of(const struct pts_shared_comm *comm)
{
	return (int64_t)(comm->key & INT64_MAX);
}

/* Returns the awaited one, or NULL. A handle belongs to the last communicator that had it. */
static const struct pts_shared_comm *add_memberships(struct survey *survey)
{
	const struct pts_shared_comm *comm = comm_at(survey, survey->tables.comms), *awaited = NULL;

	for (int i = 0; comm && i < MOST_COMMS_WALKED; i++, comm = comm_at(survey, comm->earlier)) {
		if (comm->handle == survey->awaited.comm && (!awaited || comm->id > awaited->id))
			awaited = comm;
		if (comm->id && (i < MOST_MEMBERSHIPS || comm->id == WORLD_ID))
			add(survey, (struct pts_fact){
					    .kind = PTS_FACT_MEMBER,
					    .peer = (int32_t)((uint32_t)comm->local_size +
							      (comm->inter ? comm->peers : 0)),
					    .tag = function_at(survey, comm->last_state &
									       PTS_STATE_SITE_MASK),
					    .comm = key_of(comm),
					    .count = (int64_t)comm->collectives });
	}
	return awaited;
}

static void add_arguments(struct survey *survey, const struct pts_shared_comm *comm, uint64_t state,
			  enum pts_awaits awaits)
{
	const struct pts_shared_awaited *awaited = &survey->awaited;
	struct pts_fact fact = { PTS_FACT_RECEIVE, PTS_FACT_AWAITED,
				 (int32_t)(state >> PTS_STATE_PEER_SHIFT), awaited->tag,
				 key_of(comm) };

	if (awaits == PTS_AWAITS_COLLECTIVE) {
		fact.kind = comm->inter ? PTS_FACT_OTHER : PTS_FACT_COLLECTIVE;
		fact.peer = PTS_PEER_NONE;
		fact.tag = function_at(survey, state & PTS_STATE_SITE_MASK);
		fact.count = (int64_t)(comm->collectives + 1);
	}
	if (awaits != PTS_AWAITS_SEND &&
	    (awaits != PTS_AWAITS_EXCHANGE || fact.peer != PTS_PEER_NONE))
		add_operation(survey, fact);
	if (awaits == PTS_AWAITS_EXCHANGE) {
		fact.peer = awaited->send_peer;
		fact.tag = awaited->send_tag;
	}
	if ((awaits == PTS_AWAITS_SEND || awaits == PTS_AWAITS_EXCHANGE) &&
	    fact.peer != PTS_PEER_NONE) {
		fact.kind = PTS_FACT_SEND;
		add_operation(survey, fact);
		survey->blocking_send = fact;
	}
}

/* The shim counts a blocking collective only when it returns. */
static void count_as_entered(struct survey *survey, const struct pts_fact *collective)
{
	for (struct pts_fact *fact = survey->facts; fact < collective; fact++) {
		if (fact->kind != PTS_FACT_MEMBER || fact->comm != collective->comm)
			continue;
		/* The one before it still tells whether the members agreed. */
		add(survey, (struct pts_fact){ PTS_FACT_COLLECTIVE, 0, PTS_PEER_NONE, fact->tag,
					       fact->comm, fact->count });
		fact->count = collective->count;
		fact->tag = collective->tag;
	}
}

static bool is_awaited(struct survey *survey, uint64_t handle)
{
	bool found = false;

	for (size_t i = 0; i < survey->awaited_requests; i++)
		if (survey->awaited.requests[i] == handle)
			found = survey->is_found[i] = true;
	return found;
}

static void add_request(struct survey *survey, const struct pts_shared_request *request,
			bool awaited)
{
	const struct pts_shared_comm *comm = comm_at(survey, request->comm);
	struct pts_fact fact = { PTS_FACT_OTHER, awaited ? PTS_FACT_AWAITED : 0, request->peer,
				 request->tag, comm ? key_of(comm) : 0 };

	if (!(request->flags & PTS_SHARED_REQUEST_ACTIVE) || request->op == PTS_OP_NONE)
		return;
	if (request->op == PTS_OP_SEND || request->op == PTS_OP_POST) {
		survey->misses_operations |= !comm;
		fact.kind = request->op == PTS_OP_SEND ? PTS_FACT_SEND : PTS_FACT_RECEIVE;
		if (fact.kind == PTS_FACT_SEND && request->bytes >= LARGE_BYTES &&
		    !survey->buffers_sends)
			fact.flags |= PTS_FACT_LARGE;
	} else if (request->op == PTS_OP_COLLECTIVE && comm && !comm->inter &&
		   !(request->flags & PTS_SHARED_REQUEST_PERSISTENT)) {
		fact.kind = PTS_FACT_COLLECTIVE;
		fact.tag = 0;
		fact.count = (int64_t)request->turn;
	}
	add_operation(survey, fact);
}

static void add_circle(struct survey *survey, struct pts_shared_slot slot)
{
	bool awaited = is_awaited(survey, slot.handle);
	uint64_t at = slot.request;

	for (int steps = 0; !steps || at != slot.request; steps++) {
		const struct pts_shared_request *request = view(survey, at, 1, sizeof(*request));

		if (!request || steps > PTS_MAX_STALL_FACTS) {
			survey->misses_operations = true;
			return;
		}
		add_request(survey, request, awaited);
		at = request->older;
	}
}

static void add_requests(struct survey *survey, bool has_more)
{
	const struct pts_shared_slot *slots =
		view(survey, survey->tables.slots, survey->tables.slot_count, sizeof(*slots));

	survey->misses_operations |= !slots && survey->tables.slots;
	for (size_t i = 0; slots && i < survey->tables.slot_count && !survey->misses_operations;
	     i++)
		if (slots[i].request)
			add_circle(survey, slots[i]);
	for (size_t i = 0; i < survey->awaited_requests; i++)
		has_more |= !survey->is_found[i] &&
			    survey->awaited.requests[i] != survey->tables.null_request;
	if (has_more)
		add_operation(survey, (struct pts_fact){ PTS_FACT_OTHER, PTS_FACT_AWAITED });
}

static void add_total(struct survey *survey, enum pts_fact_kind kind, int peer,
		      struct pts_shared_flow flow)
{
	const struct pts_fact *send = &survey->blocking_send;

	if (kind == PTS_FACT_SENT && peer == send->peer) {
		flow.messages++;
		flow.hash_sum += pts_channel_hash(send->comm, send->tag);
	}
	if (flow.messages && !add(survey, (struct pts_fact){ kind, 0, peer, (int32_t)flow.hash_sum,
							     0, (int64_t)flow.messages }))
		survey->misses_totals = true;
}

static void add_totals(struct survey *survey)
{
	int peers = survey->reader->world_size;
	const struct pts_shared_flows *flows =
		view(survey, survey->tables.flows, peers, sizeof(*flows));

	survey->misses_totals = !flows;
	for (int peer = 0; peer < peers && !survey->misses_totals; peer++) {
		add_total(survey, PTS_FACT_SENT, peer, flows[peer].sent);
		add_total(survey, PTS_FACT_RECEIVED, peer, flows[peer].received);
	}
}

static bool buffers_sends(const struct pts_rank_reader *reader)
{
	for (size_t i = 0; i < reader->sites.count; i++) {
		const char *name = reader->sites.items[i]->function;

		if (!strncmp(name, "MPI_Buffer_attach", strlen("MPI_Buffer_attach")))
			return true;
	}
	return false;
}

static void take_survey(struct survey *survey, const struct pts_shared_thread *waiter)
{
	uint64_t state = waiter ? PTS_ACQUIRE(waiter->state) : 0;
	uint32_t site = state & PTS_STATE_SITE_MASK;
	enum pts_awaits awaits = site && site <= survey->reader->sites.count
					 ? survey->reader->sites.items[site - 1]->awaits
					 : PTS_AWAITS_UNKNOWN;
	size_t requests = awaits == PTS_AWAITS_ONE;

	if (waiter)
		survey->awaited = waiter->awaited;
	if (awaits == PTS_AWAITS_ALL || awaits == PTS_AWAITS_ANY)
		requests = MAX(survey->awaited.count, 0);
	survey->awaited_requests = MIN(requests, PTS_SHOWN_REQUESTS);
	survey->buffers_sends = buffers_sends(survey->reader);

	const struct pts_shared_comm *comm = add_memberships(survey);

	if (awaits >= PTS_AWAITS_SEND && awaits <= PTS_AWAITS_COLLECTIVE) {
		survey->misses_operations = !comm;
		if (comm)
			add_arguments(survey, comm, state, awaits);
		if (comm && awaits == PTS_AWAITS_COLLECTIVE)
			count_as_entered(survey, &survey->facts[survey->count - 1]);
	}
	add_requests(survey, requests > PTS_SHOWN_REQUESTS);
	add_totals(survey);
}

void pts_rank_reader_add_facts(const struct pts_rank_reader *reader,
			       const struct pts_shared_thread *waiter, struct pts_stall **stall)
{
	struct survey survey = { reader, reader->header->tables,
				 .blocking_send.peer = PTS_PEER_NONE };

	take_survey(&survey, waiter);

	/* A rank without facts is never taken for stuck. */
	bool is_sound = !survey.misses_operations && !survey.tables.incomplete &&
			!PTS_LOAD(reader->header->exhausted);
	size_t count = is_sound ? survey.count : 0;
	struct pts_stall *grown = realloc(*stall, pts_stall_size(count));

	if (!grown)
		return;
	memcpy(grown->facts, survey.facts, count * sizeof(*survey.facts));
	grown->fact_count = count;
	grown->flags &= ~PTS_STALL_PARTIAL;
	if (!is_sound || survey.misses_totals)
		grown->flags |= PTS_STALL_PARTIAL;
	*stall = grown;
}
