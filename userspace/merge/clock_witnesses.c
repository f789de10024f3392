/* Chooses by the counts of pairs, which tell who talks to whom and when without any event. */
#include "merge/clock_witnesses.h"

#include "merge/clock_graph.h"
#include "merge/events.h"
#include "merge/visit.h"

#define LINKS_PER_CLOCK 2

struct choice {
	const struct pts_model *model;
	struct pts_clock_graph links; /* Those that the chosen ranks give, without real transits. */
	bool *is_chosen;	      /* Parallel to the model's ranks. */
	PTS_ARRAY(const struct pts_rank *) recruits; /* Chosen, with pairs still to be read. */
	bool wants_steady;
};

struct talker {
	const struct pts_rank *rank;
	struct pts_table peers; /* int rank to struct traffic. */
};

struct traffic {
	int64_t first, last; /* The flushes that counted some. */
};

bool pts_rank_has_events(const struct pts_rank *rank)
{
	const struct pts_stream *streams;

	return rank->is_mpi && pts_log_streams_of(rank->node->log, PTS_KIND_EVENT,
						  rank->processes.items[0], &streams);
}

static bool *chosen(const struct choice *choice, const struct pts_rank *rank)
{
	return &choice->is_chosen[rank - choice->model->ranks.items];
}

static int on_pair(void *context, const void *data, struct pts_err *err)
{
	struct talker *talker = context;
	const struct pts_pair_row *row = data;
	const int peer = pts_event_peer(talker->rank, row->peer);
	bool is_new;
	struct traffic *traffic =
		pts_table_obtain(&talker->peers, &peer, sizeof(peer), sizeof(*traffic), &is_new);

	if (!traffic)
		return pts_fail_memory(err);
	traffic->last = pts_node_time(talker->rank->node, row->time);
	if (is_new)
		traffic->first = traffic->last;
	return 0;
}

static bool is_steady(const struct pts_rank *rank, const struct traffic *traffic)
{
	return traffic->last - traffic->first >= (rank->end_ns - rank->start_ns) / 2;
}

static bool recruit(struct choice *choice, const struct pts_rank *rank)
{
	if (*chosen(choice, rank))
		return true;
	*chosen(choice, rank) = true;

	const struct pts_rank **slot = PTS_PUSH(&choice->recruits);

	if (slot)
		*slot = rank;
	return slot;
}

static bool offer(struct choice *choice, const struct pts_rank *src, const struct pts_rank *dst)
{
	size_t known = pts_table_count(&choice->links.links);

	if (!pts_clock_graph_add(&choice->links, src->node->clock, 0, dst->node->clock, 0))
		return false;
	return pts_table_count(&choice->links.links) == known ||
	       (recruit(choice, src) && recruit(choice, dst));
}

static void release_talker(struct talker *talker)
{
	pts_table_clear(&talker->peers);
}

static int offer_pairs(struct choice *choice, const struct pts_rank *rank, bool among_chosen,
		       struct pts_err *err)
{
	__attribute__((cleanup(release_talker))) struct talker talker = { rank };
	int rc = pts_visit(rank->node->log, pts_stream_of(PTS_KIND_PAIR, rank->processes.items[0]),
			   on_pair, &talker, err);

	if (rc)
		return rc;
	PTS_TABLE_EACH(struct traffic, traffic, &talker.peers) {
		const int *number = pts_table_key(traffic);
		const struct pts_rank *peer = pts_model_rank(choice->model, *number);

		if (!peer || !pts_rank_has_events(peer) ||
		    (among_chosen && !*chosen(choice, peer)) ||
		    (choice->wants_steady && !is_steady(rank, traffic)))
			continue;
		if (!offer(choice, rank, peer))
			return pts_fail_memory(err);
	}
	return 0;
}

/* What a recruit sends to those already chosen, mostly its answers, comes free. */
static int consider(struct choice *choice, const struct pts_rank *rank, struct pts_err *err)
{
	int rc = offer_pairs(choice, rank, false, err);

	while (!rc && choice->recruits.count)
		rc = offer_pairs(choice, choice->recruits.items[--choice->recruits.count], true,
				 err);
	return rc;
}

static int choose_talkers(struct choice *choice, bool wants_steady, struct pts_err *err)
{
	int rc = 0;

	choice->wants_steady = wants_steady;
	PTS_EACH(rank, &choice->model->ranks)
		if (!rc && pts_rank_has_events(rank) &&
		    (wants_steady ||
		     pts_clock_graph_lacks_links(&choice->links, rank->node->clock)))
			rc = consider(choice, rank, err);
	return rc;
}

/* Any member of a world sees its collectives. The ranks of a world are consecutive. */
static bool choose_members(struct choice *choice)
{
	PTS_AUTO(memory) bool *is_heard = calloc(choice->model->nodes.count, sizeof(*is_heard));
	const struct pts_rank *ranks = choice->model->ranks.items;
	const size_t count = choice->model->ranks.count;

	for (size_t first = 0, end = 0; is_heard && first < count; first = end) {
		for (; end < count && ranks[end].world == ranks[first].world; end++)
			is_heard[ranks[end].node->clock] |= choice->is_chosen[end];
		for (size_t i = first; i < end; i++)
			if (!is_heard[ranks[i].node->clock] && pts_rank_has_events(&ranks[i]))
				is_heard[ranks[i].node->clock] = choice->is_chosen[i] = true;
		for (size_t i = first; i < end; i++)
			is_heard[ranks[i].node->clock] = false;
	}
	return is_heard;
}

static void release_choice(struct choice *choice)
{
	pts_clock_graph_release(&choice->links);
	free(choice->is_chosen);
	free(choice->recruits.items);
}

int pts_clocks_choose_witnesses(const struct pts_model *model, int reference, struct pts_model *few,
				struct pts_err *err)
{
	__attribute__((cleanup(release_choice))) struct choice choice = {
		model, .is_chosen = calloc(model->ranks.count + 1, sizeof(bool))
	};

	*few = (struct pts_model){ 0 };
	if (!choice.is_chosen ||
	    !pts_clock_graph_init(&choice.links, model->nodes.count, reference))
		return pts_fail_memory(err);
	choice.links.enough_links = LINKS_PER_CLOCK;

	int rc = choose_talkers(&choice, true, err) ?: choose_talkers(&choice, false, err);

	if (rc)
		return rc;
	if (!choose_members(&choice))
		return pts_fail_memory(err);
	return pts_model_narrow(model, choice.is_chosen, few, err);
}
