"""What a profiler adds to a job's time."""

import re
import time

from figures import Figure, Measurements
from harness import ROOT, WORKLOADS, build, mpirun
from repeat import ALL_TOOLS, BARE, EBPF, EZTRACE, SAMPLERS, Outcome, Repeat, target
from yardsticks import lmp

MEASURABLE_RATE_HZ = 5000
CALL_BATCHES = 2000
# Each with its pattern in call_costs.c, its --trace, and its target in ns.
CALL_KINDS = (("a failing MPI_Test", "poll", "auto", 10),
              ("a call past the budget", "blocking", "auto", 10),
              ("the same with a request", "request", "auto", 20),
              ("a traced call", "blocking", "all", 40))


def empty_jobs(repeat: Repeat) -> Measurements:
    program = build("init_finalize.c", repeat.folder, mpi="openmpi")
    for name, command in ("true", ["true"]), ("MPI_Init, MPI_Finalize", [*mpirun(2), program]):
        seconds = {}
        for tool in repeat.in_turn([BARE, EBPF]):
            start = time.monotonic()
            (repeat.run if tool == BARE else repeat.record)(*command)
            seconds[tool] = time.monotonic() - start
        yield Figure(f"{name}: time added", "s", most=0.5), seconds[EBPF] - seconds[BARE]


def printed(outcome: Outcome, name: str) -> float:
    """If several ranks print it, the largest, as overhead_pct is."""
    return max(map(float, re.findall(rf"{name} (\S+)", outcome.output)))


def calls(repeat: Repeat) -> Measurements:
    program = build("call_costs.c", repeat.folder, mpi="openmpi")
    for name, pattern, trace, most in CALL_KINDS:
        outcomes = repeat.side_by_side([program, pattern, CALL_BATCHES], (*SAMPLERS, EZTRACE),
                                       ranks=1, flags=["--trace", trace])
        for tool, outcome in outcomes.items():
            yield (Figure(f"added to {name}: {tool}", "ns", most=target(tool, most)),
                   printed(outcome, "added_ns"))


def markers(repeat: Repeat) -> Measurements:
    program = build("markers/costs.c", repeat.folder, f"-I{ROOT}")
    for tool, outcome in repeat.side_by_side([program], [BARE, EBPF], ranks=1).items():
        for name, key in ("a region's two calls", "region_ns"), ("a counter call", "counter_ns"):
            yield Figure(f"{name}: {tool}", "ns"), printed(outcome, key)
        if tool == EBPF:
            shim_s = outcome.recording.value("SELECT shim_s FROM costs")
            yield (Figure("their cost by its own account / measured", "x", least=0.5, most=2),
                   shim_s / printed(outcome, "total_s"))


def ratios(name: str, values: dict[str, float], most: float) -> Measurements:
    for tool, value in values.items():
        if tool != BARE:
            yield (Figure(f"{name}: {tool} / bare", "x", most=target(tool, most)),
                   value / values[BARE])


def ping_pong(repeat: Repeat) -> Measurements:
    program = build("call_costs.c", repeat.folder, mpi="openmpi")
    outcomes = repeat.side_by_side([program, "pingpong"])
    means = {tool: printed(outcome, "mean_ns") for tool, outcome in outcomes.items()}
    yield from ratios("8-byte ping-pong", means, 1.1)
    for tool, outcome in outcomes.items():
        yield (Figure(f"the same within a run: {tool}", "x", most=target(tool, 1.1)),
               printed(outcome, "ratio"))


def own_account(name: str, outcomes: dict[str, Outcome], most: float) -> Measurements:
    for tool in SAMPLERS:
        yield (Figure(f"{name}: {tool} by its own account", "%", most=most),
               outcomes[tool].recording.value("SELECT overhead_pct FROM run"))


def hpcc_time(repeat: Repeat) -> Measurements:
    problem = (WORKLOADS / "hpccinf.txt").read_text()
    (repeat.folder / "hpccinf.txt").write_text(re.sub(r"\d+(?= +order)", "1500", problem))
    outcomes = repeat.side_by_side(["hpcc"])
    yield from ratios("hpcc", {tool: outcome.seconds for tool, outcome in outcomes.items()}, 1.03)
    yield from own_account("hpcc", outcomes, 3)


def loop_times(outcomes: dict[str, Outcome]) -> dict[str, float]:
    return {tool: float(re.findall(r"Loop time of (\S+)", outcome.output)[0])
            for tool, outcome in outcomes.items()}


def lammps_time(repeat: Repeat) -> Measurements:
    outcomes = repeat.side_by_side(lmp(500))
    yield from ratios("lmp", loop_times(outcomes), 1.01)
    yield from own_account("lmp", outcomes, 1)


def lammps_pairs(repeat: Repeat) -> Measurements:
    """Runs that are close in time meet the same machine, and many of them resolve a percent."""
    yield from ratios("lmp, short pairs", loop_times(repeat.side_by_side(lmp(40), [BARE, EBPF])),
                      1.01)


def stolen_time(repeat: Repeat) -> Measurements:
    program = [build("stolen_time.c", repeat.folder, mpi="openmpi"), 3]
    outcomes = repeat.side_by_side(program, [tool for tool in ALL_TOOLS if tool != EZTRACE])
    bare_pct = printed(outcomes.pop(BARE), "stolen_pct")
    for tool, outcome in outcomes.items():
        yield (Figure(f"taken from a spinning rank: {tool}", "%", most=target(tool, 1)),
               printed(outcome, "stolen_pct") - bare_pct)
    for tool in SAMPLERS:
        fast = repeat.under(tool, program, flags=["--rate", MEASURABLE_RATE_HZ])
        name = f"at {MEASURABLE_RATE_HZ} Hz, {tool}"
        yield Figure(f"{name}: taken", "%"), printed(fast, "stolen_pct") - bare_pct
        yield (Figure(f"{name}: by its own account", "%"),
               fast.recording.value("SELECT overhead_pct FROM run"))
