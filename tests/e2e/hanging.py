"""Starts steer/hangs.c, and asks it where it is."""

import re

from harness import WORKLOADS, build
from live import Running, wait_until

SOURCE = "steer/hangs.c"
DEADLOCKS = "SELECT seconds, evidence FROM findings WHERE kind = 'deadlock'"


def program_for(mpi, folder):
    return build(SOURCE, folder, "-pthread", "-fno-optimize-sibling-calls", "-w", mpi=mpi)


def line_of(mark):
    lines = (WORKLOADS / SOURCE).read_text().splitlines()
    return f"hangs.c:{1 + next(i for i, line in enumerate(lines) if f'/* {mark} */' in line)})"


def started(folder, launcher, program, way, **options):
    return Running(folder / "out", *launcher, program, way, folder, **options)


def stacks_once(job, pattern):
    """The first answer of ctl stacks that has the pattern."""
    job.await_output("ready")

    def ask():
        text = job.ctl("stacks").stdout
        return text if re.search(pattern, text) else None

    return wait_until(ask, f"ctl stacks showed {pattern!r}")


def waited(ranks):
    """Matches once they have been in one call for longer than a deadlock takes to be named."""
    return rf"{ranks}, ([3-9]|\d\d+)(\.\d+)? s in "
