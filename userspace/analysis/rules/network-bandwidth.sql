-- The time that the fullest link needs for its bytes, as far as every rank waited that long.
INSERT INTO suspects
SELECT rank, host, name, min(busy_s, wait_s), 'bytes over capacity, at most the wait in MPI',
	format('%s on %s %s %s, which takes %s at its limit of %s/s. Rank %d spent %s in MPI.',
		name, host, iif(is_out, 'sent', 'received'), size(bytes),
		duration(bytes / capacity), size(capacity), rank, duration(mpi_s)),
	iif(bytes > 2 * own_bytes,
		'Most of that is not MPI''s: move the other traffic off this link.',
		'Check the link''s speed and rate limits, keep ranks that talk much on one node, '
		|| 'or send less.')
FROM links JOIN net_hosts USING (host), net_job WHERE busy_s NOT NULL
ORDER BY busy_s DESC, host LIMIT 1;

-- Without a capacity, the time in large transfers must tell. Late peers, losses and a want of CPU
-- prolong those too, so it counts only where it is a third of the run without the last two.
CREATE TEMP TABLE transfers AS
SELECT host, name, is_out, bytes, queued_s, moving_s,
	min(moving_s, wait_s) - (SELECT total(stalled_s) FROM worst_resends) - queued_s AS seconds
FROM (SELECT *, coalesce(in_flight_s, 0) + (SELECT total(time_s) FROM mpi_sites
		WHERE rank = (SELECT rank FROM slack JOIN ranks USING (rank) WHERE mpi_s NOT NULL
			ORDER BY seconds LIMIT 1)
		AND bytes >= 16384 * calls AND function NOT GLOB 'MPI_File_*'
		AND function NOT LIKE '%send%' AND function NOT LIKE '%recv%'
		AND function NOT GLOB 'MPI_Start*') AS moving_s
	FROM links WHERE capacity IS NULL), net_job
ORDER BY moving_s DESC, is_out DESC, bytes DESC LIMIT 1;

INSERT INTO suspects
SELECT rank, host, name, seconds, 'time in large transfers, less losses and waits for a CPU',
	format('%s on %s %s %s in %s of transfers, or %s/s; its limit is unknown. '
		|| 'Rank %d spent %s in MPI.', name, host, iif(is_out, 'sent', 'received'),
		size(bytes), duration(moving_s), size(bytes / moving_s), rank, duration(mpi_s)),
	'Compare that with what the network should give, keep ranks that talk much on one node, or '
	|| 'send less.'
FROM transfers JOIN net_hosts USING (host), job
WHERE seconds - queued_s >= run_s / 3 AND seconds > 2 * (SELECT total(seconds) FROM suspects);

INSERT INTO verdict
SELECT obstacle IS NULL,
	coalesce(obstacle, iif(seconds < 0.01 * run_s, 'under 1%', percent(seconds / run_s)))
FROM job, (SELECT CASE WHEN NOT EXISTS (SELECT 1 FROM links) THEN 'no node statistics'
		WHEN wait_s IS NULL THEN 'MPI not timed'
		WHEN wait_s >= least_s AND EXISTS (SELECT 1 FROM links WHERE capacity IS NULL
			AND (in_flight_s IS NULL AND is_bulk OR moving_s >= least_s))
		THEN 'link speed unknown' END AS obstacle,
	max(min(coalesce(moving_s, 0), wait_s), (SELECT total(seconds) FROM suspects)) AS seconds
	FROM job, net_job LEFT JOIN transfers)
WHERE EXISTS (SELECT 1 FROM net_hosts);
