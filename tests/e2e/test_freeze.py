"""ctl freeze and thaw. tests/long/test_freeze_failures.py has further ways for one to end."""

import os
import re
import signal
import time
from pathlib import Path

import pytest

from cluster import made_cluster, mpirun_on
from frozen_jobs import (Standstill, agent_of, await_running, expected_output, is_stopped,
                         start_ctl, status)
from harness import build, ptsample
from live import Running, wait_until

NODES = ["node1", "node2"]
FROZEN_S = 1.5


@pytest.fixture(scope="module")
def on_cluster(tmp_path_factory):
    workload = build("steer/standstill.c", tmp_path_factory.mktemp("bin"), mpi="openmpi")
    with made_cluster() as nodes:
        yield lambda: Standstill(tmp_path_factory.mktemp("job"), mpirun_on(NODES), workload,
                                 prefix=nodes.prefix)


def cpu_ns(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0])


@pytest.fixture(scope="module")
def thawed(on_cluster):
    with on_cluster() as job:
        ranks = job.halfway()
        controllers = [start_ctl(job, "freeze") for _ in range(2)]
        job.answers = sorted((ctl.communicate()[0], ctl.returncode) for ctl in controllers)
        before = [cpu_ns(pid) for pid in ranks]
        time.sleep(FROZEN_S)
        job.ran_ns = [cpu_ns(pid) - ns for pid, ns in zip(ranks, before)]
        job.stopped = [is_stopped(pid) for pid in ranks]
        job.stopped_parents = [is_stopped(status(pid)["PPid"]) for pid in ranks]
        job.thaw = job.ctl("thaw").stdout
        job.ctl("rate", "211")
        return job.conclude()


def test_two_controllers_at_once_get_clear_answers(thawed):
    line = ("freeze: done on node1, node2 (2 ranks): "
            "{}frozen until ctl thaw, for at most 3600 s from now\n")
    assert thawed.answers == [(line.format("already "), 0), (line.format(""), 0)]
    assert thawed.thaw == "thaw: done on node1, node2 (2 ranks)\n"


def test_ranks_stand_still_and_launchers_do_not(thawed):
    assert thawed.stopped == [True, True]
    assert thawed.ran_ns == [0, 0]
    assert thawed.stopped_parents == [False, False]


def test_output_and_counts_are_those_of_any_run(thawed):
    assert thawed.result.stdout == expected_output()
    assert thawed.rows("SELECT rank, function, calls, bytes FROM mpi_calls WHERE bytes"
                       " ORDER BY 1, 2") == [
        [0, "MPI_Allreduce", 100, 800], [0, "MPI_Send", 1, 8],
        [1, "MPI_Allreduce", 100, 800], [1, "MPI_Recv", 1, 8]]
    assert thawed.value("SELECT complete FROM run") == 1
    assert " frozen | exit 0" in " ".join(thawed.result.stderr.split())
    assert "freeze" not in thawed.notes()


def test_a_change_is_told_in_job_time(thawed):
    [due_s] = re.findall(r"rate 211 Hz at (\S+) s", thawed.notes())
    assert float(due_s) < thawed.value("SELECT max(time_s) FROM changes") + FROZEN_S / 2


@pytest.mark.statistical
def test_times_are_the_workloads_own_less_the_standstill(thawed):
    own = [thawed.own(rank) for rank in (0, 1)]
    gap_s, slack_s = own[0]["gap_s"], FROZEN_S / 5
    live_s = own[1]["middle_s"] - gap_s

    def near(sql, seconds):
        assert thawed.value(sql) == pytest.approx(seconds, abs=slack_s), sql

    assert gap_s >= FROZEN_S
    near("SELECT frozen_s FROM run", gap_s)
    for rank in (0, 1):
        near(f"SELECT wall_s FROM ranks WHERE rank = {rank}", own[rank]["wall_s"] - gap_s)
    near("SELECT time_s FROM mpi_calls WHERE function = 'MPI_Recv'", live_s)
    near("SELECT total_s FROM regions WHERE rank = 1", live_s)
    near("SELECT seconds FROM waits WHERE rank = 1 AND kind = 'late-sender'", live_s)
    near("SELECT total_s FROM functions WHERE function = 'compute_until_told'", own[0]["cpu_s"])
    near("SELECT compute_s FROM ranks WHERE rank = 0", own[0]["cpu_s"])
    near("SELECT total(value) / count(DISTINCT instance) - max(seconds) FROM node_totals"
         " WHERE host = 'node2' AND metric LIKE 'cpu.%' AND metric <> 'cpu.other'", 0)
    assert thawed.value("SELECT total(seconds) FROM findings WHERE kind <> 'cpu-contention'"
                        ) < own[0]["wall_s"] - gap_s + slack_s


def test_a_killed_agent_or_controller_leaves_the_job_running(on_cluster):
    """Side by side, since each has a time limit to wait for."""
    with on_cluster() as orphaned, on_cluster() as bereft:
        orphaned_ranks = orphaned.halfway()
        slow = wait_until(lambda: agent_of(orphaned, "node1"), "its agent was found")
        os.kill(slow, signal.SIGSTOP)
        try:
            controller = start_ctl(orphaned, "freeze")
            wait_until(lambda: is_stopped(orphaned_ranks[1]), "node2 froze")
            controller.kill()
            controller.communicate()
        finally:
            os.kill(slow, signal.SIGCONT)
        wait_until(lambda: is_stopped(orphaned_ranks[0]), "node1 froze")

        bereft.halfway()
        bereft.ctl("freeze")
        os.kill(wait_until(lambda: agent_of(bereft, "node2"), "its agent was found"),
                signal.SIGKILL)
        for job in (bereft, orphaned):
            (job.home / "go").touch()
        for job in (bereft, orphaned):
            assert job.finish().result.stdout == expected_output()
    assert "without ctl thaw: its controller did not confirm it" in orphaned.notes()
    assert "without ctl thaw: the agent of node2 gave no sign of life" in bereft.notes()


def test_a_job_without_mpi_freezes_whole_and_a_signal_ends_it(tmp_path):
    script = "sleep 600 & echo $!; sleep 600 & echo $! $$ ready; exec sleep 600"
    with Running(tmp_path / "out", "sh", "-c", script) as job:
        job.await_output("ready")
        child, users, command = map(int, job.output().split()[:3])
        try:
            os.kill(users, signal.SIGSTOP)
            assert "is left as it is" in job.ctl("freeze").stdout
            assert is_stopped(child) and is_stopped(command)
            assert not is_stopped(job.process.pid)
            job.process.terminate()
            await_running(child)
            job.finish(-signal.SIGTERM)
            assert is_stopped(users)
        finally:
            for pid in (child, users):
                os.kill(pid, signal.SIGKILL)
    assert "the job got SIGTERM" in job.result.stderr


@pytest.mark.parametrize("limit", ["0", "soon", "1e99", "nan"])
def test_a_wrong_limit_is_refused(tmp_path, limit):
    result = ptsample("ctl", tmp_path, "freeze", limit)
    assert result.returncode == 2
    assert f'a freeze cannot last "{limit}"; give the seconds' in result.stderr
