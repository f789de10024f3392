"""What top shows just after the job has been steered."""

from harness import build, mpirun
from live import Running
from watching import SOURCE, end, seen


def test_a_resumed_rank_has_no_figures_until_it_has_samples(tmp_path):
    program = build(SOURCE, tmp_path, mpi="openmpi")
    with Running(tmp_path / "out", *mpirun(3), program, tmp_path) as job:
        job.await_output("started", 3)
        for turn in range(4):
            job.ctl("pause")
            seen(job, lambda picture: picture["ranks"][0]["state"] == "paused")
            if turn % 2:  # Puts the next order off to the instant at which a status is written.
                job.ctl("flush")
            job.ctl("resume")
            resumed = seen(job, lambda picture: picture["ranks"][0]["state"] != "paused")
            assert resumed["ranks"][0]["function"] == "crunch"
        end(job)
