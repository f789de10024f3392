-- Time that a rank's main thread slept on a disk or in a file system.
CREATE TEMP TABLE disk_waits AS
SELECT rank, function, sum(seconds) AS seconds, max(seconds) AS in_function
FROM (SELECT rank, function, sum(main_s) AS seconds FROM blocking WHERE reason = 'disk' GROUP BY 1, 2)
GROUP BY rank;

INSERT INTO suspects
SELECT rank, host, function, disk_waits.seconds - slack.seconds, 'time blocked, less slack',
	format('Rank %d waited %s for the disk, %s of it in %s.', rank,
		duration(disk_waits.seconds), duration(in_function), function),
	'Write less often and in larger pieces, sync only at checkpoints, or use a faster file system.'
FROM disk_waits JOIN ranks USING (rank) JOIN slack USING (rank);

INSERT INTO verdict
SELECT count(*) > 0, iif(count(*), percent(coalesce(max(disk_s), 0) / run_s), 'needs eBPF')
FROM rank_kernel, job;
