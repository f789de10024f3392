"""What a profiler takes of disk and memory."""

import re
import struct
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

from figures import Figure, Measurements
from harness import build
from repeat import EBPF, EZTRACE, PERF, Repeat
from yardsticks import lmp

# See docs/log-format.md.
CHUNK_HEADER = struct.Struct("<6xH36xI8x")
FRAME, SAMPLE, EVENT = 6, 15, 17
LONG_RUN_STEPS = 10000


def bytes_by_kind(folder: Path) -> Counter[int]:
    sizes: Counter[int] = Counter()
    for path in folder.glob("node-*.ptlog"):
        log, offset = path.read_bytes(), 0
        while offset < len(log):
            kind, body = CHUNK_HEADER.unpack_from(log, offset)
            sizes[kind] += CHUNK_HEADER.size + body
            offset += CHUNK_HEADER.size + body
    return sizes


def log_per_call(repeat: Repeat) -> Measurements:
    ping_pong = [build("call_costs.c", repeat.folder, mpi="openmpi"), "pingpong"]
    for name, program, most in ("ping-pong", ping_pong, 1.5), ("lmp", lmp(1000), 5):
        outcomes = repeat.side_by_side(program, [EBPF, EZTRACE], flags=["--trace", "all"])
        calls = outcomes[EBPF].recording.value("SELECT sum(calls) FROM mpi_calls")
        yield (Figure(f"{name}: log for each call: ptsample", "B", most=most),
               bytes_by_kind(outcomes[EBPF].log)[EVENT] / calls)
        yield (Figure(f"{name}: log for each call: {EZTRACE}", "B"),
               outcomes[EZTRACE].log_bytes / calls)


def agent_mb(folder: Path, field: str) -> float:
    """Of the agent that records below folder, with its loader; 0 if none is running."""
    kilobytes = 0
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if ((process / "exe").readlink().name in ("ptsample-agent", "ptsample-loader")
                    and bytes(folder) in (process / "environ").read_bytes()):
                sizes = re.findall(rf"{field}:\s*(\d+)", (process / "status").read_text())
                kilobytes += sum(map(int, sizes))
    return kilobytes * 1024 / 1e6


def long_run(repeat: Repeat) -> Measurements:
    peaks, held = [], []
    with ThreadPoolExecutor() as pool:
        job = pool.submit(repeat.under, EBPF, lmp(LONG_RUN_STEPS))
        while not wait([job], timeout=1).done:
            peaks.append(agent_mb(repeat.folder, "VmHWM"))
            held.append(agent_mb(repeat.folder, "VmRSS"))
    # The sum of two peaks that never meet: the loader's is over before the job starts.
    yield Figure("long lmp: the agent's peak memory", "MB", most=32 + 2 * 4), max(peaks)
    yield Figure("long lmp: the most that it holds while the job runs", "MB"), max(held)
    yield (Figure("long lmp: its growth in the second half", "MB"),
           max(peaks) - peaks[len(peaks) // 2])

    sizes = bytes_by_kind(job.result().log)
    samples = job.result().recording.value("SELECT count(*) FROM samples")
    yield (Figure("long lmp: log for each sample: ptsample", "B", most=10),
           (sizes[SAMPLE] + sizes[FRAME]) / samples)
    perf = repeat.under(PERF, lmp(500))
    samples = len(repeat.run("perf", "script", "-i", perf.log / "perf.data", "-F", "tid", "-G")
                  .split())
    yield Figure(f"lmp: log for each sample: {PERF}", "B"), perf.log_bytes / samples
