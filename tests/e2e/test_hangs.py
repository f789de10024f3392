"""ctl stacks and the deadlock finding. tests/long/test_deadlocks.py has every kind of wait."""

import re

import pytest

from cluster import mpirun_on
from hanging import DEADLOCKS, line_of, program_for, stacks_once, started, waited
from harness import mpirun
from live import Running, wait_until


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return program_for("openmpi", tmp_path_factory.mktemp("hangs"))


def names_both_lines(text):
    return line_of("FIRST") in text and line_of("SECOND") in text


def test_a_deadlock_across_nodes_is_named_live_and_after_the_kill(cluster, program, tmp_path):
    with started(tmp_path, mpirun_on(["node1", "node2"]), program, "cycle",
                 prefix=cluster.prefix) as job:
        assert names_both_lines(stacks_once(job, "Deadlock").partition("Deadlock")[2])
        # A report counts only up to the earlier of the nodes' last words, so it may lag.
        [(live_s, evidence)] = wait_until(lambda: job.rows(DEADLOCKS), "the report had it")
        assert live_s >= 2 and names_both_lines(evidence)
        job.process.terminate()
        job.finish(status=None)
    summary = job.result.stderr.partition("1. Deadlock")[2]
    assert names_both_lines(summary), job.result.stderr
    assert job.rows(DEADLOCKS)[0][0] >= 2


def test_long_waits_for_ranks_that_sleep_are_shown_and_are_no_deadlock(program, tmp_path):
    with started(tmp_path, mpirun(5), program, "slow", flags=["--trace", "off"],
                 env={"OMPI_MCA_mpi_yield_when_idle": "1"}) as job:
        text = stacks_once(job, waited("Ranks 3-4") + r"MPI_Barrier .*: for ranks 0-2 to enter")
        assert "for rank 1 to send" in text and "No deadlock" in text
        stacks = {stack.partition(":")[0]: stack for stack in text.split("\n\n")}
        assert re.search(r"Ranks? 3.*: in MPI.*\n +MPI_Barrier\n +slow \(hangs.c", text)
        assert line_of("LOCKED OUT") in stacks["Rank 2"] or "no stack can" in stacks["Rank 2"]
        assert job.rows(DEADLOCKS) == []
        (tmp_path / "end").touch()
        job.finish()
    assert "interrupted" not in job.output()
    assert job.rows(DEADLOCKS) == []


def test_a_job_without_mpi_has_stacks_too(tmp_path):
    with Running(tmp_path / "out", "sh", "-c", "echo ready; exec sleep 100") as job:
        assert "waits" not in stacks_once(job, "Rank 0: asleep")
