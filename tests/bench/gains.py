"""Whether mending a finding gains what the finding promised."""

import statistics

from figures import Figure, Measurements
from harness import WORKLOADS, mpirun, require
from repeat import Repeat

PAIRS = 5


def lopsided(is_balanced: bool) -> list[object]:
    return [require("lmp"), "-in", WORKLOADS / "known/lopsided.lmp", "-log", "none",
            "-var", "balance", int(is_balanced)]


def lopsided_lammps(repeat: Repeat) -> Measurements:
    """Both runs are recorded, so that their times have the span that the promise is about."""
    promises: list[float] = []
    times: dict[bool, list[float]] = {False: [], True: []}
    for pair in range(PAIRS):
        for is_balanced in (pair % 2 == 0, pair % 2 == 1):
            recording = repeat.record(*mpirun(2), *lopsided(is_balanced))
            times[is_balanced].append(recording.value("SELECT max(wall_s) FROM ranks"))
            if not is_balanced:
                gain = recording.value("SELECT total(seconds) FROM findings"
                                       " WHERE kind = 'imbalance'")
                promises.append(100 * gain / times[False][-1])
    promised = statistics.median(promises)
    gained = 100 * (1 - statistics.median(times[True]) / statistics.median(times[False]))
    yield Figure("lopsided lmp: gain promised", "%"), promised
    yield Figure("lopsided lmp: gain with -var balance 1", "%"), gained
    yield Figure("lopsided lmp: difference", "points", most=10), abs(promised - gained)
