/* The first guess at each clock: its wall clock, unless the job itself shows that to be far off. */
#include "merge/clocks.h"

/* An agent ends its log a moment after the job. */
#define LINGER_NS (10 * PTS_NS_PER_S)

struct guess {
	bool settled;
	int64_t moved_ns;
};

int64_t pts_clocks_into_job(const struct pts_model *model, const struct pts_node *node)
{
	int64_t overrun = pts_node_time(node, node->last_tick) - model->elapsed_ns;

	if (node->map.method == PTS_CLOCK_REFERENCE)
		return 0;
	return pts_max(model->has_exit_status && overrun > LINGER_NS ? -overrun : 0,
		       -pts_node_time(node, node->first_tick));
}

/* The launcher's clock defines job time, but it is of use only if ranks ran by it. */
static int choose_reference(const struct pts_model *model)
{
	PTS_EACH(rank, &model->ranks)
		if (rank->node->map.method == PTS_CLOCK_REFERENCE)
			return rank->node->clock;
	return model->ranks.count ? model->ranks.items[0].node->clock : 0;
}

static int64_t init_ns(const struct guess *guesses, const struct pts_rank *rank)
{
	return rank->start_ns + guesses[rank->node->clock].moved_ns;
}

/* The ranks of a world return from MPI_Init at nearly one instant. */
static void check_world(struct pts_model *model, struct guess *guesses,
			const struct pts_rank *first, const struct pts_rank *end, bool must)
{
	const struct pts_rank *anchor = first;

	while (anchor < end && !guesses[anchor->node->clock].settled)
		anchor++;
	if (anchor == end && !must)
		return;
	anchor = anchor < end ? anchor : first;
	for (const struct pts_rank *rank = first; rank < end && rank->is_mpi; rank++) {
		struct guess *guess = &guesses[rank->node->clock];
		int64_t lag = init_ns(guesses, anchor) - init_ns(guesses, rank);

		if (!guess->settled && llabs(lag) > PTS_GUESS_TOLERANCE_NS) {
			guess->moved_ns += pts_clamp(lag, -PTS_TIME_LIMIT, PTS_TIME_LIMIT);
			model->nodes.items[rank->node->clock].map.method = PTS_CLOCK_INIT;
		}
		guess->settled = true;
	}
}

static void check_worlds(struct pts_model *model, struct guess *guesses, bool must)
{
	const struct pts_rank *ranks = model->ranks.items;

	for (size_t first = 0, end = 0; first < model->ranks.count; first = end) {
		while (end < model->ranks.count && ranks[end].world == ranks[first].world)
			end++;
		check_world(model, guesses, &ranks[first], &ranks[end], must);
	}
}

int pts_clocks_guess(struct pts_model *model, struct pts_err *err)
{
	PTS_AUTO(memory) struct guess *guesses = calloc(model->nodes.count, sizeof(*guesses));
	struct pts_node *nodes = model->nodes.items;
	const int reference = choose_reference(model);
	const int64_t shift = pts_clocks_into_job(model, &nodes[reference]);

	if (!guesses)
		return pts_fail_memory(err);
	for (size_t i = 0; i < model->nodes.count; i++) {
		guesses[i].moved_ns = nodes[i].map.method == PTS_CLOCK_WALL ? shift : 0;
		nodes[i].map.method = PTS_CLOCK_WALL;
	}
	nodes[reference].map.method = PTS_CLOCK_REFERENCE;
	guesses[reference].settled = true;
	check_worlds(model, guesses, false);
	check_worlds(model, guesses, true);
	for (size_t i = 0; i < model->nodes.count; i++)
		nodes[i].map.offset = pts_add(nodes[i].map.offset, guesses[i].moved_ns);
	return 0;
}
