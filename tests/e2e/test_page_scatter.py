"""The page's scatter has every rank, with what query gives."""

import pytest
from pytest import approx

HEAVIEST = "SELECT function FROM functions GROUP BY 1 ORDER BY sum(self_s) DESC LIMIT 1"


def check(browser, job, figure, rows):
    browser.open(job, view="scatter", y=figure)
    known, shown = dict(job.rows(rows)), browser.table("points")
    assert browser.values("#plotted") == [job.value("SELECT count(*) FROM ranks")]
    assert [row["y"] for row in shown] == approx(
        [known.get(row["rank"], 0) for row in shown], rel=1e-4)


@pytest.mark.parametrize("figure, rows", [
    ("mpi", "mpi_s FROM ranks"),
    ("waits:late-sender", "seconds FROM waits WHERE kind = 'late-sender'"),
    ("kernel:minor_faults", "minor_faults FROM rank_kernel"),
    ("totals:rank.resident", "value FROM rank_totals WHERE metric = 'rank.resident'"),
])
def test_each_rank_of_a_crowd_has_its_own_figure(browser, page_crowd, figure, rows):
    check(browser, page_crowd, figure, f"SELECT rank, {rows}")


def test_functions_and_metrics(browser, page_crowd, page_nodes):
    for job in [page_crowd, page_nodes]:
        check(browser, job, f"function:{job.value(HEAVIEST)}",
              f"SELECT rank, sum(self_s) FROM functions WHERE function = ({HEAVIEST}) GROUP BY 1")
    check(browser, page_nodes, "formula:cpu_s",
          "SELECT rank, value FROM rank_metrics WHERE metric = 'cpu_s'")


def test_an_outlier_comes_first_and_can_be_chosen(browser, page_odd_crowd):
    browser.open(page_odd_crowd, view="scatter", y="kernel:migrations", to=0.21)
    assert [row["rank"] for row in browser.table("points") if row["distance"] > 1] == [301]
    assert "whole run" in browser.text(".whole-run")
    assert browser.tip("#scatter", "ArrowDown")[1] == {"Rank": "301", "Migrations": "900"}
    browser.drag("#scatter", [0.3, 0.01], [0.7, 0.3])
    assert browser.state()["ranks"] == "301"
