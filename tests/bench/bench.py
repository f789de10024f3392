"""Measures ptsample's cost and accuracy against their targets, on an otherwise idle machine."""

import argparse
import os
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Callable

import accuracy
import footprint
import gains
import overhead
import planted
import predictions
import pytest
import scale
import steering
from figures import Figure, Measurements
from repeat import Repeat

# Each with its number of repeats.
BENCHMARKS: dict[str, tuple[Callable[[Repeat], Measurements], int]] = {
    "empty": (overhead.empty_jobs, 5),
    "calls": (overhead.calls, 5),
    "markers": (overhead.markers, 5),
    "pingpong": (overhead.ping_pong, 12),
    "hpcc": (overhead.hpcc_time, 6),
    "lammps": (overhead.lammps_time, 6),
    "pairs": (overhead.lammps_pairs, 100),
    "stolen": (overhead.stolen_time, 6),
    "planted": (planted.own_account, 1),
    "log": (footprint.log_per_call, 3),
    "long": (footprint.long_run, 1),
    "merge": (scale.many_calls, 2),
    "ranks": (scale.many_ranks, 1),
    "profile": (accuracy.lammps_profile, 3),
    "stacks": (accuracy.hpcc_stacks, 3),
    "shares": (accuracy.known_shares, 3),
    "frames": (accuracy.large_frames, 2),
    "gain": (gains.lopsided_lammps, 2),
    "predict": (predictions.slow_links, 5),
    "replay": (predictions.own_machine, 3),
    "calibrate": (predictions.calibration_time, 3),
    "lag": (steering.lag, 10),
    "idle": (steering.idle, 15),
}
USUAL = [name for name in BENCHMARKS if name != "idle"]  # That needs a second build.


def measure(name: str, repeats: int | None) -> bool:
    """Prints a benchmark's figures, and tells whether all were measured and met their targets."""
    values: dict[Figure, list[float]] = defaultdict(list)
    benchmark, usual_repeats = BENCHMARKS[name]
    print(f"\n{name}: {repeats or usual_repeats} repeats", flush=True)
    try:
        for number in range(repeats or usual_repeats):
            with tempfile.TemporaryDirectory() as folder:
                for figure, value in benchmark(Repeat(number, Path(folder))):
                    values[figure].append(value)
    except pytest.skip.Exception as reason:
        print(f"not measured: {reason}")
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
    parser.add_argument("--repeats", type=int, help="default: what each needs")
    parser.add_argument("names", nargs="*", help=f"default: {' '.join(USUAL)}")
    options = parser.parse_args()
    if (options.repeats is not None and options.repeats < 1
            or not set(options.names) <= set(BENCHMARKS)):
        parser.error(f"give at least 1 repeat, and names among: {' '.join(BENCHMARKS)}")
    print(describe_machine())
    print("Medians, each with its 95% interval or, up to 10 repeats, the least and the most")
    met = [measure(name, options.repeats) for name in options.names or USUAL]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
