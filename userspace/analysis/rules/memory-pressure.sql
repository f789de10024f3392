-- Memory ran short: a rank had to reclaim it, or to fetch again what had been taken from it.
INSERT INTO losses
SELECT rank, 'traced', NULL, (coalesce(reclaim_s, 0) + coalesce(swap_in_s, 0)) / threads, 0
FROM rank_kernel JOIN loads USING (rank);

INSERT INTO losses
SELECT rank, 'traced', NULL, seconds * evicted, seconds * evicted * in_mpi FROM file_times WHERE evicted;

-- Without eBPF: the kernel's measure of stalls, or the rank's sleep for reads of what was evicted.
INSERT INTO losses
SELECT rank, 'inferred', NULL, min(busy_s, max(coalesce(stalled_s, 0),
	coalesce(asleep_s * refetched * read_bytes / (read_bytes + written_bytes), 0))), 0
FROM shortages JOIN loads USING (host) JOIN queues USING (rank) LEFT JOIN usage USING (rank)
WHERE NOT is_traced;

INSERT INTO suspects
SELECT rank, host, coalesce('cgroup ' || cgroup, 'node memory'), gain_s,
	iif(cause = 'traced', 'time in reclaim, swap-in and reading evicted pages',
		'the kernel''s memory stalls, or time asleep for evicted pages'),
	format('%s lost %s%s%s.%s', who, duration(lost_s),
		CASE WHEN limit_bytes IS NULL THEN ' on reclaiming memory'
		WHEN cgroup IS NULL THEN format(': the node''s %s ran out', size(limit_bytes))
		ELSE format(': cgroup %s hit its %s limit', cgroup, size(limit_bytes)) END,
		iif(refetched_bytes, format('; %s was read again', size(refetched_bytes)), ''),
		how_many),
	iif(cgroup IS NULL, 'Run fewer ranks on each node, or make the job need less memory.',
		'Raise the limit (sbatch --mem, docker --memory), or run fewer ranks on each node.')
FROM worst_loss LEFT JOIN shortages USING (host);

INSERT INTO verdict
SELECT count(*) > 0, iif(count(*), (SELECT detail FROM largest_loss), 'no node statistics') FROM queues;
