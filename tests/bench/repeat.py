"""One repeat of a benchmark: runs a job bare and under each profiler."""

import math
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from harness import PTSAMPLE, Finished, Recording, mpirun, require, run

BARE, PERF, EZTRACE = "bare", "perf record", "EZTrace"
EBPF = "ptsample ebpf"
SAMPLERS = (EBPF, "ptsample perf", "ptsample timer")
ALL_TOOLS = (BARE, *SAMPLERS, PERF, EZTRACE)
RATE_HZ = 199  # ptsample's default.

# Inside the profiler, so that its work after the job is left out.
TIMED = ["bash", "-c", 'TIMEFORMAT="job took %R"; time "$@"', "bash"]


def target(tool: str, most: float) -> float:
    """The other profilers are there for comparison."""
    return most if tool in SAMPLERS else math.inf


@dataclass
class Outcome:
    output: str
    seconds: float
    log: Path

    @property
    def recording(self) -> Recording:
        return Finished(self.log)

    @property
    def log_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.log.rglob("*") if path.is_file())


@dataclass
class Repeat:
    """Has an empty folder."""

    number: int
    folder: Path

    def record(self, *command: object) -> Recording:
        return Recording(tempfile.mkdtemp(dir=self.folder), *command, cwd=self.folder)

    def run(self, *command: object) -> str:
        result = run(*command, cwd=self.folder)
        assert result.returncode == 0, result.stderr
        return str(result.stdout)

    def in_turn(self, tools: Sequence[str]) -> list[str]:
        """Each repeat starts with another, so that the machine's drift favours none."""
        first = self.number % len(tools)
        return [*tools[first:], *tools[:first]]

    def under(self, tool: str, program: Sequence[object], ranks: int = 2,
              flags: Sequence[object] = ()) -> Outcome:
        """flags are ptsample's. The log lasts until the next job under the same tool."""
        log = self.folder / tool.replace(" ", "-")
        shutil.rmtree(log, ignore_errors=True)
        log.mkdir()
        outside: list[object] = []
        inside: list[object] = []
        if tool in SAMPLERS:
            outside = [PTSAMPLE, "-o", log, "--sampler", tool.split()[1], *flags, "--"]
        elif tool == PERF:
            outside = [require("perf"), "record", "--call-graph", "dwarf", "-e", "cpu-clock",
                       "-F", RATE_HZ, "--no-buildid", "-o", log / "perf.data", "--"]
        elif tool == EZTRACE:
            inside = [require("eztrace"), "-t", "openmpi", "-o", log]
        result = run(*outside, *TIMED, *mpirun(ranks), *inside, *program, cwd=self.folder)
        assert result.returncode == 0, result.stderr
        [seconds] = re.findall(r"^job took (\S+)", result.stderr, re.MULTILINE)
        return Outcome(result.stdout, float(seconds), log)

    def side_by_side(self, program: Sequence[object], tools: Sequence[str] = ALL_TOOLS,
                     ranks: int = 2, flags: Sequence[object] = ()) -> dict[str, Outcome]:
        outcomes = {tool: self.under(tool, program, ranks, flags) for tool in self.in_turn(tools)}
        return {tool: outcomes[tool] for tool in tools}
