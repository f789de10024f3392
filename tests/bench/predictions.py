"""How close predictions come to real runs."""

import functools
import json
import os
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator

import pytest
from cluster import Cluster, mpirun_on
from figures import Figure, Measurements
from harness import PTSAMPLE, build, mpirun, require
from repeat import Repeat
from yardsticks import hpcc, lmp

NODES = ["node1", "node2"]
LIMIT = "tbf rate 200mbit burst 64k latency 50ms"
OVER_TCP = ["--mca", "btl", "tcp,self", "--mca", "btl_tcp_if_include", "lo"]


@contextmanager
def slow_cluster() -> Iterator[Any]:
    if os.geteuid() != 0:
        pytest.skip("a cluster needs root")
    cluster = Cluster()
    cluster.control("up", len(NODES))
    try:
        for node in NODES:
            cluster.control("rsh", node, f"{require('tc')} qdisc add dev eth0 root {LIMIT}")
        yield cluster
    finally:
        cluster.control("down")


def across_nodes() -> list[object]:
    """The nodes share their CPUs, so each rank is given its own."""
    cpus = sorted(os.sched_getaffinity(0))
    return [*mpirun_on(NODES), "sh", "-c",
            f'exec taskset -c $((OMPI_COMM_WORLD_RANK ? {cpus[-1]} : {cpus[0]})) "$@"', "sh"]


def calibration() -> str:
    with slow_cluster() as cluster, tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "machine.ini"
        result = cluster.run(PTSAMPLE, "calibrate", "-o", path, "--", *across_nodes())
        assert result.returncode == 0, result.stderr
        return path.read_text()


first_calibration = functools.cache(calibration)


def calibration_time(_: Repeat) -> Measurements:
    start = time.monotonic()
    calibration()
    yield Figure("calibrate, with the cluster's set-up", "s", most=20), time.monotonic() - start


def predict(recording: Any, *words: object) -> dict[str, float]:
    return dict(json.loads(recording.read("predict", *words, "--format", "json")))


def own_error(name: str, answer: dict[str, float]) -> tuple[Figure, float]:
    return (Figure(f"{name}: replayed on its own machine", "% off", -3, 3),
            answer["replay_error_pct"])


def slow_links(repeat: Repeat) -> Measurements:
    """The real run is recorded too, for the span of its wall_s, but without a trace."""
    patterns = build("patterns.c", repeat.folder, mpi="openmpi")
    programs: dict[str, list[object]] = {
        "lmp": lmp(60),
        "halo": [patterns, "halo", 30, 300000, 2000],
        "transpose": [patterns, "transpose", 70, 250000, 1000],
        "pipeline": [patterns, "pipeline", 90, 200000, 1000],
    }
    machine = repeat.folder / "machine.ini"
    machine.write_text(first_calibration())
    with slow_cluster() as cluster:
        for name, program in programs.items():
            answer = predict(repeat.record(*mpirun(2), *program), "--machine", machine)
            real = cluster.record(repeat.folder / name, *across_nodes(), *program,
                                  flags=["--trace", "off"], cwd=repeat.folder)
            real_s = real.value("SELECT max(wall_s) FROM ranks")
            yield Figure(f"{name}: over shared memory", "s"), answer["measured_s"]
            yield Figure(f"{name}: at 200 Mbit/s", "s"), real_s
            yield (Figure(f"{name}: predicted for 200 Mbit/s", "% off", -10, 10),
                   100 * (answer["predicted_s"] / real_s - 1))
            yield own_error(name, answer)


def own_machine(repeat: Repeat) -> Measurements:
    """Runs whose time goes into MPI, so that the model has something to get wrong."""
    patterns = build("patterns.c", repeat.folder, mpi="openmpi")
    commands: dict[str, list[object]] = {
        "hpcc": hpcc(repeat.folder),
        "small halo": [*mpirun(2), patterns, "halo", 100000, 64, 1],
        "small halo over TCP": [*mpirun(2), *OVER_TCP, patterns, "halo", 10000, 64, 1],
        "lmp over TCP": [*mpirun(2), *OVER_TCP, *lmp(60)],
    }
    for name, command in commands.items():
        yield own_error(name, predict(repeat.record(*command)))
