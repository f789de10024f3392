#include "merge/reduce_accesses.h"

#include <math.h>

#include "merge/footprint.h"
#include "merge/reduce_kernel.h"

#define FEWEST_SAMPLES 20
#define MOST_ROWS 100 /* For a rank: a function needs this part of its time. */
#define REMEMBERED_STACKS 1024

struct function {
	int64_t samples; /* Those whose instruction is known. The time is that of all. */
	int64_t by_instruction[PTS_INSTRUCTION_LIMIT];
	struct pts_thread_time time;
	struct pts_footprint footprint;
};

struct scan {
	struct pts_rank_totals *totals;
	struct pts_table functions; /* By the address of the name. */
	int64_t all_ns;
	struct remembered {
		int64_t stack;
		struct function *function;
	} remembered[REMEMBERED_STACKS];
	struct pts_footprint_room room;
};

static void free_scan(struct scan *scan)
{
	PTS_TABLE_EACH(struct function, function, &scan->functions)
		free(function->footprint.batch.items);
	pts_table_clear(&scan->functions);
	free(scan);
}

static int remember(struct scan *scan, int64_t id, struct remembered *out, struct pts_err *err)
{
	const struct pts_rank_totals *totals = scan->totals;
	struct pts_stack stack;
	int rc = pts_stacks_resolve(totals->reduction->stacks, totals->rank, id, 0, &stack, err);

	if (rc)
		return rc;
	out->stack = id;
	out->function = pts_table_obtain(&scan->functions, &stack.path->function->name,
					 sizeof(const char *), sizeof(struct function), NULL);
	return out->function ? 0 : pts_fail_memory(err);
}

static int add_sample(void *context, const void *data, struct pts_err *err)
{
	struct scan *scan = context;
	const struct pts_rank *rank = scan->totals->rank;
	const struct pts_sample_row *row = data;
	struct remembered *known = &scan->remembered[(uint64_t)row->stack % REMEMBERED_STACKS];

	if (!row->stack || row->site || row->kernel_stack ||
	    !pts_totals_cover(scan->totals, row->time))
		return 0;
	int rc = known->stack == row->stack ? 0 : remember(scan, row->stack, known, err);

	if (rc)
		return rc;
	struct function *function = known->function;

	pts_accumulate(&scan->all_ns, pts_duration(row->weight_ns));
	pts_accumulate(&function->time.all_ns, pts_duration(row->weight_ns));
	if (row->tid == rank->main_tid || !rank->is_mpi)
		pts_accumulate(&function->time.main_ns, pts_duration(row->weight_ns));
	if (row->instruction <= 0 || row->instruction >= PTS_INSTRUCTION_LIMIT)
		return 0;
	function->samples++;
	function->by_instruction[row->instruction]++;
	if (row->page && !pts_footprint_add(&function->footprint, &scan->room, row->page))
		return pts_fail_memory(err);
	return 0;
}

static struct pts_db_value share(const struct function *function, int64_t samples)
{
	return pts_db_if(function->samples >= FEWEST_SAMPLES,
			 pts_db_real(100 * (double)samples / (double)function->samples));
}

static struct pts_db_value bytes(double count)
{
	return count < 0x1p62 ? pts_db_int(llround(count)) : pts_db_text(NULL);
}

static void write_function(struct scan *scan, struct function *function)
{
	const struct pts_rank_totals *totals = scan->totals;
	const int64_t *count = function->by_instruction;
	int64_t far = count[PTS_INSTRUCTION_FAR_ACCESS] + count[PTS_INSTRUCTION_FAR_CHASE];
	struct pts_footprint_size size;

	if (!pts_footprint_estimate(&function->footprint, &scan->room, &size))
		size = (struct pts_footprint_size){ INFINITY, INFINITY, INFINITY };
	PTS_DB_RUN(&totals->reduction->db,
		   "INSERT INTO memory_estimates VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
		   " NULL, NULL)",
		   pts_db_int(totals->rank->rank),
		   pts_db_text(*(const char *const *)pts_table_key(function)),
		   pts_db_int(function->samples), pts_db_seconds(function->time.all_ns),
		   pts_db_seconds(pts_min(function->time.main_ns, pts_totals_wall_ns(totals))),
		   share(function, count[PTS_INSTRUCTION_SCALAR]),
		   share(function, count[PTS_INSTRUCTION_VECTOR]),
		   share(function, count[PTS_INSTRUCTION_ACCESS] + far), share(function, far),
		   share(function, count[PTS_INSTRUCTION_FAR_CHASE]), bytes(size.likely),
		   bytes(size.low), bytes(size.high));
}

int pts_reduce_accesses(struct pts_rank_totals *totals, struct pts_err *err)
{
	struct scan *scan = calloc(1, sizeof(*scan));

	if (!scan)
		return pts_fail_memory(err);
	scan->totals = totals;

	int rc = pts_visit_rank_without(totals->rank, PTS_KIND_SAMPLE,
					PTS_SAMPLE_FIELD(timed) | PTS_SAMPLE_FIELD(cpu), add_sample,
					scan, err);

	PTS_TABLE_EACH(struct function, function, &scan->functions)
		if (!rc && function->samples && function->time.all_ns >= scan->all_ns / MOST_ROWS)
			write_function(scan, function);
	free_scan(scan);
	return rc;
}

/*
 * A rank uses each L3 under which it has a tenth of its time, and its users get equal parts. L2 is
 * added, since most servers' L3 holds only what L2 has given up.
 */
static const char caches_sql[] =
	"WITH times AS (SELECT rank, host, l3, max(l1_bytes) AS l1, max(l2_bytes) AS l2,"
	"   max(l3_bytes) AS whole, total(c.compute_s + c.mpi_s) AS seconds"
	"  FROM rank_cpus c JOIN ranks USING (rank) JOIN topology USING (host, cpu)"
	"  WHERE rank IN (SELECT rank FROM memory_estimates) GROUP BY rank, l3"
	"), uses AS (SELECT *, count(*) OVER (PARTITION BY host, l3) AS users"
	"  FROM (SELECT *, sum(seconds) OVER (PARTITION BY rank) AS in_all FROM times)"
	"  WHERE seconds >= in_all / 10"
	"), caches AS MATERIALIZED (SELECT rank, max(l1) AS l1, max(l2) AS l2,"
	"  coalesce(max(l2), 0) + sum(whole / users) AS l3 FROM uses GROUP BY rank"
	") UPDATE memory_estimates SET cache_bytes = coalesce(l3, l2), exceeds = CASE"
	"  WHEN footprint_low_bytes > l3 THEN 'L3' WHEN footprint_low_bytes > l2 THEN 'L2'"
	"  WHEN footprint_low_bytes > l1 THEN 'L1' WHEN footprint_low_bytes <= l1 THEN 'none' END"
	" FROM caches WHERE caches.rank = memory_estimates.rank";

int pts_reduce_caches(struct pts_reduction *reduction, struct pts_err *err)
{
	pts_db_script(&reduction->db, caches_sql);
	return pts_db_status(&reduction->db, err);
}
