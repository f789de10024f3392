"""The page's summary and profile views show what query gives."""

import json
from collections import Counter

import pytest
from pytest import approx

from browser import altered_page

RANKS = pytest.mark.parametrize("ranks, count", [("0,1", 2), ("1", 1)])


def by_function(browser, table, column):
    """Several objects may have a function of one name."""
    sums = Counter()
    for row in browser.table(table):
        sums[row["function"]] += row[column]
    return dict(+sums)


def test_the_summary_splits_the_time_as_the_tables_do(browser, page_job):
    browser.open(page_job)
    [[compute, mpi, off, waiting]] = page_job.rows(
        "SELECT sum(compute_s) / sum(wall_s), sum(mpi_s) / sum(wall_s),"
        " sum(off_cpu_s) / sum(wall_s), (SELECT total(seconds) FROM waits) / sum(wall_s)"
        " FROM ranks")
    assert browser.values(".shares > div") == approx([compute, mpi - waiting, waiting, off])
    assert browser.values("#efficiency tr") == approx(
        [share for share in page_job.rows("SELECT * FROM efficiencies")[0] if share is not None])
    assert browser.texts(".evidence") == [
        text for [text] in page_job.rows("SELECT evidence FROM findings")]


def test_a_finding_leads_to_its_function_and_its_moment(browser, page_job, tmp_path):
    browser.open(altered_page(page_job, tmp_path, """DELETE FROM findings;
        INSERT INTO findings (kind, rank, culprit, seconds)
        VALUES ('memory-bound', 0, 'main', 0.25)"""))
    assert browser.text("#verdict").startswith("Slow memory access costs about 250 ms")
    browser.click(".finding a")
    assert browser.text("#function") == "main"
    browser.back()
    browser.click("text=Worst moment")
    length = page_job.value("SELECT max(end_s) - min(start_s) FROM ranks")
    state = browser.state()
    assert float(state["to"]) - float(state["from"]) == approx(length / 10, rel=0.05)


@RANKS
def test_functions(browser, page_job, ranks, count):
    browser.open(page_job, view="flat", ranks=ranks)
    for column in ["self", "total"]:
        assert by_function(browser, "functions", column) == approx(dict(page_job.rows(
            f"SELECT function, sum({column}_s) / {count} FROM functions"
            f" WHERE rank IN ({ranks}) AND {column}_s GROUP BY function")))


def test_a_table_sorts_and_filters(browser, page_job):
    browser.open(page_job, view="flat")
    browser.click("#functions-function")
    names = [row["function"] for row in browser.table("functions")]
    assert names == sorted(names) and len(names) > 3
    browser.fill("#find", "mpi_")
    browser.reload()
    assert [row["function"] for row in browser.table("functions")] == [
        name for name in names if "mpi_" in name.lower()]


def test_a_stretch_of_time_narrows_the_profile(browser, page_job):
    [[start, end]] = page_job.rows("SELECT min(start_s), max(end_s) FROM ranks")
    step = -(-round((end - start) * 1e9) // 1024) / 1e9  # A bin, so that the edges are exact.
    start, end = start + 200 * step, start + 700 * step
    browser.open(page_job, view="flat", ranks=1, **{"from": start, "to": end})
    assert sum(row["self"] for row in browser.table("functions")) == approx(page_job.value(
        f"SELECT total(weight_s) FROM samples WHERE rank = 1 AND time_s BETWEEN {start} AND {end}"),
        rel=1e-4)
    browser.click("#view-mpi")
    [summary] = json.loads(page_job.report("--rank", 1, "--from", start, "--to", end,
                                           "--format", "json"))
    assert sum(row["time"] for row in browser.table("sites")) == approx(
        summary["mpi_pct"] / 100 * (end - start), abs=0.02)  # A sample may lie across an edge.


@RANKS
def test_callers_and_callees(browser, page_job, ranks, count):
    browser.open(page_job, view="callgraph", function="main", ranks=ranks)
    for table, shown, given in [("callers", "caller", "callee"), ("callees", "callee", "caller")]:
        assert by_function(browser, table, "time") == approx(dict(page_job.rows(
            f"SELECT {shown}, sum(total_s) / {count} FROM arcs"
            f" WHERE {given} = 'main' AND rank IN ({ranks}) GROUP BY 1")))
    callee = browser.table("callees")[0]["function"]
    browser.click("#callees td a")
    assert browser.text("#function") == callee


def test_the_flame_graph_searches_and_zooms(browser, page_job):
    [[name, seconds]] = page_job.rows("SELECT function, sum(total_s) / 2 FROM functions"
                                      " WHERE is_mpi GROUP BY 1 ORDER BY 2 DESC LIMIT 1")
    browser.open(page_job, view="flame")
    assert browser.values("#box-") == [approx(page_job.value("SELECT sum(self_s) / 2 FROM stacks"))]
    browser.fill("#find", name)
    assert sum(browser.values(".match")) == approx(seconds, rel=0.02)
    browser.hover(".match", [0.5, 0.5])
    assert name in browser.text(".tooltip")
    browser.press(".match", "Enter")
    assert browser.texts(".box:not(.above)") == [name] and "main" in browser.texts(".above")


@RANKS
def test_mpi_sites_and_their_waits(browser, page_job, ranks, count):
    browser.open(page_job, view="mpi", ranks=ranks)
    expected = page_job.rows(
        f"SELECT sum(time_s) / {count}, sum(calls), sum(bytes), (SELECT total(seconds) / {count}"
        f"  FROM wait_sites w WHERE (w.function, w.site) = (s.function, s.site)"
        f"  AND rank IN ({ranks}) AND kind != 'unknown')"
        f" FROM mpi_sites s WHERE rank IN ({ranks})"
        " AND function NOT IN ('MPI_Init', 'MPI_Finalize') GROUP BY function, site")
    rows = browser.table("sites")
    assert [row["time"] for row in rows] == sorted((row["time"] for row in rows), reverse=True)
    for place, key in enumerate(["time", "calls", "bytes", "waiting"]):
        assert sorted(0 if row[key] == "n/a" else row[key] for row in rows) == approx(
            sorted(row[place] for row in expected))


def test_a_call_site_leads_to_its_annotated_line(browser, page_job):
    browser.open(page_job, view="mpi")
    browser.click("#sites a[href*='view=source']")
    state = browser.state()
    assert browser.text("#listing [aria-current] .code") == page_job.value(
        f"SELECT text FROM source WHERE file = '{state['file']}' AND line = {state['line']}")
    expected = page_job.rows(
        f"SELECT sum(self_s) / 2 FROM lines WHERE file = '{state['file']}' GROUP BY line")
    assert browser.values("#listing [data-value]") == approx([seconds for [seconds] in expected])
