-- One rank computes while nearly all others wait and do none of that work. serial.h has the bounds.
INSERT INTO suspects
SELECT rank, host, function, gain_s, method,
	format('Rank %d on %s spends %s %s, on work that no other rank shares.%s', rank, host,
		duration(late_s), place, who_waits),
	'Share this work among the ranks, do it less often, or let the others work on meanwhile.'
FROM uneven WHERE kind = 'serial';

INSERT INTO verdict SELECT measured, detail FROM uneven_verdicts WHERE kind = 'serial';
