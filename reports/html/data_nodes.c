/* The nodes and their CPUs: their totals, and their resources against time. */
#include "base/parallel.h"
#include "reports/html/host_tracks.h"
#include "reports/html/page.h"

/* Of the usual tick. The kernel counts CPU time in steps of a tenth of it. */
#define SHORTEST_STEP_NS (100 * PTS_NS_PER_MS)
#define MOST_STEPS 240
#define FEWEST_STEPS 10
/* For all nodes, and all CPUs, together. They keep the blocks within their budgets. */
#define MOST_NODE_STEPS 40000
#define MOST_CORE_STEPS 500000
#define MOST_SAMPLES_READ 3000000

struct host {
	struct pts_host_tracks tracks;
	int rc;
	struct pts_err err;
};

struct reading {
	const struct pts_model *model;
	struct pts_table by_name;	 /* To struct host. */
	PTS_ARRAY(struct host *) chosen; /* All; or for a part of the ranks, their hosts. */
};

static void release_reading(struct reading *reading)
{
	PTS_TABLE_EACH(struct host, host, &reading->by_name)
		pts_host_tracks_release(&host->tracks);
	pts_table_clear(&reading->by_name);
	free(reading->chosen.items);
}

static struct host *host_of(struct reading *reading, const struct pts_node *log)
{
	const char *name = log->host ?: "";

	return pts_table_obtain(&reading->by_name, name, strlen(name), sizeof(struct host), NULL);
}

static bool is_chosen(const struct pts_host_tracks *host, const struct pts_scope *scope,
		      const struct pts_model *model)
{
	PTS_EACH(rank, &host->ranks)
		if (pts_ranks_find(&scope->ranks, (*rank)->rank))
			return true;
	return scope->ranks.numbers.count == model->ranks.count;
}

/* False without memory. */
static bool list_hosts(struct reading *reading, const struct pts_scope *scope)
{
	PTS_EACH(log, &reading->model->nodes) {
		struct host *host = host_of(reading, log);

		if (!host || !PTS_PUSH(&host->tracks.logs))
			return false;
		host->tracks.logs.items[host->tracks.logs.count - 1] = log;
	}
	PTS_EACH(rank, &reading->model->ranks) {
		if (!rank->node)
			continue;
		struct host *host = host_of(reading, rank->node);

		if (!host || !PTS_PUSH(&host->tracks.ranks))
			return false;
		host->tracks.ranks.items[host->tracks.ranks.count - 1] = rank;
	}
	PTS_TABLE_EACH(struct host, host, &reading->by_name) {
		if (!is_chosen(&host->tracks, scope, reading->model))
			continue;
		if (!PTS_PUSH(&reading->chosen))
			return false;
		reading->chosen.items[reading->chosen.count - 1] = host;
	}
	return true;
}

/* Gives the stride. */
static size_t plan_detail(struct reading *reading, struct pts_span span, int64_t samples)
{
	const size_t stride = 1 + pts_max(samples, 0) / MOST_SAMPLES_READ;
	const int64_t hosts = pts_max((int64_t)reading->chosen.count, 1);
	const int64_t steps = pts_clamp(
		pts_min((span.to - span.from) / SHORTEST_STEP_NS, MOST_NODE_STEPS / hosts),
		FEWEST_STEPS, MOST_STEPS);
	int64_t cpus = 1;

	PTS_EACH(host, &reading->chosen)
		cpus += pts_max((*host)->tracks.logs.items[0]->cpus, 0);
	PTS_EACH(host, &reading->chosen) {
		struct pts_host_tracks *tracks = &(*host)->tracks;

		tracks->stride = stride;
		tracks->node.owner = tracks->cores.owner = pts_cell_text(pts_table_key(*host));
		tracks->node.axis = pts_time_axis_of(span, steps);
		tracks->cores.axis =
			pts_time_axis_of(span, pts_clamp(MOST_CORE_STEPS / cpus, 1, steps));
	}
	return stride;
}

static void read_host(void *context, size_t index)
{
	const struct reading *reading = context;
	struct host *host = reading->chosen.items[index];

	host->rc = pts_host_tracks_read(&host->tracks, reading->model, &host->err);
}

static int write_tracks(struct pts_page *page, const struct reading *reading, struct pts_err *err)
{
	struct pts_track_blocks nodes =
		pts_track_blocks_create("node_tracks", "node_points", 1500 * PTS_KB);

	PTS_EACH(host, &reading->chosen)
		pts_track_blocks_add(&nodes, &(*host)->tracks.node);
	int rc = pts_track_blocks_finish(&nodes, &page->document, err);

	if (rc)
		return rc;
	struct pts_track_blocks cores =
		pts_track_blocks_create("core_tracks", "core_points", PTS_MB);

	PTS_EACH(host, &reading->chosen)
		pts_track_blocks_add(&cores, &(*host)->tracks.cores);
	return pts_track_blocks_finish(&cores, &page->document, err);
}

static int write_series(struct pts_page *page, struct pts_err *err)
{
	__attribute__((cleanup(release_reading))) struct reading reading = { pts_profile_model(
		page->scope->request->profile) };
	PTS_AUTO(rows) sqlite3_stmt *samples = NULL;
	PTS_AUTO(block)
	struct pts_block *detail = pts_block_create("node_detail", PTS_KB, "stride");
	int rc = pts_scope_first(page->scope,
				 "SELECT total(samples) FROM ranks WHERE host IN"
				 " (SELECT host FROM ranks WHERE chosen(rank))",
				 &samples, err);

	if (rc < 0)
		return rc;
	if (!list_hosts(&reading, page->scope))
		return pts_fail_memory(err);
	PTS_BLOCK_ADD(detail, pts_cell_integer(plan_detail(&reading, page->pass.axis.span,
							   sqlite3_column_int64(samples, 0))));
	pts_parallel_tasks(reading.chosen.count, read_host, &reading);
	PTS_EACH(host, &reading.chosen) {
		if ((*host)->rc) {
			*err = (*host)->err;
			return (*host)->rc;
		}
	}
	return pts_block_write(detail, &page->document, err) ?: write_tracks(page, &reading, err);
}

#define CHOSEN_HOST                                                                                \
	" (host IN (SELECT host FROM ranks WHERE chosen(rank))"                                    \
	" OR NOT EXISTS (SELECT 1 FROM ranks WHERE NOT chosen(rank)))"
/* Whole milliseconds compress far better. */
#define IN_MS(part) ", round(1000 * " part "_s) AS " part

int pts_page_write_nodes(struct pts_page *page, struct pts_err *err)
{
	/* clang-format off */
	static const struct pts_block_query queries[] = {
		{ "nodes", 200 * PTS_KB,
		  "SELECT host, sampler, cpus FROM nodes WHERE" CHOSEN_HOST " ORDER BY host" },
		{ "node_figures", 300 * PTS_KB,
		  "SELECT host, figure, round(value * 64) / 64 AS value,"
		  " round(median * 64) / 64 AS median, outlier FROM node_figures WHERE" CHOSEN_HOST
		  " ORDER BY outlier DESC" },
		{ "cpu_times", 400 * PTS_KB,
		  "SELECT host, cpu, core, package, numa_node" IN_MS("compute") IN_MS("mpi")
		  IN_MS("kernel") IN_MS("interrupts") IN_MS("others") IN_MS("steal") IN_MS("idle")
		  " FROM cpu_times LEFT JOIN topology USING (host, cpu) WHERE" CHOSEN_HOST },
		{ "cpu_others", 200 * PTS_KB,
		  "SELECT host, cpu, name, round(1000 * seconds) AS ms FROM cpu_others"
		  " WHERE seconds >= 0.0005 AND" CHOSEN_HOST " ORDER BY seconds DESC LIMIT 40000" },
		{ "bindings", 200 * PTS_KB,
		  "SELECT rank, cpus, bound FROM bindings WHERE chosen(rank)" },
		{ "unmeasured", 50 * PTS_KB, "SELECT * FROM unmeasured WHERE" CHOSEN_HOST },
	};
	/* clang-format on */
	int rc = pts_page_write_queries(page, queries, PTS_COUNT(queries), err);

	return rc ?: write_series(page, err);
}
