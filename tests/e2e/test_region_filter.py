"""--region and MPI_Pcontrol narrow every report, on a program that times itself."""

import json
import re
from collections import namedtuple

import pytest
from pytest import approx

import mpi_jobs
import views
from exports import Otf2, export
from harness import Finished, ptsample

Own = namedtuple("Own", "solve_s reduce_s exchange_s paused_s")


class Region(Finished):
    """Reads a recording with --region."""

    def __init__(self, job, name):
        super().__init__(job.folder)
        self.name = name

    def read(self, command, *words):
        return super().read(command, *words, "--region", self.name)


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return mpi_jobs.record(tmp_path_factory.mktemp("regions"), "two_regions.c", 2, "openmpi",
                           flags=["--trace", "all", "--rate", "999"])


def own_times(job):
    return [Own(*map(float, line.split()[1:])) for line in sorted(job.result.stdout.splitlines())]


def test_calls_bytes_and_pairs_are_exactly_the_regions(job):
    solve, exchange = Region(job, "solve"), Region(job, "exchange")
    sql = "SELECT rank, function, calls FROM mpi_calls WHERE bytes > 0 ORDER BY rank"
    assert solve.rows(sql) == [[rank, "MPI_Allreduce", 10] for rank in (0, 1)]
    assert exchange.rows(sql) == [[rank, "MPI_Sendrecv", 30] for rank in (0, 1)]
    assert mpi_jobs.pairs(solve) == []
    assert mpi_jobs.pairs(exchange) == [[0, 1, 30, 30720], [1, 0, 30, 30720]]
    assert mpi_jobs.matched_messages(exchange) == mpi_jobs.pairs(exchange)


def test_every_view_names_the_region_and_has_nothing_of_the_other(job):
    shown = views.read_all(Region(job, "solve"))
    for view, text in shown.items():
        assert 'region "solve"' in text, view
        # These name causes that lie outside the region, or have figures that are logged seldom.
        if view not in ("waits", "critical-path", "nodes"):
            assert "MPI_Sendrecv" not in text, view
    assert "relax" in shown["flat"] and "MPI_Allreduce" in shown["waits"]


def test_other_regions_visits_are_left_out(job):
    exchange = Region(job, "exchange")
    assert exchange.rows("SELECT name, count(*) FROM visits WHERE NOT continued GROUP BY 1") == [
        ["exchange", 20]]
    assert exchange.rows("SELECT region, calls FROM regions") == [["exchange", 10]] * 2
    text = exchange.report("timeline")
    assert re.findall(r"^  [A-L] [a-l]  (?!MPI_)(.*)", text, re.MULTILINE) == ["exchange"]
    assert {row.replace(" ", "").strip("A")
            for row in re.findall(r"^  regions(.*)", text, re.MULTILINE)} == {""}


def test_a_short_region_keeps_its_counters(job):
    exchange = Region(job, "exchange")
    assert exchange.rows("SELECT count, sum FROM user_counters") == [[10, 30720]] * 2
    assert "between the region's visits" in " ".join(exchange.report("regions").split())


def test_a_visits_duration_leaves_its_pause_out(job):
    rows = Region(job, "rest").rows(
        "SELECT min_s, total_s FROM durations JOIN regions USING (rank) WHERE name = 'rest'")
    assert len(rows) == 2 and all(least <= total for least, total in rows)


@pytest.mark.statistical
def test_times_and_waits_agree_with_the_programs_own_clock(job):
    solve, own = Region(job, "solve"), own_times(job)
    assert solve.rows("SELECT wall_s, mpi_s FROM ranks ORDER BY rank") == [
        approx([times.solve_s, times.reduce_s], rel=0.05, abs=0.02) for times in own]
    assert Region(job, "exchange").value("SELECT wall_s FROM ranks WHERE rank = 0") == approx(
        own[0].exchange_s, rel=0.05, abs=0.02)
    assert solve.value("SELECT total(self_s) FROM functions WHERE function = 'pack'") < 0.01
    assert solve.value("SELECT total(seconds) FROM waits WHERE rank = 1") > own[1].reduce_s / 2
    assert solve.rows("SELECT rank, function FROM root_causes WHERE cause = 'compute'"
                      " ORDER BY seconds DESC LIMIT 1") == [[0, "relax"]]


def test_exports_hold_only_the_region(job, tmp_path):
    exchange = Region(job, "exchange")
    trace = json.loads(export(exchange, "perfetto", tmp_path / "trace.json").read_text())
    names = [event.get("name") for event in trace["traceEvents"]]
    assert "MPI_Sendrecv" in names and "MPI_Allreduce" not in names
    assert "exchange" in names and "solve" not in names
    assert "MPI_Sendrecv" not in Region(job, "solve").read("export", "--format", "folded")
    archive = Otf2(export(exchange, "otf2", tmp_path / "otf2"))
    assert sum(map(len, archive.sent.values())) == 60


def test_the_page_names_the_region_in_every_view(browser, job, tmp_path):
    Region(job, "solve").report("--format", "html", "-o", tmp_path / "page.html")
    browser.open(tmp_path / "page.html")
    for view in browser.visit_every_view():
        assert 'only region "solve"' in browser.texts("header li"), view
    assert browser.evaluate(
        'import("page/timeline/visits.js").then(({ visits }) => visits.rank.length)') == 20


def test_predict_and_diff_take_a_region(job):
    solve = Region(job, "solve")
    assert solve.read("predict").startswith('Region "solve"')
    difference = solve.read("diff", job.folder, "--limit", "0")
    assert difference.startswith('Region "solve"') and "MPI_Sendrecv" not in difference


def test_a_rank_that_never_enters_is_left_out(job):
    output = Region(job, "output")
    assert output.rows("SELECT rank FROM ranks") == [[0]]
    for view in views.names():
        assert 'Rank 1 has no visit of "output"' in " ".join(output.report(view).split()), view


@pytest.mark.parametrize("words, message", [
    (["--region", "slove"], 'choose among "solve", "exchange", "rest", "output"'),
    (["--region", "output", "--r", "1"], 'rank 1 has no visit of "output"'),
    (["--region", "output", "--to", "0.001"], "widen --from and --to"),
])
def test_a_wrong_choice_gets_one_line(job, words, message):
    result = ptsample("report", job.folder, *words)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
