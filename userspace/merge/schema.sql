-- The tables of profile.db, which users script against: add, never change. Public columns are
-- described only in docs/tables.md. Tables whose names start with "_" are private.
-- Large tables are WITHOUT ROWID, which stores a key once and not twice.

CREATE TABLE run (
	sampler TEXT, exit_status INTEGER, complete INTEGER, lost_samples INTEGER,
	lost_events INTEGER, traced_fraction REAL, overhead_pct REAL,
	command TEXT, mpi_library TEXT, elapsed_s REAL, rate_hz INTEGER,
	clock_method TEXT, clock_error_s REAL,
	trace TEXT, frozen_s REAL,
	attached INTEGER, job_ranks INTEGER
);
CREATE TABLE ranks (
	rank INTEGER PRIMARY KEY, world INTEGER, world_rank INTEGER, host TEXT,
	wall_s REAL, compute_s REAL, mpi_s REAL, off_cpu_s REAL,
	samples INTEGER, complete_stacks INTEGER,
	start_s REAL, end_s REAL, guessed_stacks INTEGER,
	outside_s REAL,
	last_call TEXT,
	traced_fraction REAL,
	traced_s REAL,
	paused_s REAL
);
-- To compare ranks that were paused for different times: factor scales a rank's seconds to the time
-- that the least paused one has. It is NULL if too little of the rank was recorded.
CREATE VIEW _pause_factors (rank, factor) AS
	SELECT rank, CASE WHEN coalesce(more_s, 0) = 0 THEN 1
		WHEN more_s < 99 * wall_s THEN 1 + more_s / wall_s END
	FROM (SELECT rank, wall_s, paused_s - (SELECT min(paused_s) FROM ranks) AS more_s FROM ranks);
CREATE TABLE costs (
	rank INTEGER PRIMARY KEY, shim_s REAL, sampler_s REAL, agent_s REAL, overhead_pct REAL,
	budget_pct REAL, thinning INTEGER, hooks_s REAL, hooks_shed INTEGER
);
CREATE TABLE threads (
	rank INTEGER, thread INTEGER,
	tid INTEGER, name TEXT, cpu_s REAL, mpi_s REAL, samples INTEGER,
	PRIMARY KEY (rank, thread)
);
CREATE TABLE functions (
	rank INTEGER, function TEXT, object TEXT, self_s REAL, total_s REAL,
	is_mpi INTEGER,
	named_caller TEXT,
	PRIMARY KEY (rank, function, object)
) WITHOUT ROWID;
CREATE TABLE arcs (
	rank INTEGER, caller TEXT, callee TEXT, total_s REAL,
	self_s REAL,
	PRIMARY KEY (rank, caller, callee)
) WITHOUT ROWID;
CREATE TABLE lines (
	rank INTEGER, function TEXT, file TEXT, line INTEGER, self_s REAL,
	PRIMARY KEY (rank, function, file, line)
) WITHOUT ROWID;
CREATE TABLE source (file TEXT, line INTEGER, text TEXT, PRIMARY KEY (file, line));
CREATE TABLE stacks (
	rank INTEGER, stack TEXT,
	self_s REAL, samples INTEGER, whole INTEGER,
	PRIMARY KEY (rank, stack)
) WITHOUT ROWID;
CREATE TABLE kernel_stacks (
	rank INTEGER, function TEXT,
	stack TEXT, self_s REAL,
	PRIMARY KEY (rank, function, stack)
) WITHOUT ROWID;
CREATE TABLE mpi_calls (
	rank INTEGER, function TEXT, calls INTEGER, bytes INTEGER, time_s REAL,
	PRIMARY KEY (rank, function)
) WITHOUT ROWID;
CREATE TABLE mpi_sites (
	rank INTEGER, function TEXT,
	site TEXT,
	calls INTEGER, bytes INTEGER, time_s REAL, caller TEXT, file TEXT, line INTEGER,
	PRIMARY KEY (rank, function, site)
) WITHOUT ROWID;
CREATE TABLE mpi_sizes (
	rank INTEGER, function TEXT, site TEXT, min_bytes INTEGER, max_bytes INTEGER, calls INTEGER,
	PRIMARY KEY (rank, function, site, min_bytes)
) WITHOUT ROWID;
CREATE TABLE pairs (
	src INTEGER, dst INTEGER, messages INTEGER, bytes INTEGER,
	PRIMARY KEY (src, dst)
) WITHOUT ROWID;
CREATE TABLE nodes (
	host TEXT PRIMARY KEY, sampler TEXT, cpus INTEGER, cpu_busy_pct REAL,
	net_tx_bytes INTEGER, net_rx_bytes INTEGER, retransmits INTEGER,
	clock_method TEXT, clock_error_s REAL
);
CREATE TABLE metrics (
	metric TEXT PRIMARY KEY, kind TEXT,
	unit TEXT, instance TEXT, meaning TEXT
);
CREATE TABLE node_totals (
	host TEXT, metric TEXT, instance TEXT, value REAL, unit TEXT, peak REAL, capacity REAL,
	seconds REAL,
	span_rate REAL,
	PRIMARY KEY (host, metric, instance)
) WITHOUT ROWID;
CREATE TABLE rank_totals (
	rank INTEGER, metric TEXT, instance TEXT, value REAL, unit TEXT, peak REAL,
	in_span REAL,
	PRIMARY KEY (rank, metric, instance)
) WITHOUT ROWID;
CREATE TABLE node_trends (
	host TEXT, metric TEXT, instance TEXT, from_s REAL, step_s REAL,
	points TEXT,
	PRIMARY KEY (host, metric, instance)
);
-- For other SQLite clients. ptsample hides it behind the full series, which it reads from the logs.
CREATE VIEW node_series (host, metric, instance, time_s, value, interval_s, rank) AS
	SELECT host, metric, t.instance, from_s + step_s * (p.key + (kind = 'counter')),
		p.value * CASE kind WHEN 'counter' THEN step_s ELSE 1 END,
		CASE kind WHEN 'counter' THEN step_s END, NULL
	FROM node_trends t JOIN metrics USING (metric), json_each(points) p WHERE p.value NOT NULL;
CREATE TABLE node_figures (
	host TEXT, figure TEXT, value REAL, median REAL, margin REAL, outlier INTEGER,
	PRIMARY KEY (host, figure)
) WITHOUT ROWID;
CREATE TABLE unmeasured (host TEXT, subject TEXT, reason TEXT, PRIMARY KEY (host, subject));
CREATE TABLE topology (
	host TEXT, cpu INTEGER, core INTEGER, package INTEGER, numa_node INTEGER,
	l1_bytes INTEGER, l2_bytes INTEGER, l3_bytes INTEGER, l3 INTEGER,
	PRIMARY KEY (host, cpu)
) WITHOUT ROWID;
CREATE TABLE bindings (
	rank INTEGER PRIMARY KEY, cpus TEXT, cpu_count INTEGER, core_count INTEGER,
	numa_nodes TEXT, bound INTEGER
);
CREATE TABLE cpu_times (
	host TEXT, cpu INTEGER, compute_s REAL, mpi_s REAL, kernel_s REAL, interrupts_s REAL,
	others_s REAL, steal_s REAL, idle_s REAL,
	PRIMARY KEY (host, cpu)
) WITHOUT ROWID;
CREATE TABLE rank_cpus (
	rank INTEGER, cpu INTEGER, compute_s REAL, mpi_s REAL, kernel_s REAL,
	PRIMARY KEY (rank, cpu)
) WITHOUT ROWID;
CREATE TABLE node_traffic (
	host TEXT, route TEXT,
	messages INTEGER, bytes INTEGER, moving_s REAL, bytes_per_s REAL, estimated INTEGER,
	PRIMARY KEY (host, route)
);
CREATE TABLE notes (text TEXT PRIMARY KEY);

CREATE TABLE rank_kernel (
	rank INTEGER PRIMARY KEY,
	preempted_s REAL, wakeup_delay_s REAL,
	preemptions INTEGER, sleeps INTEGER, migrations INTEGER,
	minor_faults INTEGER, major_faults INTEGER, fault_s REAL, reclaim_s REAL, swap_in_s REAL,
	disk_read_bytes INTEGER, disk_write_bytes INTEGER, disk_s REAL,
	net_tx_bytes INTEGER, net_rx_bytes INTEGER, net_tx_packets INTEGER, net_rx_packets INTEGER,
	retransmits INTEGER, retransmit_s REAL
);
CREATE TABLE preemptions (
	rank INTEGER,
	kind TEXT,
	culprit TEXT, culprit_rank INTEGER, seconds REAL, main_s REAL,
	PRIMARY KEY (rank, kind, culprit)
);
CREATE TABLE blocking (
	rank INTEGER, function TEXT,
	site TEXT,
	reason TEXT, kernel_function TEXT, seconds REAL, main_s REAL,
	PRIMARY KEY (rank, function, site, reason, kernel_function)
);
CREATE TABLE faults (
	rank INTEGER, function TEXT, minor INTEGER, major INTEGER, cpu_s REAL, blocked_s REAL,
	PRIMARY KEY (rank, function)
);
CREATE TABLE disk_io (
	rank INTEGER, function TEXT, read_bytes INTEGER, write_bytes INTEGER, blocked_s REAL,
	PRIMARY KEY (rank, function)
);
CREATE TABLE cpu_others (
	host TEXT, cpu INTEGER,
	kind TEXT,
	name TEXT, seconds REAL,
	PRIMARY KEY (host, cpu, kind, name)
);
CREATE TABLE kernel_functions (host TEXT, function TEXT, self_s REAL, PRIMARY KEY (host, function));
CREATE TABLE net_losses (
	host TEXT, interface TEXT,
	kind TEXT,
	reason TEXT, packets INTEGER, stalled_s REAL,
	PRIMARY KEY (host, interface, kind, reason)
);

CREATE TABLE memory_estimates (
	rank INTEGER, function TEXT, samples INTEGER, seconds REAL, main_s REAL,
	scalar_pct REAL, vector_pct REAL, memory_pct REAL,
	far_pct REAL, chase_pct REAL,
	footprint_bytes INTEGER, footprint_low_bytes INTEGER, footprint_high_bytes INTEGER,
	cache_bytes INTEGER, exceeds TEXT,
	PRIMARY KEY (rank, function)
) WITHOUT ROWID;

CREATE TABLE findings (
	kind TEXT, rank INTEGER, host TEXT, culprit TEXT, seconds REAL,
	method TEXT, evidence TEXT, advice TEXT
);
CREATE TABLE checks (
	kind TEXT PRIMARY KEY, outcome TEXT,
	detail TEXT
);

CREATE TABLE regions (
	rank INTEGER, region TEXT, calls INTEGER, total_s REAL, logged_calls INTEGER,
	estimated INTEGER,
	PRIMARY KEY (rank, region)
) WITHOUT ROWID;
CREATE TABLE probes (
	rank INTEGER, function TEXT, calls INTEGER, total_s REAL, logged_calls INTEGER,
	estimated INTEGER, timed_calls INTEGER, partial INTEGER,
	PRIMARY KEY (rank, function)
) WITHOUT ROWID;
CREATE TABLE durations (
	rank INTEGER, kind TEXT, name TEXT, min_s REAL, max_s REAL, calls INTEGER,
	PRIMARY KEY (rank, kind, name, min_s)
) WITHOUT ROWID;
CREATE TABLE user_counters (
	rank INTEGER, counter TEXT, count INTEGER, sum REAL, min REAL, max REAL, last REAL,
	PRIMARY KEY (rank, counter)
) WITHOUT ROWID;
CREATE TABLE counters (
	rank INTEGER, function TEXT, event TEXT, value REAL, scaled INTEGER,
	PRIMARY KEY (rank, function, event)
) WITHOUT ROWID;
CREATE TABLE rank_counters (
	rank INTEGER, event TEXT, value REAL, scaled INTEGER,
	PRIMARY KEY (rank, event)
) WITHOUT ROWID;
CREATE TABLE node_counters (
	host TEXT, event TEXT, value REAL, scaled INTEGER,
	seconds REAL,
	PRIMARY KEY (host, event)
) WITHOUT ROWID;
CREATE TABLE function_metrics (
	rank INTEGER, function TEXT, metric TEXT, value REAL, scaled INTEGER,
	seconds REAL,
	PRIMARY KEY (rank, function, metric)
) WITHOUT ROWID;
CREATE TABLE rank_metrics (
	rank INTEGER, metric TEXT, value REAL, scaled INTEGER,
	PRIMARY KEY (rank, metric)
) WITHOUT ROWID;
CREATE TABLE node_metrics (
	host TEXT, metric TEXT, value REAL, scaled INTEGER,
	PRIMARY KEY (host, metric)
) WITHOUT ROWID;
CREATE TABLE formulas (
	host TEXT, metric TEXT, formula TEXT,
	place INTEGER,
	PRIMARY KEY (host, metric)
) WITHOUT ROWID;

CREATE TABLE examined (
	calls INTEGER, seconds REAL, fraction REAL,
	reason TEXT
);

CREATE TABLE waits (rank INTEGER, kind TEXT, seconds REAL, PRIMARY KEY (rank, kind));
CREATE TABLE wait_sites (
	rank INTEGER, function TEXT, site TEXT,
	kind TEXT,
	seconds REAL,
	PRIMARY KEY (rank, function, site, kind)
) WITHOUT ROWID;
CREATE TABLE rank_waits (
	rank INTEGER PRIMARY KEY, waiting_s REAL, transfer_s REAL, unknown_s REAL,
	examined_fraction REAL,
	preempted_s REAL
);
CREATE VIEW efficiencies (parallel, load_balance, communication, serialisation, transfer) AS
	SELECT mean / run, mean / most, most / run, most / ideal, ideal / run FROM (
		SELECT *, max(most, run * min(1,
			(SELECT seconds FROM replays WHERE scenario = 'ideal-network') /
			(SELECT seconds FROM replays WHERE scenario = 'recorded'
				AND (SELECT coalesce(avg(unknown_s), 0) FROM rank_waits) <= 0.1 * run))) AS ideal
		FROM (SELECT avg(factor * (wall_s - mpi_s)) AS mean,
			max(factor * (wall_s - mpi_s)) AS most, max(factor * wall_s) AS run
			FROM ranks JOIN _pause_factors USING (rank) WHERE EXISTS (SELECT 1 FROM mpi_calls)));

CREATE TABLE critical_path (
	rank INTEGER, function TEXT, seconds REAL,
	held_s REAL,
	PRIMARY KEY (rank, function)
);
CREATE TABLE critical_parts (
	rank INTEGER, function TEXT,
	cause TEXT, culprit TEXT,
	seconds REAL,
	PRIMARY KEY (rank, function, cause, culprit)
);
CREATE TABLE critical_segments (
	segment INTEGER PRIMARY KEY, rank INTEGER, from_s REAL, to_s REAL,
	function TEXT, site TEXT,
	stays INTEGER,
	rank_s REAL
);

CREATE TABLE root_causes (
	rank INTEGER, function TEXT,
	cause TEXT,
	culprit TEXT,
	seconds REAL,
	indirect_s REAL,
	serial_s REAL,
	waiter INTEGER, waiter_function TEXT, waiter_site TEXT,
	worst_from_s REAL, worst_to_s REAL,
	PRIMARY KEY (rank, function, cause, culprit)
) WITHOUT ROWID;

CREATE TABLE supersteps (
	step INTEGER PRIMARY KEY, site TEXT, seconds REAL, h_bytes INTEGER,
	function TEXT, world INTEGER, repeats INTEGER, w_s REAL, cost_s REAL,
	each_s REAL, w_each_s REAL, h_each_bytes INTEGER,
	synchronized INTEGER, scaled INTEGER
);
CREATE TABLE superstep_ranks (
	step INTEGER, rank INTEGER, compute_s REAL, bytes_in INTEGER, bytes_out INTEGER,
	PRIMARY KEY (step, rank)
) WITHOUT ROWID;
CREATE TABLE superstep_fit (g_s_per_byte REAL, l_s REAL, supersteps INTEGER, g_is_replayed INTEGER);
CREATE TABLE superstep_bars (
	bar INTEGER, first_rank INTEGER, last_rank INTEGER, bytes_in INTEGER, bytes_out INTEGER,
	step INTEGER, supersteps INTEGER, from_s REAL, to_s REAL, w_s REAL, h_bytes INTEGER,
	PRIMARY KEY (bar, first_rank)
) WITHOUT ROWID;

CREATE TABLE replays (
	scenario TEXT PRIMARY KEY,
	seconds REAL,
	gain_s REAL
);

-- Functions that wait for main memory, for seconds of their own_s. Counters decide where they
-- exist: served from the cache, such loops run at about two instructions a cycle. Else sampled
-- instructions do. A stream overlaps some of its work with the waiting, and a chase none. The
-- timer's samples show a page fault, which takes up to 2 us, as the access that caused it.
CREATE VIEW _memory_stalls (rank, function, own_s, seconds, ipc, mpki, scaled, cpu_s) AS
	WITH counted AS MATERIALIZED (
		SELECT rank, function, ipc.value AS ipc, misses.value AS mpki, ipc.seconds,
			ipc.scaled OR misses.scaled AS scaled
		FROM function_metrics ipc JOIN function_metrics misses USING (rank, function)
		WHERE ipc.metric = 'ipc' AND misses.metric = 'cache_mpki' AND NOT EXISTS (
			SELECT 1 FROM mpi_calls m WHERE m.rank = ipc.rank AND m.function = ipc.function))
	SELECT rank, function, min(coalesce(main_s, c.seconds), wall_s),
		min(coalesce(main_s, c.seconds), wall_s) * (1 - ipc / 2), ipc, mpki, scaled, c.seconds
	FROM counted c JOIN ranks USING (rank) LEFT JOIN memory_estimates USING (rank, function)
	WHERE ipc < 1 AND mpki >= 10
	UNION ALL
	SELECT rank, function, main_s,
		main_s * (0.8 * far_pct + 0.2 * chase_pct) / 100 - iif(sampler = 'timer', 2e-6 * (
			SELECT total(in_span) FROM rank_totals t
			WHERE t.rank = e.rank AND metric = 'rank.minor_faults'), 0),
		NULL, NULL, NULL, e.seconds
	FROM memory_estimates e JOIN ranks USING (rank) JOIN nodes USING (host)
	WHERE far_pct >= 40 AND footprint_low_bytes > cache_bytes
		AND (rank, function) NOT IN (SELECT rank, function FROM counted);
-- What the replay gains when one of the worst of those functions does not wait.
CREATE TABLE _memory_replays (function TEXT PRIMARY KEY, gain_s REAL);

-- For a name that several functions bear: the time under any of them, counted once.
CREATE TABLE _namesakes (
	rank INTEGER, function TEXT, total_s REAL,
	PRIMARY KEY (rank, function)
) WITHOUT ROWID;
-- What the shares of a merge hand to the analyses. log is an index, in the order of names.
CREATE TABLE _rank_calls (rank INTEGER PRIMARY KEY, calls INTEGER, untraced INTEGER);
CREATE TABLE _damage (log INTEGER, byte INTEGER, PRIMARY KEY (log, byte)) WITHOUT ROWID;
CREATE TABLE _share_notes (text TEXT PRIMARY KEY) WITHOUT ROWID;
-- When each object that was built from a source file was modified.
CREATE TABLE _builds (file TEXT, time_ns INTEGER, PRIMARY KEY (file, time_ns)) WITHOUT ROWID;
-- The logs as they were when this file was built.
CREATE TABLE _logs (file TEXT PRIMARY KEY, length INTEGER);
-- How each clock's times become job time, if there are several. clock is its first log's index.
CREATE TABLE _clocks (
	clock INTEGER PRIMARY KEY, offset_ns INTEGER, method INTEGER, error_ns INTEGER, knots INTEGER
);
CREATE TABLE _clock_knots (
	clock INTEGER, time_ns INTEGER, shift_ns INTEGER,
	PRIMARY KEY (clock, time_ns)
) WITHOUT ROWID;
-- What each address was called, innermost first, for when its object is no longer at hand.
CREATE TABLE _names (
	object TEXT, address INTEGER, depth INTEGER,
	function TEXT, named INTEGER, file TEXT, line INTEGER,
	found INTEGER, -- 0 if the object was missing even then
	PRIMARY KEY (object, address, depth)
) WITHOUT ROWID;

CREATE TABLE changes (host TEXT, time_s REAL, action TEXT, rate_hz INTEGER);
