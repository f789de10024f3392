"""The one command records every node that has a rank."""

import pytest

from cluster import mpirun_on
from harness import build

both_mpis = pytest.mark.parametrize("mpi", ["openmpi", "mpich"])


def assert_whole_halo(job, hosts):
    assert job.rows("SELECT host FROM ranks ORDER BY rank") == [[host] for host in hosts]
    assert job.rows("SELECT src, dst, messages, bytes FROM pairs ORDER BY src") == [
        [0, 1, 10, 8000], [1, 0, 10, 8000]]
    assert job.value("SELECT complete FROM run") == 1


@both_mpis
def test_each_node_with_a_rank_gets_an_agent(cluster, tmp_path, mpi):
    halo = build("report_halo.c", tmp_path, mpi=mpi)
    job = cluster.record(tmp_path / "out", *mpirun_on(["node2", "node3"], mpi), halo)
    assert_whole_halo(job, ["node2", "node3"])
    assert "no end marker" not in job.result.stderr
    assert job.value("SELECT min(samples) FROM ranks") > 0
