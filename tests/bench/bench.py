"""Measures ptsample's cost and accuracy against their targets, on an otherwise idle machine."""

import argparse
import math
import os
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator

import pytest
from harness import Recording, build, mpirun, require, run
from yardsticks import hpcc, lammps, pair_row, pair_seconds, share_error_points, whole_stacks_pct


@dataclass(frozen=True)
class Figure:
    """Something measured. Its median must lie between least and most."""

    name: str
    unit: str
    least: float = -math.inf
    most: float = math.inf

    def line(self, values: list[float]) -> str:
        median = statistics.median(values)
        if math.isfinite(self.least) or math.isfinite(self.most):
            target = f">= {self.least:g}" if math.isfinite(self.least) else f"<= {self.most:g}"
            verdict = f"{target:8} {'met' if self.is_met(values) else 'MISSED'}"
        else:
            verdict = "for comparison"
        spread = f"({min(values):.3f} to {max(values):.3f})"
        return f"{self.name:50} {median:8.3f} {self.unit:6} {spread:21} {verdict}"

    def is_met(self, values: list[float]) -> bool:
        return self.least <= statistics.median(values) <= self.most


Measurements = Iterator[tuple[Figure, float]]


@dataclass
class Repeat:
    """One repeat of a benchmark, in an empty folder."""

    number: int
    folder: Path

    def record(self, *command: object) -> Recording:
        return Recording(tempfile.mkdtemp(dir=self.folder), *command, cwd=self.folder)

    def run(self, *command: object) -> str:
        result = run(*command, cwd=self.folder)
        assert result.returncode == 0, result.stderr
        return str(result.stdout)

    def compare(self, *command: object) -> "Comparison":
        """Runs a job bare and recorded. They take turns to go first, so that drift cancels."""
        seconds = {}
        for recorded in (False, True) if self.number % 2 else (True, False):
            start = time.monotonic()
            if recorded:
                recording = self.record(*command)
            else:
                bare_output = self.run(*command)
            seconds[recorded] = time.monotonic() - start
        return Comparison(seconds[False], seconds[True], bare_output, recording)


@dataclass
class Comparison:
    bare_s: float
    recorded_s: float
    bare_output: str
    recording: Recording


def perf_whole_stacks(repeat: Repeat, program: str, command: list[object]) -> Measurements:
    """A stack of perf's counts as whole if it reaches libc's start of a process or thread."""
    if not shutil.which("perf") or run("perf", "version").returncode:
        return
    repeat.run("perf", "record", "-g", "-e", "cpu-clock", "-F", 199, "--no-buildid-cache",
               "-o", "perf.data", "--", *command)
    script = repeat.run("perf", "script", "-i", "perf.data", "--comms", program, "-F", "ip,sym")
    stacks = [stack for stack in script.split("\n\n") if stack.strip()]
    whole = [stack for stack in stacks if re.search("__libc_start_|start_thread", stack)]
    yield Figure(f"{program}: whole stacks of perf record -g", "%"), 100 * len(whole) / len(stacks)


def empty_jobs(repeat: Repeat) -> Measurements:
    program = build("init_finalize.c", repeat.folder, mpi="openmpi")
    for name, command in ("true", ["true"]), ("MPI_Init, MPI_Finalize", [*mpirun(2), program]):
        job = repeat.compare(*command)
        yield Figure(f"{name}: bare", "s"), job.bare_s
        yield Figure(f"{name}: time added", "s", most=0.5), job.recorded_s - job.bare_s


def loop_seconds(lammps_output: str) -> float:
    [seconds] = re.findall(r"Loop time of (\S+)", lammps_output)
    return float(seconds)


def lammps_job(repeat: Repeat) -> Measurements:
    command = lammps(2, 1000)
    job = repeat.compare(*command)
    output = job.recording.result.stdout
    yield Figure("lmp: bare", "s"), job.bare_s
    yield Figure("lmp: whole command, recorded / bare", "x"), job.recorded_s / job.bare_s
    yield (Figure("lmp: its own loop time, recorded / bare", "x"),
           loop_seconds(output) / loop_seconds(job.bare_output))
    yield (Figure("lmp: PairLJCut::compute against the Pair row", "% off", most=5),
           100 * abs(pair_seconds(job.recording) / pair_row(output)[0] - 1))
    yield Figure("lmp: whole stacks", "%", least=99.5), whole_stacks_pct(job.recording)
    yield from perf_whole_stacks(repeat, "lmp", command)


def hpcc_job(repeat: Repeat) -> Measurements:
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


BENCHMARKS: dict[str, Callable[[Repeat], Measurements]] = {
    "empty": empty_jobs,
    "lammps": lammps_job,
    "hpcc": hpcc_job,
    "shares": known_shares,
    "frames": large_frames,
}


def measure(name: str, repeats: int) -> bool:
    """Prints a benchmark's figures, and tells whether all were measured and met their targets."""
    values: dict[Figure, list[float]] = defaultdict(list)
    try:
        for number in range(repeats):
            with tempfile.TemporaryDirectory() as folder:
                for figure, value in BENCHMARKS[name](Repeat(number, Path(folder))):
                    values[figure].append(value)
    except pytest.skip.Exception as reason:
        print(f"{name}: not measured: {reason}")
        return False
    for figure in values:
        print(figure.line(values[figure]), flush=True)
    return all(figure.is_met(values[figure]) for figure in values)


def describe_machine() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (f"{len(models)} x {models[0]}, Linux {os.uname().release}, "
            f"load {os.getloadavg()[0]:.2f}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="default: 5")
    parser.add_argument("names", nargs="*", help=f"default: {' '.join(BENCHMARKS)}")
    options = parser.parse_args()
    if options.repeats < 1 or not set(options.names) <= set(BENCHMARKS):
        parser.error(f"give at least 1 repeat, and names among: {' '.join(BENCHMARKS)}")
    print(f"{describe_machine()}\nMedian (least to most) of {options.repeats}\n", flush=True)
    met = [measure(name, options.repeats) for name in options.names or BENCHMARKS]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
