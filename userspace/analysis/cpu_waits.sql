
-- For how long each rank waited for a CPU, and for whom: what cpu-contention and binding share.

-- Where each rank ran, for the part of its CPU time that is share.
CREATE TEMP TABLE homes (rank INTEGER, host TEXT, cpu INTEGER, share REAL, PRIMARY KEY (rank, cpu));
INSERT INTO homes
SELECT rank, host, cpu, seconds / sum(seconds) OVER (PARTITION BY rank)
FROM (SELECT rank, cpu, compute_s + mpi_s + kernel_s AS seconds FROM rank_cpus) JOIN loads USING (rank);

-- The ranks of a node that may run on the same CPUs, and how many busy threads they have.
-- A binding that was read during MPI_Init may be one that the rank has left.
CREATE TEMP TABLE crowds AS
SELECT host, cpus, cpu_count, count(*) AS ranks, sum(threads) AS threads
FROM bindings b JOIN loads USING (rank)
WHERE cpu_count > 1 OR EXISTS (SELECT 1 FROM homes h
	WHERE h.rank = b.rank AND cpu = CAST(cpus AS INTEGER) AND share >= 0.5)
GROUP BY host, cpus;
CREATE INDEX temp.crowds_by_place ON crowds (host, cpus);

-- queued_s is the main thread's wait, and asleep_s the rest of its time off the CPU outside MPI.
-- The kernel sums a quota's stops over CPUs; they are shared out among the ranks that waited.
CREATE TEMP TABLE queues (
	rank INTEGER PRIMARY KEY, is_traced INTEGER, queued_s REAL, in_mpi REAL, asleep_s REAL,
	quota_s REAL
);
WITH queued AS (
	SELECT rank, host, off_cpu_s, k.rank IS NOT NULL AS is_traced, min(wall_s, iif(k.rank IS NULL,
		(SELECT in_span FROM rank_totals t WHERE t.rank = r.rank AND metric = 'rank.run_delay'),
		(SELECT total(main_s) FROM preemptions p WHERE p.rank = r.rank))) AS queued_s,
		(SELECT total(main_s) FROM blocking b WHERE b.rank = r.rank AND site = '') AS blocked_s
	FROM ranks r LEFT JOIN rank_kernel k USING (rank)
), split AS (
	SELECT *, max(0, min(queued_s, coalesce(off_cpu_s - blocked_s, queued_s))) AS outside_s
	FROM queued WHERE queued_s IS NOT NULL
), stopped AS MATERIALIZED (
	SELECT host, max(value) AS stopped_s FROM node_totals
	WHERE metric = 'cgroup.throttled' GROUP BY host
)
INSERT INTO queues
SELECT rank, is_traced, queued_s, coalesce(1 - outside_s / queued_s, 0), off_cpu_s - outside_s,
	queued_s * coalesce(min(1, stopped_s / total(queued_s * threads) OVER (PARTITION BY host)), 0)
FROM split JOIN loads USING (rank, host) LEFT JOIN stopped USING (host);

-- cause is a kind of preemptions, or quota.
CREATE TEMP TABLE cpu_waits (rank INTEGER, cause TEXT, culprit TEXT, seconds REAL);

-- A rank is held up as much as its main thread, or the mean of its other busy threads.
-- Whoever ran while a quota had stopped the rank is not to blame.
INSERT INTO cpu_waits
SELECT rank, kind, culprit,
	max(main_s, coalesce((seconds - main_s) / (threads - 1), 0)) * coalesce(min(1,
		(queued_s - quota_s) / total(main_s) OVER (PARTITION BY rank)), 1)
FROM preemptions JOIN loads USING (rank) JOIN queues USING (rank) WHERE kind != 'idle';

-- Without eBPF: threads that outnumber their CPUs take turns, which explains so much of the wait.
INSERT INTO cpu_waits
SELECT rank, iif(ranks > cpu_count, 'rank', 'self'), NULL,
	min(queued_s - quota_s, main_cpu_s * (1.0 * threads_there / cpu_count - 1))
FROM queues JOIN loads USING (rank) JOIN (SELECT rank, cpus FROM bindings) USING (rank)
	JOIN (SELECT host, cpus, cpu_count, ranks, threads AS threads_there FROM crowds)
	USING (host, cpus)
WHERE NOT is_traced AND threads_there > cpu_count;

-- The rest goes to the other process that used most of the rank's CPUs, as far as it ran there.
CREATE TEMP TABLE unexplained AS
SELECT rank, queued_s - quota_s - coalesce(seconds, 0) AS rest_s
FROM queues LEFT JOIN cpu_waits USING (rank) WHERE NOT is_traced AND rest_s > 0;

WITH rivals AS (
	SELECT rank, kind, name, rest_s, total(seconds) AS ran_s, total(share * seconds) AS weight
	FROM unexplained CROSS JOIN homes USING (rank) CROSS JOIN cpu_others USING (host, cpu)
	WHERE share >= 0.05 GROUP BY rank, kind, name
), named AS MATERIALIZED (
	SELECT rank, kind, name, min(rest_s, ran_s) AS seconds, max(weight) FROM rivals GROUP BY rank
)
INSERT INTO cpu_waits
SELECT rank, kind, name, seconds FROM named UNION ALL
SELECT rank, 'unknown', NULL, rest_s - coalesce(seconds, 0) FROM unexplained LEFT JOIN named USING (rank);

INSERT INTO cpu_waits SELECT rank, 'quota', 'CPU quota', quota_s FROM queues WHERE quota_s > 0;
