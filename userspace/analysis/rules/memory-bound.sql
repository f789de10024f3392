-- Functions that wait for main memory. Counters decide where they exist, else sampled instructions.
CREATE TEMP TABLE counted_functions AS
SELECT rank, function, ipc.value AS ipc, misses.value AS mpki, ipc.seconds,
	ipc.scaled OR misses.scaled AS scaled
FROM function_metrics ipc JOIN function_metrics misses USING (rank, function)
WHERE ipc.metric = 'ipc' AND misses.metric = 'cache_mpki' AND NOT EXISTS (
	SELECT 1 FROM mpi_calls m WHERE m.rank = ipc.rank AND m.function = ipc.function);

-- Served from the cache, such loops run at about two instructions a cycle.
CREATE TEMP TABLE memory_stalls AS
SELECT rank, function, min(coalesce(main_s, c.seconds), wall_s) * (1 - ipc / 2) AS seconds,
	iif(scaled, 'hardware counters, scaled', 'hardware counters') AS method,
	format('%s on rank %d (%s) took %s, at %.2f instructions a cycle and %.0f cache misses in '
		|| '1,000 instructions.', function, rank, host, duration(c.seconds), ipc, mpki) AS evidence,
	iif(far_pct > 0, 2 * chase_pct > far_pct, NULL) AS chases
FROM counted_functions c JOIN ranks USING (rank) LEFT JOIN memory_estimates USING (rank, function)
WHERE ipc < 1 AND mpki >= 10;

-- A stream overlaps some of its work with the waiting, and a chase none. The timer's samples show a
-- page fault, which takes up to 2 us, as the access that caused it.
INSERT INTO memory_stalls
SELECT rank, function,
	main_s * (0.8 * far_pct + 0.2 * chase_pct) / 100 - iif(sampler = 'timer', 2e-6 * (
		SELECT total(in_span) FROM rank_totals t
		WHERE t.rank = e.rank AND metric = 'rank.minor_faults'), 0),
	'estimate from sampled instructions',
	format('%s on rank %d (%s) waited for memory in an estimated %s of its %s. '
		|| 'It ranges over at least %s, and the rank has %s of cache.',
		function, rank, host, percent(far_pct / 100), duration(e.seconds),
		size(footprint_low_bytes), size(cache_bytes)),
	2 * chase_pct > far_pct
FROM memory_estimates e JOIN ranks USING (rank) JOIN nodes USING (host)
WHERE far_pct >= 40 AND footprint_low_bytes > cache_bytes
	AND (rank, function) NOT IN (SELECT rank, function FROM counted_functions);

INSERT INTO suspects
SELECT rank, host, function, memory_stalls.seconds - slack.seconds, method, evidence,
	CASE chases
	WHEN 1 THEN 'It chases pointers, so each load waits for the last. Store the data in the order '
		|| 'of use, or follow several chains at once.'
	WHEN 0 THEN 'It streams through arrays. Fuse or block loops to reuse data while they are '
		|| 'cached, use smaller types, or spread the ranks over more nodes.'
	ELSE 'Reuse data while they are cached, and store them in the order of use.' END
FROM memory_stalls JOIN ranks USING (rank) JOIN slack USING (rank);

INSERT INTO verdict
SELECT counted OR (judged AND cached), CASE
	WHEN counted THEN 'by counters' WHEN judged AND cached THEN 'estimate'
	WHEN judged THEN 'cache sizes unknown' WHEN decoded THEN 'too few samples'
	ELSE 'no sampled instructions' END
FROM (SELECT count(*) AS decoded, count(far_pct) AS judged, count(cache_bytes) AS cached,
	EXISTS (SELECT 1 FROM counted_functions) AS counted FROM memory_estimates);
