"""Runs that outgrow their budget, and so are traced in windows."""

import json
import re

import pytest

from cluster import mpirun_on
from harness import Recording, build, ptsample
from mpi_jobs import launcher

RATE_HZ = 499
# A window opens in each second of the wall clock, so this much time holds at least one.
SECONDS = 2.2
TOKEN_TAG = 2


@pytest.fixture(scope="module", params=["openmpi", "mpich"])
def job(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    program = build("numbered_messages.c", folder, mpi=request.param)
    return Recording(folder / "out", *launcher(2, request.param), program, 200, SECONDS, 0.001,
                     flags=["--budget", "0.05", "--rate", RATE_HZ])


def own_figures(job):
    return sorted(map(json.loads, job.result.stdout.splitlines()), key=lambda own: own["rank"])


def shared_windows(job):
    """The spans in which both ranks were traced, after the first gap."""
    return job.rows("""
        WITH later AS MATERIALIZED (
            SELECT * FROM windows JOIN ranks USING (rank) WHERE from_s > start_s AND calls > 1)
        SELECT max(a.from_s, b.from_s) AS first, min(a.to_s, b.to_s) AS last FROM later a, later b
        WHERE a.rank = 0 AND b.rank = 1 AND first < last""")


def assert_messages_match(job):
    """Each MPI_Wait completes one receive, whose size tells which message it got."""
    sizes = {(rank, end_s): size for rank, end_s, size in job.rows(
        "SELECT rank, end_s, bytes FROM calls WHERE function = 'MPI_Wait'")}
    messages = job.rows(f"SELECT dst, bytes, send_s, recv_s FROM messages WHERE tag < {TOKEN_TAG}")
    for dst, size, send_s, recv_s in messages:
        assert recv_s is None or (recv_s > send_s and sizes[dst, recv_s] == size)
    spans = shared_windows(job)
    shared = [recv_s for _, _, send_s, recv_s in messages
              if any(first <= send_s <= last for first, last in spans)]
    # At either end of a span, a round's receives may be posted or completed outside it.
    assert shared.count(None) <= 2 * 16 * len(spans) < len(shared)


def test_messages_in_windows_find_their_own_receives(job):
    assert_messages_match(job)


def test_windows_are_no_loss_and_counts_stay_exact(job):
    rounds = own_figures(job)[0]["rounds"]
    assert job.rows("SELECT complete, lost_events, traced_fraction < 1 FROM run") == [[1, 0, 1]]
    assert job.rows("SELECT messages FROM pairs ORDER BY src") == [[9 * rounds], [8 * rounds]]
    assert job.value("SELECT sum(calls) FROM windows") == job.value("SELECT count(*) FROM calls")
    for rank in job.query("SELECT * FROM ranks"):
        where = f"WHERE rank = {rank['rank']}"
        assert rank["traced_s"] == pytest.approx(job.value(
            f"SELECT total(max(min(to_s, {rank['end_s']}) - max(from_s, {rank['start_s']}), 0))"
            f" FROM windows {where}"), abs=1e-5)
        local_calls = 1
        assert rank["traced_fraction"] == pytest.approx(
            (job.value(f"SELECT count(*) FROM calls {where}") + local_calls)
            / job.value(f"SELECT sum(calls) FROM mpi_calls {where}"))


def test_time_in_mpi_is_right_within_the_sampling_error(job):
    worker, waiter = own_figures(job)
    if job.value("SELECT count(mpi_s) FROM ranks") < 2:
        pytest.skip("the sampler cannot measure time off the CPU here")
    # Five standard deviations of a share near a half.
    samples = job.value("SELECT min(samples) FROM ranks")
    error_s = 5 * 0.5 * worker["wall_s"] / samples ** 0.5
    assert job.value("SELECT mpi_s FROM ranks WHERE rank = 0") == pytest.approx(
        worker["wall_s"] - worker["work_s"], abs=error_s)
    assert job.value("SELECT time_s FROM mpi_calls WHERE function = 'MPI_Recv'") == pytest.approx(
        waiter["recv_s"], abs=error_s)


def test_what_rests_on_events_says_so(job):
    for table, is_partial in [("messages", True), ("calls", True), ("pairs", False)]:
        remarks = ptsample("query", job.folder, f"SELECT count(*) FROM {table}").stderr
        assert (f"table {table} holds only the tracing windows" in remarks) == is_partial
    text = job.report("timeline")
    assert len(re.findall(r"^  traced +[#+][#+~]*~[#+~ ]* [0-9.]+%$", text, re.MULTILINE)) == 2
    assert re.search(r"Tracing windows hold [0-9.]+% of the job's calls", text)
    assert "messages in the windows" in text
    bins = json.loads(job.report("timeline", "--format", "json"))
    assert sum(each["estimated_messages"] for each in bins) == pytest.approx(
        2 * job.value("SELECT sum(messages) FROM pairs"), rel=0.03)


def test_windows_overlap_between_nodes(cluster, tmp_path):
    program = build("numbered_messages.c", tmp_path, mpi="openmpi")
    job = cluster.record(tmp_path / "out", *mpirun_on(["node1", "node2"]), program, 200, SECONDS,
                         0.004, flags=["--budget", "0.05"])
    assert shared_windows(job)
    assert_messages_match(job)
