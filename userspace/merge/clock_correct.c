/* From the first guess to the final maps, by the job's own traffic. */
#include <math.h>

#include "merge/clock_tracks.h"
#include "merge/clock_witnesses.h"
#include "merge/clocks.h"
#include "merge/matching.h"
#include "merge/span.h"

#define PPM 1e-6
/* As fast as NTP slews a clock, and several times the tolerance of a crystal. */
#define DRIFT (500 * PPM)
#define WANDER (10 * PPM)
/* Each time that the evidence refutes the wander, it is taken to be this many times more. */
#define DOUBT 4
#define MAX_WANDER (10000 * PPM)
#define MIN_STEP_NS (10 * PTS_NS_PER_MS)
/* Stamps are rounded, and come from the cycle counter by interpolation. */
#define STAMP_ERROR_NS 100
/* Of all logs. Up to here, to read every rank's events takes about a second. */
#define LARGE_BYTES (8 << 20)
/* The fit's time and memory go with links times knots, so many links get fewer knots. */
#define LINK_KNOTS (1 << 20)
#define MIN_KNOTS 32

static int clock_of(const struct pts_model *model, int rank)
{
	return pts_model_rank(model, rank)->node->clock;
}

static int add_messages(struct pts_clock_graph *graph, const struct pts_model *model,
			struct pts_err *err)
{
	PTS_AUTO(matching) struct pts_matching *matching = NULL;
	const struct pts_message *message;
	int rc = pts_matching_open(model, &matching, err);

	if (rc)
		return rc;
	while ((rc = pts_matching_next(matching, &message, err)) > 0)
		if (message->matched &&
		    !pts_clock_graph_add(graph, clock_of(model, message->src),
					 message->send.start_ns, clock_of(model, message->dst),
					 message->receive.end_ns))
			return pts_fail_memory(err);
	return rc;
}

/*
 * Bounds hold for one instant, and which instant a clock shows depends on its lead. So each pass
 * starts from the one before, with slack for what that one can have been off by.
 */
static bool fit(struct pts_tracks *tracks)
{
	double off_by = PTS_GUESS_TOLERANCE_NS + tracks->drift * tracks->step * tracks->knots;
	const double slacks[] = { DRIFT * off_by, DRIFT * DRIFT * off_by, 0 };
	bool consistent = false;

	memset(tracks->leads, 0, sizeof(*tracks->leads) * tracks->graph->count * tracks->knots);
	for (size_t i = 0; i < PTS_COUNT(slacks); i++) {
		consistent = pts_tracks_bound(tracks, slacks[i] + STAMP_ERROR_NS, slacks[i] == 0);
		pts_tracks_choose(tracks, slacks[i] == 0);
	}
	return consistent;
}

/* A wander that the evidence only just allows is not a safe one, so the next is taken. */
static bool fit_with_doubt(struct pts_tracks *tracks)
{
	for (bool before = true;; tracks->wander *= DOUBT) {
		tracks->drift = DRIFT + tracks->wander - WANDER;

		bool consistent = fit(tracks);

		if ((consistent && before) || tracks->wander > MAX_WANDER)
			return consistent;
		before = consistent;
	}
}

/* The most that the clock's map can be off by, while it shows a time within span. */
static double error_of(const struct pts_tracks *tracks, int clock, struct pts_span span)
{
	const struct pts_lead *leads = pts_track(tracks, clock);
	const int last = tracks->knots - 1;
	double beyond = fmax(pts_track_time(tracks, clock, 0) - (double)span.from,
			     (double)span.to - pts_track_time(tracks, clock, last));
	double error = 0;

	for (int k = 0; k <= last; k++)
		if ((k == last || pts_track_time(tracks, clock, k + 1) >= (double)span.from) &&
		    (k == 0 || pts_track_time(tracks, clock, k - 1) <= (double)span.to))
			error = fmax(error, fmax(leads[k].most - leads[k].chosen,
						 leads[k].chosen - leads[k].least));
	error += fmax(tracks->wander * tracks->step / 4, tracks->drift * beyond);
	/* An instant that is off by the error has a lead that is off by its drift. */
	return error * (1 + 2 * tracks->drift);
}

static int64_t whole_ns(double ns)
{
	return llround(fmin(fmax(ns, -(double)PTS_TIME_LIMIT), (double)PTS_TIME_LIMIT));
}

static bool bends_at(const struct pts_lead *lead)
{
	return fabs(lead[-1].chosen - 2 * lead->chosen + lead[1].chosen) > 1e-4;
}

static bool store_track(const struct pts_tracks *tracks, int clock, struct pts_clock_map *map)
{
	const struct pts_lead *leads = pts_track(tracks, clock);
	const double delay = tracks->graph->vertices[clock].delay;

	for (int k = 0; k < tracks->knots; k++) {
		const struct pts_clock_knot knot = { whole_ns(pts_track_time(tracks, clock, k)),
						     whole_ns(delay - leads[k].chosen) };

		if ((k == 0 || k == tracks->knots - 1 || bends_at(&leads[k])) &&
		    !pts_clock_map_extend(map, knot))
			return false;
	}
	return true;
}

static void widen(struct pts_span *span, const struct pts_rank *rank)
{
	bool is_first = span->from == span->to;

	span->from = is_first ? rank->start_ns : pts_min(span->from, rank->start_ns);
	span->to = is_first ? rank->end_ns + 1 : pts_max(span->to, rank->end_ns + 1);
}

static bool store_tracks(const struct pts_tracks *tracks, struct pts_model *model, bool consistent)
{
	const struct pts_clock_graph *graph = tracks->graph;
	PTS_AUTO(memory) struct pts_span *spans = calloc(graph->count, sizeof(*spans));

	if (!spans)
		return false;
	PTS_EACH(rank, &model->ranks)
		widen(&spans[rank->node->clock], rank);
	for (int clock = 0; clock < graph->count; clock++) {
		struct pts_clock_map *map = &model->nodes.items[clock].map;
		const struct pts_vertex *vertex = &graph->vertices[clock];

		if (clock == graph->reference || !(vertex->links[0] || vertex->links[1]))
			continue;
		if (!store_track(tracks, clock, map))
			return false;
		map->method = vertex->group == graph->reference
				      ? PTS_CLOCK_MESSAGES
				      : model->nodes.items[vertex->group].map.method;
		if (map->method == PTS_CLOCK_MESSAGES && consistent)
			map->error_ns = whole_ns(error_of(tracks, clock, spans[clock])) + 1;
	}
	return true;
}

static bool follow_traffic(struct pts_clock_graph *graph, struct pts_model *model)
{
	struct pts_span run = { 0 };

	PTS_EACH(rank, &model->ranks)
		widen(&run, rank);

	const int64_t length = pts_max(run.to - run.from, MIN_STEP_NS);
	const size_t link_count = pts_table_count(&graph->links);
	const int64_t affordable = LINK_KNOTS / link_count;
	const int knots =
		pts_min(length / MIN_STEP_NS + 1, pts_clamp(affordable, MIN_KNOTS, PTS_MAX_KNOTS));
	PTS_AUTO(memory) struct pts_lead *leads = calloc(graph->count, knots * sizeof(*leads));
	PTS_AUTO(memory) const struct pts_clock_link **links = calloc(link_count, sizeof(void *));
	PTS_AUTO(memory) double *link_leads = calloc(link_count, knots * sizeof(*link_leads));
	struct pts_tracks tracks = {
		.graph = graph,
		.start = (double)run.from,
		.step = (double)length / (knots - 1),
		.knots = knots,
		.leads = leads,
		.links = links,
		.link_leads = link_leads,
		.wander = WANDER,
	};

	if (!leads || !links || !link_leads)
		return false;

	const bool consistent = fit_with_doubt(&tracks);

	return pts_tracks_restore_order(&tracks) && store_tracks(&tracks, model, consistent);
}

/* Replaces the graph by what the model's ranks show, closed. */
static int hear(struct pts_clock_graph *graph, const struct pts_model *model, struct pts_err *err)
{
	const int reference = graph->reference;

	pts_clock_graph_release(graph);
	if (!pts_clock_graph_init(graph, model->nodes.count, reference))
		return pts_fail_memory(err);

	int rc = add_messages(graph, model, err)
			 ?: pts_clock_graph_add_collectives(graph, model, err);

	return rc ?: pts_clock_graph_close(graph) ? 0 : pts_fail_memory(err);
}

static bool is_large(const struct pts_model *model)
{
	int64_t bytes = 0;

	PTS_EACH(node, &model->nodes)
		bytes += pts_log_length(node->log);
	return bytes > LARGE_BYTES;
}

/* A clock without events is beyond help. */
static bool bounds_all(const struct pts_clock_graph *graph, const struct pts_model *model)
{
	PTS_EACH(rank, &model->ranks)
		if (graph->vertices[rank->node->clock].group != graph->reference &&
		    pts_rank_has_events(rank))
			return false;
	return true;
}

/* Less evidence only widens the bounds. All ranks are heard if it would leave a clock with none. */
static int gather_evidence(struct pts_clock_graph *graph, const struct pts_model *model,
			   struct pts_err *err)
{
	if (!is_large(model))
		return hear(graph, model, err);

	struct pts_model few;
	int rc = pts_clocks_choose_witnesses(model, graph->reference, &few, err)
			 ?: hear(graph, &few, err);

	free(few.ranks.items);
	if (rc || few.ranks.count == model->ranks.count || bounds_all(graph, model))
		return rc;
	return hear(graph, model, err);
}

int pts_clocks_correct(struct pts_model *model, struct pts_err *err)
{
	__attribute__((cleanup(pts_clock_graph_release))) struct pts_clock_graph graph = { 0 };

	PTS_EACH(node, &model->nodes)
		if (node->map.method == PTS_CLOCK_REFERENCE)
			graph.reference = node->clock;

	int rc = gather_evidence(&graph, model, err);

	if (rc || !pts_table_count(&graph.links))
		return rc;
	return follow_traffic(&graph, model) ? 0 : pts_fail_memory(err);
}
