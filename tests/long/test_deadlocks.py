"""Each kind of deadlock is named, and each healthy wait that looks like one is not."""

import os
import re
import signal
import subprocess

import pytest

from cluster import made_cluster, mpirun_on
from hanging import DEADLOCKS, line_of, program_for, stacks_once, started, waited
from harness import mpirun, require, run
from live import wait_until

YIELDING = {"OMPI_MCA_mpi_yield_when_idle": "1", "OMPI_MCA_orte_allowed_exit_without_sync": "1"}
HOPELESS = {
    "cycle": (2, "MPI_Recv .* another tag .* MPI_Ssend .* no matching receive"),
    "habit": (2, "MPI_Recv .* another tag .* MPI_Recv"),
    "sends": (4, "(waits in MPI_Send .*){3}(The cycle has 4 ranks|Rank 3 waits in MPI_Send)"),
    "sendrecv": (2, "MPI_Sendrecv .* another tag"),
    "probe": (2, "MPI_Probe .* for rank 1.* MPI_Probe .* for rank 0"),
    "any_source": (3, "for any rank, and none can send"),
    "requests": (2, "MPI_Waitall .* for rank 1.* MPI_Waitany .* for rank 0"),
    "ibarrier": (2, "MPI_Wait .* never entered"),
    "other_comm": (2, "Rank 1 waits in MPI_Recv .* communicator. Rank 0 .* MPI_Finalize"),
    "other_collective": (2, "MPI_Barrier .* another collective"),
    "part": (4, "for rank 2, which never entered .* for rank 0, .* 2 more ranks are stuck"),
    "finalized": (2, "MPI_Allreduce .* never entered it. Rank 1 .* MPI_Finalize"),
}


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    return {mpi: program_for(mpi, tmp_path_factory.mktemp(mpi)) for mpi in ("openmpi", "mpich")}


def killed(job):
    job.process.terminate()
    try:
        job.process.wait(10)
    except subprocess.TimeoutExpired:
        # Open MPI 4's mpirun may hang in PMIx if it ends ranks that are in MPI_Finalize.
        for pid in run(require("pgrep"), "-P", job.process.pid, "mpirun").stdout.split():
            os.kill(int(pid), signal.SIGKILL)
    return job.finish(status=None).rows(DEADLOCKS)


@pytest.mark.parametrize("way", HOPELESS)
@pytest.mark.parametrize("mpi, flags", [("openmpi", ["--trace", "off"]),
                                        ("mpich", ["--sampler", "timer"])])
def test_a_deadlock_is_named(programs, tmp_path, way, mpi, flags):
    ranks, words = HOPELESS[way]
    with started(tmp_path, mpirun(ranks, mpi), programs[mpi], way, flags=flags,
                 env=YIELDING) as job:
        assert re.search(words, stacks_once(job, "Deadlock").replace("\n ", ""))
        [(_, evidence)] = killed(job)
    assert re.search(words, evidence)
    assert job.rows("SELECT kind FROM findings")[0] == ["deadlock"]


def test_a_peer_that_has_exited(programs, tmp_path):
    with started(tmp_path, mpirun(2), programs["openmpi"], "exited", env=YIELDING) as job:
        assert "Rank 1 has exited" in stacks_once(job, "Deadlock")
        assert "Rank 1 has exited" in killed(job)[0][1]


@pytest.mark.parametrize("end", ["handler", "interrupt", "kill"])
def test_it_outlasts_any_end(programs, tmp_path, end):
    """Nobody asks ctl here, so the agent must have logged it of its own accord."""
    with started(tmp_path, mpirun(2), programs["openmpi"], "handler", flags=["--sampler", "perf"],
                 start_new_session=True) as job:
        job.await_output("ready", 2)
        wait_until(lambda: job.rows(DEADLOCKS), "the live report had it")
        if end == "handler":
            job.process.terminate()
        else:
            os.killpg(job.process.pid, signal.SIGINT if end == "interrupt" else signal.SIGKILL)
        if end == "kill":
            for pid in re.findall(r"ready (\d+)", job.output()):
                os.kill(int(pid), signal.SIGKILL)
        job.finish(status=None)
    assert line_of("SECOND") in job.rows(DEADLOCKS)[0][1]


@pytest.mark.parametrize("way, ranks", [("slow", 4), ("eager", 3), ("threads", 2)])
def test_a_healthy_wait_is_none_even_if_the_job_is_killed(programs, tmp_path, way, ranks):
    with started(tmp_path, mpirun(ranks), programs["openmpi"], way, env=YIELDING) as job:
        assert "No deadlock" in stacks_once(job, waited("Rank 0"))
        assert killed(job) == []


@pytest.mark.parametrize("way", ["ping_pong", "polls"])
def test_busy_ranks_are_none(programs, tmp_path, way):
    with started(tmp_path, mpirun(2), programs["openmpi"], way, flags=["--trace", "off"]) as job:
        for _ in range(6):
            assert "No deadlock" in stacks_once(job, "Rank")
        assert killed(job) == []


def test_a_transfer_on_a_slow_link_is_none(programs, tmp_path):
    with made_cluster() as cluster:
        cluster.control("rsh", "node1", require("tc"),
                        "qdisc add dev eth0 root tbf rate 3mbit burst 32k latency 20s")
        with started(tmp_path, mpirun_on(["node1", "node2"]), programs["openmpi"], "transfer",
                     prefix=cluster.prefix) as job:
            answers = [stacks_once(job, waited("Rank 1") + ".* under way")]
            while job.process.poll() is None:
                answers.append(job.ctl("stacks", status=None).stdout)
            job.finish()
    assert not any("Deadlock" in answer for answer in answers)
    assert job.rows(DEADLOCKS) == []


def test_frozen_time_is_not_hung_time(programs, tmp_path):
    with started(tmp_path, mpirun(2), programs["openmpi"], "cycle") as job:
        stacks_once(job, "Deadlock")
        job.ctl("freeze")
        answers = [stacks_once(job, "Rank 0: frozen") for _ in range(3)]
        job.ctl("thaw")
    assert len({re.search("Deadlock, for .*", answer)[0] for answer in answers}) == 1
    assert line_of("FIRST") in answers[0].partition("Rank 1")[0]


def test_time_stopped_by_a_signal_is_not_hung_time(programs, tmp_path):
    """Or two ranks that Ctrl-Z has caught in their small sends would be a deadlock."""
    with started(tmp_path, mpirun(2), programs["openmpi"], "cycle") as job:
        stacks_once(job, "Deadlock")
        pids = [int(pid) for pid in re.findall(r"ready (\d+)", job.output())]
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        answers = [stacks_once(job, "(?s)Rank 0: stopped.*Rank 1: stopped") for _ in range(4)]
        for pid in pids:
            os.kill(pid, signal.SIGCONT)
    assert len({re.search("Deadlock, for .*", answer)[0] for answer in answers[1:]}) == 1


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_with_recording_off_progress_is_seen_and_so_is_a_deadlock(programs, tmp_path, mpi):
    with started(tmp_path, mpirun(2, mpi), programs[mpi], "unrecorded") as job:
        job.await_output("four seconds")
        assert not re.search(waited("Rank 0"), job.ctl("stacks").stdout)
        (tmp_path / "end").touch()
        assert line_of("SECOND") in stacks_once(job, "Deadlock").partition("Deadlock")[2]
        assert line_of("SECOND") in killed(job)[0][1]


def test_a_deadlock_in_a_paused_job_is_named(programs, tmp_path):
    with started(tmp_path, mpirun(2), programs["openmpi"], "cycle",
                 flags=["--delay", "1000"]) as job:
        assert line_of("SECOND") in stacks_once(job, "Deadlock").partition("Deadlock")[2]
        assert line_of("SECOND") in killed(job)[0][1]
    assert line_of("SECOND") in job.result.stderr.partition("1. Deadlock")[2]
