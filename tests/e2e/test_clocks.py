"""Nodes whose clocks are 1,000 s apart come out on one time axis."""

import json
import re

import pytest

from cluster import mpirun_on
from harness import PTSAMPLE, build, run
from mpi_jobs import each_mpi

ROUNDS = 20
READING_S = 1e-6


def record(cluster, folder, nodes, mpi, kind, **options):
    program = build("clock_rounds.c", folder, mpi=mpi)
    return cluster.record(folder / "out", *mpirun_on(nodes, mpi), program, kind, ROUNDS, **options)


def assert_error_within_bound(job):
    """The nodes share a wall clock. Readings of it around each mark bound its node's error."""
    readings = {(int(rank), int(number)): (int(before), int(after)) for rank, number, before, after
                in re.findall(r"mark (\d+) (\d+) (\d+) (\d+)", job.result.stdout)}
    epoch = readings[0, 0][0]
    low, high = [], []
    for rank in range(job.value("SELECT count(*) FROM ranks")):
        calls = job.rows(f"SELECT start_s, end_s FROM calls WHERE rank = {rank}"
                         " AND function = 'MPI_Bcast' ORDER BY start_s")
        assert len(calls) == ROUNDS
        true = [[(ns - epoch) / 1e9 for ns in readings[rank, i]] for i in range(ROUNDS)]
        low.append(max(call[1] - mark[1] for call, mark in zip(calls, true)))
        high.append(min(call[0] - mark[0] for call, mark in zip(calls, true)))
    assert max(low) - min(high) <= job.value("SELECT clock_error_s FROM run") + READING_S


@each_mpi
@pytest.mark.parametrize("nodes", [["node1", "node2"], ["node3", "node2", "node1"]], ids="-".join)
def test_no_receive_precedes_its_send(cluster, tmp_path, mpi, nodes):
    job = record(cluster, tmp_path, nodes, mpi, "messages")
    assert job.rows("SELECT count(recv_s), sum(recv_s <= send_s) FROM messages") == [
        [2 * ROUNDS * (len(nodes) - 1), 0]]
    assert job.rows("SELECT clock_method, clock_error_s > 0 FROM nodes ORDER BY host") == [
        ["reference", 0]] + [["messages", 1]] * (len(nodes) - 1)
    assert job.value("SELECT max(end_s) < elapsed_s AND min(start_s) > 0 FROM ranks, run")
    assert re.search(r"clocks\s+within\s+[0-9.]+\s+\w?s", job.result.stderr)
    assert_error_within_bound(job)


@each_mpi
def test_barriers_align_nodes_away_from_the_launcher(cluster, tmp_path, mpi):
    job = record(cluster, tmp_path, ["node2", "node3"], mpi, "barriers")
    assert job.value("SELECT clock_method FROM run") == "messages"
    assert_error_within_bound(job)


def test_barriers_between_groups_are_no_evidence(cluster, tmp_path):
    job = record(cluster, tmp_path, ["node1", "node1", "node2"], "openmpi", "groups")
    assert job.value("SELECT count(*) FROM calls WHERE function = 'MPI_Barrier'") == 3 * ROUNDS
    assert job.rows("SELECT clock_method, clock_error_s FROM run") == [["wall clock", None]]


def test_wall_clocks_are_marked_as_such(cluster, tmp_path):
    job = record(cluster, tmp_path, ["node1", "node2"], "openmpi", "messages",
                 flags=["--trace", "off"])
    assert "aligned by wall clock only" in " ".join(job.result.stderr.split())
    summary = run(PTSAMPLE, "report", job.folder, "summary", "--format", "json").stdout
    assert [(row["clock_method"], row["clock_error_s"]) for row in json.loads(summary)] == [
        ("wall clock", None)]
