#include "analysis/replay_network.h"

#define USUAL_EAGER_LIMIT 65536
/* Linux's most for one TCP socket, of which half holds data. */
#define SOCKET_BYTES (2 << 20)

static const struct pts_need no_need = { PTS_NOWHERE };

bool pts_route_is_known(const struct pts_route *route)
{
	return route->one_way.count || (!isnan(route->latency) && !isnan(route->bandwidth));
}

static struct pts_way way_of(const struct pts_route *route, bool is_shared)
{
	double overhead = fmax(route->overhead, 0);
	double small = route->one_way.count ? pts_curve_at(&route->one_way, 0)
					    : fmax(route->latency, 0) + 2 * overhead;

	return (struct pts_way){
		.one_way = &route->one_way,
		.small = small * PTS_NS_PER_S,
		.overhead = fmin(overhead, small / 2) * PTS_NS_PER_S,
		.per_byte = fmax(PTS_NS_PER_S / route->bandwidth, 0),
		.burst_bytes = fmax(route->burst, 0),
		.eager_limit = isnan(route->eager_limit) ? USUAL_EAGER_LIMIT : route->eager_limit,
		.is_shared = is_shared,
	};
}

void pts_network_describe(struct pts_network *network, const struct pts_machine *machine)
{
	network->machine = machine;
	network->ways[PTS_WITHIN] = way_of(&machine->within, false);
	network->ways[PTS_BETWEEN] = way_of(&machine->between, true);
}

/* No node's number is as high. */
static size_t most_nodes(const struct pts_model *model)
{
	return model->ranks.count + model->nodes.count + 1;
}

void pts_network_drain(struct pts_network *network)
{
	for (size_t i = 0; i < 3 * most_nodes(network->model); i++)
		network->links[i] = -INFINITY;
}

bool pts_network_open(struct pts_network *network, const struct pts_model *model,
		      int ranks_per_node)
{
	size_t count = most_nodes(model);

	network->model = model;
	network->node_of = calloc(count, sizeof(*network->node_of));
	network->links = calloc(3 * count, sizeof(*network->links));
	network->members = calloc(count, sizeof(*network->members));
	if (!network->node_of || !network->links || !network->members)
		return false;
	pts_network_drain(network);
	for (size_t i = 0; i < model->ranks.count; i++) {
		const struct pts_rank *rank = &model->ranks.items[i];

		if (!ranks_per_node)
			network->node_of[i] = (int32_t)(rank->node - model->nodes.items);
		else if (i)
			network->node_of[i] = network->node_of[i - 1] +
					      (rank->world != rank[-1].world ||
					       rank->world_rank / ranks_per_node !=
						       rank[-1].world_rank / ranks_per_node);
	}
	return true;
}

void pts_network_release(struct pts_network *network)
{
	free(network->node_of);
	free(network->links);
	free(network->members);
	free(network->passings.items);
	free(network->leavings.items);
	pts_script_release(&network->script);
}

double pts_way_copying(const struct pts_way *way, double bytes)
{
	if (!way->one_way->count)
		return way->is_shared ? 0 : bytes * way->per_byte;
	double linked = way->is_shared ? fmax(bytes - way->burst_bytes, 0) * way->per_byte : 0;
	double crossings = bytes > way->eager_limit ? 3 : 1;

	return fmax(pts_curve_at(way->one_way, bytes) * PTS_NS_PER_S - crossings * way->small -
			    linked,
		    0);
}

struct message {
	struct pts_graph *graph;
	const struct pts_slice *slice;
	const struct pts_transfer *transfer;
	const struct pts_way *way;
	int32_t from, to; /* Nodes. */
	int32_t own_link; /* The receiver's. */
	double copying;
};

static struct pts_need entry_of(const struct message *message, struct pts_party party, double later)
{
	return pts_need_after(pts_graph_entry(message->graph, message->slice, party), later);
}

static struct pts_need after_both(struct pts_graph *graph, struct pts_task task,
				  struct pts_need first, struct pts_need second)
{
	int32_t mark = pts_graph_add_task(graph, task);

	pts_graph_add_need(graph, mark, first);
	pts_graph_add_need(graph, mark, second);
	return (struct pts_need){ mark };
}

/* The send returns once it has handed its bytes over, however long they then queue. */
static struct pts_passing pass_eagerly(const struct message *message)
{
	const struct pts_way *way = message->way;
	double each_end = way->overhead + message->copying / 2;
	struct pts_need gone = entry_of(message, message->transfer->send, each_end);
	/* Only one slice pays for the bytes. */
	double bytes =
		pts_party_is_here(message->transfer->send) ? (double)message->transfer->bytes : 0;

	if (way->is_shared)
		gone = after_both(message->graph,
				  pts_way_task(way, pts_link_out(message->from),
					       pts_link_in(message->to), bytes),
				  gone, no_need);
	gone = pts_need_after(gone, way->small - 2 * way->overhead);
	return (struct pts_passing){ gone, gone, no_need, (float)each_end, (float)each_end };
}

/* A message without data. A shaped link has one queue, in which it waits behind the data. */
static struct pts_need signal_from(const struct message *message, int32_t node,
				   struct pts_need first, struct pts_need second)
{
	int32_t link = message->way->burst_bytes > 0 ? pts_link_out(node) : PTS_NOWHERE;

	return after_both(message->graph, pts_way_task(message->way, link, PTS_NOWHERE, 0), first,
			  second);
}

/* The sender announces the message, the receiver asks for it, and then it moves. */
static struct pts_passing pass_by_rendezvous(const struct message *message)
{
	const struct pts_transfer *transfer = message->transfer;
	const struct pts_way *way = message->way;
	double overhead = way->overhead, flight = way->small - 2 * overhead;
	double bytes = pts_party_is_here(transfer->sent) ? (double)transfer->bytes : 0;
	struct pts_need offer = entry_of(message, transfer->send, overhead), moved, sent;
	struct pts_need posted =
		entry_of(message, pts_party_progress(message->slice, transfer->post), overhead);

	if (way->is_shared) {
		offer = signal_from(message, message->from, offer, no_need);

		struct pts_need asked = signal_from(message, message->to,
						    pts_need_after(offer, way->small), posted);

		moved = after_both(message->graph,
				   pts_way_task(way, pts_link_out(message->from),
						pts_link_in(message->to), bytes),
				   pts_need_after(asked, way->small + message->copying),
				   entry_of(message,
					    pts_party_progress(message->slice, transfer->send),
					    overhead + message->copying));
	} else {
		moved = after_both(message->graph,
				   (struct pts_task){ { message->own_link, PTS_NOWHERE },
						      (float)message->copying },
				   pts_need_after(offer, 2 * way->small),
				   pts_need_after(posted, way->small));
	}
	sent = moved;
	/* It may have been eager in the recording, and the program may rest on that. */
	if (pts_party_is_here(transfer->sent) &&
	    pts_party_step(message->slice, transfer->sent)->exit < transfer->post.enter)
		sent = after_both(message->graph,
				  (struct pts_task){ { PTS_NOWHERE }, .is_optional = true }, moved,
				  no_need);
	/* Links are shaped by the kernel, below the socket that takes the sender's bytes. */
	if (way->is_shared && way->burst_bytes > 0)
		sent = pts_need_after(sent, -fmin(fmax(bytes - way->burst_bytes, 0), SOCKET_BYTES) *
						    way->per_byte);
	return (struct pts_passing){ pts_need_after(offer, flight), pts_need_after(moved, flight),
				     sent, (float)overhead, (float)overhead };
}

static const struct pts_rank *rank_of(const struct pts_slice *slice, struct pts_party party,
				      int32_t number)
{
	return pts_party_is_known(party) ? slice->lanes.items[party.lane].rank
					 : pts_model_rank(slice->model, number);
}

static struct pts_passing pass(struct pts_network *network, const struct pts_slice *slice,
			       const struct pts_transfer *transfer)
{
	const struct pts_model *model = network->model;
	const struct pts_rank *sender = rank_of(slice, transfer->send, transfer->src);
	const struct pts_rank *receiver = rank_of(slice, transfer->post, transfer->dst);

	if (!pts_party_is_known(transfer->send) || !receiver)
		return (struct pts_passing){ no_need, no_need, no_need };
	struct message message = {
		.graph = &network->script.graph,
		.slice = slice,
		.transfer = transfer,
		.from = pts_network_node(network, sender),
		.to = pts_network_node(network, receiver),
		.own_link =
			(int32_t)(2 * most_nodes(model) + (size_t)(receiver - model->ranks.items)),
	};

	message.way = &network->ways[message.from == message.to ? PTS_WITHIN : PTS_BETWEEN];
	message.copying = pts_way_copying(message.way, (double)transfer->bytes);
	if (pts_party_is_known(transfer->post) && sender != receiver &&
	    (transfer->is_synchronous || (double)transfer->bytes > message.way->eager_limit))
		return pass_by_rendezvous(&message);
	return pass_eagerly(&message);
}

static void script_act(struct pts_network *network, const struct pts_act *act, int32_t mark,
		       struct pts_price *price)
{
	struct pts_graph *graph = &network->script.graph;
	bool is_collective = act->kind == PTS_ACT_JOIN || act->kind == PTS_ACT_LEAVE;
	const struct pts_passing *passing = is_collective ? &network->leavings.items[act->index]
							  : &network->passings.items[act->index];

	switch (act->kind) {
	case PTS_ACT_SEND:
	case PTS_ACT_JOIN:
		price->before += passing->sending;
		break;
	case PTS_ACT_SENT:
		pts_graph_add_need(graph, mark, passing->sent);
		break;
	case PTS_ACT_PROBE:
		pts_graph_add_need(graph, mark, passing->announced);
		break;
	case PTS_ACT_RECEIVE:
	case PTS_ACT_LEAVE:
		pts_graph_add_need(graph, mark, passing->arrived);
		price->after += passing->receiving;
		break;
	case PTS_ACT_POST:
		break;
	}
}

static bool script_lane(struct pts_network *network, const struct pts_lane *lane, int32_t mark)
{
	struct pts_script *script = &network->script;

	PTS_EACH(step, &lane->steps) {
		struct pts_price *price = PTS_PUSH(&script->prices);

		if (!price)
			return false;
		for (int32_t i = step->first_act; i < step->first_act + step->acts; i++)
			script_act(network, &lane->acts.items[i], mark, price);
		if (pts_step_is_modelled(step))
			script->price_of.items[mark] = (int32_t)script->prices.count - 1;
		mark++;
	}
	return true;
}

bool pts_network_script(struct pts_network *network, const struct pts_slice *slice)
{
	network->passings.count = network->leavings.count = 0;
	if (!pts_script_reset(&network->script, slice) ||
	    !PTS_EXTEND(&network->passings, slice->transfers.count) ||
	    !PTS_EXTEND(&network->leavings, slice->members.count))
		return false;
	for (size_t i = 0; i < slice->transfers.count; i++)
		network->passings.items[i] = pass(network, slice, &slice->transfers.items[i]);
	PTS_EACH(meeting, &slice->meetings)
		pts_network_meet(network, slice, meeting);
	for (int32_t i = 0; i < (int32_t)slice->lanes.count; i++)
		if (!script_lane(network, &slice->lanes.items[i],
				 pts_graph_step(&network->script.graph, i, 0)))
			return false;
	return !network->script.graph.lacks_memory;
}
