/*
 * Only links care for the order of events. So lanes and tasks run as far as they can in any order,
 * and then the earliest of the tasks that want a link gets it.
 */
#include "analysis/replay_simulator.h"

#include <string.h>
#include <sys/param.h>

struct run {
	struct pts_simulator *simulator;
	const struct pts_graph *graph;
	const struct pts_timing *timings;
	double *at, *links;
	struct pts_actor *actors; /* The lanes, and then the tasks. */
	int32_t lanes, first_task_mark;
	int32_t first_unfinished; /* No lane before it is. */
};

static const struct pts_task *task_at(const struct run *run, int32_t mark)
{
	return &run->graph->tasks.items[mark - run->first_task_mark];
}

static inline void announce(struct run *run, int32_t mark, double ns)
{
	struct pts_simulator *simulator = run->simulator;

	/* A NAN, as absurd figures may give, would read as still to come. */
	run->at[mark] = isnan(ns) ? INFINITY : ns;
	for (int32_t i = simulator->waiters.items[mark]; i != PTS_NOWHERE;
	     i = run->actors[i].next_waiter)
		simulator->runnable.items[simulator->runnable.count++] = i;
	simulator->waiters.items[mark] = PTS_NOWHERE;
}

/* If one is still to come, the actor is put to sleep on it. */
static inline bool meet_needs(struct run *run, int32_t index)
{
	struct pts_simulator *simulator = run->simulator;
	struct pts_actor *actor = &run->actors[index];
	int32_t end = run->graph->needs_of.items[actor->mark].end;

	for (; actor->need < end; actor->need++) {
		struct pts_need need = run->graph->needs.items[actor->need];
		double ns = run->at[need.mark];

		if (!isnan(ns)) {
			actor->ready = MAX(actor->ready, ns + need.delay);
			continue;
		}
		actor->awaited = need.mark;
		actor->next_waiter = simulator->waiters.items[need.mark];
		simulator->waiters.items[need.mark] = index;
		if (actor->next_waiter == PTS_NOWHERE && need.mark >= run->first_task_mark &&
		    task_at(run, need.mark)->is_optional)
			simulator->optional.items[simulator->optional.count++] = index;
		return false;
	}
	return true;
}

static inline void move_to(const struct run *run, struct pts_actor *actor, int32_t mark)
{
	actor->mark = mark;
	actor->need = run->graph->needs_of.items[mark].first;
	actor->ready = -INFINITY;
}

static int32_t end_of(const struct run *run, int32_t lane)
{
	return run->graph->starts.items[lane + 1] - 1;
}

static void run_lane(struct run *run, int32_t lane)
{
	struct pts_actor *actor = &run->actors[lane];
	int32_t end = end_of(run, lane);

	while (actor->mark < end && meet_needs(run, lane)) {
		const struct pts_timing *timing = &run->timings[actor->mark];
		double ns = MAX(run->at[actor->mark] + timing->before, actor->ready + timing->lag);

		move_to(run, actor, actor->mark + 1);
		announce(run, actor->mark, ns + timing->after + timing[1].lead);
	}
}

static bool is_sooner(const struct run *run, int32_t a, int32_t b)
{
	double first = run->actors[a].ready, second = run->actors[b].ready;

	if (first != second)
		return first < second;
	/* A rank answers requests before it sends its own data. */
	first = task_at(run, run->actors[a].mark)->service;
	second = task_at(run, run->actors[b].mark)->service;
	return first < second || (first == second && a < b);
}

static void enqueue(struct run *run, int32_t index)
{
	int32_t *heap = run->simulator->queue.items;
	size_t place = run->simulator->queue.count++;

	for (; place && is_sooner(run, index, heap[(place - 1) / 2]); place = (place - 1) / 2)
		heap[place] = heap[(place - 1) / 2];
	heap[place] = index;
}

static int32_t dequeue(struct run *run)
{
	int32_t *heap = run->simulator->queue.items;
	size_t count = --run->simulator->queue.count, place = 0;
	int32_t first = heap[0], last = heap[count];

	for (size_t child = 1; child < count; place = child, child = 2 * child + 1) {
		child += child + 1 < count && is_sooner(run, heap[child + 1], heap[child]);
		if (!is_sooner(run, heap[child], last))
			break;
		heap[place] = heap[child];
	}
	heap[place] = last;
	return first;
}

static void run_task(struct run *run, int32_t index)
{
	const struct pts_actor *actor = &run->actors[index];

	if (!meet_needs(run, index))
		return;
	if (task_at(run, actor->mark)->links[0] == PTS_NOWHERE)
		announce(run, actor->mark, actor->ready);
	else
		enqueue(run, index);
}

/* A token bucket: a link that stood idle may start in the past, by up to its burst. */
static void pass_links(struct run *run, const struct pts_actor *actor)
{
	const struct pts_task *task = task_at(run, actor->mark);
	double done = actor->ready;

	for (size_t i = 0; i < PTS_COUNT(task->links) && task->links[i] != PTS_NOWHERE; i++) {
		double *link = &run->links[task->links[i]];

		*link = MAX(*link, actor->ready - task->burst) + task->service;
		done = MAX(done, *link);
	}
	announce(run, actor->mark, done);
}

static bool is_stuck(const struct run *run, int32_t lane)
{
	return lane < run->lanes && run->actors[lane].mark < end_of(run, lane);
}

/* With nothing left to run: the lane to set free, or PTS_NOWHERE if all have ended. */
static int32_t choose_stuck_lane(struct run *run)
{
	struct pts_simulator *simulator = run->simulator;

	while (simulator->optional.count) {
		int32_t lane = simulator->optional.items[--simulator->optional.count];
		int32_t mark = run->actors[lane].awaited;

		if (is_stuck(run, lane) && mark >= run->first_task_mark &&
		    task_at(run, mark)->is_optional)
			return lane;
	}
	while (run->first_unfinished < run->lanes && !is_stuck(run, run->first_unfinished))
		run->first_unfinished++;
	return run->first_unfinished < run->lanes ? run->first_unfinished : PTS_NOWHERE;
}

static void run_all(struct run *run)
{
	struct pts_simulator *simulator = run->simulator;

	for (;;) {
		while (simulator->runnable.count) {
			int32_t index = simulator->runnable.items[--simulator->runnable.count];

			if (index < run->lanes)
				run_lane(run, index);
			else
				run_task(run, index);
		}
		if (simulator->queue.count) {
			pass_links(run, &run->actors[dequeue(run)]);
			continue;
		}
		int32_t lane = choose_stuck_lane(run);

		if (lane == PTS_NOWHERE)
			return;
		simulator->given_up++;
		announce(run, run->actors[lane].awaited, run->at[run->actors[lane].mark]);
	}
}

/* Empties the array, and yields whether it has room for so many. */
#define RESERVE(array, room)                                                                       \
	((array)->count = 0, ((array)->items && (array)->capacity >= (room)) ||                    \
				     (PTS_EXTEND(array, room) && !((array)->count = 0)))

static bool make_room(struct pts_simulator *simulator, size_t marks, size_t actors, size_t tasks)
{
	if (!RESERVE(&simulator->at, marks) || !RESERVE(&simulator->waiters, marks) ||
	    !RESERVE(&simulator->actors, actors) || !RESERVE(&simulator->runnable, actors) ||
	    !RESERVE(&simulator->queue, tasks) || !RESERVE(&simulator->optional, tasks))
		return false;
	/* Bytes of all ones make both a NAN and PTS_NOWHERE. */
	memset(simulator->at.items, 0xff, marks * sizeof(*simulator->at.items));
	memset(simulator->waiters.items, 0xff, marks * sizeof(*simulator->waiters.items));
	return true;
}

bool pts_simulator_run(struct pts_simulator *simulator, const struct pts_graph *graph,
		       const struct pts_timing *timings, const double *starts, double *links)
{
	size_t lanes = graph->starts.count - 1, tasks = graph->tasks.count;

	if (!make_room(simulator, graph->needs_of.count, lanes + tasks, tasks))
		return false;
	struct run run = {
		.simulator = simulator,
		.graph = graph,
		.timings = timings,
		.at = simulator->at.items,
		.actors = simulator->actors.items,
		.lanes = (int32_t)lanes,
		.first_task_mark = graph->starts.items[lanes],
	};

	run.links = links;
	simulator->given_up = 0;
	for (int32_t i = (int32_t)(lanes + tasks) - 1; i >= 0; i--) {
		if (i < run.lanes)
			announce(&run, graph->starts.items[i], starts[i]);
		move_to(&run, &run.actors[i],
			i < run.lanes ? graph->starts.items[i]
				      : run.first_task_mark + i - run.lanes);
		simulator->runnable.items[simulator->runnable.count++] = i;
	}
	run_all(&run);
	return true;
}

void pts_simulator_release(struct pts_simulator *simulator)
{
	free(simulator->at.items);
	free(simulator->waiters.items);
	free(simulator->actors.items);
	free(simulator->runnable.items);
	free(simulator->queue.items);
	free(simulator->optional.items);
}
