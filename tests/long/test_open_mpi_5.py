"""Open MPI 5, from conda-forge, whose mpirun has nothing in common with that of version 4."""

import pytest

from cluster import assert_whole_halo, script
from harness import BUILD, PTSAMPLE, WORKLOADS, Finished, Recording, require, run

PREFIX = BUILD / "openmpi-5"
MPIRUN = PREFIX / "bin" / "mpirun"
NODES = ["node2", "node3"]


def build(source, folder):
    if not MPIRUN.exists():
        result = run(require("micromamba"), "create", "-y", "-p", PREFIX, "-c", "conda-forge",
                     "openmpi=5")
        assert result.returncode == 0, result.stderr
    result = run(PREFIX / "bin" / "mpicc", "-O2", "-g", WORKLOADS / source, "-o",
                 folder / "program", env={"OMPI_CC": "gcc"})
    assert result.returncode == 0, result.stderr
    return folder / "program"


@pytest.fixture(scope="module")
def halo(tmp_path_factory):
    return build("report_halo.c", tmp_path_factory.mktemp("halo"))


def test_one_node(tmp_path, halo):
    job = Recording(tmp_path / "out", MPIRUN, "--oversubscribe", "-n", 2, halo)
    assert job.value("SELECT mpi_library FROM run").startswith("Open MPI 5.")
    assert job.value("SELECT sum(messages) FROM pairs") == 20


def test_other_nodes(cluster, tmp_path, halo):
    job = cluster.record(tmp_path / "out", MPIRUN, "-H", ",".join(NODES), halo)
    assert_whole_halo(job, NODES)
    assert job.value("SELECT min(samples) FROM ranks") > 0


def test_parts_with_the_users_variable_and_preload(cluster, tmp_path, halo):
    own = script(tmp_path / "own", 'grep -q libanl /proc/$$/maps && [ "$MINE" = 1 ] && exec "$@"')
    job = cluster.record(
        tmp_path / "out", MPIRUN, "-x", "MINE=1", "-x", "LD_PRELOAD=libanl.so.1", "-H", "node2",
        "-n", 1, own, halo, ":", "-H", "node3", "-n", 1, halo)
    assert_whole_halo(job, NODES)


def test_spawned_processes(cluster, tmp_path):
    program = build("shim/spawn.c", tmp_path)
    job = cluster.record(tmp_path / "out", MPIRUN, "-H", "node1,node2,node3", "-n", 1, program)
    assert job.rows("SELECT world, host FROM ranks ORDER BY rank") == [
        [0, "node1"], [1, "node2"], [1, "node3"]]


def test_ptsample_as_each_rank(cluster, tmp_path, halo):
    result = cluster.run(MPIRUN, "-H", ",".join(NODES), PTSAMPLE, "-o", tmp_path / "out", "--",
                         halo)
    assert result.returncode == 0, result.stderr
    assert_whole_halo(Finished(tmp_path / "out", result), NODES)
