"""One planted cause at a time: the first finding must be that cause, with its culprit."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys

import pytest
from harness import WORKLOADS, Recording, build, go_first, mpirun, needs_ebpf, require
from plants import cgroup, write_uncached

pytestmark = pytest.mark.statistical

CPUS = sorted(os.sched_getaffinity(0))[-2:]
pytestmark = pytest.mark.skipif(len(CPUS) < 2, reason="two ranks need two CPUs")
EBPF = pytest.param("ebpf", marks=needs_ebpf)
MIB = 1 << 20
HOG = "hog'\x1b[2J%s\"--"  # Text that a terminal, SQL or printf would act on.
KINDS = {"cpu-contention", "binding", "page-faults", "memory-pressure", "io"}


def on_cpu(cpu):
    return [require("taskset"), "-c", str(cpu)]


@pytest.fixture(scope="module")
def causes(tmp_path_factory):
    return build("planted/causes.c", tmp_path_factory.mktemp("causes"), mpi="openmpi")


def record(folder, sampler, *commands, cpus=CPUS):
    """Runs each command as one rank, on its own CPU unless cpus says otherwise."""
    words = [*mpirun(1), "--oversubscribe", "--bind-to", "none", *on_cpu(cpus[0]), *commands[0]]
    for cpu, command in zip(cpus[1:], commands[1:]):
        words += [":", "-n", "1", *on_cpu(cpu), *command]
    return Recording(folder / "out", *words, flags=("--sampler", sampler), cwd=folder,
                     preexec_fn=go_first)


def findings(recording, planted=()):
    """Without contention that the test did not cause: the machine may well be busy."""
    return [row for row in recording.query("SELECT * FROM findings")
            if row["kind"] != "cpu-contention"
            or (row["culprit"] in planted and "has other work" not in row["advice"])]


def assert_first(recording, kind, rank, culprit):
    found = findings(recording, planted=[culprit] if culprit else [])
    summary = recording.result.stderr
    assert [(row["kind"], row["rank"], row["host"], row["culprit"]) for row in found[:1]] == [
        (kind, rank, socket.gethostname(), culprit)], summary
    assert found[0]["evidence"].startswith(f"Rank {rank} on ") and found[0]["advice"]
    return found[0]


def assert_waiting_is_blamed_on(recording, cause, function, culprit):
    """Of rank 1, which is then not called imbalanced. Only eBPF tells all three."""
    assert recording.rows("SELECT * FROM findings WHERE kind IN ('imbalance', 'serial')") == []
    if recording.value("SELECT sampler FROM run") == "ebpf":
        assert [function, culprit] in recording.rows(
            f"SELECT function, culprit FROM root_causes WHERE rank = 1 AND cause = '{cause}'")


@contextlib.contextmanager
def running(*words):
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, preexec_fn=go_first) as process:
        try:
            yield
        finally:
            process.kill()


@pytest.fixture
def on_disk(tmp_path):
    if not os.major(tmp_path.stat().st_dev):
        pytest.skip("the temporary folder is not on a disk")
    return tmp_path


@pytest.mark.parametrize("sampler", [EBPF, "timer"])
def test_a_hog_on_one_ranks_core_is_named(causes, tmp_path, sampler):
    work = [causes, "compute", 300]
    with running(*on_cpu(CPUS[1]), shutil.copy(require("yes"), tmp_path / HOG)):
        recording = record(tmp_path, sampler, work, work)
    finding = assert_first(recording, "cpu-contention", 1, HOG)
    assert_waiting_is_blamed_on(recording, "preempted", "[unknown]", HOG)
    assert finding["seconds"] <= recording.value("SELECT wall_s FROM ranks WHERE rank = 1") - 0.25
    assert recording.value("SELECT in_span FROM rank_totals WHERE rank = 1 AND "
                           "metric = 'rank.run_delay'") > 0.8 * finding["seconds"]
    summary = recording.report()
    assert "1. CPU contention" in summary and '%s"--' in summary and "\x1b" not in summary
    assert len(summary.splitlines()) <= 30
    [figures] = json.loads(recording.report("--format", "json"))
    assert len(figures["finding_list"]) == figures["findings"]
    [listed] = [row for row in figures["finding_list"] if row["culprit"] == HOG]
    assert listed == pytest.approx({key: finding[key] for key in listed}) and "advice" in listed
    if recording.rows("SELECT rank FROM findings WHERE kind = 'cpu-contention'") == [[1]]:
        assert "Elsewhere CPU contention (rank 1)" in recording.report("--rank", "0")


def test_a_short_command_without_mpi_or_ebpf_has_its_wait_for_a_cpu(tmp_path):
    work = "import time\nwhile time.process_time() < 0.3: pass\n"
    with running(*on_cpu(CPUS[1]), require("yes")):
        recording = Recording(tmp_path / "out", *on_cpu(CPUS[1]), sys.executable, "-c",
                              work + "print(open('/proc/self/schedstat').read().split()[1])",
                              flags=("--sampler", "timer"), preexec_fn=go_first)
    assert recording.value("SELECT value FROM rank_totals WHERE metric = 'rank.run_delay'"
                           ) > 0.85 * int(recording.result.stdout) / 1e9 - 0.1
    assert recording.value("SELECT kind FROM findings LIMIT 1") == "cpu-contention"


def test_a_cpu_quota_is_named(causes, tmp_path):
    work = [causes, "compute", 100]
    with cgroup("cpu", {"cfs_quota_us": 20000, "shares": 100000},
                {"max": 20000, "weight": 10000}) as limited:
        recording = record(tmp_path, "perf", work, [*limited, *work])
    assert_first(recording, "cpu-contention", 1, "CPU quota")


@pytest.mark.parametrize("sampler", [EBPF, "perf"])
def test_two_ranks_on_one_core_are_poor_binding(causes, tmp_path, sampler):
    work = [causes, "compute", 250]
    recording = record(tmp_path, sampler, work, work, cpus=[CPUS[1]] * 2)
    rank = recording.value("SELECT max(rank) FROM findings WHERE kind = 'binding'") or 0
    finding = assert_first(recording, "binding", rank, f"rank {1 - rank}")
    assert f"CPU {CPUS[1]}," in finding["evidence"] and "--bind-to core" in finding["advice"]
    assert finding["seconds"] == pytest.approx(0.25, rel=0.3)


@needs_ebpf
def test_threads_on_one_cpu_are_poor_binding(causes, tmp_path):
    recording = record(tmp_path, "ebpf", [causes, "threads", 200])
    assert "PE=2" in assert_first(recording, "binding", 0, "rank 0")["advice"]


@pytest.mark.parametrize("sampler", [EBPF, "perf"])
def test_mmap_churn_is_page_faults(causes, tmp_path, sampler):
    work = [causes, "compute", 50]
    recording = record(tmp_path, sampler, work, [*work, "touch", 100000])
    assert_first(recording, "page-faults", 1, "touch_pages")
    assert_waiting_is_blamed_on(recording, "page-faults", "touch_pages", "")


@pytest.mark.parametrize("sampler", [EBPF, "perf"])
def test_a_tight_cgroup_comes_before_the_faults_and_reads_that_it_causes(causes, on_disk, sampler):
    write_uncached(on_disk / "causes.1", 64 * MIB)
    work = [causes, "compute", 50]
    with cgroup("memory", {"limit_in_bytes": 48 * MIB}, {"max": 48 * MIB}) as tight:
        recording = record(on_disk, sampler, work, [*tight, *work, "sweep", 10])
    (on_disk / "causes.1").unlink()
    finding = assert_first(recording, "memory-pressure", 1, f"cgroup planted{os.getpid()}")
    assert "48 MiB" in finding["evidence"]
    if sampler == "ebpf":
        assert recording.rows("SELECT rank FROM rank_kernel WHERE reclaim_s > 0") == [[1]]


@pytest.mark.parametrize("sampler", [EBPF, "perf"])
def test_synchronous_writes_are_io(causes, on_disk, sampler):
    work = [causes, "compute", 50]
    # A fast disk takes 0.1 ms a record, and a finding needs 50 ms.
    recording = record(on_disk, sampler, work, [*work, "append", 2500])
    (on_disk / "causes.1").unlink()
    assert_first(recording, "io", 1, "append_synced" if sampler == "ebpf" else None)
    assert_waiting_is_blamed_on(recording, "disk", "append_synced", "")


def assert_healthy(recording, planted=()):
    assert findings(recording, planted) == [], recording.result.stderr
    ruled_out = recording.rows("SELECT kind FROM checks WHERE outcome = 'ruled out'")
    assert KINDS - {"cpu-contention"} <= {kind for [kind] in ruled_out}
    summary = " ".join(recording.report().split()).partition("Ruled out")[2]
    assert "page faults" in summary and "file I/O" in summary


def test_balanced_work_beside_a_little_noise_is_healthy(causes, tmp_path):
    noise = ("import time\nopen('/proc/self/comm', 'w').write('noise')\nwhile True:\n"
             "  end = time.thread_time() + 0.001\n  while time.thread_time() < end: pass\n"
             "  time.sleep(0.05)")
    work = [causes, "compute", 600]
    with running(*on_cpu(CPUS[1]), sys.executable, "-Sc", noise):
        recording = record(tmp_path, "perf", work, work)
    assert_healthy(recording, planted=["noise"])


@needs_ebpf
def test_lammps_is_healthy(tmp_path):
    work = [require("lmp"), "-in", WORKLOADS / "liquid.lmp", "-var", "steps", 60, "-log", "none"]
    assert_healthy(record(tmp_path, "ebpf", work, work))
