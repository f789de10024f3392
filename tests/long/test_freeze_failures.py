"""A freeze under each sampler, MPI and way of launching, and the ways in which one ends early."""

import os
import shlex
import shutil
import signal
import socket
import time

import pytest

from cluster import mpirun_on
from frozen_jobs import Standstill, agent_of, await_running, expected_output, is_stopped, status
from harness import PTSAMPLE, build, mpirun, require, run
from live import Running, wait_until
from ordinary_user import machine

__all__ = ["machine"]
NODES = ["node1", "node2"]
FROZEN_S = 2


@pytest.fixture(scope="module")
def workloads(tmp_path_factory):
    home = tmp_path_factory.mktemp("bin")
    return lambda mpi="openmpi": build("steer/standstill.c", home, mpi=mpi, name=mpi)


def freeze_for_a_while(job):
    ranks = job.halfway()
    job.ctl("freeze")
    time.sleep(FROZEN_S)
    assert all(map(is_stopped, ranks))
    assert not any(is_stopped(status(pid)["PPid"]) for pid in ranks)
    assert "by itself" not in job.ctl("thaw").stdout
    assert job.conclude().result.stdout == expected_output()


def assert_own_times(job):
    gap_s = job.own(0)["gap_s"]
    assert job.value("SELECT frozen_s FROM run") == pytest.approx(gap_s, abs=0.3)
    assert job.value("SELECT compute_s FROM ranks WHERE rank = 0") == pytest.approx(
        job.own(0)["cpu_s"], abs=0.3)
    assert job.value("SELECT time_s FROM mpi_calls WHERE function = 'MPI_Recv'") == pytest.approx(
        job.own(1)["middle_s"] - gap_s, abs=0.3)


@pytest.mark.parametrize("sampler, mpi, trace", [
    ("perf", "openmpi", "auto"), ("timer", "mpich", "auto"), ("perf", "mpich", "off"),
    ("timer", "openmpi", "off"), ("ebpf", "mpich", "off")])
def test_each_sampler_leaves_the_freeze_out(machine, sampler, mpi, trace):
    home = machine.home / f"{sampler}-{mpi}"
    home.mkdir()
    home.chmod(0o777)
    with Standstill(home, mpirun(2, mpi), machine.program("steer/standstill.c", mpi=mpi),
                    flags=["--trace", trace], prefix=machine.limited_to(sampler),
                    program=[machine.ptsample], cwd=home,
                    env={"HOME": str(home), "TMPDIR": str(home)}) as job:
        freeze_for_a_while(job)
    assert job.value("SELECT sampler FROM run") == sampler
    assert_own_times(job)


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_under_the_launcher(tmp_path, workloads, mpi):
    with Standstill(tmp_path, [], workloads(mpi), program=[*mpirun(2, mpi), PTSAMPLE]) as job:
        freeze_for_a_while(job)
    assert job.value("SELECT frozen_s FROM run") >= FROZEN_S


def test_ranks_without_mpi_stop_on_all_nodes(tmp_path, cluster):
    script = f"echo $$ ready; while [ ! -e {tmp_path}/go ]; do sleep 0.1; done"
    with Running(tmp_path / "out", *mpirun_on(NODES), "sh", "-c", script,
                 prefix=cluster.prefix) as job:
        job.await_output("ready", 2)
        ranks = job.output().split()[::2]
        job.ctl("freeze")
        assert all(map(is_stopped, ranks))
        assert not any(is_stopped(status(pid)["PPid"]) for pid in ranks)
        job.ctl("thaw")
        (tmp_path / "go").touch()
        job.finish()


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
@pytest.mark.parametrize("send, number", [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_a_signal_ends_a_frozen_job(tmp_path, workloads, mpi, send, number):
    with Standstill(tmp_path, mpirun(2, mpi), workloads(mpi), start_new_session=True,
                    preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as job:
        ranks = job.halfway()
        job.ctl("freeze")
        send(job.process.pid, number)
        assert "result" not in job.finish(None).result.stdout
    wait_until(lambda: not any(os.path.exists(f"/proc/{pid}/fd/1") for pid in ranks), "they ended")


@pytest.fixture
def job(tmp_path, workloads, cluster):
    with Standstill(tmp_path, mpirun_on(NODES), workloads(), prefix=cluster.prefix) as running:
        running.ranks = running.halfway()
        yield running


def test_a_freeze_ends_at_its_limit(job):
    assert "for at most 1.5 s" in job.ctl("freeze", "1.5").stdout
    await_running(*job.ranks)
    assert "had thawed by itself: its time was up" in job.ctl("thaw").stdout
    assert "its time was up" in job.conclude().notes()


def test_all_nodes_follow_a_rank_that_is_continued(job):
    job.ctl("freeze")
    os.kill(job.ranks[0], signal.SIGCONT)
    await_running(job.ranks[1])
    notes = job.conclude().notes()
    assert "something else continued a frozen process" in notes
    assert notes.count("A freeze ended") == 1


@pytest.mark.parametrize("is_thawed", [False, True])
def test_a_node_that_joins_ends_only_a_freeze_that_holds(tmp_path, workloads, cluster, is_thawed):
    def launch(node, folder):
        folder.mkdir(exist_ok=True)
        return shlex.join(map(str, [*mpirun_on([node] * 2), workloads(), folder]))

    late = tmp_path / "late"
    script = (f"{launch('node1', tmp_path)} & until [ -e {tmp_path}/join ]; do sleep 0.1; done; "
              f"{launch('node2', late)}; wait")
    with Standstill(tmp_path, ["sh", "-c", script], "sh", prefix=cluster.prefix) as job:
        ranks = job.halfway()
        job.ctl("freeze")
        if is_thawed:
            job.ctl("thaw")
        (tmp_path / "join").touch()
        job.await_output("halfway", 2)
        assert "node1, node2" in job.ctl("flush").stdout
        await_running(*ranks)
        (late / "go").touch()
        job.conclude()
    assert ("another node joined the job" in job.notes()) != is_thawed


def test_deleting_the_folder_thaws(job):
    job.ctl("freeze")
    wait_until(lambda: shutil.rmtree(job.folder, ignore_errors=True) or not job.folder.exists(),
               "the folder was gone")
    assert job.conclude().result.stdout == expected_output()


def test_a_freeze_that_misses_a_node_is_called_off(job):
    slow = agent_of(job, "node1")
    os.kill(slow, signal.SIGSTOP)
    try:
        answer = job.ctl("freeze", status=1)
        assert not is_stopped(job.ranks[1])
    finally:
        os.kill(slow, signal.SIGCONT)
    assert answer.stdout.splitlines() == ["freeze: no answer from node1",
                                          "freeze: not done on node2 (1 rank): thawed again"]
    assert "the freeze is called off and the job runs on" in answer.stderr
    assert job.conclude().result.stdout == expected_output()


def test_a_full_disk_thaws(tmp_path, workloads):
    small_disk = ["unshare", "-m", "sh", "-c",
                  f'mount -t tmpfs -o size=4m none {tmp_path}/out && exec "$@"', "sh"]
    if run("unshare", "-m", "true").returncode:
        pytest.skip("a small disk needs a mount namespace")
    (tmp_path / "out").mkdir()
    with Standstill(tmp_path, mpirun(2), workloads(), prefix=small_disk) as job:
        ranks = job.halfway()
        inside = [require("nsenter"), "-m", "-t", job.process.pid]
        assert run(*inside, PTSAMPLE, "ctl", job.folder, "freeze").returncode == 0
        assert all(map(is_stopped, ranks))
        fill = [*inside, "sh", "-c", f"cat /dev/zero >>{job.folder}/ballast"]
        wait_until(lambda: run(*fill) and not any(map(is_stopped, ranks)), "the ranks ran")
        assert job.conclude().result.stdout == expected_output()


def test_a_shell_with_job_control_does_not_see_the_freeze(tmp_path):
    """The outer shell waits for ptsample, and the inner one is frozen with its child."""
    inner = f"set -m; sh -c 'echo ready; until [ -e {tmp_path}/go ]; do sleep 0.1; done'; echo $?"
    outer = ["bash", "-c", 'set -m; "$@"; echo $?', "bash"]
    with Running(tmp_path / "out", "bash", "-c", inner, prefix=outer,
                 start_new_session=True) as job:
        try:
            job.await_output("ready")
            job.ctl("freeze")
            assert job.ctl("thaw").stdout == f"thaw: done on {socket.gethostname()}\n"
        finally:
            (tmp_path / "go").touch()
        assert job.finish().result.stdout == "ready\n0\n0\n"


def test_a_freeze_does_not_use_up_the_duration(tmp_path):
    def changes():
        return dict(job.rows("SELECT action, time_s FROM changes"))

    duration_s = 6
    script = f"echo ready; until [ -e {tmp_path}/go ]; do sleep 0.1; done"
    with Running(tmp_path / "out", "sh", "-c", script, flags=["--duration", duration_s]) as job:
        job.await_output("ready")
        job.ctl("freeze")
        time.sleep(duration_s)
        job.ctl("thaw")
        wait_until(changes, "the duration was over")
        (tmp_path / "go").touch()
        job.finish()
    assert changes()["duration over"] > duration_s - 0.1


def test_a_frozen_job_can_be_looked_at(job):
    job.ctl("freeze")
    assert "frozen" in job.read("top", "--once")
    assert "compute_until_told" in job.ctl("stacks").stdout
    assert job.value("SELECT frozen_s FROM run") > 0
    assert all(map(is_stopped, job.ranks))
    assert job.ctl("thaw").stdout == "thaw: done on node1, node2 (2 ranks)\n"
    assert job.conclude().result.stdout == expected_output()
