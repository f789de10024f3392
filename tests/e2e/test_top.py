"""ptsample top, report and query on jobs that are running."""

import json
import os

import pytest

from cluster import mpirun_on
from hanging import line_of, program_for, started
from harness import PTSAMPLE, WORKLOADS, mpirun, ptsample
from live import Running, wait_until
from terminal import Terminal
from test_top_statuses import needs_screen
from watching import SOURCE, end, seen

WAITING_LINE = (WORKLOADS / SOURCE).read_text().partition("/* waits */")[0].count("\n") + 1


def has_settled(picture):
    """Rank 1 has waited for a whole interval, in which the others have run."""
    if [row["rank"] for row in picture["ranks"]] != [0, 1, 2]:
        return False
    worker, waiter, sleeper = picture["ranks"]
    return (waiter["call"] == "MPI_Recv" and waiter["call_s"] > waiter["seconds"] + .1
            and worker["calls_per_s"] == 0 and not worker["call"]
            and worker["function"] and sleeper["state"] == "off-cpu"
            and sleeper["messages_per_s"] > 0)


@pytest.mark.statistical
@pytest.mark.parametrize("sampler, mpi, flags", [
    ("perf", "mpich", ["--trace", "off", "-e", "task-clock"]), ("timer", "openmpi", [])])
def test_an_ordinary_user_sees_what_each_rank_does(machine, sampler, mpi, flags):
    home = machine.home / sampler
    home.mkdir()
    home.chmod(0o777)
    with Running(home / "out", *mpirun(3, mpi), machine.program(SOURCE, mpi=mpi), home, flags=flags,
                 prefix=machine.limited_to(sampler), program=[machine.ptsample], cwd=home,
                 env={"HOME": str(home), "TMPDIR": str(home)}) as job:
        job.await_output("started", 3)
        picture = seen(job, has_settled)
        end(job)
    worker, waiter, sleeper = picture["ranks"]
    assert "deadlock" not in [row["kind"] for row in picture["findings"]]
    assert picture["nodes"][0]["sampler"] == sampler
    assert (worker["function"], worker["mpi_pct"], worker["messages_per_s"]) == ("crunch", 0, 0)
    assert (waiter["mpi_pct"], waiter["line"], waiter["peer"]) == (100, WAITING_LINE, 0)
    assert waiter["call_timed"] == (not flags)
    assert sleeper["bytes_per_s"] / sleeper["messages_per_s"] == pytest.approx(1000, rel=.2)
    if flags:
        assert worker["task-clock"] / worker["seconds"] / 1e7 == pytest.approx(
            worker["cpu_pct"], abs=15)


@pytest.fixture(scope="module")
def old_job(machine):
    """Its logs are written as seldom as those of a job that has run for hours."""
    with Running(machine.home / "old", *mpirun(3), machine.program(SOURCE, mpi="openmpi"),
                 machine.home, flags=["--thin-after", "0.1"]) as job:
        job.await_output("started", 3)
        seen(job, lambda picture: len(picture["ranks"]) == 3)
        yield job


def has_old_log(job):
    """It may be written at any moment after."""
    (log,), (status,) = job.folder.glob("node-*.ptlog"), job.folder.glob("control/*.status")
    return status.stat().st_mtime - log.stat().st_mtime > 1.6


def test_another_user_may_watch_but_gets_the_logs_as_they_are(machine, old_job):
    if os.geteuid() != 0:
        pytest.skip("needs a second user")
    watched = machine.run(machine.user(), "top", old_job.folder)
    assert "3 ranks on 1 node" in watched.stdout, watched.stderr

    def is_told_the_age():
        asked = machine.run(machine.user(), "query", old_job.folder, "SELECT 1")
        assert asked.returncode == 0, asked.stderr
        return "s old, as you cannot write to its control folder" in asked.stderr

    wait_until(lambda: has_old_log(old_job) and is_told_the_age(), "an old log was noted")

    (status,) = old_job.folder.glob("control/*.status")
    status.chmod(0o600)
    refused = machine.run(machine.user(), "top", old_job.folder)
    assert refused.returncode == 1 and "closed to you" in refused.stderr


def test_readers_bring_an_old_log_up_to_date(old_job):
    age_s = seen(old_job, lambda _: has_old_log(old_job))["job_s"]
    result = ptsample("query", old_job.folder, "SELECT elapsed_s FROM run", "--format", "json")
    assert result.stderr == "Note: The job is still running; these are its figures so far.\n"
    assert json.loads(result.stdout)[0]["elapsed_s"] > age_s - .5

    summary = ptsample("report", old_job.folder).stdout
    assert "| still running" in summary and "rank 1 in MPI_Recv" in summary
    assert not any(word in summary for word in ("Ended", "killed", "cut short", "did not reach"))


@needs_screen
def test_the_screen_follows_a_job_to_its_end(old_job):
    with Terminal(PTSAMPLE, "top", old_job.folder) as terminal:
        terminal.await_text("3 ranks on 1 node", "MPI_Recv", "off-cpu")
        old_job.ctl("freeze")
        terminal.await_text("3 frozen")
        old_job.ctl("thaw")
        end(old_job)
        assert terminal.finish() == 0
        assert b"The job has ended; see ptsample report" in terminal.raw
    late = ptsample("top", old_job.folder)
    assert late.returncode == 1 and "has finished" in late.stderr


def test_a_job_without_mpi_shows_its_processes(tmp_path):
    with Running(tmp_path / "out", "sh", "-c", "sleep 200") as job:
        wait_until((job.folder / "control").exists, "the agent had started")
        picture = seen(job, lambda picture: any(
            (row["name"], row["state"]) == ("sleep", "off-cpu") for row in picture["ranks"]))
    assert {row["rank"] for row in picture["ranks"]} == {None}


def test_a_deadlock_across_nodes_is_named_with_both_lines(cluster, tmp_path):
    with started(tmp_path, mpirun_on(["node1", "node2"]), program_for("openmpi", tmp_path), "cycle",
                 prefix=cluster.prefix) as job:
        job.await_output("ready")
        picture = seen(job, lambda picture: any(
            row["kind"] == "deadlock" for row in picture["findings"]))
    assert [(row["rank"], row["host"]) for row in picture["ranks"]] == [(0, "node1"), (1, "node2")]
    assert all(line_of(mark) in picture["findings"][0]["evidence"] for mark in ("FIRST", "SECOND"))
