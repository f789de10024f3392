/* Every doubt counts as a way to go on, so what is left can never. */
#include "analysis/deadlock.h"

#include <sys/param.h>

#include "analysis/deadlock_cast.h"
#include "analysis/deadlock_graph.h"
#include "analysis/deadlock_mail.h"
#include "recording/records.h"

/* One awaited fact of a rank. */
struct need {
	size_t rank;
	const struct pts_fact *fact;
	enum pts_hold_reason reason; /* PTS_HOLD_NONE if it is settled already. */
	size_t vertex;		     /* What would settle it. */
	size_t peer;
	struct pts_stall_party *party; /* In place of peer. */
	bool is_certain;	       /* Else the library may have settled it unseen. */
};

struct judge {
	const struct pts_stall *const *stalls;
	size_t count;
	struct pts_stall_cast cast;
	struct pts_need_graph graph;
	bool *has_mail; /* For each rank: some may match its receive from any source. */
	PTS_ARRAY(struct need) needs;
	struct pts_deadlock *verdict;
};

static size_t vertex_of(size_t rank)
{
	return rank == PTS_NOBODY ? PTS_FREE_VERTEX : rank + 1;
}

static bool has_left(const struct pts_stall *stall)
{
	return stall->kind == PTS_STALL_FINALIZED || stall->kind == PTS_STALL_EXITED;
}

static bool is_waiting(const struct pts_stall *stall)
{
	return stall->kind == PTS_STALL_ALL || stall->kind == PTS_STALL_ANY;
}

static bool stands_still(const struct pts_stall *stall)
{
	return (is_waiting(stall) || has_left(stall)) && !(stall->flags & PTS_STALL_HAS_THREADS) &&
	       stall->still_ns >= PTS_DEADLOCK_PATIENCE_NS && stall->fact_count;
}

static void add_awaited(struct judge *judge, size_t rank)
{
	size_t *slot = PTS_PUSH(&judge->verdict->awaited);

	if (slot)
		*slot = rank;
	judge->graph.lacks_memory |= !slot;
}

static void look_for_mail(struct judge *judge, const struct pts_stall *from, size_t receiver)
{
	const struct pts_stall *to = judge->stalls[receiver];

	for (size_t i = 0; i < to->fact_count && !judge->has_mail[receiver]; i++) {
		const struct pts_fact *receive = &to->facts[i];

		if (receive->kind != PTS_FACT_RECEIVE || receive->peer != PTS_PEER_ANY ||
		    !(receive->flags & PTS_FACT_AWAITED))
			continue;
		const struct pts_mail mail = pts_mail_between(from, to);

		judge->has_mail[receiver] = pts_mail_may_match(&mail, receive);
	}
}

static void deliver_mail(struct judge *judge, const struct pts_stall *from)
{
	for (size_t i = 0; i < from->fact_count; i++) {
		if (from->facts[i].kind != PTS_FACT_SENT)
			continue;
		size_t receiver = pts_stall_cast_rank(&judge->cast, from, from->facts[i].peer);

		if (receiver != PTS_NOBODY)
			look_for_mail(judge, from, receiver);
	}
}

/* Of those who are behind, only the hindmost are taken: all waiters can share them. */
static void need_party(struct judge *judge, struct need *need, struct pts_stall_comm *comm,
		       bool of_laggards)
{
	struct pts_stall_party *party = of_laggards ? &comm->laggards : &comm->everyone;

	if (!party->vertex) {
		party->vertex = pts_need_graph_add(&judge->graph, of_laggards);
		party->first = judge->verdict->awaited.count;
		PTS_EACH(member, &comm->members) {
			if (of_laggards && member->fact->count != comm->fewest_entered)
				continue;
			pts_need_graph_link(&judge->graph, party->vertex, vertex_of(member->rank));
			add_awaited(judge, member->rank);
		}
		party->count = judge->verdict->awaited.count - party->first;
	}
	need->party = party;
	need->vertex = party->vertex;
}

static void weigh_any_source(struct judge *judge, struct need *need)
{
	struct pts_stall_comm *comm =
		pts_stall_cast_comm(&judge->cast, judge->stalls[need->rank], need->fact->comm);

	if (judge->has_mail[need->rank])
		return;
	need->reason = PTS_HOLD_ANY_SOURCE;
	if (comm && comm->is_whole)
		need_party(judge, need, comm, false);
}

static void weigh_receive(struct judge *judge, struct need *need)
{
	const struct pts_stall *stall = judge->stalls[need->rank];
	const struct pts_mail mail = pts_mail_between(judge->stalls[need->peer], stall);

	if (pts_mail_may_match(&mail, need->fact) &&
	    !(stall->kind == PTS_STALL_ALL && pts_mail_falls_short(&mail)))
		return;
	need->reason = PTS_HOLD_NO_SEND;
	need->vertex = vertex_of(need->peer);
}

static void weigh_send(struct judge *judge, struct need *need)
{
	const struct pts_mail mail =
		pts_mail_between(judge->stalls[need->rank], judge->stalls[need->peer]);

	if (!mail.count) {
		need->reason = PTS_HOLD_NONE;
	} else if (!pts_mail_is_expected(&mail, need->fact)) {
		need->reason = PTS_HOLD_NO_RECEIVE;
		need->vertex = vertex_of(need->peer);
		/* With other mail about, this very message may have been received. */
		need->is_certain = need->fact->flags & PTS_FACT_LARGE && mail.count == 1 &&
				   pts_mail_may_match(&mail, need->fact);
	}
}

static void weigh_collective(struct judge *judge, struct need *need)
{
	const struct pts_stall *stall = judge->stalls[need->rank];
	struct pts_stall_comm *comm = pts_stall_cast_comm(&judge->cast, stall, need->fact->comm);

	need->peer = pts_stall_cast_dissenter(&judge->cast, stall, need->fact);
	if (need->peer != PTS_NOBODY) {
		need->reason = PTS_HOLD_OTHER_COLLECTIVE;
		need->vertex = vertex_of(need->peer);
	} else if (comm && comm->fewest_entered < need->fact->count) {
		need->reason = PTS_HOLD_NOT_ENTERED;
		need_party(judge, need, comm, true);
	}
}

static struct need weigh(struct judge *judge, size_t rank, const struct pts_fact *fact)
{
	struct need need = {
		rank, fact, PTS_HOLD_UNDER_WAY, PTS_FREE_VERTEX, PTS_NOBODY, NULL, true
	};

	if (fact->kind == PTS_FACT_COLLECTIVE) {
		weigh_collective(judge, &need);
	} else if (fact->kind == PTS_FACT_RECEIVE && fact->peer == PTS_PEER_ANY) {
		weigh_any_source(judge, &need);
	} else if (fact->kind == PTS_FACT_RECEIVE || fact->kind == PTS_FACT_SEND) {
		need.peer = pts_stall_cast_rank(&judge->cast, judge->stalls[rank], fact->peer);
		if (need.peer != PTS_NOBODY)
			(fact->kind == PTS_FACT_SEND ? weigh_send : weigh_receive)(judge, &need);
	}
	return need;
}

/*
 * A call that has not ended has some need left, whichever it is, and goes on only if one of them
 * can be met. If it wants all, it also goes on only if each that is certainly left can.
 */
static void add_needs(struct judge *judge, size_t rank)
{
	const struct pts_stall *stall = judge->stalls[rank];
	struct pts_need_graph *graph = &judge->graph;
	size_t self = pts_need_graph_add(graph, true), some = pts_need_graph_add(graph, false);
	size_t open = 0;
	bool can_end = false;

	for (size_t i = 0; i < stall->fact_count; i++) {
		if (!(stall->facts[i].flags & PTS_FACT_AWAITED))
			continue;
		struct need need = weigh(judge, rank, &stall->facts[i]), *slot;

		can_end |= !need.reason && stall->kind == PTS_STALL_ANY;
		if (!need.reason)
			continue;
		open++;
		pts_need_graph_link(graph, some, need.vertex);
		if (need.is_certain && stall->kind == PTS_STALL_ALL)
			pts_need_graph_link(graph, self, need.vertex);
		slot = PTS_PUSH(&judge->needs);
		graph->lacks_memory |= !slot;
		if (slot)
			*slot = need;
	}
	if (open && !can_end)
		pts_need_graph_link(graph, self, some);
	pts_need_graph_link(graph, vertex_of(rank), self);
}

static void build_graph(struct judge *judge)
{
	pts_need_graph_add(&judge->graph, true);
	for (size_t i = 0; i < judge->count; i++) {
		pts_need_graph_add(&judge->graph, false);
		deliver_mail(judge, judge->stalls[i]);
	}
	for (size_t i = 0; i < judge->count; i++) {
		if (!stands_still(judge->stalls[i]))
			pts_need_graph_link(&judge->graph, vertex_of(i), PTS_FREE_VERTEX);
		if (is_waiting(judge->stalls[i]))
			add_needs(judge, i);
	}
}

static bool is_free(const struct judge *judge, size_t vertex)
{
	return judge->graph.vertices.items[vertex].is_free;
}

/* One that is stuck if there is one, and another than the waiter if there is one. */
static size_t blocker_of(const struct judge *judge, const struct need *need)
{
	struct pts_stall_party *party = need->party;

	if (!party || !party->count)
		return need->peer;
	const size_t *members = judge->verdict->awaited.items + party->first;

	for (size_t i = 0; i < party->count && !party->has_blocker; i++) {
		party->blocker = i;
		party->has_blocker = !is_free(judge, vertex_of(members[i]));
	}
	party->has_blocker = true;
	return members[members[party->blocker] == need->rank ? (party->blocker + 1) % party->count
							     : party->blocker];
}

static int telling_power(const struct judge *judge, const struct need *need)
{
	return 4 * !is_free(judge, need->vertex) + 2 * (need->reason != PTS_HOLD_UNDER_WAY) +
	       need->is_certain;
}

static void explain(struct judge *judge, const struct need *need)
{
	struct pts_deadlock *verdict = judge->verdict;
	struct pts_holdup *hold = &verdict->holds[need->rank];

	*hold = (struct pts_holdup){ .reason = need->reason,
				     .is_stuck = !is_free(judge, vertex_of(need->rank)),
				     .blocker = blocker_of(judge, need),
				     .first_awaited = verdict->awaited.count,
				     .fact = need->fact };
	verdict->stuck += hold->is_stuck;
	if (need->reason == PTS_HOLD_NO_SEND &&
	    pts_mail_is_stray(judge->stalls[need->peer], judge->stalls[need->rank]))
		hold->reason = PTS_HOLD_OTHER_SEND;
	if (need->party) {
		hold->first_awaited = need->party->first;
		hold->awaited_count = need->party->count;
	} else if (need->peer != PTS_NOBODY) {
		add_awaited(judge, need->peer);
		hold->awaited_count = 1;
	}
}

static void explain_all(struct judge *judge)
{
	const struct need *best = NULL;

	for (size_t i = 0; i < judge->count; i++)
		judge->verdict->holds[i].blocker = PTS_NOBODY;
	PTS_EACH(need, &judge->needs) {
		if (best && best->rank != need->rank)
			explain(judge, PTS_MOVE(best));
		if (!best || telling_power(judge, need) > telling_power(judge, best))
			best = need;
	}
	if (best)
		explain(judge, best);
}

/* Takes the chain that starts at first, if it has hung for longer than the one so far. */
static void consider_chain(struct judge *judge, size_t first)
{
	struct pts_deadlock *verdict = judge->verdict;
	int64_t hung_ns = INT64_MAX;
	size_t length = 0, at = first;

	do {
		hung_ns = MIN(hung_ns, judge->stalls[at]->still_ns);
		length++;
		at = verdict->holds[at].blocker;
	} while (at != first && at != PTS_NOBODY);
	if (hung_ns <= verdict->hung_ns)
		return;
	verdict->hung_ns = hung_ns;
	verdict->chain.count = 0;

	size_t *chain = PTS_EXTEND(&verdict->chain, length);

	judge->graph.lacks_memory |= !chain;
	for (size_t i = 0; chain && i < length; i++)
		chain[i] = i ? verdict->holds[chain[i - 1]].blocker : first;
}

static bool find_chain(struct judge *judge)
{
	PTS_AUTO(memory) size_t *walk_of = calloc(judge->count + 1, sizeof(*walk_of));
	const struct pts_holdup *holds = judge->verdict->holds;

	for (size_t start = 0; walk_of && start < judge->count; start++) {
		size_t at = start, last = PTS_NOBODY;

		for (; holds[at].is_stuck && !walk_of[at]; at = holds[at].blocker) {
			walk_of[at] = start + 1;
			last = at;
		}
		if (walk_of[at] == start + 1)
			consider_chain(judge, at);
		else if (last != PTS_NOBODY && !holds[at].is_stuck)
			consider_chain(judge, last);
	}
	return walk_of && !judge->graph.lacks_memory;
}

static bool reach_verdict(struct judge *judge)
{
	judge->verdict->holds = calloc(judge->count + 1, sizeof(*judge->verdict->holds));
	judge->has_mail = calloc(judge->count + 1, sizeof(*judge->has_mail));
	if (!judge->verdict->holds || !judge->has_mail ||
	    !pts_stall_cast_list(&judge->cast, judge->stalls, judge->count))
		return false;
	build_graph(judge);
	if (!pts_need_graph_solve(&judge->graph))
		return false;
	explain_all(judge);
	return find_chain(judge);
}

int pts_deadlock_judge(const struct pts_stall *const *stalls, size_t count,
		       struct pts_deadlock **out, struct pts_err *err)
{
	PTS_AUTO(deadlock) struct pts_deadlock *verdict = calloc(1, sizeof(*verdict));
	struct judge judge = { .stalls = stalls, .count = count, .verdict = verdict };
	bool is_done = verdict && reach_verdict(&judge);

	pts_stall_cast_release(&judge.cast);
	pts_need_graph_release(&judge.graph);
	free(judge.has_mail);
	free(judge.needs.items);
	if (!is_done)
		return pts_fail_memory(err);
	*out = PTS_MOVE(verdict);
	return 0;
}

void pts_deadlock_free(struct pts_deadlock *deadlock)
{
	if (!deadlock)
		return;
	free(deadlock->holds);
	free(deadlock->awaited.items);
	free(deadlock->chain.items);
	free(deadlock);
}
