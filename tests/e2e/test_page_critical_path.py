"""The page's critical path, against query and the view of the same name."""

import json

from pytest import approx


def test_the_profile_is_that_of_the_report(browser, page_job, tmp_path):
    page_job.report("critical-path", "--format", "html", "-o", tmp_path / "page.html")
    browser.open(tmp_path / "page.html")
    assert browser.values("#path-length") == [
        approx(page_job.value("SELECT sum(seconds) FROM critical_path"))]
    shown = browser.table("path-profile")
    known = [row for row in json.loads(page_job.report("critical-path", "--format", "json"))
             if row["section"] == "function"]
    assert [row["seconds"] for row in shown] == approx([row["seconds"] for row in known[:15]])
    first = next(row for row in known if row["mean_s"])
    [row] = [row for row in shown if row["function"] == first["function"]]
    assert [row["mean"], row["excess"], row["rank"]] == approx(
        [first["mean_s"], first["seconds"] - first["mean_s"], first["rank"]])


def test_the_keys_walk_the_stays_and_lead_to_their_moment(browser, page_crowd):
    browser.open(page_crowd, view="critical-path")
    [[rank, start, end]] = page_crowd.rows(
        "SELECT rank, from_s, to_s FROM critical_segments ORDER BY segment LIMIT 1 OFFSET 1")
    browser.park_pointer()
    browser.press("#path", "Home")
    browser.press("#path", "ArrowRight")
    assert browser.text(".tooltip b").startswith(f"On rank {rank} for ")
    browser.press("#path", "Enter")
    assert float(browser.state()["from"]) < start < end < float(browser.state()["to"])
