-- A rank gave memory back to the kernel and faulted it in again. Every page must be touched once,
-- so only the faults beyond its resident size count. A fault of a huge page takes far more than
-- 10 us, and counts as several.
CREATE TEMP TABLE churn (rank INTEGER PRIMARY KEY, faults REAL, repeated REAL);
INSERT INTO churn
SELECT rank, faults, max(0, 1 - resident_bytes / 4096 / max(faults,
	(SELECT total(cpu_s) FROM faults f WHERE f.rank = usage.rank AND NOT major) / 10e-6))
FROM usage WHERE resident_bytes > 0 AND faults > 0;

-- Without eBPF: the rank's time in the kernel, as far as 5 us a fault explain it. The timer knows
-- only that of its CPUs, which includes other processes'.
CREATE TEMP TABLE fault_times AS
SELECT rank, 'traced' AS cause, seconds * repeated AS seconds
FROM kernel_work JOIN churn USING (rank) WHERE work = 'memory'
UNION ALL
SELECT rank, 'inferred', repeated * (1 - coalesce(refetched, 0)) * min(faults * 5e-6 / threads,
	iif(sampler = 'perf', (SELECT total(kernel_s) FROM rank_cpus c WHERE c.rank = churn.rank) / threads,
		(SELECT total(share * kernel_s) FROM homes h JOIN cpu_times USING (host, cpu)
			WHERE h.rank = churn.rank)))
FROM churn JOIN queues USING (rank) JOIN loads USING (rank) JOIN nodes USING (host)
	LEFT JOIN shortages USING (host)
WHERE NOT is_traced;

INSERT INTO losses
SELECT rank, cause, function, part_s, part_s * coalesce(function GLOB 'MPI_*', 0) FROM (
	SELECT rank, cause, function, seconds * iif(function IS NULL, 1, coalesce(cpu_s, minor)
		/ total(coalesce(cpu_s, minor)) OVER (PARTITION BY rank)) AS part_s
	FROM fault_times LEFT JOIN faults USING (rank))
WHERE part_s > 0;

INSERT INTO suspects
SELECT rank, host, culprit, gain_s,
	iif(cause = 'traced', 'time in repeated faults, mapping and unmapping',
		'time in the kernel, up to 5 us for each repeated fault'),
	format('%s spent %s on %s page faults in %s of memory%s.%s', who, duration(lost_s),
		number(faults), size(resident_bytes), in_function, how_many),
	'Reuse buffers, or make malloc keep them: MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=-1'
FROM worst_loss JOIN usage USING (rank);

INSERT INTO verdict
SELECT count(*) > 0, iif(count(*), (SELECT detail FROM largest_loss), 'no node statistics')
FROM usage WHERE faults IS NOT NULL;
