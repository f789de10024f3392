/* Divides each CPU's time. The kernel's counters give the parts, and samples the job's share. */
#include "merge/node_tables.h"

#define MAX_CPUS 16384

int pts_totals_add_cpu(struct pts_rank_totals *totals, const struct pts_sample_row *row,
		       struct pts_err *err)
{
	if (row->cpu < 0 || row->cpu >= MAX_CPUS)
		return 0;
	if ((size_t)row->cpu >= totals->cpus.count &&
	    !PTS_EXTEND(&totals->cpus, row->cpu + 1 - totals->cpus.count))
		return pts_fail_memory(err);

	struct pts_cpu_totals *cpu = &totals->cpus.items[row->cpu];

	if (row->kernel_stack || (!row->stack && !row->site))
		pts_accumulate(&cpu->kernel_ns, row->weight_ns);
	else
		pts_accumulate(row->site ? &cpu->mpi_ns : &cpu->compute_ns, row->weight_ns);
	return 0;
}

int pts_reduce_rank_cpus(struct pts_rank_totals *totals, struct pts_err *err)
{
	PTS_EACH(cpu, &totals->cpus)
		if (cpu->compute_ns || cpu->mpi_ns || cpu->kernel_ns)
			PTS_DB_RUN(&totals->reduction->db,
				   "INSERT INTO rank_cpus VALUES (?, ?, ?, ?, ?)",
				   pts_db_int(totals->rank->rank),
				   pts_db_int(cpu - totals->cpus.items),
				   pts_db_seconds(cpu->compute_ns), pts_db_seconds(cpu->mpi_ns),
				   pts_db_seconds(cpu->kernel_ns));
	return pts_db_status(&totals->reduction->db, err);
}

/* clang-format off */
#define PART(name) "total(value) FILTER (WHERE metric = 'cpu." name "') AS " name

/*
 * The timer's samples do not tell the kernel's time from the program's, so there the job is taken
 * to divide its time as the whole CPU does. It never gets more than the CPU had in user mode.
 */
static const char split_sql[] =
	"WITH counted AS (SELECT host, CAST(instance AS INTEGER) AS cpu," PART("user") ","
	PART("kernel") "," PART("interrupts") "," PART("steal") "," PART("idle")
	"  FROM node_totals WHERE metric GLOB 'cpu.*' AND metric != 'cpu.other' GROUP BY 1, 2"
	"), sampled AS MATERIALIZED ("
	"  SELECT host, cpu, total(c.compute_s + c.mpi_s) AS job, total(c.mpi_s) AS mpi"
	"  FROM rank_cpus c JOIN ranks USING (rank) GROUP BY 1, 2"
	"), joined AS ("
	"  SELECT counted.*, coalesce(mpi / job, 0) AS mpi_share, min(user,"
	"   coalesce(job * iif(sampler = 'timer', user / (user + kernel), 1), 0)) AS ours"
	"  FROM counted JOIN nodes USING (host) LEFT JOIN sampled USING (host, cpu)"
	") INSERT INTO cpu_times SELECT host, cpu, ours * (1 - mpi_share), ours * mpi_share, kernel,"
	"  interrupts, user - ours, steal, idle FROM joined";

/* An instance is "CPU NAME", with a kernel thread's name in brackets. */
static const char others_sql[] =
	"INSERT OR IGNORE INTO cpu_others SELECT host, CAST(instance AS INTEGER),"
	"  CASE WHEN name GLOB '[[]*]' THEN 'kernel' WHEN name GLOB 'ptsample*' THEN 'ptsample'"
	"  ELSE 'process' END,"
	"  iif(name GLOB '[[]*]', substr(name, 2, length(name) - 2), name), value"
	" FROM (SELECT *, substr(instance, instr(instance, ' ') + 1) AS name FROM node_totals"
	"  WHERE metric = 'cpu.other' AND value > 0)";

/*
 * A rank's wait for a CPU is read once a second, which blurs the ends of its span. eBPF has timed
 * it; otherwise the time off the CPU tells how much of the doubtful part lies within.
 */
static const char delays_sql[] =
	"UPDATE rank_totals AS t SET in_span = coalesce("
	"  (SELECT sum(main_s) FROM preemptions p WHERE p.rank = t.rank),"
	"  (SELECT max(in_span, min(value, in_span + 1, off_cpu_s)) FROM ranks r"
	"   WHERE r.rank = t.rank), in_span)"
	" WHERE metric = 'rank.run_delay'";

#define TOTAL(metric)                                                                              \
	"(SELECT CAST(round(value) AS INTEGER) FROM node_totals t"                                 \
	" WHERE t.host = nodes.host AND metric = '" metric "')"

static const char nodes_sql[] =
	"UPDATE nodes SET cpu_busy_pct = (SELECT 100 * sum(busy) / sum(busy + steal_s + idle_s)"
	"  FROM (SELECT *, compute_s + mpi_s + kernel_s + interrupts_s + others_s AS busy"
	"   FROM cpu_times) c WHERE c.host = nodes.host),"
	" net_tx_bytes = " TOTAL("node.tx_bytes") ", net_rx_bytes = " TOTAL("node.rx_bytes") ","
	" retransmits = " TOTAL("tcp.retransmits");
/* clang-format on */

int pts_reduce_cpus(struct pts_reduction *reduction, struct pts_err *err)
{
	pts_db_script(&reduction->db, split_sql);
	pts_db_script(&reduction->db, others_sql);
	pts_db_script(&reduction->db, delays_sql);
	pts_db_script(&reduction->db, nodes_sql);
	return pts_db_status(&reduction->db, err);
}
