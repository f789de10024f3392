"""What it takes to merge large recordings, which generate.c writes."""

import math
import os
import shutil
import time
from dataclasses import dataclass

from figures import Figure, Measurements
from harness import BUILD, PTSAMPLE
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
    folder, summary = repeat.folder / "generated", repeat.folder / "summary"
    repeat.run(BUILD / "tests" / "bench" / "generate", folder, ranks, calls)
    os.sync()
    start = time.monotonic()
    words = [str(word) for word in (PTSAMPLE, "report", folder, "-o", summary)]
    _, status, usage = os.wait4(os.posix_spawn(PTSAMPLE, words, os.environ), 0)
    seconds = time.monotonic() - start
    assert status == 0
    shutil.rmtree(folder)
    return Merge(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6,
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
