#include "analysis/replay_script.h"

/* Keeps a run of posts from costing its square. */
#define MOST_STEPS_TO_PROGRESS 64

bool pts_script_reset(struct pts_script *script, const struct pts_slice *slice)
{
	pts_graph_reset(&script->graph, slice);
	script->prices.count = script->price_of.count = 0;
	return !script->graph.lacks_memory && PTS_PUSH(&script->prices) &&
	       PTS_EXTEND(&script->price_of, script->graph.needs_of.count);
}

void pts_script_release(struct pts_script *script)
{
	pts_graph_release(&script->graph);
	free(script->prices.items);
	free(script->price_of.items);
}

static bool waits(const struct pts_lane *lane, const struct pts_step *step)
{
	for (int32_t i = step->first_act; i < step->first_act + step->acts; i++) {
		int kind = lane->acts.items[i].kind;

		if (kind != PTS_ACT_SEND && kind != PTS_ACT_POST && kind != PTS_ACT_JOIN)
			return true;
	}
	return false;
}

struct pts_party pts_party_progress(const struct pts_slice *slice, struct pts_party party)
{
	if (!pts_party_is_here(party))
		return party;
	const struct pts_lane *lane = &slice->lanes.items[party.lane];
	int64_t end =
		pts_min((int64_t)lane->steps.count, (int64_t)party.step + MOST_STEPS_TO_PROGRESS);

	for (int32_t i = party.step; i < end; i++)
		if (waits(lane, &lane->steps.items[i]))
			return i == party.step ? party
					       : (struct pts_party){ party.lane, i,
								     lane->steps.items[i].enter };
	return party;
}
