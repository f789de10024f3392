-- The job's own ranks or threads took turns on a CPU.
CREATE TEMP TABLE room (host TEXT PRIMARY KEY, ranks INTEGER, cpus INTEGER, spare REAL);
INSERT INTO room
SELECT host, count(*), cpus, max(0, cpus - total(cpu_s) / run_s)
FROM loads JOIN nodes USING (host), job GROUP BY host;

-- Threads gain only from a wider binding, and only as far as the node has CPUs to spare.
INSERT INTO losses
SELECT rank, cause, culprit, seconds, seconds * in_mpi FROM (
	SELECT rank, cause, culprit, in_mpi, iif(cause = 'rank', seconds,
		min(seconds, bound * run_s * spare / (spare + room.ranks * cpu_count))) AS seconds
	FROM cpu_waits JOIN queues USING (rank) JOIN loads USING (rank) JOIN room USING (host)
		LEFT JOIN bindings USING (rank), job
	WHERE cause IN ('rank', 'self'))
WHERE seconds > 0;

-- A rank also wastes its own turns, spinning in MPI for a rank that it keeps from the CPU.
INSERT INTO losses
SELECT rank, cause, culprit, spun_s, spun_s FROM (
	SELECT rank, cause, culprit, min(in_mpi_s, (mpi_s - queued_s * in_mpi) * seconds / queued_s) AS spun_s
	FROM losses JOIN queues USING (rank) JOIN ranks USING (rank) WHERE cause = 'rank')
WHERE spun_s > 0;

-- Ranks on the hardware threads of one core wait for nobody, but each runs at about two thirds of
-- its speed. That is a fault only while other cores have no rank.
WITH pinned AS MATERIALIZED (
	SELECT rank, l.host, cpu, core, busy_s FROM bindings b JOIN loads l USING (rank)
		JOIN topology t ON t.host = l.host AND cpu = CAST(b.cpus AS INTEGER)
	WHERE cpu_count = 1 AND core IS NOT NULL
), shared AS (
	SELECT host, core FROM pinned JOIN room USING (host) GROUP BY host, core
	HAVING count(DISTINCT cpu) > 1
		AND ranks <= (SELECT count(DISTINCT core) FROM topology t WHERE t.host = pinned.host)
)
INSERT INTO losses SELECT rank, 'core', NULL, busy_s / 3, 0 FROM pinned JOIN shared USING (host, core);

CREATE TEMP TABLE crowded AS
SELECT w.*, b.cpus AS list, cpu_count, bound, threads, room.ranks, room.cpus, spare,
	iif(cpu_count = 1, 'CPU ', 'CPUs ') || b.cpus AS place,
	coalesce(culprit, (SELECT 'rank ' || min(rank) FROM loads l JOIN bindings o USING (rank)
		WHERE l.host = w.host AND rank != w.rank AND CASE cause WHEN 'rank' THEN o.cpus = b.cpus
		WHEN 'core' THEN (SELECT count(DISTINCT core) = 1 FROM topology t WHERE t.host = w.host
			AND cpu IN (CAST(o.cpus AS INTEGER), CAST(b.cpus AS INTEGER))) END),
		'rank ' || w.rank) AS rival,
	(SELECT mpi_library GLOB 'Open MPI*' FROM run) AS is_open_mpi
FROM worst_loss w JOIN loads USING (rank) JOIN room ON room.host = w.host
	LEFT JOIN bindings b USING (rank);

INSERT INTO suspects
SELECT rank, host, rival, gain_s,
	iif(cause = 'core', 'a third of the time outside MPI, assumed', 'time in the run queue, and spinning in MPI'),
	CASE WHEN cause = 'core' THEN format('%s shares a core with %s, on two hardware threads, '
		|| 'though the node has a core for each rank.', who, rival)
	WHEN cause = 'self' THEN format('%s has %d busy threads on %s, while the job leaves %.0f of '
		|| 'the node''s %d CPUs unused.', who, threads, place, spare, cpus)
	WHEN ranks > cpus THEN format('%s lost %s taking turns: the node has %d ranks on %d CPU%s.',
		who, duration(lost_s), ranks, cpus, iif(cpus = 1, '', 's'))
	ELSE format('%s lost %s on %s, which it shares with %s.', who, duration(lost_s),
		iif(bound, place, 'a CPU'), rival) END || how_many,
	CASE WHEN cause = 'self' THEN format(iif(is_open_mpi,
		'Give each thread a core: mpirun --map-by slot:PE=%d, or srun -c %d.',
		'Give each thread a core: mpiexec -bind-to core:%d, or srun -c %d.'), threads, threads)
	WHEN cause = 'rank' AND ranks > cpus THEN format(iif(is_open_mpi,
		'Use more nodes, with a CPU for each rank: mpirun -N %d, or srun --ntasks-per-node=%d.',
		'Use more nodes, with a CPU for each rank: mpiexec -ppn %d, or srun --ntasks-per-node=%d.'),
		cpus, cpus)
	WHEN threads > 1 THEN 'Run no more threads than the node has cores: lower OMP_NUM_THREADS.'
	ELSE format('Give each rank a core: %s, or srun --cpu-bind=cores.',
		iif(is_open_mpi, 'mpirun --bind-to core', 'mpiexec -bind-to core')) END
FROM crowded;

INSERT INTO verdict
SELECT count(*) > 0, iif(count(*), (SELECT detail FROM largest_loss), 'no node statistics') FROM queues;
