"""How far top lags, and what watching and steering cost while nobody uses them."""

import os
import random
import re
import time

import pytest
from figures import Figure, Measurements
from harness import PTSAMPLE, Recording, build, mpirun
from live import Running
from overhead import CALL_BATCHES, CALL_KINDS
from repeat import Repeat
from terminal import Terminal
from yardsticks import lmp


def lag(repeat: Repeat) -> Measurements:
    """The random sleeps vary the phases of the status, the screen and the change."""
    program = build("steer/wakes.c", repeat.folder, mpi="openmpi")
    with Running(repeat.folder / "out", *mpirun(2), program, repeat.folder) as job:
        job.await_output("at go", 2)
        time.sleep(random.random())
        with Terminal(PTSAMPLE, "top", job.folder) as terminal:
            terminal.await_text("2 off")
            time.sleep(1 + random.random())
            start = time.monotonic()
            (repeat.folder / "go").touch()
            terminal.await_text("MPI_Barrier")
            yield Figure("top shows a rank's call after", "s", most=2), time.monotonic() - start
            terminal.await_text("1 computing")
            yield Figure("top shows that one computes after", "s", most=2), time.monotonic() - start
        (repeat.folder / "end").touch()
        job.finish()


def idle(repeat: Repeat) -> Measurements:
    """Each figure is this build's less that of the ptsample that BASELINE names."""
    baseline = os.environ.get("BASELINE", "")
    if not baseline:
        pytest.skip("set BASELINE to the ptsample of a build to compare with")

    def both(name: str, trace: str, *command: object) -> list[Recording]:
        jobs = {tool: Recording(repeat.folder / f"{name} {turn}", *command, program=[tool],
                                flags=["--trace", trace], cwd=repeat.folder)
                for turn, tool in enumerate(repeat.in_turn([str(PTSAMPLE), baseline]))}
        return [jobs[str(PTSAMPLE)], jobs[baseline]]

    program = build("call_costs.c", repeat.folder, mpi="openmpi")
    for name, pattern, trace, _ in CALL_KINDS:
        ours, theirs = (float(re.findall(r"added_ns (\S+)", job.result.stdout)[0])
                        for job in both(name, trace, *mpirun(1), program, pattern, CALL_BATCHES))
        yield Figure(f"more for {name}", "ns"), ours - theirs
    ours, theirs = (job.value("SELECT overhead_pct FROM run")
                    for job in both("lmp", "auto", *mpirun(2), *lmp(500)))
    yield Figure("more for lmp, by its own account", "points"), ours - theirs
