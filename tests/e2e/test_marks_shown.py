"""Regions and user counters in the views, the timelines, the page and the exports."""

import json
import re

import pytest
from pytest import approx

from exports import export
from harness import BUILD, Recording, build, mpirun, require, run

INNER = "=<img src=x onerror=alert(1)>\x1b[2J"
SHOWN, ON_PAGE = (INNER.replace("\x1b", escape) for escape in ("\\x1b", "\\u001b"))


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marks")
    program = build("steer/shown_marks.c", folder, f"-I{BUILD}/include", mpi="openmpi")
    return Recording(folder / "out", *mpirun(2), program, INNER)


def whole_visits(job, name, rank=0):
    """Start and end, with the pieces joined."""
    visits = []
    for start, end, continued in job.rows(f"""SELECT start_s, end_s, continued FROM visits
                                              WHERE rank = {rank} AND name = '{name}'"""):
        visits.append([visits.pop()[0] if continued else start, end])
    assert len(visits) == 3
    return visits


def test_the_view_has_the_tables_figures(job):
    rows = json.loads(job.report("regions", "--format", "json", "--metric", "x=calls / 2"))
    assert [(row["region"], row["calls"], row["x"]) for row in rows] == [
        ("step", 6, 3), (INNER, 6, 3)]
    assert sum(bucket["calls"] for bucket in rows[0]["durations"]) == 6
    assert rows[0]["time_s"] == approx(job.value(
        "SELECT sum(total_s) FROM regions WHERE region = 'step'"))
    text = job.report("regions")
    assert re.search(r"residual +6 +1.75 +0.29166+7 +0.125 +0.5\n", text)
    assert text.replace("\n", "").isprintable()


def test_a_user_counter_serves_a_metric(job):
    rows = json.loads(job.report("ranks", "--format", "json", "--metric", "x=8 * residual"))
    assert [row["x"] for row in rows] == [7, 7]


def test_the_text_timeline_shows_the_innermost_region(job):
    outer, inner = whole_visits(job, "step")[1], whole_visits(job, INNER)[1]
    text = job.report("timeline", "--rank", 0, "--from", inner[0], "--to", outer[1])
    [row] = re.findall(r"^  regions +(\S+)$", text, re.MULTILINE)
    assert re.fullmatch("A+[ab]?B+", row)
    assert row.count("A") == approx(len(row) * (inner[1] - inner[0]) / (outer[1] - inner[0]), abs=1)
    assert f"  A a  {SHOWN}\n  B b  step\n" in text


def test_the_page_draws_each_visit_and_leads_to_its_totals(browser, job):
    start, end = whole_visits(job, INNER)[1]
    browser.open(job, view="timeline", ranks=0, **{"from": start, "to": end})
    drawn = browser.evaluate("""import("page/timeline/visits.js").then(({ visits }) =>
        Array.from(visits.rank, (owner, i) => [owner, visits.from[i], visits.to[i]]))""")
    assert len(drawn) == 12
    for lane, name in enumerate(["step", INNER]):
        assert [times for owner, *times in drawn if owner == lane] == [
            approx(visit, abs=1e-8) for visit in whole_visits(job, name)]
    height = browser.evaluate("timeline.clientHeight")
    second_lane = [0.5, (height - 26 - (height - 32) / 12 - 8) / height]
    browser.hover("#timeline", second_lane)
    assert browser.text(".tooltip b") == f"Region {ON_PAGE} on rank 0"
    browser.drag("#timeline", second_lane, second_lane)
    assert browser.state()["view"] == "regions"
    assert f"Durations of {ON_PAGE}" in browser.texts("main h2")


def test_the_page_has_the_totals(browser, job):
    browser.open(job, view="regions")
    assert browser.values("#marks td[data-key=time]") == approx([seconds for [seconds] in job.rows(
        "SELECT avg(total_s) FROM regions GROUP BY region ORDER BY 1 DESC")])
    assert browser.values("#marks td[data-key=calls]") == [6, 6]
    assert browser.values("#counters td[data-key=total]") == [1.75]


def test_the_exports_have_visits_and_counters(job, tmp_path):
    events = json.loads(job.read("export", "--format", "perfetto", "--rank", 0))["traceEvents"]
    slices = [[event["ts"] / 1e6, event["dur"] / 1e6] for event in events if event["name"] == INNER]
    assert slices == [approx(row, abs=1e-8) for row in job.rows(
        f"SELECT start_s, end_s - start_s FROM visits WHERE rank = 0 AND name = '{INNER}'")]
    assert [event["args"] for event in events if event["name"] == "user.residual"][-1] == {
        "value": 0.125}
    listing = run(require("otf2-print"), "-Werror",
                  export(job, "otf2", tmp_path / "trace") / "traces.otf2")
    assert listing.returncode == 0 and re.search(r'"user.residual".*0\.125', listing.stdout)
