-- Functions that wait for main memory, as the schema's _memory_stalls finds them.
INSERT INTO suspects
SELECT rank, host, function, m.seconds - slack.seconds,
	CASE WHEN ipc IS NULL THEN 'estimate from sampled instructions'
	WHEN scaled THEN 'hardware counters, scaled' ELSE 'hardware counters' END,
	iif(ipc IS NULL,
		format('%s on rank %d (%s) waited for memory in an estimated %s of its %s. '
			|| 'It ranges over at least %s, and the rank has %s of cache.',
			function, rank, host, percent(far_pct / 100), duration(m.cpu_s),
			size(footprint_low_bytes), size(cache_bytes)),
		format('%s on rank %d (%s) took %s, at %.2f instructions a cycle and %.0f cache '
			|| 'misses in 1,000 instructions.', function, rank, host, duration(m.cpu_s), ipc,
			mpki)),
	CASE iif(far_pct > 0, 2 * chase_pct > far_pct, NULL)
	WHEN 1 THEN 'It chases pointers, so each load waits for the last. Store the data in the order '
		|| 'of use, or follow several chains at once.'
	WHEN 0 THEN 'It streams through arrays. Fuse or block loops to reuse data while they are '
		|| 'cached, use smaller types, or spread the ranks over more nodes.'
	ELSE 'Reuse data while they are cached, and store them in the order of use.' END
FROM _memory_stalls m JOIN ranks USING (rank) JOIN slack USING (rank)
	LEFT JOIN memory_estimates USING (rank, function);

INSERT INTO verdict
SELECT counted OR (judged AND cached), CASE
	WHEN counted THEN 'by counters' WHEN judged AND cached THEN 'estimate'
	WHEN judged THEN 'cache sizes unknown' WHEN decoded THEN 'too few samples'
	ELSE 'no sampled instructions' END
FROM (SELECT count(*) AS decoded, count(far_pct) AS judged, count(cache_bytes) AS cached,
	EXISTS (SELECT 1 FROM function_metrics f JOIN function_metrics misses USING (rank, function)
		WHERE f.metric = 'ipc' AND misses.metric = 'cache_mpki' AND NOT EXISTS (
			SELECT 1 FROM mpi_calls m WHERE m.rank = f.rank AND m.function = f.function))
		AS counted
	FROM memory_estimates);
