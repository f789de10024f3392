-- What every rule in rules/ starts with. docs/findings.md says how to write one.

-- A rule adds each cause that it sees, however small.
CREATE TEMP TABLE suspects (
	rank INTEGER, host TEXT, culprit TEXT,
	seconds REAL, -- an estimate of how much shorter the run would be without it
	method TEXT, evidence TEXT, advice TEXT
);
-- And one row here, with a few words for when no suspect is large enough: the figure that rules the
-- cause out, or why it could not be measured. No row means that the cause cannot apply to this job.
CREATE TEMP TABLE verdict (measured INTEGER, detail TEXT);

-- What the rules so far have said, for gains.sql.
CREATE TEMP TABLE all_suspects AS SELECT '' AS kind, * FROM suspects;
CREATE TEMP TABLE all_verdicts AS SELECT '' AS kind, * FROM verdict;
CREATE TEMP TABLE all_losses (
	kind TEXT, rank INTEGER, cause TEXT, seconds REAL, PRIMARY KEY (kind, rank, cause)
);

-- A cause that costs less than least_s is noise on a shared machine, or not worth a user's time.
CREATE TEMP TABLE job AS
SELECT max(wall_s) AS run_s, max(0.05 * max(wall_s), 0.05) AS least_s, count(*) AS ranks,
	count(DISTINCT host) AS hosts
FROM ranks;

-- A rank's slack is the time for which it could lose the CPU or stall, and still hold nobody up: its
-- time in MPI beyond that of the rank with the least.
CREATE TEMP TABLE slack (rank INTEGER PRIMARY KEY, seconds REAL);
INSERT INTO slack SELECT rank, coalesce(mpi_s * factor - min(mpi_s * factor) OVER (), 0)
FROM ranks JOIN _pause_factors USING (rank);

-- busy_s is a rank's time outside MPI; threads counts those that did a fair part of its work.
CREATE TEMP TABLE loads (
	rank INTEGER PRIMARY KEY, host TEXT, busy_s REAL, threads INTEGER, cpu_s REAL,
	main_cpu_s REAL
);
INSERT INTO loads
SELECT rank, host, wall_s - coalesce(mpi_s, 0), max(1, total(cpu_s > 0.2 * most_s)), total(cpu_s),
	total(cpu_s) FILTER (WHERE thread = 0)
FROM ranks LEFT JOIN (SELECT rank, thread, cpu_s, max(cpu_s) OVER (PARTITION BY rank) AS most_s
	FROM threads) USING (rank)
GROUP BY rank;

-- A rule that knows what each rank lost may list that here, and then read worst_loss.
CREATE TEMP TABLE losses (
	rank INTEGER, cause TEXT, culprit TEXT, seconds REAL,
	in_mpi_s REAL -- the part of seconds that counts as the rank's time in MPI
);

-- The busiest rank sets the pace, so gain_s is by how much the busiest would be less busy. What a
-- rank loses inside MPI counts as being busy, since others may be waiting for it. The one row is
-- about the rank that holds the job up most, and its largest loss.
CREATE TEMP VIEW worst_loss AS
WITH lost AS MATERIALIZED (
	SELECT rank, total(seconds) AS lost_s, total(in_mpi_s) AS in_mpi_s FROM losses GROUP BY rank
), paced AS MATERIALIZED (
	SELECT rank, host, coalesce(lost_s, 0) AS lost_s, busy_s + coalesce(in_mpi_s, 0) AS held_s
	FROM loads LEFT JOIN lost USING (rank)
), worst AS MATERIALIZED (
	SELECT * FROM paced WHERE lost_s > 0 ORDER BY held_s + lost_s DESC, rank LIMIT 1
), whole AS (
	SELECT max(held_s) - max(max(held_s - lost_s), 0) AS gain_s,
		sum(lost_s >= (SELECT lost_s / 2 FROM worst)) - 1 AS alike
	FROM paced
)
SELECT rank, host, cause, culprit, lost_s, total(seconds) AS culprit_s, gain_s,
	format('Rank %d on %s', rank, host) AS who,
	iif(culprit IS NULL, '', format(', %s in %!.60s', percent(total(seconds) / lost_s), culprit))
		AS in_function,
	iif(alike, format(' Likewise %s more rank%s.', number(alike), iif(alike > 1, 's', '')), '')
		AS how_many
FROM worst JOIN losses USING (rank), whole
GROUP BY cause, culprit ORDER BY culprit_s DESC, culprit LIMIT 1;

-- A verdict's detail, from losses.
CREATE TEMP VIEW largest_loss AS
SELECT CASE WHEN lost_s < 0.01 * run_s THEN 'under 1%'
	WHEN lost_s < least_s THEN percent(lost_s / run_s)
	ELSE percent(min(1, lost_s / run_s)) || ' of a rank with slack' END AS detail
FROM job, (SELECT coalesce(max(lost_s), 0) AS lost_s
	FROM (SELECT total(seconds) AS lost_s FROM losses GROUP BY rank));
