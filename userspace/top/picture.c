#include "top/picture.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "top/tables.h"

void pts_drop_top_picture(struct pts_top_picture *picture)
{
	free(picture->nodes.items);
	free(picture->ranks.items);
	free(picture->functions.items);
	free(picture->findings.items);
	*picture = (struct pts_top_picture){ 0 };
}

struct pts_figure pts_top_rank_label(const struct pts_top_rank *rank)
{
	return rank->row->rank < 0 ? PTS_FIGURE("process %d", rank->row->pid)
				   : PTS_FIGURE("rank %d", rank->row->rank);
}

static void match_counters(struct pts_top_picture *picture, struct pts_top_node *node)
{
	const struct pts_status *status = &node->watched->status;

	for (uint32_t i = 0; i < status->head->counter_count; i++) {
		const char *name = pts_status_string(status, status->head->counters[i]);
		size_t at = 0;

		while (at < picture->counter_count && strcmp(picture->counters[at], name) != 0)
			at++;
		if (at == PTS_MAX_COUNTERS || !*name || pts_top_is_rank_column(name))
			continue;
		picture->counters[at] = name;
		picture->counter_count = MAX(picture->counter_count, at + 1);
		node->counters[at] = (int)i;
	}
}

static bool add_node(struct pts_top_picture *picture, const struct pts_watched_node *watched)
{
	const struct pts_status_head *head = watched->status.head;
	struct pts_top_node *node = PTS_PUSH(&picture->nodes);

	if (!node)
		return false;
	node->watched = watched;
	node->is_live = head && !watched->is_silent && !watched->has_ended;
	for (int i = 0; i < PTS_NODE_FIGURES; i++)
		node->figures[i] = node->is_live ? head->last[i] : NAN;
	memset(node->counters, -1, sizeof(node->counters));
	if (!head)
		return true;
	match_counters(picture, node);
	picture->job_s = fmax(picture->job_s, head->job_s);
	for (uint32_t i = 0; i < head->rank_count; i++)
		picture->is_mpi |= watched->status.ranks[i].is_mpi != 0;
	return true;
}

static void credit(struct pts_top_rank *rank, struct pts_top_function *function)
{
	double cpus = fmax(rank->row->last[PTS_RANK_CPUS], 0);

	function->cpus += cpus * function->spots / rank->row->spot_count;
	function->ranks++;
	if (!rank->hottest || function->spots > rank->hottest->spots) {
		rank->hottest = function;
		rank->hottest_share = (double)function->spots / rank->row->spot_count;
	}
	if (!function->is_mpi && (!rank->hottest_own || function->spots > rank->hottest_own->spots))
		rank->hottest_own = function;
}

static bool tally_spots(struct pts_top_namer *namer, struct pts_top_rank *rank,
			const struct pts_status_place *spots)
{
	PTS_ARRAY(struct pts_top_function *) seen = { 0 };
	uint32_t named = 0;

	for (; named < rank->row->spot_count; named++) {
		struct pts_top_function *function = pts_top_name_spot(namer, &spots[named]);

		if (!function || (!function->spots && !PTS_PUSH(&seen)))
			break;
		if (!function->spots++)
			seen.items[seen.count - 1] = function;
	}
	PTS_EACH(function, &seen)
		credit(rank, *function);
	PTS_EACH(function, &seen)
		(*function)->spots = 0;
	free(seen.items);
	return named == rank->row->spot_count;
}

static enum pts_rank_state state_of(const struct pts_watched_node *node,
				    const struct pts_status_rank *row)
{
	if (node->has_ended || row->state == PTS_STATE_ENDED)
		return PTS_STATE_ENDED;
	return node->is_silent ? PTS_STATE_SILENT : row->state;
}

static bool add_ranks(struct pts_top_picture *picture, struct pts_top_namer *namer,
		      struct pts_top_node *node)
{
	const struct pts_status *status = &node->watched->status;
	const struct pts_status_place *spots = status->spots;

	pts_top_namer_turn_to(namer, status);
	for (const struct pts_status_rank *row = status->ranks;
	     row < status->ranks + status->head->rank_count; spots += row++->spot_count) {
		if (picture->is_mpi && !row->is_mpi)
			continue;
		struct pts_top_rank *rank = PTS_PUSH(&picture->ranks);

		if (!rank)
			return false;
		*rank = (struct pts_top_rank){ node, status, row, state_of(node->watched, row),
					       .hottest_share = NAN };
		rank->is_running = rank->state <= PTS_STATE_OFF_CPU;
		picture->states[rank->state]++;
		node->ranks++;
		if (row->site.call && rank->state < PTS_STATE_ENDED)
			rank->site = pts_top_name_code(namer, &row->site);
		if (!rank->is_running)
			continue;
		picture->sampled_s = fmax(picture->sampled_s, row->sampled_s);
		if (!tally_spots(namer, rank, spots))
			return false;
	}
	return true;
}

static int by_heat(const void *one, const void *other)
{
	const struct pts_top_function *const *a = one, *const *b = other;

	return (*a)->cpus != (*b)->cpus ? ((*a)->cpus < (*b)->cpus ? 1 : -1)
					: strcmp((*a)->name, (*b)->name);
}

static bool list_functions(struct pts_top_picture *picture, const struct pts_top_namer *namer)
{
	PTS_TABLE_EACH(struct pts_top_function, function, &namer->functions) {
		if (!(function->cpus > 0))
			continue;
		if (!PTS_PUSH(&picture->functions))
			return false;
		picture->functions.items[picture->functions.count - 1] = function;
		picture->cpus += function->cpus;
	}
	if (picture->functions.count)
		qsort(picture->functions.items, picture->functions.count, sizeof(void *), by_heat);
	return true;
}

static int by_value(const void *one, const void *other)
{
	double a = *(const double *)one, b = *(const double *)other;

	return (a > b) - (a < b);
}

static struct pts_top_spread spread_of(const struct pts_top_picture *picture,
				       enum pts_rank_figure figure, double *values)
{
	struct pts_top_spread spread = { NAN, 0 };
	size_t count = 0;

	PTS_EACH(rank, &picture->ranks) {
		double value = pts_top_figure(rank, figure);

		if (isnan(value))
			continue;
		values[count++] = value;
		spread.sum += value;
		if (!spread.least || value < pts_top_figure(spread.least, figure))
			spread.least = rank;
		if (!spread.most || value > pts_top_figure(spread.most, figure))
			spread.most = rank;
	}
	if (!count)
		return (struct pts_top_spread){ NAN, NAN };
	qsort(values, count, sizeof(*values), by_value);
	spread.median = (values[(count - 1) / 2] + values[count / 2]) / 2;
	return spread;
}

/* Ranks are in the order of their nodes. */
static void measure_distances(struct pts_top_picture *picture)
{
	struct pts_top_rank *rank = picture->ranks.items;

	PTS_EACH(node, &picture->nodes) {
		double sum = 0, count = 0;

		for (size_t i = 0; i < node->ranks; i++, rank++) {
			double compute = pts_top_figure(rank, PTS_RANK_COMPUTE);

			rank->apart = fabs(compute - picture->compute.median);
			sum += isnan(compute) ? 0 : compute;
			count += !isnan(compute);
		}
		node->compute = count ? sum / count : NAN;
		node->apart = fabs(node->compute - picture->compute.median);
	}
}

static bool add_up(struct pts_top_picture *picture)
{
	PTS_AUTO(memory) double *values = calloc(picture->ranks.count + 1, sizeof(*values));

	if (!values)
		return false;
	picture->compute = spread_of(picture, PTS_RANK_COMPUTE, values);
	picture->mpi = spread_of(picture, PTS_RANK_MPI, values);
	picture->off_cpu = spread_of(picture, PTS_RANK_OFF_CPU, values);
	picture->messages = spread_of(picture, PTS_RANK_MESSAGES, values);
	picture->message_bytes = spread_of(picture, PTS_RANK_MESSAGE_BYTES, values);
	measure_distances(picture);
	PTS_EACH(rank, &picture->ranks)
		if (rank->row->world_size > (int64_t)(picture->ranks.count + picture->unheard))
			picture->unheard = rank->row->world_size - picture->ranks.count;
	return true;
}

static bool gather(struct pts_top_picture *picture, struct pts_top_namer *namer)
{
	pts_top_namer_trim(namer);
	PTS_TABLE_EACH(struct pts_top_function, function, &namer->functions) {
		function->cpus = 0;
		function->ranks = 0;
	}
	PTS_TABLE_EACH(struct pts_watched_node, watched, &picture->watch->nodes)
		if (!add_node(picture, watched))
			return false;
	PTS_EACH(node, &picture->nodes)
		if (node->watched->status.head && !add_ranks(picture, namer, node))
			return false;
	return list_functions(picture, namer) && add_up(picture);
}

int pts_top_picture_take(struct pts_top_picture *picture, const struct pts_watch *watch,
			 struct pts_top_namer *namer, const struct pts_own_metrics *metrics,
			 struct pts_err *err)
{
	pts_drop_top_picture(picture);
	*picture = (struct pts_top_picture){ watch, pts_clock_ns(CLOCK_MONOTONIC), .job_s = NAN,
					     .sampled_s = NAN, .metrics = metrics };
	if (!gather(picture, namer))
		return pts_fail_memory(err);
	pts_top_judge(picture);
	pts_top_judge_deadlock(picture);
	return pts_top_evaluate_metrics(picture, err);
}
