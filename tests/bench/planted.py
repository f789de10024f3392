"""What recording costs each planted cause by its own account, with the default settings."""

import os
import subprocess
from typing import Iterator

from cluster import made_cluster, mpirun_on
from figures import Figure, Measurements
from harness import Recording, build, mpirun, require
from plants import cgroup, drop_packets, limit_rate, write_uncached
from repeat import Repeat

Jobs = Iterator[tuple[str, Recording]]
MIB = 1 << 20
CPUS = sorted(os.sched_getaffinity(0))[-2:]
OWN_CPU = ["sh", "-c",
           f'exec taskset -c $((OMPI_COMM_WORLD_RANK ? {CPUS[-1]} : {CPUS[0]})) "$@"', "sh"]
PARTS = {"shim": "shim_s", "samples": "sampler_s - coalesce(hooks_s, 0)",
         "hooks": "coalesce(hooks_s, 0)", "agent": "agent_s"}


def of_cpus_and_disks(repeat: Repeat) -> Jobs:
    causes = build("planted/causes.c", repeat.folder, mpi="openmpi")
    unbound = [*mpirun(2), "--bind-to", "none"]
    apart, last_cpu = [*unbound, *OWN_CPU], [require("taskset"), "-c", str(CPUS[-1])]
    yield "balanced work", repeat.record(*apart, causes, "compute", 4000)
    with subprocess.Popen([*last_cpu, require("yes")], stdout=subprocess.DEVNULL) as hog:
        try:
            yield "CPU hog", repeat.record(*apart, causes, "compute", 2000)
        finally:
            hog.kill()
    yield "two ranks on a core", repeat.record(*unbound, *last_cpu, causes, "compute", 2000)
    yield "mmap churn", repeat.record(*apart, causes, "touch", 1_500_000)
    yield "synchronous writes", repeat.record(*apart, causes, "append", 4000)
    write_uncached(repeat.folder / "causes.0", 64 * MIB)
    with cgroup("memory", {"limit_in_bytes": 48 * MIB}, {"max": 48 * MIB}) as tight:
        yield "tight cgroup", repeat.record(*mpirun(1), *tight, causes, "sweep", 80)


def of_memory(repeat: Repeat) -> Jobs:
    program = build("planted/memory_bound.c", repeat.folder, mpi="openmpi")
    for kernel in "triad", "chase":
        yield f"large {kernel}", repeat.record(*mpirun(1), program, kernel, 256 * MIB, 4)


def of_the_network(repeat: Repeat) -> Jobs:
    deliver = [build("planted/traffic.c", repeat.folder, mpi="openmpi"), "deliver"]
    yield "flood within a node", repeat.record(*mpirun(2), *deliver, 5_000_000, 8, 0, 0)
    for name, amounts in (("flood between nodes", (100_000, 8, 0, 0)),
                          ("slow link", (350, MIB // 4, 1000, 1000)),
                          ("lossy link", (200, 1200, 1000, 1000))):
        with made_cluster() as nodes:
            if name == "slow link":
                limit_rate(nodes, "node1", "1ms")
            elif name == "lossy link":
                drop_packets(nodes, "node2")
            yield name, nodes.record(repeat.folder / name, *mpirun_on(["node1", "node2"]),
                                     *OWN_CPU, *deliver, *amounts)


def own_account(repeat: Repeat) -> Measurements:
    shares = ", ".join(f"100 * ({sql}) / wall_s AS {part}" for part, sql in PARTS.items())
    for jobs in of_cpus_and_disks, of_memory, of_the_network:
        for name, recording in jobs(repeat):
            [cost] = recording.query(f"SELECT overhead_pct, wall_s, {shares} FROM costs"
                                     " JOIN ranks USING (rank) ORDER BY 1 DESC LIMIT 1")
            yield Figure(f"{name}: overhead", "%", most=1), cost["overhead_pct"]
            for part in PARTS:
                yield Figure(f"{name}:   {part}", "%"), cost[part]
            yield Figure(f"{name}:   length", "s"), cost["wall_s"]
