-- A rank read, wrote or synced files.
INSERT INTO losses
SELECT rank, 'traced', function, seconds * (1 - evicted), seconds * (1 - evicted) * in_mpi FROM file_times;

-- Without eBPF: a rank that uses storage slept for as long as a disk was busy, at most. On a disk
-- that mostly serves others, that says nothing.
WITH disks AS MATERIALIZED (
	SELECT host, max(value) FILTER (WHERE metric NOT GLOB '*_bytes') AS disk_s,
		total(value) FILTER (WHERE metric GLOB '*_bytes') AS disk_bytes
	FROM node_totals WHERE metric GLOB 'disk.*' OR (metric = 'pressure' AND instance = 'io')
	GROUP BY host
), users AS (
	SELECT rank, asleep_s, disk_s, disk_bytes,
		coalesce(refetched, 0) * read_bytes / (read_bytes + written_bytes) AS evicted,
		total(read_bytes + written_bytes) OVER (PARTITION BY host) AS job_bytes
	FROM queues JOIN usage USING (rank) JOIN loads USING (rank) JOIN disks USING (host)
		LEFT JOIN shortages USING (host)
	WHERE NOT is_traced AND read_bytes + written_bytes > 0
)
INSERT INTO losses
SELECT rank, 'inferred', NULL, min(asleep_s, disk_s) * (1 - evicted), 0 FROM users
WHERE job_bytes >= 0.1 * disk_bytes;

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
SELECT is_known, iif(is_known, (SELECT detail FROM largest_loss), 'needs eBPF')
FROM (SELECT coalesce(min(is_traced OR coalesce(asleep_s < least_s, 0)), 0) AS is_known FROM queues, job);
