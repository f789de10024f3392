"""Orders and answers through the recording folder, whatever the action."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from cluster import made_cluster, mpirun_on
from harness import build, ptsample
from live import Running, wait_until

DONE = "flush: done on node1, node2 (2 ranks)\n"


@pytest.fixture(scope="module")
def job(machine):
    """On two nodes, in a folder that anybody can read."""
    program = build("steer/idle.c", machine.home, mpi="openmpi")
    with made_cluster() as cluster, Running(
            machine.home / "out", *mpirun_on(["node1", "node2"]), program, machine.home,
            prefix=cluster.prefix, umask=0o022) as running:
        running.await_output("at end", 2)
        yield running


def test_two_controllers_at_once_each_get_every_nodes_answer(job):
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda _: job.ctl("flush").stdout, range(4)))
    assert answers == [DONE] * 4
    assert not list((job.folder / "control").glob("*.answer"))


def test_another_user_may_steer_only_if_the_folder_allows(job, machine):
    refused = machine.run(machine.user(), "ctl", job.folder, "flush")
    assert refused.returncode == 1
    assert "belongs to root; only those who may write to" in refused.stderr
    (job.folder / "control").chmod(0o777)
    assert machine.run(machine.user(), "ctl", job.folder, "flush").stdout == DONE
    job.folder.chmod(0o700)
    assert "is closed to you" in machine.run(machine.user(), "ctl", job.folder, "flush").stderr


def test_files_that_are_no_orders_are_skipped(job):
    control = job.folder / "control"
    first = len(list(control.glob("*.order"))) + 1
    paths = [control / f"{first + i}.order" for i in range(5)]
    os.mkfifo(paths[0])
    paths[1].symlink_to("absent")
    paths[2].write_bytes(b"\xff" * 100000)
    paths[3].write_text("0\nflush")
    paths[4].write_text("0\nexplode\nnow\n")
    assert job.ctl("flush").stdout == DONE
    [answer] = control.glob("*.node2.answer")
    assert answer.name.startswith(f"{first + 4}.") and "does not know" in answer.read_text()


def test_a_node_that_ends_first_is_told_apart(job):
    status = job.folder / "control" / "node9.status"
    status.touch()
    before = len(list(status.parent.glob("*.order")))
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(job.ctl, "flush")
        wait_until(lambda: len(list(status.parent.glob("*.order"))) > before, "it gave its order")
        status.unlink()
    assert answer.result().stdout == DONE + "flush: the job had ended on node9\n"


def test_a_finished_job_says_so_and_keeps_no_control_folder(job, machine):
    (machine.home / "end").touch()
    job.finish()
    assert not (job.folder / "control").exists()
    assert "has finished; see ptsample report" in job.ctl("flush", status=1).stderr
    assert job.value("SELECT complete FROM run") == 1


@pytest.mark.parametrize("words, status, message", [
    ([], 2, "needs a recording and an action"),
    ([".", "melt"], 2, "give one of: "),
    ([".", "flush", "now"], 2, "takes no argument"),
    ([".", "flush"], 1, "is no recording"),
    (["absent", "flush"], 1, "is no recording"),
])
def test_a_wrong_call(tmp_path, words, status, message):
    result = ptsample("ctl", *words, cwd=tmp_path)
    assert result.returncode == status and message in result.stderr
