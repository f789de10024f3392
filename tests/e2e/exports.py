"""Reads exports with other people's tools: otf2-print, speedscope and DevTools' trace engine."""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from browser import find_chromium
from harness import BUILD, require, run


def export(job, form, path, *words):
    if form == "otf2" and not (BUILD / "lib" / "ptsample" / "ptsample-otf2").exists():
        pytest.skip("ptsample was built without OTF2")
    job.read("export", "--format", form, "-o", path, *words)
    return path


def read_in_browser(*files):
    result = run(require("node"), Path(__file__).with_name("trace_readers.mjs"),
                 find_chromium("speedscope"), *files)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def self_times(saved, track="", least_us=20):
    """From each stack to its own time, over the profiles that speedscope saved."""
    assert not saved["warnings"]
    names = [frame["name"] for frame in saved["shared"]["frames"]]
    times = Counter()
    for profile in (each for each in saved["profiles"] if track in each["name"]):
        for stack, weight in zip(profile.get("samples", []), profile.get("weights", [])):
            times[tuple(names[frame] for frame in stack)] += weight
        stack, last = [], 0
        for event in profile.get("events", []):
            times[tuple(stack)] += event["at"] - last
            last = event["at"]
            stack = stack + [names[event["frame"]]] if event["type"] == "O" else stack[:-1]
    # Between two slices, their caller shows for a nanosecond.
    return {stack: time for stack, time in times.items() if stack and time > least_us}


class Otf2:
    """What otf2-print lists. Fails unless it is clean, and every operation has all its ends."""

    def __init__(self, folder):
        self.definitions = self.listing(folder, "-G")
        groups = re.findall(r'^LOCATION +(\d+) .*Group: "(?:rank (\d+))?', self.definitions, re.M)
        self.ranks = {int(location): int(rank) if rank else None for location, rank in groups}
        self.text = self.listing(folder)
        self.events = defaultdict(list)
        self.sent, self.received = defaultdict(list), defaultdict(list)
        self.collectives = defaultdict(lambda: defaultdict(list))
        self.open = Counter()
        for kind, location, ns, rest in re.findall(r"^([A-Z_]+) +(\d+) +(\d+) +(.*)", self.text,
                                                   re.M):
            self.take(kind, int(location), int(ns), rest)
        self.check()

    @staticmethod
    def listing(folder, *flags):
        result = run(require("otf2-print"), "-Werror", *flags, folder / "traces.otf2")
        assert (result.returncode, result.stderr) == (0, "")
        assert "INVALID" not in result.stdout
        return result.stdout

    def take(self, kind, location, ns, rest):
        rank = self.ranks[location]
        self.events[kind].append((rank, ns, rest))
        if message := re.match(r'(Receiver|Sender): .*<(\d+)>\), Communicator: .*<(\d+)>, '
                               r'Tag: (\d+), Length: (\d+)', rest):
            peer, comm, tag, size = map(int, message.groups()[1:])
            if message[1] == "Receiver":
                self.sent[rank, self.ranks[peer], comm, tag].append((size, ns))
            else:
                self.received[self.ranks[peer], rank, comm, tag].append((size, ns))
        if collective := re.match(r"Operation: (\w+), Communicator: .*?<(\d+)>", rest):
            self.collectives[collective[2]][rank].append(collective[1])
        if request := re.search(r"Request: (\d+)", rest):
            starts = kind == "MPI_ISEND" or kind.endswith("REQUEST")
            self.open[rank, request[1]] += 1 if starts else -1
        self.open[location] += kind.endswith("_ENTER") - kind.endswith("_LEAVE")

    def check(self):
        assert not any(self.open.values())
        assert self.sent.keys() == self.received.keys()
        for channel, sends in self.sent.items():
            receives = self.received[channel]
            assert sorted(size for size, _ in sends) == sorted(size for size, _ in receives)
            assert all(send[1] <= receive[1] for send, receive in zip(sends, receives))
        for members in self.collectives.values():
            assert len({tuple(sorted(operations)) for operations in members.values()}) == 1

    def messages(self):
        return sorted([src, dst, tag, size] for (src, dst, _, tag), sends in self.sent.items()
                      for size, _ in sends)

    def last_value(self, metric, rank):
        values = [re.search(r"DOUBLE; (.*)\)", rest)[1] for owner, _, rest in self.events["METRIC"]
                  if owner == rank and f'("{metric}" ' in rest]
        return float(values[-1])
