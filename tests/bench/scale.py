"""What it takes to merge large recordings, which generate.c writes, and to show them."""

import math
import os
import shutil
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

from browser import started_browser
from figures import Figure, Measurements
from harness import BUILD, PTSAMPLE, require
from repeat import Repeat

MILLION = 1_000_000

# The ms from each turn of the wheel until its frame is done, from the whole run down to single
# calls and back. Reading a pixel makes the canvas paint what it has only recorded.
ZOOM = """(async () => {
    const { left, top, width, height } = timeline.getBoundingClientRect(), times = [];
    const copy = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    for (let turn = 0; turn < 60; turn++) {
        await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
        let start;
        requestAnimationFrame(() => start = performance.now());
        timeline.dispatchEvent(new WheelEvent("wheel", { deltaY: turn < 30 ? -100 : 100,
            clientX: left + width / 2, clientY: top + height / 2 }));
        await new Promise(requestAnimationFrame);
        copy.drawImage(timeline, 0, 0);
        copy.getImageData(0, 0, 1, 1);
        times.push(performance.now() - start);
    }
    return times;
})()"""


@dataclass
class Merge:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    summary_lines: int


def merge(repeat: Repeat, ranks: int, calls: int, page: Path | None = None) -> Merge:
    """From the logs to the printed summary; or to report.html, which is moved to page."""
    folder, usage = repeat.folder / "generated", repeat.folder / "usage"
    repeat.run(BUILD / "tests" / "bench" / "generate", folder, ranks, calls)
    os.sync()
    # A child of this process would inherit its peak memory.
    repeat.run(require("time"), "-f", "%e %U %S %M", "-o", usage,
               PTSAMPLE, "merge" if page else "report", folder)
    summary = repeat.run(PTSAMPLE, "report", folder)
    if page:
        (folder / "report.html").replace(page)
    shutil.rmtree(folder)
    seconds, user_s, system_s, kilobytes = map(float, usage.read_text().split())
    return Merge(seconds, user_s + system_s, kilobytes * 1024 / 1e6, len(summary.splitlines()))


def in_chromium(name: str, page: Path) -> Measurements:
    yield Figure(f"{name}: the page", "MB", most=25), page.stat().st_size / 1e6
    for view in "summary", "timeline":
        with started_browser() as browser:
            browser.evaluate("0")  # Chromium has started.
            start = time.monotonic()
            browser.open(page, view=view)
            yield Figure(f"{name}: to open the {view}", "s", most=3), time.monotonic() - start
            if view == "timeline":
                frames = browser.evaluate(ZOOM)
    yield Figure(f"{name}: a frame while zooming", "ms", most=33), statistics.median(frames)
    yield Figure(f"{name}: the slowest frame", "ms", most=100), max(frames)


def many_calls(repeat: Repeat) -> Measurements:
    short, long = merge(repeat, 16, 10 * MILLION), merge(repeat, 16, 100 * MILLION)
    yield (Figure("16 ranks: calls merged a second a core", "million", least=5),
           100 / long.cpu_seconds)
    yield Figure("16 ranks, 10 million calls: memory", "MB"), short.peak_mb
    yield Figure("16 ranks, 100 million calls: memory", "MB"), long.peak_mb


def many_ranks(repeat: Repeat) -> Measurements:
    page = repeat.folder / "report.html"
    small = merge(repeat, 1000, 10 * MILLION, page)
    large = merge(repeat, 10000, 100 * MILLION, page)
    for name, cost, seconds, megabytes in (("1,000 ranks, 10", small, math.inf, math.inf),
                                           ("10,000 ranks, 100", large, 60, 2000)):
        yield Figure(f"{name} million calls: merge", "s", most=seconds), cost.seconds
        yield Figure(f"{name} million calls: memory", "MB", most=megabytes), cost.peak_mb
    yield Figure("CPU time, 10,000 ranks / 1,000", "x"), large.cpu_seconds / small.cpu_seconds
    yield Figure("10,000 ranks: the summary", "lines", most=40), large.summary_lines
    yield from in_chromium("10,000 ranks", page)
