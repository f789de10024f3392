"""The page's supersteps, against query and a program that knows its own bytes."""

import pytest
from pytest import approx

from harness import Recording, build, mpirun

# How many pixels have each rank's colour, in the upper and in the lower panel of bars.
BAND_AREAS = """[0, 1].map((panel) => {
  const bars = document.getElementById("bars"), height = Math.floor(0.43 * bars.height);
  const copy = new OffscreenCanvas(bars.width, height).getContext("2d");
  copy.drawImage(bars, 0, -panel * height);
  const { data } = copy.getImageData(0, 0, bars.width, height);
  return [...document.querySelectorAll("#bar-ranks .key")].map((key) => {
    const rgb = key.style.getPropertyValue("--colour").match(/[0-9]+/g).map(Number);
    return data.filter((_, at) => at % 4 === 0 && rgb.every((v, i) => data[at + i] === v)).length;
  });
})"""


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page_bsp")
    program = build("bsp_rounds.c", folder, mpi="openmpi")
    return Recording(folder / "out", *mpirun(2), program, 0, 0.001, 400_000,
                     flags=["--trace", "all"])


def test_the_table_has_the_figures_of_query_and_leads_to_the_source(browser, job):
    browser.open(job, view="supersteps")
    shown = [[row[key] for key in ["step", "repeats", "seconds", "w", "h"]]
             for row in browser.table("steps")]
    assert shown == [approx(row) for row in job.rows(
        "SELECT step, repeats, seconds, w_s, h_each_bytes FROM supersteps ORDER BY seconds DESC")]
    browser.click("#steps tr:has(#step-1) a[href*=source]")
    assert "MPI_Barrier" in browser.text("#listing [aria-current]")


def test_the_bands_show_that_rank_0_sends_four_times_what_it_gets(browser, job):
    browser.open(job, view="supersteps")
    assert browser.texts("#bar-ranks .key") == ["0", "1"]
    [out_0, out_1], [in_0, in_1] = browser.evaluate(BAND_AREAS)
    assert [out_0 / out_1, in_1 / in_0] == approx([4, 4], rel=0.3)


def test_the_keys_walk_the_bars_zoom_and_pick_a_step(browser, job):
    browser.open(job, view="supersteps")
    browser.park_pointer()
    browser.press("#bars", "Home")
    tip = browser.text(".tooltip")
    assert tip.startswith("Step 1: MPI_Barrier in exchange")
    assert "391 KiB, by rank 0In488 KiB; most, 391 KiB, by rank 1" in tip
    [[bar, start, end]] = job.rows("SELECT bar, from_s, to_s FROM superstep_bars WHERE bar <= 6"
                                   " ORDER BY to_s - from_s LIMIT 1")
    for key in ["ArrowRight"] * (bar - 1) + ["Enter"]:
        browser.press("#bars", key)
    assert float(browser.state()["to"]) == approx(end + 8 * (end - start), abs=(end - start) / 10)
    browser.press("#step-2", "Enter")
    assert browser.state()["step"] == "2"
    browser.press("#step-bytes_out", "End")
    size = job.value("SELECT bytes_out FROM superstep_ranks WHERE step = 2 AND rank = 1")
    assert browser.text(".tooltip") == f"Rank 1Bytes out{size} B"


def test_a_machine_file_gives_the_costs(browser, job, tmp_path):
    (tmp_path / "machine.ini").write_text("[bsp]\ng = 2 ns/B\nl = 5 us\n")
    job.report("supersteps", "--machine", tmp_path / "machine.ini", "--format", "html", "-o",
               tmp_path / "page.html")
    browser.open(tmp_path / "page.html")
    [row] = [row for row in browser.table("steps") if row["step"] == 1]
    assert row["cost"] == approx(row["w"] + row["repeats"] * (400_000 * 2e-9 + 5e-6))


def test_a_crowd_is_banded_and_the_chosen_ranks_keep_their_bands(browser, page_crowd):
    bands = [f"{first}–{last}" for first, last in page_crowd.rows(
        "SELECT DISTINCT first_rank, last_rank FROM superstep_bars ORDER BY 1")]
    browser.open(page_crowd, view="supersteps")
    assert browser.texts("#bar-ranks .key") == bands
    browser.open(page_crowd, view="supersteps", ranks="0,599")
    assert browser.texts("#bar-ranks .key") == [bands[0], bands[-1]]
