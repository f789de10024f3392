"""Status files as userspace/control/status.h lays them out, for made-up jobs."""

import math
import struct
import time
import zlib
from pathlib import Path

RANK_FIGURES = """compute mpi off_cpu in_kernel asleep delayed delayed_by_job cpus samples calls
    messages message_bytes small_messages faults disk_bytes resident growth""".split()
NODE_FIGURES = """busy load memory memory_total sent_bytes received_bytes infiniband_bytes link_use
    retransmits timeouts recoveries infiniband_losses memory_stall io_stall throttled""".split()
STATES = ["computing", "mpi", "off-cpu", "paused", "frozen", "ended"]
COUNTERS = 16


def rank(number, **changes):
    """A rank that computes 80% of the time, unless changed."""
    return {"rank": number, "state": "computing", "call": "", "name": "solver", "rival": "",
            "compute": .8, "mpi": .2, "cpus": 1, "samples": 199, "counts": [],
            "spots": ["MPI_Wait"], **changes}


def figures(names, values):
    """The last interval and the trend are the same."""
    return 2 * struct.pack(f"<{len(names)}f", *(values.get(name, 0) for name in names))


def status(ranks, world_size=0, sequence=1, skew_s=0, counters=(), link="", **node):
    text, offsets = bytearray(1), {b"": 0}

    def at(string):
        raw = string.encode(errors="surrogateescape")
        if raw not in offsets:
            offsets[raw] = len(text)
            text.extend(raw + b"\0")
        return offsets[raw]

    rows = b"".join(
        struct.pack("<QQII4i3I3f4I", 1, 0, 0, at(row["call"]), row["rank"], world_size, 100, -1, 1,
                    STATES.index(row["state"]), 1, 7, 5, 1, len(row["spots"]), 0, at(row["name"]),
                    at(row["rival"]))
        + figures(RANK_FIGURES, row)
        + struct.pack(f"<{COUNTERS}f", *(row["counts"] + [math.nan] * COUNTERS)[:COUNTERS])
        for row in ranks)
    spots = [struct.pack("<QII", 0, 0, at(call)) for row in ranks for call in row["spots"]]
    names = [at("ebpf"), at(link), *map(at, counters)] + [0] * (COUNTERS - len(counters))
    body = (struct.pack(f"<qqff6IQ{len(names)}I", sequence, time.time_ns() + skew_s * 10**9, 3725,
                        1, 64, len(counters), len(ranks), len(spots), 0, len(text), 0, *names)
            + figures(NODE_FIGURES, node) + rows + b"".join(spots) + text)
    return b"ptsstat1" + struct.pack("<II", 16 + len(body), zlib.crc32(body)) + body


def restamped(data, sequence, skew_s=0):
    body = struct.pack("<qq", sequence, time.time_ns() + skew_s * 10**9) + data[32:]
    return data[:12] + struct.pack("<I", zlib.crc32(body)) + body


def write(folder, node, data):
    control = Path(folder) / "control"
    control.mkdir(parents=True, exist_ok=True)
    (control / "draft").write_bytes(data)
    (control / "draft").rename(control / f"{node}.status")
