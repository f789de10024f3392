"""However a job ends, its recording is of use; however the recording ends, the job runs on."""

import contextlib
import os
import resource
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import views
from harness import ENV, PTSAMPLE, TIMEOUT_S, Finished, build, needs_ebpf, ptsample, require, run
from mpi_jobs import by_function, launcher, matched_messages, pairs

CALLS_PER_TICK, LAST_CALLS = 1000, 1_000_000
FIRST_MESSAGES = [[0, 1, 20, 160]]


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def sleep_until(fraction):
    """Agents write when the wall clock starts a new second."""
    time.sleep((fraction - time.time()) % 1)


class Job:
    """endings.c under ptsample, in the background."""

    def __init__(self, folder, *command, flags=(), around=()):
        self.folder = folder
        self.recording = Finished(folder / "out")
        self.mark = f"ENDINGS_JOB={folder}".encode()
        # What a killed Open MPI leaves behind goes to the test's folder.
        env = {**ENV, "ENDINGS_JOB": str(folder), "OMPI_MCA_orte_tmpdir_base": str(folder),
               "OMPI_MCA_btl_vader_backing_directory": str(folder)}
        self.process = subprocess.Popen(
            [str(word) for word in [*around, PTSAMPLE, "-o", "out", *flags, "--", *command]],
            cwd=folder, env=env, text=True, start_new_session=True, stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)))

    def __enter__(self):
        wait_until(lambda: (self.folder / "ready").exists() or self.process.poll() is not None)
        return self

    def __exit__(self, *error):
        self.send(signal.SIGKILL)
        self.process.wait()

    def pids(self, name=""):
        """This job's living processes whose names start so, the agent first."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                own_name = (process / "comm").read_text()
                if own_name.startswith(name) and self.mark in (
                        process / "environ").read_bytes().split(b"\0"):
                    found.append((own_name != "ptsample-agent\n", int(process.name)))
        return [pid for _, pid in sorted(found)]

    def send(self, number, name=""):
        pids = self.pids(name)
        assert pids or not name
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    def ticks(self):
        return [float(line) for line in (self.folder / "ticks").read_text().split()]

    def wait(self):
        self.stdout, self.stderr = self.process.communicate(timeout=TIMEOUT_S)
        self.warnings = [line for line in self.stderr.splitlines() if "warning" in line]
        return self.process.returncode

    def finish(self):
        (self.folder / "finish").touch()
        assert self.wait() == 0, self.stderr
        assert self.stdout == "finished\n"

    def barriers(self):
        return by_function(self.recording, "calls")["MPI_Barrier"][0]


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    return {mpi: build("endings.c", folder, mpi=mpi, name=f"endings-{mpi}")
            for mpi in ["openmpi", "mpich"]}


def check_incomplete(recording, last_calls):
    assert recording.value("SELECT complete FROM run") == 0
    assert [call for [call] in recording.rows("SELECT last_call FROM ranks")] == last_calls
    assert pairs(recording) == matched_messages(recording) == FIRST_MESSAGES
    shown = views.read_all(recording)
    assert "rank 1 in MPI_Recv" in shown["summary"]
    assert "last_work" in shown["flat"]


def check_nothing_is_lost(job, last_call):
    calls = by_function(job.recording, "calls")
    assert job.barriers() == len(job.ticks()) * CALLS_PER_TICK + (last_call == "MPI_Barrier")
    assert calls["MPI_Recv"] == [0, 21]
    assert job.recording.value(
        "SELECT count(*) FROM calls WHERE function = 'MPI_Barrier'") == job.barriers()
    assert job.recording.value("SELECT total_s FROM functions WHERE function = 'last_work'"
                               ) == pytest.approx(0.1, rel=0.5)
    assert not job.warnings
    check_incomplete(job.recording, [last_call, "MPI_Recv"])


@pytest.mark.parametrize("mpi, ending, last_call",
                         [("openmpi", "abort", "MPI_Abort"), ("mpich", "abort", "MPI_Abort"),
                          ("mpich", "crash", None), ("openmpi", "kill", None)])
def test_a_rank_that_ends_the_job_loses_nothing(tmp_path, programs, mpi, ending, last_call):
    with Job(tmp_path, *launcher(2, mpi), programs[mpi], ending) as job:
        assert job.wait() != 0
    check_nothing_is_lost(job, last_call)


@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_the_other_samplers_lose_nothing_either(tmp_path, programs, sampler):
    if ptsample("-o", tmp_path / "probe", "--sampler", sampler, "--", "true").returncode:
        pytest.skip(f"the {sampler} sampler is not allowed")
    with Job(tmp_path, *launcher(2, "mpich"), programs["mpich"], "kill",
             flags=["--sampler", sampler]) as job:
        assert job.wait() != 0
    check_nothing_is_lost(job, None)


@pytest.mark.parametrize("mpi, target", [("openmpi", "mpirun"), ("mpich", "mpirun"),
                                         ("openmpi", "ptsample\n"), ("mpich", "")])
def test_sigterm_to_the_launcher_or_to_all_loses_nothing(tmp_path, programs, mpi, target):
    with Job(tmp_path, *launcher(2, mpi), programs[mpi], "hang") as job:
        time.sleep(0.2)  # From the file "ready" into the barrier.
        job.send(signal.SIGTERM, target)
        job.wait()
    assert "Ended " in job.stderr
    check_nothing_is_lost(job, "MPI_Barrier")


@pytest.mark.parametrize("mpi, trace", [("openmpi", "auto"), ("mpich", "off")])
def test_sigkill_of_everything_loses_a_second_and_a_half_at_most(tmp_path, programs, mpi, trace):
    with Job(tmp_path, *launcher(2, mpi), programs[mpi], "run", flags=["--trace", trace]) as job:
        time.sleep(1.5)
        sleep_until(0.9)
        job.send(signal.SIGKILL)
        assert job.wait() == -signal.SIGKILL
    recording, ticks = job.recording, job.ticks()
    assert ticks[-1] - ticks[min(job.barriers() // CALLS_PER_TICK, len(ticks)) - 1] <= 1.5
    assert recording.value("SELECT exit_status FROM run") is None
    [[_, leader], [wall, waiter]] = recording.rows("SELECT wall_s, last_call FROM ranks")
    assert leader in [None, "MPI_Barrier"] and waiter == "MPI_Recv"
    assert recording.rows("SELECT function FROM calls WHERE rank = 1 AND end_s IS NULL") == [
        ["MPI_Recv"]]
    assert recording.value(
        "SELECT time_s FROM mpi_calls WHERE rank = 1 AND function = 'MPI_Recv'") <= wall + 0.05
    assert "damaged" not in views.notes(recording)
    if trace == "auto":
        assert recording.value("SELECT mpi_s FROM ranks WHERE rank = 1") == pytest.approx(
            wall, abs=0.1)
        check_incomplete(recording, [leader, waiter])


def test_a_signal_to_the_agent_makes_it_write_and_carry_on(tmp_path, programs):
    with Job(tmp_path, *launcher(1, "mpich"), programs["mpich"], "run") as job:
        [log] = job.recording.folder.glob("node-*")
        for number in [signal.SIGTERM, signal.SIGHUP]:
            sleep_until(0.3)
            second, size = int(time.time()), log.stat().st_size
            job.send(number, "ptsample-")
            wait_until(lambda: log.stat().st_size > size)
            assert int(time.time()) == second
        job.send(signal.SIGUSR1, "ptsample-")
        job.finish()
    assert not job.warnings
    assert job.recording.value("SELECT complete FROM run") == 1
    assert job.barriers() == len(job.ticks()) * CALLS_PER_TICK + LAST_CALLS


SMALL_DISK = ('mkdir out && mount -t tmpfs -o size=64k none out && "$@"; status=$?;'
              ' cp -r out copy; exit $status')
# What is done to the recording, and what the warning must say.
MISHAPS = {
    "full disk": (["unshare", "-m", "sh", "-c", SMALL_DISK, "sh"], None, "No space left"),
    "ulimit -f": (["prlimit", "--fsize=65536:unlimited"], None, "File too large"),
    "dead agent": ([], (signal.SIGKILL, "ptsample-agent"), "agent died"),
    "stopped agent": ([], (signal.SIGSTOP, "ptsample-agent"), "stopped"),
    "dead loader": ([], (signal.SIGKILL, "ptsample-loader"), "loader"),
    "stopped loader": ([], (signal.SIGSTOP, "ptsample-loader"), "loader"),
    "dead agent, as a rank": (["mpirun.mpich", "-n", "2"], (signal.SIGKILL, "ptsample-agent"),
                              "ptlog has no end"),
}
TRACES = ["auto", "all"]


def suffer(folder, program, mishap, trace):
    around, blow, _ = MISHAPS[mishap]
    if mishap == "full disk" and run("unshare", "-m", "true").returncode:
        pytest.skip("mount namespaces are not allowed")
    mpirun = [] if mishap.endswith("as a rank") else launcher(1, "mpich")
    # The limit on files is for ptsample alone.
    command = [require("prlimit"), "--fsize=unlimited", *mpirun, program, "run"]
    with Job(folder, *command, flags=["--trace", trace], around=around) as job:
        if blow:
            job.send(*blow)
        else:
            wait_until(lambda: not job.pids("ptsample-agent"))
        job.finish()
    if mishap == "full disk":
        shutil.copytree(folder / "copy", folder / "out", dirs_exist_ok=True)
    return job


@pytest.fixture(scope="module", autouse=True)
def sufferers(tmp_path_factory, programs):
    """All at once and beside the tests above, since they mostly wait."""
    with ThreadPoolExecutor(len(MISHAPS) * len(TRACES)) as pool:
        yield {(mishap, trace): pool.submit(suffer, tmp_path_factory.mktemp("mishap"),
                                            programs["mpich"], mishap, trace)
               for mishap in MISHAPS for trace in TRACES}


@pytest.mark.parametrize("trace", TRACES)
@pytest.mark.parametrize("mishap", [pytest.param(name, marks=[needs_ebpf] * ("loader" in name))
                                    for name in MISHAPS])
def test_the_job_runs_to_its_end_with_one_warning(sufferers, mishap, trace):
    job = sufferers[mishap, trace].result()
    [warning] = job.warnings
    assert warning.startswith("ptsample: warning: ") and MISHAPS[mishap][2] in warning
    assert "no summary" not in job.stderr
    assert job.recording.value("SELECT complete FROM run") == 0
    views.read_all(job.recording)
    if "loader" in mishap:
        assert job.barriers() == len(job.ticks()) * CALLS_PER_TICK + LAST_CALLS
