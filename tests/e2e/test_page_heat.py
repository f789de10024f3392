"""The page's heat maps show what query gives."""

import pytest
from pytest import approx


def statistics(browser, job, **state):
    browser.open(job, view="heat", **state)
    return {row["line"]: row for row in browser.table("statistics")}


@pytest.mark.parametrize("metric, rows", [
    ("self", "SELECT function, sum(self_s) AS x FROM functions GROUP BY function, rank"),
    ("calls", "SELECT function, calls AS x FROM mpi_calls"),
    ("bytes", "SELECT function, bytes AS x FROM mpi_calls"),
    ("counted:task-clock", "SELECT function, value AS x FROM counters WHERE event = 'task-clock'"),
])
def test_ranks_collapse_to_each_functions_statistics(browser, page_nodes, metric, rows):
    shown = statistics(browser, page_nodes, metric=metric, collapse="ranks")
    known = {name: figures for name, *figures in page_nodes.rows(
        f"SELECT function, sum(x) / 2.0, max(x) FROM ({rows}) GROUP BY function")}
    assert shown
    for name, row in shown.items():
        assert [row["mean"], row["max"]] == approx(known[name], rel=1e-4), name


def test_time_collapses_to_each_ranks_mean(browser, page_nodes):
    length = page_nodes.value("SELECT max(end_s) - min(start_s) FROM ranks")
    shown = statistics(browser, page_nodes, by="time", metric="mpi", collapse="lines", ranks=0)
    assert list(shown) == ["0"]
    # The columns at the rank's two ends are only partly its own.
    [[wall, mpi]] = page_nodes.rows("SELECT wall_s, mpi_s FROM ranks WHERE rank = 0")
    assert mpi / length - 0.03 <= shown["0"]["mean"] <= mpi / wall + 0.03
    shown = statistics(browser, page_nodes, by="time", metric="formula:cpu_s", collapse="lines")
    assert shown["0"]["max"] > 0


def test_a_cell_tells_its_figure_and_leads_to_its_function(browser, page_nodes):
    browser.open(page_nodes, view="heat", metric="calls", find="MPI_Send")
    calls = page_nodes.value("SELECT calls FROM mpi_calls WHERE rank = 1 AND function = 'MPI_Send'")
    assert browser.tip("#map", "ArrowRight") == ("MPI_Send", {"Rank": "1", "Calls": str(calls)})
    browser.press("#map", "Enter")
    assert browser.state() == {"view": "callgraph", "function": "MPI_Send", "ranks": "1"}


def test_bands_keep_the_mean_and_choose_their_ranks(browser, page_crowd):
    name, row = next(iter(statistics(browser, page_crowd, collapse="ranks").items()))
    assert row["mean"] == approx(page_crowd.value(
        f"SELECT sum(self_s) / 600 FROM functions WHERE function = '{name}'"))
    assert "bands of up to 2" in browser.text(".detail")
    browser.tip("#histogram", "End", "Enter")
    assert browser.table("statistics")[0]["min"] > row["mean"]
    browser.open(page_crowd, view="heat", by="time")
    browser.tip("#map", "ArrowDown", "Shift+ArrowDown", "Shift+ArrowRight", "Enter")
    assert browser.state()["ranks"] == "2-5" and "from" in browser.state()
