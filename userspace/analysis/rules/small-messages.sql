-- Time in transfers of under 1 KiB, on the ranks that wait least: these set the pace. The rest of a
-- call beyond what a message can cost is a wait for a late peer, which larger messages do not mend.
CREATE TEMP TABLE pace_setters AS
SELECT rank, host, wall_s, slack.seconds AS slack_s,
	-- While any rank waits for a CPU, its partners wait too.
	min(wall_s, coalesce(sampler_s, 0) + (SELECT coalesce(max(in_span), 0) FROM rank_totals
		WHERE metric = 'rank.run_delay')) AS stalled_s,
	coalesce(shim_s / (SELECT sum(calls) FROM mpi_calls c WHERE c.rank = r.rank), 0)
		AS shim_call_s,
	-- What one message can cost: through shared memory 1 us, by RDMA 3 us, over TCP 25 us.
	CASE WHEN hosts = 1 THEN 1e-6
		WHEN EXISTS (SELECT 1 FROM links l WHERE l.host = r.host AND is_rdma) THEN 3e-6
		ELSE 25e-6 END AS far_s,
	coalesce((SELECT total(messages) FILTER (WHERE d.host != r.host) / sum(messages)
		FROM pairs JOIN ranks d ON d.rank = dst WHERE src = r.rank), 1) AS far_share
FROM (SELECT * FROM ranks WHERE rank IN (SELECT rank FROM mpi_calls)
	ORDER BY mpi_s NULLS LAST, rank LIMIT 64) r
JOIN slack USING (rank) LEFT JOIN costs USING (rank), job;

CREATE TEMP TABLE site_sizes AS
SELECT rank, function, caller, calls, time_s,
	function GLOB 'MPI_I[a-z]*' OR function GLOB 'MPI_Start*' AS is_request,
	function LIKE '%send%' OR function LIKE '%recv%' OR function GLOB 'MPI_Start*' AS is_paired,
	(SELECT total(calls) FROM mpi_sizes z
		WHERE (z.rank, z.function, z.site) = (s.rank, s.function, s.site)) AS transfers,
	(SELECT total(calls) FROM mpi_sizes z WHERE max_bytes < 1024
		AND (z.rank, z.function, z.site) = (s.rank, s.function, s.site)) AS small
FROM pace_setters CROSS JOIN mpi_sites s USING (rank) WHERE function NOT GLOB 'MPI_File_*';

-- A wait or test has no size, so its time is shared among the rank's requests.
CREATE TEMP TABLE small_calls AS
SELECT rank, host, caller, slack_s, sum(small) AS small,
	sum(small * (time_s / transfers + is_request * coalesce(request_s, 0)))
		* (1 - stalled_s / wall_s)
		- shim_call_s * sum(small * calls / transfers) AS spent_s,
	sum(small * iif(is_paired, far_share * far_s + (1 - far_share) * 1e-6,
		far_s * max(log2(ranks), 1))) AS most_s,
	total(small) FILTER (WHERE is_paired) > sum(small) / 2 AS is_paired
FROM site_sizes JOIN pace_setters USING (rank) JOIN (
	SELECT rank,
		total(time_s) FILTER (WHERE function GLOB 'MPI_Wait*' OR function GLOB 'MPI_Test*')
		/ total(transfers) FILTER (WHERE is_request) AS request_s
	FROM site_sizes GROUP BY rank) USING (rank), job
WHERE small > 0 GROUP BY rank, caller;

INSERT INTO suspects
SELECT rank, host, caller, min(spent_s - slack_s, most_s),
	'time in small transfers, less slack, CPU waits and our own cost, at most their usual cost',
	format('Rank %d on %s spent %s in %s on %s transfers of under 1 KiB, or %s each.',
		rank, host, duration(spent_s), caller, number(small), duration(spent_s / small)),
	iif(is_paired, 'Pack what goes to one rank into one message, or exchange less often.',
		'Combine these operations into one on an array, or call them less often.')
FROM small_calls;

INSERT INTO verdict
SELECT is_timed AND NOT is_attached, CASE WHEN is_attached THEN 'attached, so not counted'
	WHEN NOT is_timed THEN 'MPI not timed'
	WHEN seconds < 0.01 * run_s THEN 'under 1%' ELSE percent(seconds / run_s) END
FROM job, (SELECT coalesce(max(seconds), 0) AS seconds FROM suspects),
	(SELECT total(attached) > 0 AS is_attached FROM run),
	(SELECT count(*) = 0 AS is_timed FROM small_calls, job
		WHERE spent_s IS NULL AND most_s >= least_s)
WHERE ranks > 1 AND EXISTS (SELECT 1 FROM pace_setters);
