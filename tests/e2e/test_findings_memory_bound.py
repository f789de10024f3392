"""Kernels that wait for memory draw the finding, and their twins that do not wait draw none."""

import json
import sqlite3
from pathlib import Path

import pytest

from harness import ROOT, WORKLOADS, Recording, build, mpirun, needs_ebpf, require

SMALL = 32 << 10
EBPF = pytest.param("ebpf", marks=needs_ebpf)
# Other processes on the machine are no part of what is planted here.
FINDINGS = "SELECT * FROM findings WHERE kind NOT IN ('cpu-contention', 'binding')"
OUTCOME = "SELECT outcome FROM checks WHERE kind = 'memory-bound'"


@pytest.fixture(scope="module")
def large():
    """A power of 2, at least eight times the cache."""
    caches = [int(path.read_text().rstrip("K\n")) << 10
              for path in Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")]
    if not caches:
        pytest.skip("the kernel gives no cache sizes")
    size = 1 << (8 * max(*caches, 32 << 20) - 1).bit_length()
    if size > 4 << 30:
        pytest.skip("the cache is too large to outgrow")
    return size


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    program = build("planted/memory_bound.c", tmp_path_factory.mktemp("program"), mpi="openmpi")

    def record_kernel(kernel, size, sampler="auto", seconds=0.5):
        return Recording(tmp_path_factory.mktemp(kernel) / "out", *mpirun(1), program, kernel, size,
                         seconds, flags=["--sampler", sampler, "--rate", "499", "--budget", "10"])

    return record_kernel


def estimate(job, function):
    [row] = job.query(f"SELECT * FROM memory_estimates WHERE function = '{function}'")
    return row


def assert_first(job, function, advice):
    first = job.query(FINDINGS)[0]
    assert (first["kind"], first["culprit"], first["rank"]) == ("memory-bound", function, 0)
    assert first["method"].startswith(("estimate", "hardware counters"))
    assert advice in first["advice"]
    assert 0.25 < first["seconds"] / estimate(job, function)["seconds"] <= 1


@pytest.mark.statistical
def test_a_large_triad_streams(record, large):
    job = record("triad", large, seconds=1)
    assert_first(job, "triad", "streams")
    row = estimate(job, "triad")
    assert row["exceeds"] == "L3" and row["chase_pct"] == 0
    assert large / 8 < row["footprint_low_bytes"] < 2 * large
    assert "Estimated for" in job.report("nodes")
    [node] = json.loads(job.report("nodes", "--format", "json"))
    assert "triad" in [row["function"] for row in node["memory_estimates"]]


@pytest.mark.statistical
@pytest.mark.parametrize("sampler", [EBPF, "perf", "timer"])
def test_a_large_chase_is_told_from_a_stream(record, large, sampler):
    assert_first(record("chase", large, sampler, seconds=0.8), "chase", "chases pointers")


@pytest.mark.statistical
def test_the_same_triad_in_cache_draws_nothing(record):
    job = record("triad", SMALL)
    assert job.value(OUTCOME) == "ruled out"
    # Samples may all follow the accesses to one of its three arrays.
    assert SMALL / 4 < estimate(job, "triad")["footprint_bytes"] < 2 * SMALL


@pytest.mark.statistical
def test_a_large_triad_in_tiles_draws_nothing(record, large):
    assert record("tiles", large).value(OUTCOME) == "ruled out"


@pytest.mark.statistical
def test_dense_arithmetic_draws_nothing_even_over_a_large_array(record, large):
    job = record("arithmetic", large)
    assert job.value(OUTCOME) == "ruled out"
    assert estimate(job, "arithmetic")["memory_pct"] < 20


@pytest.mark.statistical
def test_lammps_draws_nothing(tmp_path):
    job = Recording(tmp_path / "out", *mpirun(1), require("lmp"), "-in", WORKLOADS / "liquid.lmp",
                    "-var", "steps", 40, "-log", "none", flags=["--budget", "10"])
    assert job.value(OUTCOME) == "ruled out"
    # Samples are counted: where a hypervisor takes the CPU, one weighs several periods.
    taken = job.value("""SELECT count(*) FROM samples, memory_estimates WHERE state = 'compute'
                         AND kernel_stack IS NULL AND stack LIKE '%;' || function""")
    assert job.value("SELECT sum(samples) FROM memory_estimates") > 0.9 * taken > 0


def judge(ipc=None, mpki=None, function="solve", sampler="perf", faults=0):
    """The rule's suspects for 10 s in a function that the estimate takes for a chase."""
    db = sqlite3.connect(":memory:")
    for name in "duration", "size", "percent":
        db.create_function(name, 1, str)
    db.executescript((ROOT / "userspace/merge/schema.sql").read_text() + f"""
        INSERT INTO nodes (host, sampler) VALUES ('a', '{sampler}');
        INSERT INTO ranks (rank, host, wall_s, mpi_s) VALUES (0, 'a', 20, 10);
        INSERT INTO mpi_calls (rank, function) VALUES (0, 'MPI_Wait');
        INSERT INTO rank_totals (rank, metric, instance, in_span)
        VALUES (0, 'rank.minor_faults', '', {faults});
        INSERT INTO memory_estimates (rank, function, seconds, main_s, far_pct, chase_pct,
            footprint_low_bytes, cache_bytes) VALUES (0, 'solve', 10, 10, 90, 90, 1e9, 1e7)""")
    if ipc:
        db.executemany("INSERT INTO function_metrics VALUES (0, ?, ?, ?, 0, 10)",
                       [(function, "ipc", ipc), (function, "cache_mpki", mpki)])
    for script in "findings.sql", "rules/memory-bound.sql":
        db.executescript((ROOT / "userspace/analysis" / script).read_text())
    return db.execute("SELECT culprit, round(seconds, 6), method FROM suspects").fetchall()


ESTIMATED = "estimate from sampled instructions"


def test_counters_overrule_the_estimate():
    assert judge() == [("solve", 9, ESTIMATED)]
    assert judge(ipc=0.4, mpki=30) == [("solve", 8, "hardware counters")]
    assert judge(ipc=2.5, mpki=30) == []
    assert judge(ipc=0.4, mpki=0.1) == []


def test_spinning_in_mpi_is_not_blamed_on_memory():
    assert judge(ipc=0.4, mpki=30, function="MPI_Wait") == [("solve", 9, ESTIMATED)]


def test_page_faults_under_the_timer_are_not_blamed_on_memory():
    assert judge(sampler="timer", faults=4e6) == [("solve", 1, ESTIMATED)]
    assert judge(sampler="perf", faults=4e6) == [("solve", 9, ESTIMATED)]
