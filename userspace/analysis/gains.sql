-- Runs after all rules, and replaces their estimates by the replay's gains wherever the replay can
-- see the cause. The rules for uneven work have asked the replay already.

-- Has a row if the replay can be believed: it covers most of the run, and reproduces it.
CREATE TEMP TABLE believed AS
SELECT 1 FROM job, examined, replays
WHERE scenario = 'recorded' AND fraction >= 0.5
	AND abs(replays.seconds - run_s) <= run_s * (0.05 + (SELECT total(overhead_pct) / 100 FROM run))
	AND (SELECT total(unknown_s) <= 0.1 * total(wall_s) FROM rank_waits JOIN ranks USING (rank));

-- The ranks whose stalls it sees. It follows only the threads that call MPI, and the timer tells
-- neither when a stall came nor why.
CREATE TEMP TABLE followed (rank INTEGER PRIMARY KEY);
INSERT INTO followed
SELECT rank FROM believed, loads JOIN rank_waits USING (rank) JOIN nodes USING (host)
WHERE threads = 1 AND sampler != 'timer' AND preempted_s NOT NULL;

CREATE TEMP TABLE replayed_gains (kind TEXT, culprit TEXT, seconds REAL, method TEXT);

-- CPUs, memory and files. A scenario removes one symptom, of which several kinds may have a share.
-- Reading a mapped file shows as faults. First touches are no kind's.
CREATE TEMP TABLE claims AS
SELECT *, total(seconds) OVER (PARTITION BY symptom, rank) AS whole_s FROM (
	SELECT iif(cause IN ('rank', 'self'), 'binding', 'cpu-contention') AS kind,
		'preempted' AS symptom, rank, seconds
	FROM cpu_waits
	UNION ALL
	SELECT column1, iif(is_mapped, 'page-faults', 'disk'), rank,
		seconds * iif(column1 = 'io', 1 - evicted, evicted)
	FROM file_times, (VALUES ('io'), ('memory-pressure'))
	UNION ALL
	SELECT column1, 'page-faults', rank, seconds * iif(column1 IS NULL, 1 - repeated, repeated)
	FROM kernel_work JOIN churn USING (rank), (VALUES ('page-faults'), (NULL))
	WHERE work = 'memory'
	UNION ALL
	SELECT 'memory-pressure', 'reclaim', rank, 1 FROM ranks);

-- A symptom costs time only where it lies on the critical path, so that weighs the ranks.
WITH on_path AS MATERIALIZED (
	SELECT cause AS symptom, rank, total(seconds) / total(total(seconds)) OVER (PARTITION BY cause)
		AS weight
	FROM critical_parts GROUP BY cause, rank
), shares AS (
	SELECT kind, symptom, total(weight * seconds / whole_s) AS share
	FROM claims LEFT JOIN on_path USING (symptom, rank) GROUP BY kind, symptom
), visible AS (
	SELECT kind FROM all_losses GROUP BY kind
	HAVING total(seconds) FILTER (WHERE rank IN followed
		AND cause NOT IN ('steal', 'self', 'core', 'inferred', 'MPI')) > 0.8 * total(seconds)
)
INSERT INTO replayed_gains
SELECT kind, NULL, total(share * max(gain_s, 0)), 'replay without that time'
FROM visible JOIN shares USING (kind) LEFT JOIN replays ON scenario = CASE symptom
	WHEN 'preempted' THEN 'cpu-contention' WHEN 'disk' THEN 'io'
	WHEN 'reclaim' THEN 'memory-pressure' ELSE symptom END
GROUP BY kind;

-- What a rank loses while a link is full is no gain: the link needs its time anyway.
UPDATE replayed_gains
SET seconds = min(seconds, (SELECT run_s - (SELECT coalesce(max(busy_s), 0) FROM links) FROM job));

-- The network. Its three scenarios shorten the same transfers, whatever prolonged them. So the
-- replay speaks only for a cause that stands alone, and only if little of the transfers' time was
-- spent without a CPU or, but for losses, in timeouts. Of losses it sees only those. Culprits share
-- as their estimates do.
WITH culprits AS MATERIALIZED (
	SELECT kind, culprit, max(seconds) AS seconds FROM all_suspects
	WHERE kind IN ('network-bandwidth', 'network-loss', 'small-messages') AND seconds > 0
	GROUP BY kind, culprit
), kinds AS MATERIALIZED (
	SELECT kind, total(seconds) AS kind_s FROM culprits, job GROUP BY kind
	HAVING max(seconds) >= least_s
), disturbance AS (
	SELECT max(preempted_s) + (SELECT coalesce(max(seconds), 0) FROM all_losses WHERE cause = 'steal')
		AS absent_s,
		(SELECT total(stalled_s) FROM net_losses WHERE reason = 'timeout' AND interface != 'lo')
		AS timeouts_s,
		(SELECT total(gain_s) FROM replays WHERE scenario = 'network-loss') AS standstill_s
	FROM rank_waits HAVING (SELECT count(*) FROM followed) = (SELECT ranks FROM job)
)
INSERT INTO replayed_gains
SELECT kind, culprit, max(gain_s, 0) * culprits.seconds / kind_s, CASE kind
	WHEN 'network-bandwidth' THEN 'replay with unlimited bandwidth'
	WHEN 'network-loss' THEN 'replay without the TCP timeouts'
	ELSE 'replay with free small messages' END
FROM disturbance, kinds JOIN culprits USING (kind) JOIN replays ON scenario = kind
WHERE (SELECT count(*) FROM kinds) = 1 AND absent_s < 0.05 * kind_s
	AND iif(kind = 'network-loss', timeouts_s > 0.8 * kind_s, standstill_s < 0.05 * kind_s);

-- A function that waits for memory. Samples tell of that under the timer too.
INSERT INTO replayed_gains
SELECT kind, culprit, max(gain_s, 0), method || ', then replay'
FROM believed, all_suspects JOIN loads USING (rank) JOIN _memory_replays ON function = culprit
WHERE kind = 'memory-bound' GROUP BY culprit HAVING max(threads) = 1;

-- Where the replay overrules a rule, the verdict gives the replay's figure.
UPDATE all_verdicts SET detail = iif(gain_s < 0.01 * run_s, 'under 1%', percent(gain_s / run_s))
FROM job, (SELECT kind AS replayed, max(seconds) AS gain_s FROM replayed_gains GROUP BY kind)
WHERE kind = replayed AND kind != 'memory-bound' AND EXISTS (
	SELECT 1 FROM all_suspects s WHERE s.kind = replayed AND s.seconds >= least_s);

-- The suspect with the largest estimate goes on speaking for its culprit.
CREATE TEMP TABLE replayed_suspects AS
SELECT s.kind, rank, host, s.culprit, g.seconds, g.method, evidence, advice, max(s.seconds)
FROM all_suspects s JOIN replayed_gains g
	ON g.kind = s.kind AND (g.culprit IS NULL OR g.culprit = s.culprit)
GROUP BY s.kind, s.culprit;

DELETE FROM all_suspects WHERE EXISTS (SELECT 1 FROM replayed_suspects r
	WHERE r.kind = all_suspects.kind AND r.culprit IS all_suspects.culprit);
INSERT INTO all_suspects
SELECT kind, rank, host, culprit, seconds, method, evidence, advice FROM replayed_suspects;

UPDATE all_suspects SET method = method || ', scaled from a part of the run'
WHERE method GLOB '*replay*' AND (SELECT fraction < 0.98 FROM examined WHERE reason NOT NULL);
