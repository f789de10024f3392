
-- What a lack of memory explains: memory-pressure claims it, and page-faults and io leave it out.

-- A row for each node that ran short, in the job's cgroup or as a whole. refetched is the share of
-- the ranks' reads from storage that only brought back what reclaim had taken.
CREATE TEMP TABLE shortages (
	host TEXT PRIMARY KEY, cgroup TEXT, limit_bytes REAL, refetched_bytes REAL, refetched REAL,
	stalled_s REAL
);
WITH full_cgroups AS (
	SELECT host, instance, max(value) FROM node_totals
	WHERE metric = 'cgroup.limit_hits' AND value > 0 GROUP BY host
), short AS MATERIALIZED (
	SELECT host, instance FROM full_cgroups UNION ALL
	SELECT DISTINCT host, NULL FROM node_totals
	WHERE metric IN ('memory.stalls', 'swap.in') AND value > 0
		AND host NOT IN (SELECT host FROM full_cgroups)
), figures AS (
	SELECT host, short.instance AS cgroup,
		max(capacity) FILTER (WHERE metric = iif(short.instance IS NULL, 'memory.used',
			'cgroup.memory')) AS limit_bytes,
		max(value) FILTER (WHERE metric = iif(short.instance IS NULL, 'memory.refetched',
			'cgroup.refetched')) AS refetched_bytes,
		coalesce(max(value) FILTER (WHERE metric = 'cgroup.memory_pressure'),
			max(value) FILTER (WHERE metric = 'pressure')) AS stalled_s
	FROM short CROSS JOIN node_totals t USING (host)
	WHERE t.instance IN ('', 'memory', short.instance) GROUP BY host
), reads AS MATERIALIZED (
	SELECT host, total(value) AS read_bytes FROM loads CROSS JOIN rank_totals USING (rank)
	WHERE metric = 'rank.disk_read_bytes' GROUP BY host
)
INSERT INTO shortages
SELECT host, cgroup, limit_bytes, refetched_bytes, coalesce(min(1, refetched_bytes / read_bytes), 0),
	stalled_s
FROM figures LEFT JOIN reads USING (host);

-- A rank's time in the kernel to read, write and sync files, for the pages of mapped files, and to
-- map, fault in and unmap other memory. Reclaim and swapping are left out wherever they occur.
CREATE TEMP TABLE kernel_work AS
SELECT rank, CASE WHEN stack GLOB '*try_to_free_*' OR stack GLOB '*do_swap_page*' THEN NULL
	WHEN stack GLOB '*filemap_fault*' THEN 'mapped'
	WHEN stack GLOB '*_file_[rw]*_iter*' OR stack GLOB '*_perform_write*'
		OR stack GLOB '*filemap_read*' OR stack GLOB '*_fsync*' THEN 'files'
	WHEN stack GLOB '*_page_fault*' OR stack GLOB '*munmap*' OR stack GLOB '*vm_mmap*'
		OR stack GLOB '*sys_brk*' OR stack GLOB '*do_madvise*' THEN 'memory' END AS work,
	total(self_s) / threads AS seconds
FROM kernel_stacks JOIN loads USING (rank) GROUP BY rank, work HAVING work IS NOT NULL;

-- The time that files cost each function. That in the kernel goes to the one that moved most.
-- evicted is the share that went on reading again what reclaim had taken.
CREATE TEMP TABLE file_times AS
WITH parts AS (
	SELECT rank, function, reason = 'page fault' AS is_mapped,
		max(main_s, seconds / threads * (threads > 1)) AS seconds
	FROM blocking JOIN loads USING (rank) WHERE reason IN ('disk', 'page fault')
	UNION ALL
	SELECT rank, iif(work = 'mapped',
		(SELECT function FROM faults f WHERE f.rank = k.rank ORDER BY major DESC),
		(SELECT function FROM disk_io d WHERE d.rank = k.rank
			ORDER BY read_bytes + write_bytes DESC)), work = 'mapped', seconds
	FROM kernel_work k WHERE work != 'memory'
)
SELECT rank, function, coalesce(function GLOB 'MPI_*', 0) AS in_mpi, is_mapped, seconds,
	coalesce(refetched * iif(is_mapped, 1, 1.0 * read_bytes / (read_bytes + write_bytes)), 0)
		AS evicted
FROM parts JOIN loads USING (rank) LEFT JOIN disk_io USING (rank, function)
	LEFT JOIN shortages USING (host);

-- The counters of each rank's process. Without eBPF these are all there is.
CREATE TEMP TABLE usage (
	rank INTEGER PRIMARY KEY, read_bytes REAL, written_bytes REAL, faults REAL, resident_bytes REAL
);
INSERT INTO usage
SELECT rank, max(value) FILTER (WHERE metric = 'rank.disk_read_bytes'),
	max(value) FILTER (WHERE metric = 'rank.disk_written_bytes'),
	max(value) FILTER (WHERE metric = 'rank.minor_faults'),
	max(peak) FILTER (WHERE metric = 'rank.most_resident')
FROM rank_totals GROUP BY rank;
