"""Nodes for the tests, from scripts/cluster. conftest.py offers the fixture `cluster`."""

import contextlib
import os
import uuid

import pytest

from harness import PTSAMPLE, ROOT, Finished, require, run

SCRIPT = ROOT / "scripts" / "cluster"
SKEW_S = 1000  # Of each node's monotonic clock against the one before.


def mpirun_on(nodes, mpi="openmpi"):
    """The launcher's words for one rank on each of nodes, in which a name may repeat."""
    hosts = "-H" if mpi == "openmpi" else "-hosts"
    return [require(f"mpirun.{mpi}"), hosts, ",".join(nodes), "-n", str(len(nodes))]


def script(path, line):
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)
    return path


def assert_whole_halo(job, hosts):
    """For a recording of report_halo.c."""
    assert job.rows("SELECT host FROM ranks ORDER BY rank") == [[host] for host in hosts]
    assert job.rows("SELECT src, dst, messages, bytes FROM pairs ORDER BY src") == [
        [0, 1, 10, 8000], [1, 0, 10, 8000]]
    assert job.value("SELECT complete FROM run") == 1, job.result.stderr


class Cluster:
    """node1, node2 and node3. Commands start on node1."""

    def __init__(self):
        self.name = f"test_{uuid.uuid4().hex[:12]}"
        self.prefix = [SCRIPT, "run", self.name]

    def control(self, action, *words):
        result = run(SCRIPT, action, self.name, *words)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def run(self, *words, **options):
        return run(*self.prefix, *words, **options)

    def record(self, folder, *command, flags=(), status=0, program=PTSAMPLE, **options):
        result = self.run(program, "-o", folder, *flags, "--", *command, **options)
        assert status in (None, result.returncode), result.stderr
        return Finished(folder, result)


@contextlib.contextmanager
def made_cluster():
    require("ip")
    if os.geteuid() != 0 or run("unshare", "--net", "--mount", "--time", "true").returncode:
        pytest.skip("a cluster needs root, and network and time namespaces")
    nodes = Cluster()
    nodes.control("up", 3)
    try:
        yield nodes
    finally:
        nodes.control("down")


@pytest.fixture
def cluster():
    with made_cluster() as nodes:
        yield nodes
