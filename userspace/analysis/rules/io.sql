-- A rank read, wrote or synced files.
INSERT INTO losses
SELECT rank, 'traced', function, seconds * (1 - evicted), seconds * (1 - evicted) * in_mpi FROM file_times;

-- Without eBPF: the sleep of a rank that uses storage, as far as a busy disk or the node's stalls
-- explain it. Those are a mean over its busy CPUs. A disk that mostly serves others says nothing.
WITH disks AS MATERIALIZED (
	SELECT host, coalesce(max(value) FILTER (WHERE metric = 'disk.busy'), 0) AS disk_s,
		total(value) FILTER (WHERE metric = 'pressure') AS io_stalls_s,
		total(value) FILTER (WHERE metric GLOB '*_bytes') AS disk_bytes
	FROM node_totals WHERE metric GLOB 'disk.*' OR (metric = 'pressure' AND instance = 'io')
	GROUP BY host
), users AS (
	SELECT rank, asleep_s, disk_s, disk_bytes,
		io_stalls_s * asleep_s / avg(asleep_s) OVER node AS own_stalls_s,
		coalesce(refetched, 0) * read_bytes / (read_bytes + written_bytes) AS evicted,
		total(read_bytes + written_bytes) OVER node AS job_bytes
	FROM queues JOIN usage USING (rank) JOIN loads USING (rank) JOIN disks USING (host)
		LEFT JOIN shortages USING (host)
	WHERE NOT is_traced WINDOW node AS (PARTITION BY host)
)
INSERT INTO losses
SELECT rank, 'inferred', NULL, min(asleep_s, max(disk_s, own_stalls_s)) * (1 - evicted) AS seconds, 0
FROM users WHERE seconds > 0 AND job_bytes >= 0.1 * disk_bytes;

INSERT INTO losses
SELECT rank, 'MPI', function, time_s, time_s FROM queues CROSS JOIN mpi_calls USING (rank)
WHERE NOT is_traced AND function GLOB 'MPI_File_*' AND function NOT GLOB '*_all*';

INSERT INTO suspects
SELECT rank, host, culprit, gain_s,
	CASE cause WHEN 'traced' THEN 'time blocked on files, and in the kernel for them'
	WHEN 'MPI' THEN 'time in MPI-IO' ELSE 'time asleep, up to the disk''s busy time' END,
	format('%s spent %s on files%s.%s%s', who, duration(lost_s), in_function,
		iif(read_bytes + written_bytes > 0,
			format(' It wrote %s and read %s.', size(written_bytes), size(read_bytes)), ''),
		how_many),
	iif(read_bytes > written_bytes,
		'Read once and in large pieces, or copy the input to a faster file system first.',
		'Write less and in larger pieces, sync only at checkpoints, or use a faster file system.')
FROM worst_loss LEFT JOIN usage USING (rank);

-- A network file system keeps no local disk busy, so a long sleep may still be I/O.
INSERT INTO verdict
SELECT is_known, CASE is_known WHEN 1 THEN (SELECT detail FROM largest_loss)
	WHEN 0 THEN 'needs eBPF' ELSE 'no node statistics' END
FROM (SELECT min(is_traced OR coalesce(asleep_s < least_s, 0)) AS is_known FROM queues, job);
