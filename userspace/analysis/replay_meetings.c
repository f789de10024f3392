/*
 * A collective on a machine that is known by its figures. What must leave and enter each node
 * passes its links. The rest of the time is that of a tree, scaled to the machine's own curve.
 */
#include <string.h>

#include "analysis/replay_network.h"

/* A link that takes this many times as long as all else. */
#define LINK_BOUND 10

struct shape {
	enum pts_collective like;
	double members, nodes;
	double block; /* What one member contributes, or gets from a root. */
	bool grows;   /* Each member's block is passed on whole, as in a gather. */
};

static bool is_named(const struct pts_meeting *meeting, const char *part)
{
	return meeting->function && strcasestr(meeting->function, part);
}

static enum pts_collective likeness(const struct pts_meeting *meeting)
{
	switch (meeting->pattern) {
	case PTS_PATTERN_BARRIER:
		return PTS_COLLECTIVE_BARRIER;
	case PTS_PATTERN_FROM_ROOT:
		return PTS_COLLECTIVE_BCAST;
	case PTS_PATTERN_TO_ROOT:
		return PTS_COLLECTIVE_REDUCE;
	default:
		if (is_named(meeting, "alltoall") || is_named(meeting, "reduce_scatter"))
			return PTS_COLLECTIVE_ALLTOALL;
		return is_named(meeting, "allgather") ? PTS_COLLECTIVE_ALLGATHER
						      : PTS_COLLECTIVE_ALLREDUCE;
	}
}

/* The bytes on the busier direction of the link of a node that has so many members. */
static double node_bytes(const struct shape *shape, double here, bool has_root)
{
	double elsewhere = shape->members - here;

	switch (shape->like) {
	case PTS_COLLECTIVE_ALLTOALL:
		return shape->block * here * elsewhere / shape->members;
	case PTS_COLLECTIVE_ALLGATHER:
		return shape->block * elsewhere;
	case PTS_COLLECTIVE_ALLREDUCE:
		return 2 * shape->block * (shape->nodes - 1) / shape->nodes;
	default:
		if (shape->grows)
			return shape->block * (has_root ? elsewhere : here);
		return shape->block * (has_root ? fmin(pts_rounds((int64_t)shape->nodes), 2) : 1);
	}
}

/* A tree among the nodes and one within each, with no wait for links. */
static double tree_ns(const struct pts_network *network, const struct shape *shape)
{
	double rounds[PTS_REACHES] = {
		[PTS_WITHIN] = pts_rounds((int64_t)ceil(shape->members / shape->nodes)),
		[PTS_BETWEEN] = pts_rounds((int64_t)shape->nodes),
	};
	double all_rounds = fmax(rounds[PTS_WITHIN] + rounds[PTS_BETWEEN], 1);
	double bytes = shape->block, ns = 0;

	if (shape->like == PTS_COLLECTIVE_ALLTOALL)
		bytes *= (shape->members - 1) / shape->members / all_rounds;
	else if (shape->grows)
		bytes *= (shape->members - 1) / all_rounds;
	for (enum pts_reach reach = PTS_WITHIN; reach < PTS_REACHES; reach++)
		if (rounds[reach] > 0)
			ns += rounds[reach] * (network->ways[reach].small +
					       pts_way_copying(&network->ways[reach], bytes));
	return ns;
}

/* What the operation takes apart from links. */
static double unlinked_ns(const struct pts_network *network, const struct shape *shape)
{
	const struct pts_machine *machine = network->machine;
	const struct pts_curve *curve = &machine->collectives[shape->like];
	double ns = tree_ns(network, shape);

	if (!curve->count || machine->ranks < 2 || machine->ranks_per_node < 1)
		return ns;
	struct shape tried = *shape;

	tried.members = machine->ranks;
	tried.nodes = ceil(tried.members / machine->ranks_per_node);

	double linked = tried.nodes < 2 ? 0
					: node_bytes(&tried, machine->ranks_per_node, true) *
						  network->ways[PTS_BETWEEN].per_byte;
	double modelled = tree_ns(network, &tried);
	double measured = fmax(pts_curve_at(curve, shape->block) * PTS_NS_PER_S - linked,
			       pts_curve_at(curve, 0) * PTS_NS_PER_S);

	/* No algorithm changes the bytes of these two, so on a slow link the rest is mere noise. */
	if ((shape->like == PTS_COLLECTIVE_ALLTOALL || shape->like == PTS_COLLECTIVE_ALLGATHER) &&
	    linked > LINK_BOUND * modelled)
		measured = fmin(measured, 2 * modelled);
	return modelled > 0 ? ns * measured / modelled : ns;
}

static int32_t node_of(const struct pts_network *network, const struct pts_slice *slice,
		       const struct pts_member *member)
{
	if (!pts_party_is_known(member->join))
		return PTS_NOWHERE;
	return pts_network_node(network, slice->lanes.items[member->join.lane].rank);
}

/* Counts the members of each node into network->members. */
static struct shape survey(struct pts_network *network, const struct pts_slice *slice,
			   const struct pts_meeting *meeting)
{
	struct shape shape = { likeness(meeting) };
	double givers = 0;

	shape.grows = is_named(meeting, "gather") ||
		      (shape.like == PTS_COLLECTIVE_BCAST && is_named(meeting, "scatter"));
	for (int32_t i = meeting->first_member; i < meeting->first_member + meeting->members; i++) {
		const struct pts_member *member = &slice->members.items[i];
		int32_t node = node_of(network, slice, member);

		if (node == PTS_NOWHERE)
			continue;
		shape.nodes += !network->members[node]++;
		shape.members++;
		if (i == meeting->root)
			continue;
		shape.block +=
			fmax((double)(shape.like == PTS_COLLECTIVE_BCAST ? member->bytes_in
									 : member->bytes_out),
			     0);
		givers++;
	}
	shape.block /= fmax(givers, 1);
	shape.nodes = fmax(shape.nodes, 1);
	shape.members = fmax(shape.members, 1);
	return shape;
}

/* Gives when all nodes' bytes have passed, and clears network->members. */
static struct pts_need pass_links(struct pts_network *network, const struct pts_slice *slice,
				  const struct pts_meeting *meeting, const struct shape *shape,
				  struct pts_need start)
{
	struct pts_graph *graph = &network->script.graph;
	const struct pts_member *members = &slice->members.items[meeting->first_member];
	int32_t root = meeting->root == PTS_NOWHERE
			       ? PTS_NOWHERE
			       : node_of(network, slice, &slice->members.items[meeting->root]);
	int32_t first = (int32_t)graph->needs_of.count;
	bool pays = pts_party_is_here(members->leave); /* Only one slice does. */

	for (int32_t i = 0; i < meeting->members; i++) {
		int32_t node = node_of(network, slice, &members[i]);

		if (node == PTS_NOWHERE || !network->members[node])
			continue;
		double bytes = node_bytes(shape, network->members[node], node == root);
		bool is_rooted =
			shape->like == PTS_COLLECTIVE_BCAST || shape->like == PTS_COLLECTIVE_REDUCE;
		bool only_gets =
			is_rooted && (shape->like == PTS_COLLECTIVE_REDUCE) == (node == root);
		struct pts_task task =
			pts_way_task(&network->ways[PTS_BETWEEN],
				     only_gets ? pts_link_in(node) : pts_link_out(node),
				     is_rooted ? PTS_NOWHERE : pts_link_in(node), pays ? bytes : 0);

		network->members[node] = 0;
		if (shape->nodes > 1)
			pts_graph_add_need(graph, pts_graph_add_task(graph, task), start);
	}
	if (shape->nodes < 2)
		return start;
	int32_t last = pts_graph_add_task(graph, (struct pts_task){ { PTS_NOWHERE } });

	for (int32_t mark = first; mark < last; mark++)
		pts_graph_add_need(graph, last, (struct pts_need){ mark });
	return (struct pts_need){ last };
}

static struct pts_need all_joined(struct pts_graph *graph, const struct pts_slice *slice,
				  const struct pts_meeting *meeting)
{
	int32_t mark = pts_graph_add_task(graph, (struct pts_task){ { PTS_NOWHERE } });

	for (int32_t i = meeting->first_member; i < meeting->first_member + meeting->members; i++)
		pts_graph_add_need(graph, mark,
				   pts_graph_entry(graph, slice, slice->members.items[i].join));
	return (struct pts_need){ mark };
}

void pts_network_meet(struct pts_network *network, const struct pts_slice *slice,
		      const struct pts_meeting *meeting)
{
	if (meeting->members < 1)
		return;
	struct pts_graph *graph = &network->script.graph;
	struct shape shape = survey(network, slice, meeting);
	const struct pts_way *way = &network->ways[shape.nodes > 1 ? PTS_BETWEEN : PTS_WITHIN];
	/* Those who only give leave as soon as they have, if that is little. */
	bool is_eager = shape.block <= way->eager_limit && meeting->root != PTS_NOWHERE;
	bool from_root = is_eager && meeting->pattern == PTS_PATTERN_FROM_ROOT;
	bool to_root = is_eager && meeting->pattern == PTS_PATTERN_TO_ROOT;
	struct pts_need start =
		from_root ? pts_graph_entry(graph, slice, slice->members.items[meeting->root].join)
			  : all_joined(graph, slice, meeting);
	double ns = unlinked_ns(network, &shape);
	struct pts_need done =
		pts_need_after(pass_links(network, slice, meeting, &shape, start), ns);

	for (int32_t i = meeting->first_member; i < meeting->first_member + meeting->members; i++) {
		bool only_gives = i == meeting->root ? from_root : to_root;

		network->leavings.items[i] = (struct pts_passing){
			.arrived = only_gives ? (struct pts_need){ PTS_NOWHERE } : done,
			.sending = (float)fmin(ns, way->overhead +
							   pts_way_copying(way, shape.block) / 2),
		};
	}
}
