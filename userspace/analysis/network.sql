-- What the rules about links share. It runs after findings.sql.

-- No network shortens the run by more than wait_s: the busiest rank's own work remains.
CREATE TEMP TABLE net_job AS
SELECT run_s - (SELECT max(wall_s - mpi_s + (SELECT total(time_s) FROM mpi_calls c
		WHERE c.rank = r.rank AND function GLOB 'MPI_File_*')) FROM ranks r) AS wait_s,
	-- What collectives and one-sided calls may have sent, wherever they sent it.
	(SELECT 2 * total(bytes) FROM mpi_calls WHERE hosts > 1 AND function NOT GLOB 'MPI_File_*'
		AND function NOT LIKE '%send%' AND function NOT LIKE '%recv%') AS unrouted_bytes,
	(SELECT coalesce(max(in_span), 0) FROM rank_totals WHERE metric = 'rank.run_delay')
		AS queued_s
FROM job;

CREATE TEMP TABLE net_hosts (host TEXT PRIMARY KEY, rank INTEGER, mpi_s REAL);
INSERT INTO net_hosts SELECT host, rank, max(mpi_s) FROM ranks, job
WHERE hosts > 1 AND host NOT NULL AND rank IN (SELECT rank FROM mpi_calls) GROUP BY host;

-- Each direction of the links that carry a node's MPI traffic, taken to be its main traffic.
-- busy_s is the time that the job's bytes need at full speed. On a full link all bytes count.
CREATE TEMP TABLE links AS
SELECT *, iif(bytes > 0.8 * capacity * run_s, bytes, min(bytes, own_bytes)) / capacity AS busy_s
FROM (SELECT host, instance AS name, metric GLOB 'ib.*' AS is_rdma,
		metric GLOB '*.tx_bytes' AS is_out, value AS bytes,
		iif(value < 1.1 * capacity * seconds, capacity, NULL) AS capacity,
		1.1 * coalesce(bytes, 0) + unrouted_bytes AS own_bytes,
		bytes >= 16384 * messages AS is_bulk,
		iif(bytes >= 16384 * messages, moving_s, NULL) AS in_flight_s,
		max(value) OVER (PARTITION BY host) AS most_bytes, run_s
	FROM job, net_job, net_hosts CROSS JOIN node_totals USING (host)
	LEFT JOIN (SELECT host AS its_host, route, messages, bytes, moving_s FROM node_traffic)
		ON its_host = host AND route = iif(metric GLOB '*.tx_bytes', 'out', 'in')
	WHERE metric IN ('net.tx_bytes', 'net.rx_bytes', 'ib.tx_bytes', 'ib.rx_bytes')
		AND instance != 'lo')
WHERE bytes >= most_bytes / 4;

-- What each node sent again, and how long its connections stood still for that. Only eBPF measures
-- a timeout. Else it is TCP's least, 200 ms, as is about every second probe for a lost tail.
-- A recovery without a timeout lowers the rate for a while, which is taken to cost 3 ms.
CREATE TEMP TABLE resends AS
SELECT host, sent, resent, timeouts, is_timed, 0.003 * recoveries + iif(is_timed,
	(SELECT total(stalled_s) FROM net_losses l
		WHERE l.host = t.host AND reason = 'timeout' AND interface != 'lo'),
	0.2 * timeouts + 0.1 * probes) AS stalled_s
FROM (SELECT host, total(value) FILTER (WHERE metric = 'tcp.sent') AS sent,
		total(value) FILTER (WHERE metric = 'tcp.retransmits') AS resent,
		total(value) FILTER (WHERE metric = 'tcp.timeouts') AS timeouts,
		total(value) FILTER (WHERE metric = 'tcp.probes') AS probes,
		total(value) FILTER (WHERE metric = 'tcp.recoveries') AS recoveries,
		(SELECT retransmit_s NOT NULL FROM rank_kernel k WHERE k.rank = h.rank) AS is_timed
	FROM net_hosts h CROSS JOIN node_totals USING (host)
	WHERE metric GLOB 'tcp.*' GROUP BY host) t
WHERE host NOT IN (SELECT host FROM links GROUP BY host HAVING min(is_rdma));

-- Stalls all over a large job overlap, so only two nodes count: the ends of one link. A healthy
-- network resends a segment now and then, mostly when an acknowledgement is merely late.
CREATE TEMP TABLE worst_resends AS
SELECT * FROM resends WHERE resent >= max(3, sent / iif(is_timed, 10000, 1000)) OR timeouts >= 2
ORDER BY stalled_s DESC, host LIMIT 2;
