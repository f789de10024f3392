"""Planted delays come back with their rank, function and size, and draw the right finding."""

import json
import os
import socket

import pytest
from harness import WORKLOADS, Recording, build, mpirun, needs_ebpf, require

pytestmark = pytest.mark.statistical

CPUS = sorted(os.sched_getaffinity(0))[-2:]
pytestmark = pytest.mark.skipif(len(CPUS) < 2, reason="two ranks need two CPUs")
EBPF = pytest.param("ebpf", marks=needs_ebpf)
UNEVEN = "SELECT kind, rank, culprit FROM findings WHERE kind IN ('imbalance', 'serial')"


@pytest.fixture(scope="module")
def delays(tmp_path_factory):
    return build("planted/delays.c", tmp_path_factory.mktemp("delays"), mpi="openmpi")


def on_cpu(cpu):
    return [require("taskset"), "-c", str(cpu)]


def record(folder, first, others=None, ranks=2, flags=()):
    """Rank 0 has a CPU to itself, and the others share one."""
    return Recording(folder / "out", *mpirun(1), "--oversubscribe", "--bind-to", "none",
                     *on_cpu(CPUS[0]), *first, ":", "-n", ranks - 1, *on_cpu(CPUS[1]),
                     *(others or first), flags=flags, cwd=folder)


def printed(job):
    return [json.loads(line) for line in job.result.stdout.splitlines()]


def measured(job, key):
    return sum(row[key] for row in printed(job))


def assert_delay_found(job, sampled=1):
    """On an idle machine the bounds are one figure. On a busy one the ranks wait for more."""
    first = job.query("SELECT * FROM root_causes WHERE cause = 'compute' ORDER BY seconds DESC")[0]
    assert (first["rank"], first["function"]) == (0, "extra_work")
    caused, waited = measured(job, "caused"), measured(job, "in_mpi")
    assert 0.95 * sampled * caused - 0.05 * (waited - caused) < first["seconds"] < 1.05 * waited
    assert job.value("SELECT total(seconds) FROM root_causes") == pytest.approx(
        job.value("SELECT total(seconds) FROM waits"))
    return first


def skip_if_swamped(job):
    """A delay that others' use of the machine has made a small part of the run is no finding."""
    if job.value("SELECT max(compute_s) / max(wall_s) FROM ranks") < 0.25:
        pytest.skip("the machine is too busy")


@pytest.mark.parametrize("sampler", [EBPF, "timer"])
def test_a_delay_amid_common_work_is_imbalance(delays, tmp_path, sampler):
    job = record(tmp_path, [delays, 4, 20000, 90000, 0, "uneven"], flags=["--sampler", sampler])
    first = assert_delay_found(job)
    assert (first["waiter"], first["waiter_function"]) == (1, "MPI_Recv")
    skip_if_swamped(job)
    assert job.rows(UNEVEN) == [["imbalance", 0, "extra_work"]]


def test_a_chain_leads_to_a_serial_section(delays, tmp_path):
    job = record(tmp_path, [delays, 10, 1000, 40000, 0, "alone"], ranks=3,
                 flags=["--sampler", "perf"])
    first = assert_delay_found(job)
    assert first["indirect_s"] == pytest.approx(first["seconds"] / 2, rel=0.3)
    skip_if_swamped(job)
    assert job.rows(UNEVEN) == [["serial", 0, "extra_work"]]


def test_a_delay_is_found_in_tracing_windows(delays, tmp_path):
    job = record(tmp_path, [delays, 1200, 200, 1000, 400, "uneven"], flags=["--rate", "4999"])
    assert job.value("SELECT traced_fraction FROM run") < 0.9
    # Between windows only samples time the calls, and none is taken while a hypervisor has the CPU.
    [own] = [row for row in printed(job) if row["rank"] == 1]
    sampled = job.value("SELECT total(time_s) FROM mpi_calls WHERE rank = 1"
                        " AND function = 'MPI_Recv'") / own["in_mpi"]
    # The rest of the receives is stalls. At worst the windows catch them all.
    stalls = (own["in_recv"] - own["caused"]) / own["caused"]
    examined = job.value("SELECT fraction FROM examined")
    assert_delay_found(job, max(0.5, min(1, sampled) - stalls / examined))


def test_without_a_trace_the_gain_is_an_estimate(delays, tmp_path):
    job = record(tmp_path, [delays, 2, 5000, 200000, 0, "uneven"], flags=["--trace", "off"])
    skip_if_swamped(job)
    [finding] = job.query("SELECT * FROM findings WHERE kind IN ('imbalance', 'serial')")
    assert (finding["kind"], finding["rank"], finding["culprit"]) == ("imbalance", 0, "extra_work")
    assert finding["method"].startswith("estimate from the profiles")


@needs_ebpf
def test_a_rank_that_sleeps_is_named_with_its_function(tmp_path):
    source = tmp_path / "nap.c"
    source.write_text("""#include <mpi.h>
        #include <unistd.h>
        __attribute__((noinline)) int nap(void) { return usleep(600000) + 1; }
        int main(int argc, char **argv) {
            MPI_Init(&argc, &argv);
            MPI_Barrier(MPI_COMM_WORLD);
            if (argc > 1) argc = nap();
            MPI_Barrier(MPI_COMM_WORLD);
            return MPI_Finalize();
        }""")
    program = build(source, tmp_path, mpi="openmpi")
    job = record(tmp_path, [program, "late"], [program])
    assert job.rows(UNEVEN) == [["serial", 0, "nap"]]
    assert "[asleep] most in nap" in job.report("critical-path")
    faster = json.loads(job.read("predict", "--faster", "nap=2", "--format", "json"))
    assert faster["gain_s"] == pytest.approx(0.3, rel=0.2)


def test_under_the_timer_a_rank_that_faults_is_not_imbalanced(tmp_path):
    work = [build("planted/causes.c", tmp_path, mpi="openmpi"), "compute", 20]
    job = record(tmp_path, [*work, "touch", 150000], work, flags=["--sampler", "timer"])
    assert job.value("SELECT gain_s FROM replays WHERE scenario = 'serial'") > 0.02
    assert job.rows(UNEVEN) == []


def test_lopsided_lammps_is_explained(tmp_path):
    script = tmp_path / "short.lmp"
    script.write_text((WORKLOADS / "known/lopsided.lmp").read_text().replace("run 120", "run 30"))
    job = record(tmp_path, [require("lmp"), "-in", script, "-log", "none"],
                 flags=["--rate", "997", "--budget", "10"])
    skip_if_swamped(job)
    first = job.query("SELECT * FROM findings WHERE kind != 'cpu-contention'")[0]
    assert (first["kind"], first["rank"], first["host"], first["culprit"]) == (
        "imbalance", 0, socket.gethostname(), "LAMMPS_NS::PairLJCut::compute")
    assert "Rank 1 waits" in first["evidence"] and "reverse_comm" in first["evidence"]
    assert len(job.report().splitlines()) <= 30
