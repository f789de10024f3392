"""What it takes to merge large recordings, which generate.c writes."""

import math
import os
import shutil
from dataclasses import dataclass

from figures import Figure, Measurements
from harness import BUILD, PTSAMPLE, require
from repeat import Repeat

MILLION = 1_000_000


@dataclass
class Merge:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    summary_lines: int


def merge(repeat: Repeat, ranks: int, calls: int) -> Merge:
    """From the logs to the printed summary."""
    folder, summary, usage = (repeat.folder / name for name in ("generated", "summary", "usage"))
    repeat.run(BUILD / "tests" / "bench" / "generate", folder, ranks, calls)
    os.sync()
    # A child of this process would inherit its peak memory.
    repeat.run(require("time"), "-f", "%e %U %S %M", "-o", usage,
               PTSAMPLE, "report", folder, "-o", summary)
    shutil.rmtree(folder)
    seconds, user_s, system_s, kilobytes = map(float, usage.read_text().split())
    return Merge(seconds, user_s + system_s, kilobytes * 1024 / 1e6,
                 len(summary.read_text().splitlines()))


def many_calls(repeat: Repeat) -> Measurements:
    short, long = merge(repeat, 16, 10 * MILLION), merge(repeat, 16, 100 * MILLION)
    yield (Figure("16 ranks: calls merged a second a core", "million", least=5),
           100 / long.cpu_seconds)
    yield Figure("16 ranks, 10 million calls: memory", "MB"), short.peak_mb
    yield Figure("16 ranks, 100 million calls: memory", "MB"), long.peak_mb


def many_ranks(repeat: Repeat) -> Measurements:
    small, large = merge(repeat, 1000, 10 * MILLION), merge(repeat, 10000, 100 * MILLION)
    for name, cost, seconds, megabytes in (("1,000 ranks, 10", small, math.inf, math.inf),
                                           ("10,000 ranks, 100", large, 60, 2000)):
        yield Figure(f"{name} million calls: merge", "s", most=seconds), cost.seconds
        yield Figure(f"{name} million calls: memory", "MB", most=megabytes), cost.peak_mb
    yield Figure("CPU time, 10,000 ranks / 1,000", "x"), large.cpu_seconds / small.cpu_seconds
    yield Figure("10,000 ranks: the summary", "lines", most=40), large.summary_lines
