"""Jobs whose right answer is known from elsewhere, for the acceptance tests and the benchmarks."""

import json
import shutil
from pathlib import Path
from typing import Any

from harness import WORKLOADS, mpirun, require


def lmp(steps: int) -> list[object]:
    return [require("lmp"), "-in", WORKLOADS / "liquid.lmp", "-log", "none", "-var", "steps", steps]


def lammps(ranks: int, steps: int, *launcher_flags: object) -> list[object]:
    return [*mpirun(ranks), *launcher_flags, *lmp(steps)]


def monitoring(folder: Path) -> list[object]:
    """Flags that make Open MPI count the messages itself."""
    return ["--mca", "pml_monitoring_enable", "2", "--mca", "pml_monitoring_enable_output", "3",
            "--mca", "pml_monitoring_filename", folder / "monitor"]


def monitored_pairs(folder: Path) -> list[list[int]]:
    """Source, destination, messages and bytes, from lines "E SOURCE DESTINATION N bytes N msgs"."""
    lines = [line.split() for path in folder.glob("monitor.*")
             for line in path.read_text().splitlines() if line.startswith("E")]
    return sorted([int(words[i]) for i in (1, 2, 5, 3)] for words in lines)


def hpcc(folder: Path) -> list[object]:
    """Must run with folder as its working directory."""
    shutil.copy(WORKLOADS / "hpccinf.txt", folder)
    return [*mpirun(2), "--mca", "mpi_yield_when_idle", "1", require("hpcc")]


def pair_row(lammps_output: str) -> tuple[float, float]:
    """The ranks' mean wall time in the Pair section, and the fraction of it spent on the CPU."""
    rows = [[cell.strip() for cell in line.split("|")] for line in lammps_output.splitlines()]
    table = {row[0]: row for row in rows}
    pair = dict(zip(table["Section"], table["Pair"]))
    return float(pair["avg time"]), float(pair["%CPU"]) / 100


def pair_seconds(recording: Any) -> float:
    """Our figure for the Pair row, which leaves out the one call made during set-up."""
    return float(recording.value("""
        SELECT sum(self_s) / (SELECT count(*) FROM ranks) FROM stacks
        WHERE stack GLOB '*LAMMPS_NS::PairLJCut::compute*' AND stack NOT GLOB '*Verlet::setup*'
    """))


def whole_stacks_pct(recording: Any) -> float:
    return float(recording.value("SELECT 100.0 * sum(complete_stacks) / sum(samples) FROM ranks"))


def share_error_points(recording: Any) -> float:
    """The largest gap between a function's share in the profile and by known_shares' own clock."""
    own: dict[str, float] = json.loads(recording.result.stdout)
    # At a high rate, ptsample's own main is sampled too, before it becomes the command.
    ours: dict[str, float] = dict(recording.rows(
        "SELECT function, max(total_s) FROM functions GROUP BY function"))
    return max(abs(100 * ours[name] / ours["main"] - 100 * seconds / sum(own.values()))
               for name, seconds in own.items())
