-- What every rule in rules/ starts with. docs/findings.md says how to write one.

-- A rule adds each cause that it sees, however small.
CREATE TEMP TABLE suspects (
	rank INTEGER, host TEXT, culprit TEXT,
	seconds REAL, -- by how much the run would be shorter without it
	method TEXT, evidence TEXT, advice TEXT
);
-- And one row here, with a few words for when no suspect is large enough: the figure that rules the
-- cause out, or why it could not be measured. No row means that the cause cannot apply to this job.
CREATE TEMP TABLE verdict (measured INTEGER, detail TEXT);

-- A cause that costs less than least_s is noise on a shared machine, or not worth a user's time.
CREATE TEMP TABLE job AS
SELECT max(wall_s) AS run_s, max(0.05 * max(wall_s), 0.05) AS least_s, count(*) AS ranks,
	count(DISTINCT host) AS hosts
FROM ranks;

-- A rank's slack is the time for which it could lose the CPU or stall, and still hold nobody up: its
-- time in MPI beyond that of the rank with the least.
CREATE TEMP TABLE slack (rank INTEGER PRIMARY KEY, seconds REAL);
INSERT INTO slack SELECT rank, coalesce(mpi_s - (SELECT min(mpi_s) FROM ranks), 0) FROM ranks;
