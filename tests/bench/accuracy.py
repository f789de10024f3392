"""How right the profiles are."""

import re

import pytest
from figures import Figure, Measurements
from harness import build, require
from repeat import RATE_HZ, Repeat
from yardsticks import hpcc, lammps, pair_row, pair_seconds, share_error_points, whole_stacks_pct


def perf_whole_stacks(repeat: Repeat, program: str, command: list[object]) -> Measurements:
    """A stack of perf's counts as whole if it reaches libc's start of a process or thread."""
    repeat.run(require("perf"), "record", "-g", "-e", "cpu-clock", "-F", RATE_HZ,
               "--no-buildid-cache", "-o", "perf.data", "--", *command)
    script = repeat.run("perf", "script", "-i", "perf.data", "--comms", program, "-F", "ip,sym")
    stacks = [stack for stack in script.split("\n\n") if stack.strip()]
    whole = [stack for stack in stacks if re.search("__libc_start_|start_thread", stack)]
    yield Figure(f"{program}: whole stacks of perf record -g", "%"), 100 * len(whole) / len(stacks)


def lammps_profile(repeat: Repeat) -> Measurements:
    command = lammps(2, 1000)
    recording = repeat.record(*command)
    yield (Figure("lmp: PairLJCut::compute against the Pair row", "% off", most=5),
           100 * abs(pair_seconds(recording) / pair_row(recording.result.stdout)[0] - 1))
    yield Figure("lmp: whole stacks", "%", least=99.5), whole_stacks_pct(recording)
    yield from perf_whole_stacks(repeat, "lmp", command)


def hpcc_stacks(repeat: Repeat) -> Measurements:
    if "libopenblas" not in repeat.run("ldd", require("hpcc")):
        pytest.skip("hpcc does not use OpenBLAS here")
    command = hpcc(repeat.folder)
    yield Figure("hpcc: whole stacks", "%", least=99.5), whole_stacks_pct(repeat.record(*command))
    yield from perf_whole_stacks(repeat, "hpcc", command)


def known_shares(repeat: Repeat) -> Measurements:
    program = build("known_shares.c", repeat.folder)
    for depth in (1, 200):
        yield (Figure(f"known shares at depth {depth}: largest error", "points", most=2),
               share_error_points(repeat.record(program, depth, 5)))


def large_frames(repeat: Repeat) -> Measurements:
    program = build("large_frames.f90", repeat.folder, "-fno-inline")
    yield (Figure("megabytes of local arrays, 20 s: whole stacks", "%", least=95),
           whole_stacks_pct(repeat.record(program, 20)))
