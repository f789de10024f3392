"""A generated recording of 2,000 ranks, large enough that a few ranks align each node's clock."""

import os

import pytest

from generated import Generated
from harness import PTSAMPLE, run

# generate_times.c lets the ranks leave a collective within this of each other.
EXIT_SPREAD_S = 6e-6


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return Generated(tmp_path_factory.mktemp("many") / "out", 2000, 1_400_000)


def test_the_merge_finds_the_known_totals(job):
    assert job.query("""SELECT count(*) AS ranks, count(DISTINCT host) AS nodes,
        (SELECT sum(calls) FROM mpi_calls) AS calls, (SELECT sum(messages) FROM pairs) AS messages,
        (SELECT sum(bytes) FROM pairs) AS message_bytes, sum(samples) AS samples
        FROM ranks""") == [job.totals]
    assert job.rows("SELECT text FROM notes") == []


def test_the_summary_is_one_screen(job):
    lines = job.report().splitlines()
    assert "2,000 ranks on 32 nodes" in lines[1].replace("2000", "2,000")
    assert len(lines) <= 30 and max(map(len, lines)) <= 100


def test_the_clocks_agree_within_their_bound(job):
    assert sum(log.stat().st_size for log in job.folder.glob("node-*")) > 8 << 20
    [[method, bound]] = job.rows("SELECT clock_method, clock_error_s FROM run")
    spread = job.value("""SELECT max(first) - min(first) FROM (SELECT min(end_s) AS first
        FROM calls WHERE function = 'MPI_Allreduce' GROUP BY rank)""")
    assert method == "messages"
    assert spread - EXIT_SPREAD_S <= bound < 500e-6  # Wall clocks alone are 4 ms apart.


def test_a_ranks_timeline_has_its_messages_in_both_directions(job):
    sent = job.value("SELECT sum(messages) FROM pairs WHERE 700 IN (src, dst)")
    text = job.report("timeline", "--rank", "700")
    assert f"\n{sent:,} messages, " in text and "No receive is known" not in text


def test_the_tables_do_not_depend_on_the_cores(tmp_path):
    """With ranks and nodes enough for every step that can use several."""
    cores = os.sched_getaffinity(0)
    if len(cores) < 2:
        pytest.skip("needs two cores")
    job = Generated(tmp_path / "out", 96, 40_000, ranks_per_node=32)
    job.read("merge")
    tables = job.take_tables()
    assert tables["stacks"] and tables["root_causes"]
    assert run("taskset", "-c", min(cores), PTSAMPLE, "merge", job.folder).returncode == 0
    assert job.take_tables() == tables
