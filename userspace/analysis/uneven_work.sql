
-- Computation that kept other ranks waiting: what imbalance and serial share.

-- Where most of the waiting may lie in calls that were not traced, the profiles know better.
CREATE TEMP TABLE tracing AS
SELECT EXISTS (SELECT 1 FROM root_causes) AND total(unknown_s) <= total(waiting_s) AS is_traced
FROM rank_waits;

-- The ranks of the largest world. own_s is the main thread's time in the program's own code.
-- unseen_s is time that passes for computation: what the hypervisor stole, and without eBPF the
-- kernel's work. The timer knows only that of the rank's CPUs, which counts as far as the rank's
-- faults and files can explain it.
CREATE TEMP TABLE crew (
	rank INTEGER PRIMARY KEY, own_s REAL, unseen_s REAL, off_cpu_s REAL, mpi_s REAL, factor REAL
);
WITH of_cpus AS MATERIALIZED (
	SELECT rank, total(share * kernel_s) AS cpus_kernel_s, total(share * steal_s /
		(compute_s + mpi_s + kernel_s + interrupts_s + others_s + steal_s + idle_s)) AS stolen
	FROM homes JOIN cpu_times USING (host, cpu) GROUP BY rank
), in_kernel AS MATERIALIZED (
	SELECT rank, total(self_s) / threads AS kernel_s FROM kernel_stacks JOIN loads USING (rank)
	WHERE function NOT GLOB 'MPI_*' AND function != '[system]' GROUP BY rank
)
INSERT INTO crew
SELECT rank, factor * max(0, compute_s - coalesce(kernel_s, 0) - (SELECT total(self_s) FROM functions f
		WHERE f.rank = ranks.rank AND function = '[system]')),
	coalesce(stolen, 0) * wall_s + coalesce(CASE sampler
		WHEN 'perf' THEN kernel_s * (SELECT is_traced FROM tracing)
		WHEN 'timer' THEN min(cpus_kernel_s, 5e-6 * coalesce(faults, 0)
			+ 5e-9 * coalesce(read_bytes + written_bytes, 0)) END, 0),
	factor * off_cpu_s, factor * mpi_s, factor
FROM ranks JOIN _pause_factors USING (rank) LEFT JOIN nodes USING (host)
	LEFT JOIN of_cpus USING (rank) LEFT JOIN in_kernel USING (rank) LEFT JOIN usage USING (rank)
WHERE compute_s * factor NOT NULL AND (EXISTS (SELECT 1 FROM mpi_calls c WHERE c.rank = ranks.rank)
		OR (SELECT attached AND mpi_library NOT NULL FROM run))
	AND world = (SELECT world FROM ranks GROUP BY world ORDER BY count(*) DESC, world);

-- spread_s is what an even spread would gain if the same rank were always the last.
CREATE TEMP TABLE crew_totals AS
SELECT count(*) AS size, max(own_s) - avg(own_s) AS spread_s, avg(own_s) AS mean_own_s,
	avg(mpi_s) AS mean_mpi_s, min(unseen_s) AS least_unseen_s, min(off_cpu_s) AS least_off_cpu_s,
	(SELECT is_traced FROM tracing) AS is_traced,
	(SELECT total(traced_s) < 0.9 * total(wall_s) FROM ranks)
		OR EXISTS (SELECT 1 FROM nodes WHERE sampler = 'timer') AS has_gaps
FROM crew;

-- The ranks whose sleep outside MPI is taken for work, as when they wait for a device or a child.
-- Not so if it may be a wait for their own threads or, without eBPF, for files. The timer cannot
-- tell sleep from a lost CPU well enough.
CREATE TEMP TABLE sleepers (rank INTEGER PRIMARY KEY);
INSERT INTO sleepers
SELECT rank FROM loads JOIN nodes USING (host) LEFT JOIN usage USING (rank)
WHERE cpu_s - main_cpu_s < 0.1 * busy_s AND (sampler = 'ebpf'
	OR sampler = 'perf' AND read_bytes + written_bytes < 1e6);

CREATE TEMP VIEW charges AS
SELECT *, cause = 'compute' OR cause = 'asleep' AND rank IN sleepers AS is_work FROM root_causes;

-- caused_s is the waiting of other ranks, and slept_s the part of it that sleep caused.
CREATE TEMP TABLE late_work (
	kind TEXT, rank INTEGER, function TEXT, caused_s REAL,
	waiter INTEGER, waiter_function TEXT, waiter_site TEXT, slept_s REAL
);
INSERT INTO late_work
SELECT kind, rank, function, total(part_s), waiter, waiter_function, waiter_site,
	total(part_s) FILTER (WHERE cause = 'asleep')
FROM (SELECT *, iif(kind = 'serial', serial_s, seconds - serial_s) AS part_s
	FROM tracing, charges, (SELECT 'serial' AS kind UNION ALL SELECT 'imbalance')
	WHERE is_traced AND is_work)
GROUP BY kind, rank, function HAVING max(part_s) > 0;

-- Without a trace: what the busiest rank's profile has more of than the others' mean, as far as its
-- lead goes and they were in MPI for so long.
WITH busiest AS MATERIALIZED (
	SELECT rank, 1.0 * threads / factor AS threads, size, min(spread_s, mean_mpi_s) * size AS lead_s,
		(SELECT rank FROM crew o WHERE o.rank != crew.rank ORDER BY mpi_s DESC) AS waiter
	FROM crew JOIN loads USING (rank), crew_totals
	WHERE NOT is_traced AND size > 1 ORDER BY own_s DESC, rank LIMIT 1
), peers AS MATERIALIZED ( -- Some hundreds, in an order that keeps step with no layout.
	SELECT rank, 1.0 * l.threads / factor AS threads FROM crew JOIN loads l USING (rank)
	WHERE rank != (SELECT rank FROM busiest) ORDER BY rank * 40503 % 65536 LIMIT 512
), own AS MATERIALIZED (
	SELECT function, total(self_s) / threads AS self_s FROM busiest CROSS JOIN functions USING (rank)
	WHERE NOT is_mpi AND function != '[system]' GROUP BY function ORDER BY 2 DESC LIMIT 16
), excess AS MATERIALIZED (
	SELECT function, self_s * (size - 1) AS alone_s, (SELECT total(f.self_s / p.threads)
		FROM peers p CROSS JOIN functions f USING (rank) WHERE f.function = own.function)
		* (size - 1) / (SELECT count(*) FROM peers) AS others_s
	FROM own, busiest
)
INSERT INTO late_work
SELECT iif(others_s * (size - 1) < 0.02 * alone_s AND lead_s > 0.8 * alone_s, 'serial', 'imbalance'),
	rank, function, (alone_s - others_s) * min(1, lead_s / total(alone_s - others_s) OVER ()),
	waiter, waiter_function, waiter_site, 0
FROM excess, busiest LEFT JOIN (SELECT function AS waiter_function, site AS waiter_site
	FROM mpi_sites WHERE rank = (SELECT waiter FROM busiest)
		AND function NOT GLOB 'MPI_Init*' AND function != 'MPI_Finalize'
	ORDER BY time_s DESC LIMIT 1)
WHERE alone_s > others_s AND lead_s > 0;

-- The share of a rank's late work that is really work. Windows and the timer may miss the moments at
-- which a rank lost its CPU, so there the totals have a say. Faults and files slow a rank's own code
-- too, so a rank that they mostly held up is left to the rules for them.
CREATE TEMP TABLE credit (rank INTEGER PRIMARY KEY, share REAL);
WITH work AS (
	SELECT rank, total(caused_s) FILTER (WHERE function != '[system]') AS work_s,
		total(slept_s) AS slept_s,
		(SELECT total(seconds) FROM charges c WHERE c.rank = w.rank
			AND cause != 'transfer' AND (NOT is_work OR function = '[system]')) AS held_s,
		(SELECT total(seconds) FROM root_causes c WHERE c.rank = w.rank
			AND cause = 'preempted') AS absent_s
	FROM late_work w GROUP BY rank
), doubts AS (
	SELECT rank, work_s, held_s - absent_s AS kernel_s, max(0, 1 - (unseen_s - least_unseen_s + iif(is_traced AND has_gaps,
			max(0, coalesce(off_cpu_s - least_off_cpu_s, 0) - (held_s + slept_s) / (size - 1)), 0))
		/ max(work_s / (size - 1), own_s - mean_own_s)) AS share
	FROM work JOIN crew USING (rank), crew_totals WHERE work_s > 0 AND size > 1
)
INSERT INTO credit SELECT rank, share FROM doubts WHERE share * work_s > (work_s + kernel_s) / 3;

-- For each kind: its gain, and the function that caused most waiting on the rank where it did most.
CREATE TEMP TABLE uneven AS
WITH real_work AS MATERIALIZED (
	SELECT *, caused_s * share AS real_s FROM late_work JOIN credit USING (rank)
	WHERE function != '[system]'
), by_function AS MATERIALIZED (
	SELECT kind, function, total(real_s) AS function_s, max(real_s) AS real_s,
		rank, waiter, waiter_function, waiter_site, slept_s > caused_s / 2 AS is_sleep
	FROM real_work GROUP BY kind, function
), worst AS MATERIALIZED (
	SELECT *, max(function_s), total(function_s) AS kind_s FROM by_function GROUP BY kind
), named AS MATERIALIZED (
	SELECT rank FROM worst UNION SELECT waiter FROM worst
), spent AS MATERIALIZED ( -- Only eBPF tells in which function a rank sleeps.
	SELECT rank, function, 0 AS is_sleep, factor * self_s / threads AS seconds
	FROM functions JOIN loads USING (rank) JOIN _pause_factors USING (rank) WHERE rank IN named
	UNION ALL SELECT rank, function, 1, main_s FROM blocking WHERE rank IN named AND site = ''
	UNION ALL SELECT rank, '[unknown]', 1, asleep_s FROM queues WHERE NOT is_traced
), replayed AS MATERIALIZED ( -- Windows that close early in a flood hold too little of a long delay.
	SELECT *, (SELECT gain_s FROM tracing, examined, replays
			WHERE is_traced AND fraction >= 0.5 AND scenario = iif(kind = 'serial', 'serial', 'balance')) AS replay_s,
		(SELECT total(caused_s) FROM late_work w WHERE w.kind = worst.kind) AS all_s
	FROM worst
)
SELECT kind, rank, host, function, waiter, is_sleep,
	min(coalesce(replay_s * kind_s / all_s, kind_s / size), kind_s / (size - 1)) AS gain_s,
	CASE WHEN replay_s NOT NULL THEN 'replay with the work spread evenly'
		WHEN is_traced THEN 'mean of the waiting that it caused'
		ELSE 'estimate from the profiles, as the waits were not traced' END AS method,
	(SELECT total(seconds) FROM spent s WHERE (s.rank, s.function, s.is_sleep) =
		(r.rank, r.function, r.is_sleep)) AS late_s,
	(SELECT total(seconds) FROM spent s WHERE (s.rank, s.function, s.is_sleep) =
		(waiter, r.function, r.is_sleep)) AS waiter_s,
	iif(is_sleep, 'asleep ', '') || iif(is_sleep AND function = '[unknown]', 'outside MPI',
		format('in %!.60s', function)) AS place,
	(SELECT count(*) - 1 FROM real_work w
		WHERE w.kind = r.kind AND w.function = r.function AND w.real_s >= r.real_s / 2) AS alike,
	coalesce((SELECT format(' Rank %d waits %s for it in %s, called from %!.60s.', waiter,
			duration(min(time_s, (SELECT total(caused_s) FROM late_work w
				WHERE w.kind = r.kind AND w.rank = r.rank))), s.function, caller)
		FROM mpi_sites s WHERE (s.rank, s.function, site) = (waiter, waiter_function, waiter_site)),
		'') AS who_waits
FROM replayed r JOIN ranks USING (rank), crew_totals;

CREATE TEMP VIEW uneven_verdicts AS
SELECT kind, NOT is_hidden AS measured, CASE WHEN is_hidden THEN 'a late rank sleeps; needs eBPF'
	WHEN gain_s < 0.01 * run_s THEN 'under 1%' ELSE percent(gain_s / run_s) END AS detail
FROM (SELECT total(seconds) > (SELECT least_s * (ranks - 1) FROM job) AS is_hidden
	FROM root_causes JOIN loads USING (rank) JOIN nodes USING (host)
	WHERE cause = 'asleep' AND sampler = 'timer'),
	(SELECT kind, coalesce(gain_s, 0) AS gain_s
	FROM (SELECT 'serial' AS kind UNION ALL SELECT 'imbalance') LEFT JOIN uneven USING (kind)), job
WHERE (SELECT size FROM crew_totals) > 1;
