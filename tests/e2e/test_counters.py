"""-e from the command line to the reports, with software events whose counts are known."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from cluster import mpirun_on
from harness import PTSAMPLE, Finished, Recording, build, mpirun, needs_ebpf, ptsample, run
from ordinary_user import machine  # noqa: F401

# It borrows the names of the default metrics, so that report flat shows them without a PMU.
GROUP = """event.ns = task-clock
events = page-faults
metric.ipc = page-faults / (ns / 1e9)
metric.cache_mpki = ns / 1e9 / seconds
"""
MORE = "minor-faults,major-faults,cpu-clock"  # So that perf needs two sets.
SPIN = ("sh", "-c", "i=0; while [ $i -lt 60000 ]; do i=$((i+1)); done")
FAULTER = "import mmap\nwhile True: mmap.mmap(-1, 1 << 20).write(bytes(1 << 20))"


@pytest.fixture(scope="module")
def has_pmu():
    return "IPC and misses are counted" in ptsample("doctor").stdout


@pytest.fixture
def no_pmu(has_pmu):
    if has_pmu:
        pytest.skip("this machine has hardware counters")


@pytest.fixture(scope="module", params=["ebpf", "perf"])
def counted(request, machine):  # noqa: F811
    """The rank shares its CPU with a stranger that does nothing but fault."""
    group = machine.home / "mine.ini"
    group.write_text(GROUP)
    program = machine.program("counted.c", mpi="openmpi")
    with subprocess.Popen(["taskset", "-c", "0", sys.executable, "-c", FAULTER]) as stranger:
        try:
            job = machine.record(request.param, *mpirun(1), "taskset", "-c", "0", program,
                                 flags=("-e", MORE, "-e", group, "--rate", "997", "--budget", "20"))
        finally:
            stranger.kill()
    group.unlink()
    job.read("merge")  # The formulas are in the recording.
    job.truth = json.loads(job.result.stdout)
    return job


def count(job, function, event):
    return job.value(f"SELECT value FROM counters WHERE function = '{function}' "
                     f"AND event = '{event}'")


def test_faults_are_those_of_getrusage(counted):
    assert counted.value("SELECT value FROM rank_counters WHERE event = 'page-faults'") == (
        pytest.approx(counted.truth["faults"], rel=0.03))
    assert count(counted, "touch_pages", "page-faults") == pytest.approx(
        counted.truth["faults"], rel=0.12)


def test_a_strangers_faults_are_not_charged(counted):
    assert count(counted, "compute", "page-faults") < 0.03 * counted.truth["faults"]


@pytest.mark.parametrize("function", ["compute", "compute_aside"])
def test_task_clock_is_cpu_time(counted, function):
    assert count(counted, function, "task-clock") / 1e9 == pytest.approx(
        counted.value(f"SELECT self_s FROM functions WHERE function = '{function}'"), rel=0.15)
    assert count(counted, function, "task-clock") / 1e9 > 0.8 * counted.truth["compute_s"]


def test_only_a_late_thread_is_scaled(counted):
    assert counted.rows("SELECT DISTINCT function, scaled FROM counters WHERE function IN "
                        "('compute', 'compute_aside', 'touch_pages') ORDER BY 1") == [
        ["compute", 0], ["compute_aside", 1], ["touch_pages", 0]]


def test_metrics_follow_their_formulas(counted):
    rate = count(counted, "touch_pages", "page-faults") / count(
        counted, "touch_pages", "task-clock") * 1e9
    [row] = [row for row in json.loads(counted.report("flat", "--format", "json"))
             if row["function"] == "touch_pages"]
    assert row["ipc"] == pytest.approx(rate)
    assert row["cache_mpki"] == pytest.approx(1, rel=0.05)
    assert row["branch_mpki"] is None
    [[faults], [ns]] = counted.rows("SELECT value FROM rank_counters "
                                    "WHERE event IN ('page-faults', 'task-clock') ORDER BY event")
    for table in ("rank_metrics", "node_metrics"):
        assert counted.value(f"SELECT value FROM {table} WHERE metric = 'ipc'") == (
            pytest.approx(faults / ns * 1e9))


def test_reports_show_them(counted):
    nodes = counted.report("nodes")
    assert "touch_pages" in nodes.split("Counters in")[1].split("\n\n")[0]
    assert "Counters of rank" in nodes and "Counters of node" in nodes
    assert " IPC " in counted.report("flat")
    assert "Counters  ipc ~" in counted.result.stderr


@pytest.mark.parametrize("typed, meant", [
    ("cycels", "cycles"), ("page-faults,Flop", "flops"),
    ("MEM_LOAD_RETIRED:L3_MIS", "mem_load_retired:l3_miss")])
def test_an_unknown_name_gets_the_nearest_before_the_job_starts(tmp_path, typed, meant):
    result = ptsample("-e", typed, "--", "touch", "ran", cwd=tmp_path)
    assert result.returncode == 125
    assert f"the nearest are {meant}," in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("text, fault", [
    ("events = cycles\r\nevents = cycels\r\n", 'line 2: unknown event "cycels"'),
    ("events = cycles\n\nmetric.m = cycle / 2\n", 'line 3: unknown name "cycle"'),
    ("[zen3]\nevents = L1D:REPLACEMENT\n", 'line 2: unknown event "l1d:replacement" for zen3'),
    ("[icl_x]\nevents = cycles\n", "line 2: section [icl_x] names no CPU")])
def test_a_faulty_group_gets_file_line_and_cause(tmp_path, text, fault):
    (tmp_path / "bad.ini").write_bytes(text.encode())
    result = ptsample("-e", "bad.ini", "--", "true", cwd=tmp_path)
    assert result.returncode == 125
    assert f"group bad.ini: {fault}" in result.stderr


def test_groups_and_events_are_listed(tmp_path):
    (tmp_path / "Mine.INI").write_text("description = My own\n" + GROUP)
    listing = ptsample("events", env={"PTSAMPLE_GROUPS": str(tmp_path)}).stdout
    assert "mine           My own" in listing and "PAGE-FAULTS" in listing
    assert "  flops  " in listing and "faulty" not in listing
    assert "DTLB_LOAD_MISSES:WALK_COMPLETED" in ptsample("events", "spr::dtlb").stdout


@pytest.mark.parametrize("flags, reason", [
    ((), "the kernel sees no hardware counters"),
    (("-e", "none"), "turned off with -e none"),
    (("-e", "software", "--sampler", "timer"), "the timer sampler reads no counters")])
def test_missing_counters_have_their_reason(no_pmu, tmp_path, flags, reason):
    job = Recording(tmp_path / "out", "true", flags=flags)
    assert f"Counters  n/a: {reason}" in job.result.stderr
    assert f"Not measured: counters: {reason}" in job.report("nodes")
    assert reason in ptsample("query", job.folder, "SELECT * FROM counters").stderr


def test_what_cannot_be_counted_leaves_the_rest(no_pmu, machine):  # noqa: F811
    job = machine.record("perf", *SPIN, flags=("-e", "Cycles, cs", "-e", "TASK-CLOCK"))
    lack = ("cannot count Cycles (the kernel sees no hardware counters); cs (that needs root, "
            "or kernel.perf_event_paranoid <= 1)")
    assert f"warning: this machine {lack}" in job.result.stderr
    assert any(lack in note for [note] in job.rows("SELECT text FROM notes"))
    assert job.rows("SELECT event FROM rank_counters") == [["task-clock"]]


@needs_ebpf
def test_an_event_of_the_node_covers_all_cpus(tmp_path):
    job = Recording(tmp_path / "out", *SPIN, flags=("-e", "cpu-clock@node"))
    assert job.value("SELECT value / 1e9 / seconds FROM node_counters") == pytest.approx(
        job.value("SELECT cpus FROM nodes"), rel=0.1)


@needs_ebpf
def test_an_event_of_sysfs_is_counted_for_the_node(tmp_path):
    if not Path("/sys/bus/event_source/devices/msr/events/tsc").exists():
        pytest.skip("the kernel offers no cycle counter in sysfs")
    job = Recording(tmp_path / "out", *SPIN, flags=("-e", "sysfs::msr:tsc"))
    assert 0.5e9 < job.value("SELECT value / node_counters.seconds / cpus"
                             " FROM node_counters, nodes") < 7e9


def test_each_rank_may_give_the_option(tmp_path):
    result = run(*mpirun(2), PTSAMPLE, "-o", tmp_path / "out", "-e", "software", "--", *SPIN)
    assert result.returncode == 0, result.stderr
    assert Finished(tmp_path / "out").rows(
        "SELECT rank FROM rank_metrics WHERE metric = 'cpu_s' AND value > 0") == [[0], [1]]


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_a_users_group_reaches_other_nodes(cluster, tmp_path, mpi):
    (tmp_path / "mine.ini").write_text(GROUP)
    job = cluster.record(tmp_path / "out", *mpirun_on(["node2"], mpi),
                         build("counted.c", tmp_path, mpi=mpi), flags=("-e", "MINE"),
                         env={"PTSAMPLE_GROUPS": str(tmp_path)})
    assert job.rows("SELECT host FROM node_metrics WHERE metric = 'ipc'") == [["node2"]]


@pytest.mark.parametrize("sampler", ["ebpf", "perf"])
def test_hardware_counters_by_default(has_pmu, machine, sampler):  # noqa: F811
    if not has_pmu:
        pytest.skip("this machine has no hardware counters")
    job = machine.record(sampler, *mpirun(1), machine.program("counted.c", mpi="openmpi"))
    metrics = dict(job.rows("SELECT metric, value FROM function_metrics "
                            "WHERE function = 'compute'"))
    # A chain of dependent operations on one word: slow, predictable, and always in the cache.
    assert 0.1 < metrics["ipc"] < 3
    assert metrics["cache_mpki"] < 1 and metrics["branch_mpki"] < 1
    assert 0.3e9 < count(job, "compute", "cycles") / job.value(
        "SELECT self_s FROM functions WHERE function = 'compute'") < 7e9
