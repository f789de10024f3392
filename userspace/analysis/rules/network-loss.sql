-- A full link drops packets too. The wait that its bytes explain is the bandwidth's.
CREATE TEMP TABLE spare_wait AS
SELECT max(wait_s - (SELECT coalesce(max(busy_s), 0) FROM links), 0) AS wait_s, queued_s
FROM net_job;

-- Drops that can cost a connection data. Most other reasons are routine.
CREATE TEMP TABLE drops AS
SELECT host, interface AS name, reason, packets FROM net_losses JOIN net_hosts USING (host)
WHERE kind = 'drop' AND interface NOT IN ('lo', '[unknown]') AND (reason GLOB '*QDISC*'
	OR reason GLOB '*_CSUM' OR reason GLOB 'TC_*' OR reason IN ('NETFILTER_DROP', 'XDP',
		'CPU_BACKLOG', 'FULL_RING', 'NOMEM', 'PKT_TOO_BIG', 'NEIGH_QUEUEFULL'))
UNION ALL
SELECT host, instance, iif(metric = 'net.errors', 'errors', 'queue full'), value
FROM net_hosts CROSS JOIN node_totals USING (host)
WHERE metric IN ('net.errors', 'net.queue_drops') AND instance != 'lo';

-- The culprit is the link that dropped, if that explains the resends; one packet of the kernel's
-- can be 45 segments. Else it is the link that resent most.
CREATE TEMP TABLE lossy AS
SELECT * FROM (
	SELECT host, name, packets, reason = 'queue full' OR reason GLOB '*QDISC*' AS may_be_full,
		format('%s on %s dropped %s packets (%s).', name, host, number(packets), reason)
		AS place
	FROM drops JOIN (SELECT DISTINCT host, name FROM links) USING (host, name)
	WHERE packets >= (SELECT max(2, max(resent) / 100) FROM worst_resends)
	UNION ALL
	SELECT * FROM (SELECT host, name, 0, 1,
			format('The loss is at or beyond %s on %s.', name, host)
		FROM worst_resends JOIN links USING (host) WHERE NOT is_rdma
		ORDER BY resent DESC, bytes DESC LIMIT 1))
ORDER BY packets DESC, host LIMIT 1;

-- A peer without a CPU acknowledges late, and so draws a few resends though nothing was lost.
INSERT INTO suspects
SELECT rank, host, name,
	min(stalled_s - iif(packets = 0 AND resent < sent / 50, 2 * queued_s, 0), wait_s),
	iif(is_timed, 'time in TCP timeouts', 'count of TCP timeouts')
		|| ', at most the wait in MPI',
	format('%s sent %s TCP segments again (%s), and connections stalled for about %s. %s',
		sender, number(resent), percent(resent / (sent + resent)), duration(stalled_s),
		place),
	'Check the cable, switch port, MTU and packet filters on that path, or run on other nodes.'
FROM lossy JOIN net_hosts USING (host), spare_wait,
	(SELECT host AS sender, max(resent) AS resent, sent, is_timed, sum(stalled_s) AS stalled_s
		FROM worst_resends)
WHERE NOT (may_be_full AND stalled_s < (SELECT total(busy_s) FROM links l
	WHERE (l.host, l.name) = (lossy.host, lossy.name)
		AND busy_s > 0.25 * (SELECT run_s FROM job)));

-- InfiniBand resends in hardware, which counts the packets but not the time.
INSERT INTO suspects
SELECT rank, host, instance, min(0.001 * packets, wait_s),
	'1 ms a packet, at most the wait in MPI',
	format('Port %s on %s discarded or received in error %s packets. Rank %d spent %s in MPI.',
		instance, host, number(packets), rank, duration(mpi_s)),
	'Have the port and its cable checked (ibqueryerrors), or run on other nodes.'
FROM (SELECT host, instance, sum(value) AS packets
	FROM net_hosts CROSS JOIN node_totals USING (host)
	WHERE metric IN ('ib.drops', 'ib.errors')
		AND (host, instance) IN (SELECT host, name FROM links)
	GROUP BY 1, 2 ORDER BY 3 DESC, 1 LIMIT 1) JOIN net_hosts USING (host), spare_wait;

INSERT INTO verdict
SELECT obstacle IS NULL,
	coalesce(obstacle, iif(seconds < 0.01 * run_s, 'under 1%', percent(seconds / run_s)))
FROM job, (SELECT coalesce(max(seconds), 0) AS seconds FROM suspects),
	(SELECT CASE WHEN NOT EXISTS (SELECT 1 FROM resends)
			AND NOT EXISTS (SELECT 1 FROM links WHERE is_rdma)
		THEN 'no node statistics' WHEN wait_s IS NULL THEN 'MPI not timed' END AS obstacle
	FROM net_job)
WHERE EXISTS (SELECT 1 FROM net_hosts);
