"""The figures against answers from elsewhere: a program's own clocks, and Open MPI's counts."""

import json

import pytest
from harness import Recording, build, go_first, mpirun, needs_ebpf, require, run
from yardsticks import (hpcc, lammps, monitored_pairs, monitoring, pair_row, pair_seconds,
                        share_error_points, whole_stacks_pct)

pytestmark = needs_ebpf

# On a busy machine a program runs in slices shorter than the sampling period, and the count of its
# samples becomes random. A high rate keeps that error far below the bounds, which stay as they are;
# make bench checks them at the default rate.
FINE = ("--rate", "1999")


def test_pair_time_agrees_with_lammps_own_table(tmp_path):
    # One rank: for several, the table averages times and CPU use apart, so their product is off.
    recording = Recording(tmp_path / "out", *lammps(1, 150), flags=FINE)
    wall_s, on_cpu = pair_row(recording.result.stdout)
    assert pair_seconds(recording) == pytest.approx(wall_s * on_cpu, rel=0.05)
    total_s = recording.value(
        "SELECT total_s FROM functions WHERE function = 'LAMMPS_NS::PairLJCut::compute'")
    assert total_s == pytest.approx(wall_s * on_cpu, rel=0.05)


@pytest.fixture(scope="module")
def monitored_lammps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lammps")
    return Recording(folder / "out", *lammps(
        2, 200, "--mca", "mpi_yield_when_idle", "1", *monitoring(folder)))


def test_pairs_equal_open_mpi_monitoring(monitored_lammps):
    expected = monitored_pairs(monitored_lammps.folder.parent)
    assert [pair[:2] for pair in expected] == [[0, 1], [1, 0]]
    assert monitored_lammps.rows(
        "SELECT src, dst, messages, bytes FROM pairs ORDER BY src, dst") == expected


def assert_stacks_are_whole(recording, least_pct):
    assert recording.value("SELECT sum(samples) FROM ranks") >= 300
    assert whole_stacks_pct(recording) >= least_pct, recording.rows(
        "SELECT samples, stack FROM stacks WHERE NOT whole ORDER BY samples DESC LIMIT 10")
    # A stack that counts as whole must really reach the start of its thread.
    assert recording.rows("""
        SELECT stack FROM stacks WHERE whole AND stack NOT GLOB '*__libc_start_main*'
        AND stack NOT GLOB '*start_thread*' AND stack NOT GLOB '*_dl_*'
        AND stack NOT GLOB '*clone*' AND stack NOT GLOB '_start*'
        AND stack NOT LIKE '[system]%'""") == []


def test_lammps_stacks_are_whole(monitored_lammps):
    assert_stacks_are_whole(monitored_lammps, 99.5)


def test_hpcc_stacks_are_whole_through_openblas(tmp_path):
    if "libopenblas" not in run("ldd", require("hpcc")).stdout:
        pytest.skip("hpcc does not use OpenBLAS here")
    recording = Recording(tmp_path / "out", *hpcc(tmp_path), cwd=tmp_path, preexec_fn=go_first)
    assert "Success=1" in (tmp_path / "hpccoutf.txt").read_text()
    in_openblas = recording.value("""
        SELECT total(self_s) / (SELECT sum(compute_s) FROM ranks) FROM functions
        WHERE object LIKE '%libopenblas%'""")
    assert in_openblas > 0.02  # Several times the 0.5% of stacks that may be cut short.
    assert_stacks_are_whole(recording, 99.5)


@pytest.mark.parametrize("depth", [1, 200])
def test_known_shares_come_out_within_two_points(tmp_path, depth):
    program = build("known_shares.c", tmp_path)
    recording = Recording(tmp_path / "out", program, depth, 2, flags=FINE)
    assert share_error_points(recording) <= 2

    own_s = sum(json.loads(recording.result.stdout).values())
    total_s = recording.value("SELECT total_s FROM functions WHERE function = 'descend'")
    assert total_s == pytest.approx(own_s, rel=0.05)
    hottest = recording.value("SELECT stack FROM stacks ORDER BY self_s DESC LIMIT 1")
    assert ";main;" + "descend;" * depth + "large" in hottest


def test_stacks_are_whole_under_megabytes_of_local_arrays(tmp_path):
    program = build("large_frames.f90", tmp_path, "-fno-inline")
    recording = Recording(tmp_path / "out", program, 20)
    assert_stacks_are_whole(recording, 95)

    # Each of the three ways to relax does work in proportion to the length of its array.
    samples = {"outer": 0, "inner": 0, "outer inner": 0}
    for stack, count in recording.rows(
            "SELECT stack, samples FROM stacks WHERE whole AND stack GLOB '*relax*'"):
        samples[" ".join(name for name in ("outer", "inner") if name in stack)] += count
    shares = {path: count / sum(samples.values()) for path, count in samples.items()}
    assert shares == pytest.approx(
        {"outer": 27 / 107, "inner": 40 / 107, "outer inner": 40 / 107}, abs=0.06)


@pytest.fixture(scope="module")
def phases(tmp_path_factory):
    """The recording of known_phases, and what each rank measured of itself."""
    folder = tmp_path_factory.mktemp("phases")
    program = build("known_phases.c", folder, "-pthread", mpi="openmpi")
    recording = Recording(folder / "out", *mpirun(2), program, flags=FINE)
    own = map(json.loads, recording.result.stdout.splitlines())
    return recording, sorted(own, key=lambda rank: rank["rank"])


def test_spinning_is_charged_to_the_mpi_call(phases):
    recording, own = phases
    self_s = dict(recording.rows("SELECT function, self_s FROM functions WHERE rank = 1"))
    assert self_s.pop("MPI_Recv") == pytest.approx(own[1]["mpi_cpu_s"], rel=0.1)
    assert sum(self_s.values()) < 0.02
    assert recording.rows("SELECT callee FROM arcs WHERE caller = 'MPI_Recv'") == []
    assert recording.rows("""
        SELECT function, object FROM functions WHERE NOT is_mpi AND
        (object GLOB '*libmpi*' OR object GLOB '*libopen-*' OR object GLOB '*mca_*')""") == []


def test_a_sleeping_thread_counts_for_nothing(phases):
    recording, _ = phases
    assert recording.value(
        "SELECT total(total_s) FROM functions WHERE function IN ('idle_helper', 'doze')") < 0.02


def test_wall_time_is_compute_plus_mpi_plus_time_off_the_cpu(phases):
    recording, own = phases
    ranks = recording.query("SELECT * FROM ranks ORDER BY rank")
    assert len(ranks) == len(own) == 2
    for ours, theirs in zip(ranks, own):
        assert ours["wall_s"] == pytest.approx(
            ours["compute_s"] + ours["mpi_s"] + ours["off_cpu_s"], abs=1e-3)
        theirs["off_cpu_s"] = theirs["wall_s"] - theirs["compute_s"] - theirs["mpi_s"]
        for column in ("wall_s", "compute_s", "mpi_s", "off_cpu_s"):
            assert ours[column] == pytest.approx(theirs[column], rel=0.05, abs=0.05), column
    assert ranks[0]["off_cpu_s"] > 0.45  # It sleeps for 0.5 s.


def test_kernel_time_goes_to_the_function_that_caused_it(phases):
    recording, own = phases
    self_s = dict(recording.rows("SELECT function, self_s FROM functions WHERE rank = 0"))
    assert self_s["read_zeros"] == pytest.approx(own[0]["read_zeros"], rel=0.1)
    assert self_s["compute_for"] == pytest.approx(own[0]["calculate"], rel=0.1)  # It is inlined.
    in_kernel_s = recording.value("""
        SELECT total(self_s) FROM kernel_stacks
        WHERE rank = 0 AND function = 'read_zeros' AND stack GLOB '*sys_read*'""")
    assert in_kernel_s == pytest.approx(own[0]["read_zeros"], rel=0.1)
