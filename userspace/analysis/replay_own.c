/* Finds what each call waited for in the recording, and what it took beyond that. */
#include "analysis/replay_own.h"

#include <sys/param.h>

#define RENDEZVOUS_HOPS 3

/* One step, as its acts are gone through. */
struct reading {
	struct pts_own_machine *own;
	const struct pts_slice *slice;
	const struct pts_step *step;
	int32_t mark;
	int64_t ready_ns; /* The latest entry that it needs. */
	int64_t begun_ns; /* Where the polls before a call that starts something end. */
	int64_t bytes, largest;
	int members;
	bool is_root;
	struct pts_price price;
};

static const struct pts_node *node_of(const struct pts_slice *slice, struct pts_party party,
				      int32_t number)
{
	if (pts_party_is_known(party))
		return slice->lanes.items[party.lane].rank->node;
	const struct pts_rank *rank = pts_model_rank(slice->model, number);

	return rank ? rank->node : NULL;
}

static enum pts_reach reach_of(const struct pts_slice *slice, const struct pts_transfer *transfer)
{
	if (slice->model->nodes.count < 2 || node_of(slice, transfer->send, transfer->src) ==
						     node_of(slice, transfer->post, transfer->dst))
		return PTS_WITHIN;
	return PTS_BETWEEN;
}

static void learn_eager_limits(struct pts_own_machine *own, const struct pts_slice *slice)
{
	/* Twice, since a send that waited tells nothing if a larger one did not have to. */
	for (int pass = 0; pass < 2; pass++)
		for (size_t i = 0; i < slice->transfers.count; i++) {
			const struct pts_transfer *transfer = &slice->transfers.items[i];
			struct pts_own_route *route = &own->routes[own->reaches.items[i]];

			if (transfer->bytes <= route->largest_eager || transfer->is_synchronous ||
			    !pts_party_is_here(transfer->sent) ||
			    !pts_party_is_known(transfer->post))
				continue;
			if (pts_party_step(slice, transfer->sent)->exit < transfer->post.enter) {
				route->largest_eager = transfer->bytes;
				if (route->smallest_held <= transfer->bytes)
					route->smallest_held = 0;
			} else if (pass && transfer->post.enter > transfer->sent.enter &&
				   transfer->bytes >= PTS_SMALL_MESSAGE_BYTES &&
				   !pts_own_is_rendezvous(route, transfer->bytes)) {
				route->smallest_held = transfer->bytes;
			}
		}
}

static void read_meeting(struct pts_own_machine *own, const struct pts_slice *slice,
			 const struct pts_meeting *meeting, struct pts_own_meeting *read)
{
	struct pts_graph *graph = &own->script.graph;
	const struct pts_node *first = NULL;

	read->mark = pts_graph_add_task(graph, (struct pts_task){ { PTS_NOWHERE } });
	read->last_ns = INT64_MIN;
	for (int32_t i = 0; i < meeting->members; i++) {
		struct pts_party join = slice->members.items[meeting->first_member + i].join;

		if (!pts_party_is_known(join))
			continue;
		const struct pts_node *node = slice->lanes.items[join.lane].rank->node;

		first = first ?: node;
		if (node != first)
			read->reach = PTS_BETWEEN;
		read->last_ns = pts_max(read->last_ns, join.enter);
		pts_graph_add_need(graph, read->mark, pts_graph_entry(graph, slice, join));
	}
}

/* What came after the call's return was not needed, so the needs form no cycle. */
static void need(struct reading *reading, struct pts_party party)
{
	struct pts_graph *graph = &reading->own->script.graph;

	if (!pts_party_is_known(party) || party.enter > reading->step->exit)
		return;
	reading->ready_ns = pts_max(reading->ready_ns, party.enter);
	pts_graph_add_need(graph, reading->mark, pts_graph_entry(graph, reading->slice, party));
}

static bool came_meanwhile(const struct reading *reading, struct pts_party party)
{
	return pts_party_is_known(party) && party.enter > reading->step->enter &&
	       party.enter <= reading->step->exit;
}

/* A call that outlasted the other side's next look at the message is taken to have needed it. */
static void need_progress(struct reading *reading, struct pts_party start, struct pts_party finish)
{
	if (!pts_party_is_here(start) || start.step == finish.step ||
	    (pts_party_is_known(finish) && finish.enter <= reading->step->enter)) {
		need(reading, start);
		return;
	}
	struct pts_party next = pts_party_progress(reading->slice, start);

	if (pts_party_step(reading->slice, next)->exit < reading->step->enter)
		next = finish;
	need(reading, came_meanwhile(reading, next) ? next : start);
}

static void read_transfer(struct reading *reading, const struct pts_act *act)
{
	const struct pts_transfer *transfer = &reading->slice->transfers.items[act->index];
	enum pts_reach reach = reading->own->reaches.items[act->index];
	bool is_rendezvous = transfer->is_synchronous ||
			     pts_own_is_rendezvous(&reading->own->routes[reach], transfer->bytes);

	reading->price.reach = MAX(reading->price.reach, reach);
	reading->largest = pts_max(reading->largest, transfer->bytes);
	reading->price.hops = MAX(reading->price.hops, is_rendezvous ? RENDEZVOUS_HOPS : 1);
	if (act->kind != PTS_ACT_POST)
		pts_accumulate(&reading->bytes, transfer->bytes);
	if (act->kind == PTS_ACT_SEND)
		reading->begun_ns = pts_max(reading->begun_ns, transfer->send.enter);
	else if (act->kind == PTS_ACT_POST)
		reading->begun_ns = pts_max(reading->begun_ns, transfer->post.enter);
	else if (act->kind == PTS_ACT_RECEIVE && is_rendezvous)
		need_progress(reading, transfer->send, transfer->sent);
	else if (act->kind != PTS_ACT_SENT)
		need(reading, transfer->send);
	else if (is_rendezvous || (reading->step->wait && came_meanwhile(reading, transfer->post) &&
				   reading->step->late.lane == transfer->post.lane))
		need_progress(reading, transfer->post, transfer->receive);
}

/* A large rooted collective holds its members, like a large send, until the last has come. */
static void leave_meeting(struct reading *reading, const struct pts_meeting *meeting,
			  const struct pts_own_meeting *read)
{
	const struct pts_step *step = reading->step;
	bool is_rooted = meeting->pattern == PTS_PATTERN_FROM_ROOT ||
			 (meeting->pattern == PTS_PATTERN_TO_ROOT && !reading->is_root);
	bool was_held = reading->largest >= PTS_SMALL_MESSAGE_BYTES && read->last_ns > step->enter;

	if (read->last_ns <= step->exit && (!is_rooted || was_held)) {
		reading->ready_ns = pts_max(reading->ready_ns, read->last_ns);
		pts_graph_add_need(&reading->own->script.graph, reading->mark,
				   (struct pts_need){ read->mark });
	} else if (meeting->root != PTS_NOWHERE && !reading->is_root) {
		struct pts_party root = reading->slice->members.items[meeting->root].join;

		if (meeting->pattern == PTS_PATTERN_FROM_ROOT ||
		    (was_held && came_meanwhile(reading, root)))
			need(reading, root);
	} else if (step->wait) {
		need(reading, step->late);
	}
}

static void read_member(struct reading *reading, const struct pts_act *act)
{
	const struct pts_member *member = &reading->slice->members.items[act->index];
	const struct pts_meeting *meeting = &reading->slice->meetings.items[member->meeting];
	const struct pts_own_meeting *read = &reading->own->meetings.items[member->meeting];
	int64_t bytes = pts_max(member->bytes_in, member->bytes_out);

	reading->price.reach = MAX(reading->price.reach, read->reach);
	reading->price.hops = MAX(reading->price.hops, (float)pts_rounds(meeting->size));
	reading->price.is_barrier = meeting->pattern == PTS_PATTERN_BARRIER;
	reading->members = meeting->size;
	reading->is_root = act->index == meeting->root;
	reading->largest = pts_max(reading->largest, bytes);
	pts_accumulate(&reading->bytes, bytes);
	if (act->kind == PTS_ACT_JOIN)
		reading->begun_ns = pts_max(reading->begun_ns, member->join.enter);
	else
		leave_meeting(reading, meeting, read);
}

/* Four to each doubling. */
static uint64_t size_class(int64_t size)
{
	int shift = MAX(pts_rounds(size) - 3, 0);

	return 4 * (uint64_t)shift + (uint64_t)(pts_max(size - 1, 0) >> shift);
}

static int32_t find_class(struct reading *reading)
{
	const struct pts_step *step = reading->step;
	struct pts_script *script = &reading->own->script;
	bool has_partner = reading->ready_ns != INT64_MIN;

	reading->price.is_small = reading->largest < PTS_SMALL_MESSAGE_BYTES;
	reading->price.hops *= (float)has_partner;

	uint64_t traits = size_class(reading->bytes) << 32 | size_class(reading->members) << 24 |
			  size_class(step->acts) << 16 | (uint64_t)reading->price.hops << 8 |
			  (uint64_t)reading->price.reach << 3 |
			  (uint64_t)reading->price.is_small << 2 | (uint64_t)reading->is_root << 1 |
			  (step->work_ns > 0);
	int32_t number =
		1 + pts_index_of(&reading->own->classes,
				 (struct pts_index_key){ step->site->callee, NULL, traits });

	if ((size_t)number == script->prices.count) {
		if (!PTS_PUSH(&script->prices))
			return 0;
		script->prices.items[number] = reading->price;
		reading->own->routes[reading->price.reach].is_used = true;
	}
	return number;
}

static double held_share(const struct pts_slice *slice, int32_t inside)
{
	double share = 0;

	for (int32_t i = 0; inside != PTS_NOWHERE && i < slice->regions.items[inside].count; i++) {
		const struct pts_ingredient *part = &slice->regions.items[inside].ingredients[i];

		share += pts_cause_holds_up(part->cause) ? part->share : 0;
	}
	return share;
}

static bool read_step(struct pts_own_machine *own, const struct pts_slice *slice,
		      const struct pts_lane *lane, const struct pts_step *step, int32_t mark)
{
	struct reading reading = { own, slice, step, mark, INT64_MIN, step->enter };
	struct pts_span lead = pts_step_lead(lane, step);
	int64_t length = pts_max(step->exit - step->enter, 0);
	int64_t work = pts_clamp(step->work_ns, 0, length);

	for (int32_t i = step->first_act; i < step->first_act + step->acts; i++) {
		const struct pts_act *act = &lane->acts.items[i];

		if (act->kind == PTS_ACT_JOIN || act->kind == PTS_ACT_LEAVE)
			read_member(&reading, act);
		else
			read_transfer(&reading, act);
	}
	bool is_modelled = pts_step_is_modelled(step) && step->site;
	int64_t begun = step->enter + pts_clamp(reading.begun_ns - step->enter, work, length);
	double rest =
		(double)(step->enter + length -
			 (is_modelled ? pts_max(begun, reading.ready_ns) : step->enter + work));
	double held = MIN(rest, held_share(slice, step->inside) * (double)length);

	own->legs.items[mark] = (struct pts_leg){
		.lead = (float)pts_max(lead.to - lead.from, 0),
		.work = (float)work,
		.measured =
			(float)(is_modelled ? (double)(begun - step->enter - work) : rest - held),
		.held = (float)held,
		.before = step->before,
		.inside = step->inside,
	};
	if (!is_modelled)
		return true;
	own->samples.items[mark] = (struct pts_own_sample){
		reading.ready_ns == INT64_MIN ? INFINITY
					      : (float)pts_max(begun - reading.ready_ns, 0),
		(float)(rest - held),
	};
	own->script.price_of.items[mark] = find_class(&reading);
	return own->script.price_of.items[mark] > 0;
}

bool pts_own_machine_read(struct pts_own_machine *own, const struct pts_slice *slice)
{
	own->legs.count = own->samples.count = own->meetings.count = own->reaches.count = 0;
	pts_index_clear(&own->classes);
	if (!pts_script_reset(&own->script, slice) ||
	    !PTS_EXTEND(&own->legs, own->script.price_of.count) ||
	    !PTS_EXTEND(&own->samples, own->legs.count) ||
	    !PTS_EXTEND(&own->meetings, slice->meetings.count) ||
	    !PTS_EXTEND(&own->reaches, slice->transfers.count))
		return false;
	for (size_t i = 0; i < slice->transfers.count; i++)
		own->reaches.items[i] = (uint8_t)reach_of(slice, &slice->transfers.items[i]);
	learn_eager_limits(own, slice);
	for (size_t i = 0; i < slice->meetings.count; i++)
		read_meeting(own, slice, &slice->meetings.items[i], &own->meetings.items[i]);
	for (int32_t i = 0; i < (int32_t)slice->lanes.count; i++) {
		const struct pts_lane *lane = &slice->lanes.items[i];
		int32_t mark = pts_graph_step(&own->script.graph, i, 0);

		PTS_EACH(step, &lane->steps)
			if (!read_step(own, slice, lane, step, mark++))
				return false;
	}
	return !own->script.graph.lacks_memory && pts_own_machine_fit(own);
}

void pts_own_machine_release(struct pts_own_machine *own)
{
	pts_script_release(&own->script);
	pts_index_clear(&own->classes);
	free(own->legs.items);
	free(own->samples.items);
	free(own->meetings.items);
	free(own->reaches.items);
}
