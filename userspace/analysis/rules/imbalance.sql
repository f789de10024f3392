-- Some ranks compute for longer than others, which wait for them.
-- Cores do not keep one speed: on a shared machine one may take twice as long for a moment, and
-- ranks that take turns at being last by a little are normal. So it takes a gross difference, or a
-- lasting one. Sleep does not depend on a core's speed.
INSERT INTO suspects
SELECT rank, host, function, gain_s, method,
	iif(late_s > 1.05 * waiter_s,
		format('Rank %d on %s spends %s more than rank %d %s (%s against %s).', rank,
			host, duration(late_s - waiter_s), waiter, place, duration(late_s),
			duration(waiter_s)),
		format('Rank %d on %s is late from %!.60s in some steps, and other ranks in others.',
			rank, host, function))
	|| who_waits
	|| iif(alike, format(' Likewise %s more rank%s.', number(alike), iif(alike > 1, 's', '')), ''),
	'Spread this function''s work more evenly, then compare: ptsample diff OLD NEW'
FROM uneven, crew_totals, job
WHERE kind = 'imbalance' AND (late_s > iif(is_sleep, 1.25, 2.5) * waiter_s AND late_s - waiter_s >= least_s
	OR gain_s >= 0.25 AND (spread_s >= least_s OR gain_s >= 0.15 * run_s));

INSERT INTO verdict
SELECT measured, iif(measured AND gain_s >= least_s, detail || ', may be noise', detail)
FROM uneven_verdicts LEFT JOIN uneven USING (kind), job WHERE kind = 'imbalance';
