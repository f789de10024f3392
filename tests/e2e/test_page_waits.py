"""The page's view of waiting, against query."""

import pytest
from pytest import approx

from browser import altered_page


@pytest.mark.parametrize("ranks, where", [("", "1"), ("1", "rank = 1")])
def test_the_kinds_are_those_of_query(browser, page_job, ranks, where):
    browser.open(page_job, view="waits", ranks=ranks)
    count = page_job.value(f"SELECT count(*) FROM ranks WHERE {where}")
    known = dict(page_job.rows(
        f"SELECT replace(kind, 'late-', 'late '), sum(seconds) / {count} FROM waits WHERE {where}"
        " GROUP BY 1"))
    shown = {row["kind"].split(" – ")[0].lower().replace("early ", "early-"): row["time"]
             for row in browser.table("kinds")}
    assert known and {kind: shown[kind] for kind in known} == approx(known)
    assert shown["transfer"] == approx(
        page_job.value(f"SELECT avg(transfer_s) FROM rank_waits WHERE {where}"))
    assert browser.values("#waited") == [approx(sum(known.values()))]


def test_root_causes_are_summed_over_ranks(browser, page_crowd):
    browser.open(page_crowd, view="waits")
    shown = browser.table("root-causes")
    known = page_crowd.rows(
        "SELECT function, sum(seconds), max(seconds), rank FROM root_causes"
        f" GROUP BY function, cause, culprit ORDER BY 2 DESC LIMIT {len(shown)}")
    assert [row["seconds"] for row in shown] == approx([row[1] for row in known])
    assert known[0][0] in shown[0]["function"] and shown[0]["rank"] == known[0][3]
    assert "mean of up to 2 neighbouring ranks" in browser.text("main")


def test_the_longest_wait_leads_to_its_moment(browser, page_job):
    browser.open(page_job, view="waits")
    [[start, end]] = page_job.rows(
        "SELECT worst_from_s, worst_to_s FROM (SELECT *, max(seconds), sum(seconds) AS total"
        " FROM root_causes GROUP BY function, cause, culprit) ORDER BY total DESC LIMIT 1")
    browser.click("#root-causes [data-key=worst] a")
    assert float(browser.state()["from"]) < start < end < float(browser.state()["to"])


def test_the_replays_are_those_of_query(browser, page_job):
    browser.open(page_job, view="waits")
    shown = {row["scenario"]: row["seconds"] for row in browser.table("replays")}
    known = dict(page_job.rows("SELECT scenario, seconds FROM replays"))
    assert [shown["As recorded"], shown["On an ideal network"]] == approx(
        [known["recorded"], known["ideal-network"]])


def test_the_keys_lead_from_a_column_to_its_rank(browser, page_job, tmp_path):
    page_job.report("waits", "--format", "html", "-o", tmp_path / "page.html")
    browser.open(tmp_path / "page.html")
    browser.park_pointer()
    browser.press("#waiters", "End")
    assert browser.text(".tooltip b") == "Rank 1"
    browser.press("#waiters", "Enter")
    assert browser.state() == {"view": "flame", "ranks": "1"}


@pytest.mark.parametrize("change, sentences", [
    ("UPDATE examined SET reason = 'windows'; UPDATE rank_waits SET examined_fraction = 0.25;"
     " UPDATE supersteps SET scaled = 1",
     {"waits": "from 25% of", "critical-path": "from 25% of", "imbalance": "from 25% of",
      "supersteps": "sums are estimates"}),
    ("UPDATE run SET trace = 'off'; DELETE FROM rank_waits; DELETE FROM critical_parts;"
     " DELETE FROM supersteps",
     dict.fromkeys(["waits", "critical-path", "supersteps"], "again without --trace off"))],
    ids=["scaled", "untraced"])
def test_the_views_say_what_their_figures_rest_on(browser, page_job, tmp_path, change, sentences):
    page = altered_page(page_job, tmp_path, change)
    for view, sentence in sentences.items():
        browser.open(page, view=view, measure="wait")
        assert sentence in browser.text("main .notice"), view


def test_many_small_causes_of_one_kind_are_told_as_one(browser, page_job, tmp_path):
    browser.open(altered_page(page_job, tmp_path, """DELETE FROM root_causes;
        INSERT INTO root_causes (rank, function, cause, culprit, seconds) VALUES
        (0, 'main', 'compute', '', 4), (0, '[preempted]', 'preempted', 'a', 3),
        (0, '[preempted]', 'preempted', 'b', 3)"""), view="waits")
    assert "60% of all waiting was for ranks that were without a CPU" in browser.text("#waited")
