-- A rank was ready to run, but another process, a cgroup's quota or the hypervisor withheld its CPU.
INSERT INTO losses
SELECT rank, cause, culprit, seconds, seconds * in_mpi FROM cpu_waits JOIN queues USING (rank)
WHERE cause NOT IN ('rank', 'self');

INSERT INTO losses
SELECT rank, 'steal', 'hypervisor steal', stolen * wall_s, stolen * coalesce(mpi_s, 0)
FROM ranks JOIN (
	SELECT rank, total(share * steal_s /
		(compute_s + mpi_s + kernel_s + interrupts_s + others_s + steal_s + idle_s)) AS stolen
	FROM homes JOIN cpu_times USING (host, cpu) GROUP BY rank) USING (rank)
WHERE stolen > 0;

-- A rank that spins while a link is full loses its CPU at no cost: the link needs its time anyway.
INSERT INTO suspects
SELECT rank, host, culprit,
	min(gain_s, (SELECT run_s - coalesce((SELECT max(busy_s) FROM links), 0) FROM job)),
	CASE WHEN cause = 'steal' THEN 'stolen time of the rank''s CPUs'
	WHEN is_traced THEN 'time in the run queue, by who ran'
	ELSE 'time in the run queue, by who used the rank''s CPUs' END,
	format('%s waited %s for a CPU, %s of it %s.%s', who, duration(lost_s),
		percent(culprit_s / lost_s), CASE cause
		WHEN 'steal' THEN 'as hypervisor steal'
		WHEN 'quota' THEN 'stopped by its cgroup''s CPU quota'
		WHEN 'unknown' THEN 'behind processes that only eBPF could name'
		WHEN 'kernel' THEN 'behind the kernel thread ' || culprit
		WHEN 'job' THEN 'behind the job''s own process ' || culprit
		ELSE 'behind the process ' || culprit END, how_many),
	CASE WHEN cause = 'steal' THEN 'The virtual machine shares its cores: choose one with dedicated cores.'
	WHEN cause = 'quota' THEN 'Raise the quota (docker --cpus), or run fewer ranks and threads.'
	WHEN cause = 'unknown' OR culprit_s < lost_s / 2
		THEN 'The node has other work: get it to yourself, as with sbatch --exclusive.'
	WHEN cause = 'ptsample' THEN 'That is profiling, of this job or another: record at a lower --rate.'
	WHEN cause = 'kernel' THEN 'Leave a core free for the kernel''s work, and bind the ranks to the others.'
	ELSE 'Stop that process, move it to a free core (taskset -p), or get the node to yourself.' END
FROM worst_loss LEFT JOIN queues USING (rank);

INSERT INTO verdict
SELECT count(*) > 0, iif(count(*), (SELECT detail FROM largest_loss), 'no node statistics') FROM queues;
