-- One rank computes while nearly all others wait and do none of that work. serial.h has the bounds.
INSERT INTO suspects
SELECT rank, host, function, gain_s, method,
	format('Rank %d on %s spends %s in %!.60s, on work that no other rank shares.%s', rank, host,
		duration(late_s), function, who_waits),
	'Share this work among the ranks, do it less often, or let the others work on meanwhile.'
FROM uneven WHERE kind = 'serial';

INSERT INTO verdict SELECT 1, detail FROM uneven_verdicts WHERE kind = 'serial';
