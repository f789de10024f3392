"""report.html as a file, and what all its views share. Every view in the menu is visited here."""

import shutil

import pytest
from pytest import approx

from browser import altered_page
from harness import ROOT, WORKLOADS, Finished, Recording, build, mpirun, ptsample

LONG_NAME = b"a_name_that_is_long_enough_to_make_room_for_another"
HOSTILE = "</script><img src=x onerror=alert(1)>\"'\x1b\u202e".ljust(len(LONG_NAME) - 2, "&")
SHOWN = HOSTILE.replace("\x1b", "\\u001b").replace("\u202e", "\\u202e")


def page_of(job, path, *words):
    job.report(*words, "--format", "html", "-o", path)
    return path


def check_text(text):
    assert not any(word in text for word in ["NaN", "undefined", "Infinity", "[object"]), text


def check_every_view(browser):
    """Gives the text of each, by its id."""
    views = browser.tour()
    assert len(views) > 1
    for seen in views:
        assert seen["id"] == f"view-{seen['view']}" and seen["how"] and seen["markup"] is None
        check_text(seen["text"])
    return {seen["view"]: seen["text"] for seen in views}


def test_the_summary_points_to_a_page_whose_views_all_work(browser, page_job):
    assert f"{page_job.folder}/report.html" in page_job.result.stderr.splitlines()[-1]
    browser.open(page_job)
    for _ in browser.visit_every_view():
        check_text(browser.text("body > .content"))
    browser.open(page_job, ranks="x", to="-1", zoom="?", view="__proto__")
    assert browser.attributes("main", "data-view") == ["summary"]


def test_the_policy_forbids_any_network(browser, page_job):
    browser.open(page_job)
    [policy] = browser.attributes("meta[http-equiv=Content-Security-Policy]", "content")
    sources = {word for rule in policy.split(";") for word in rule.split()[1:]}
    assert policy.startswith("default-src 'none';")
    assert {word for word in sources if "sha256" not in word} == {"'none'", "data:", "'script'"}


def test_the_url_holds_the_state_and_history_walks_it(browser, page_job):
    browser.open(page_job, view="flat")
    browser.fill("#ranks", "1")
    browser.press("#ranks", "Enter")
    browser.drag("#strip", [0.25, 0.3], [0.75, 0.3])
    narrowed, state = browser.table("functions"), browser.state()
    [[start, end]] = page_job.rows("SELECT min(start_s), max(end_s) FROM ranks")
    assert state["ranks"] == "1"
    assert (float(state["to"]) - start) / (end - start) == approx(0.75, abs=0.01)
    browser.press("#view-mpi", "Enter")
    assert browser.state() == {**state, "view": "mpi"}
    assert browser.evaluate("document.activeElement.id") == "view-mpi"
    browser.press("#skip", "Enter")
    assert browser.evaluate("document.activeElement.localName") == "main"
    browser.back()
    browser.back()
    assert browser.state() == {"view": "flat", "ranks": "1"}
    assert browser.table("functions") != narrowed
    browser.forward()
    browser.reload()
    assert browser.table("functions") == narrowed
    browser.press("#strip", "Escape")
    assert "from" not in browser.state()


def test_colours_follow_the_system_and_the_button(browser, page_job):
    background = "getComputedStyle(document.body).backgroundColor"
    browser.open(page_job)
    light = browser.evaluate(background)
    browser.scheme("dark")
    assert browser.evaluate(background) != light
    browser.click("#theme")
    assert browser.evaluate(background) == light
    browser.scheme("light")


def test_hostile_names_stay_text(browser, tmp_path):
    folder = tmp_path / HOSTILE
    folder.mkdir(parents=True)
    program = build(shutil.copy(WORKLOADS / "odd_names.c", folder), tmp_path, "-O0", mpi="openmpi")
    program.write_bytes(program.read_bytes().replace(LONG_NAME, HOSTILE.encode()))
    job = Recording(folder / "out", *mpirun(1), program, HOSTILE, flags=["--rate", "999"])
    browser.open(job)
    assert "</script><img src=x onerror=alert(1)>" in browser.text(".command")
    seen = check_every_view(browser)
    assert not {"\x1b", "\u202e"} & {*"".join(seen.values())}
    for view in ["summary", "flame", "flat", "mpi"]:
        assert all(name in seen[view] for name in [SHOWN, "__proto__", "constructor"]), view
    assert f"{SHOWN}/odd_names.c" in seen["source"] and "onerror=alert(2)>" in seen["source"]
    browser.open(job, view="callgraph", function=HOSTILE)
    assert browser.text("#function") == SHOWN and browser.table("callers")[0]["function"] == "main"


@pytest.mark.parametrize("fixture", ["format-1", "format-2"])
def test_old_recordings_get_a_page(browser, tmp_path, fixture):
    job = Finished(shutil.copytree(ROOT / "tests" / "fixtures" / fixture, tmp_path / "copy"))
    browser.open(page_of(job, tmp_path / "old.html"))
    assert browser.values("#share-compute") == [
        approx(job.value("SELECT sum(compute_s) / sum(wall_s) FROM ranks"))]
    check_every_view(browser)


@pytest.mark.parametrize("script", ["", "for ((i = 0; i < 40000; i++)); do :; done"])
def test_a_job_without_mpi_says_so(browser, tmp_path, script):
    job = Recording(tmp_path / "out", "bash", "-c", script)
    browser.open(job, view="mpi")
    assert "no MPI call" in browser.text("main")
    check_every_view(browser)


def test_a_job_without_tracing_shows_no_waiting(browser, tmp_path):
    program = build("report_halo.c", tmp_path, mpi="openmpi")
    browser.open(Recording(tmp_path / "out", *mpirun(2), program, flags=["--trace", "off"]),
                 view="mpi")
    assert "--trace off" in browser.text("main") and "waiting" not in browser.table("sites")[0]
    check_every_view(browser)


@pytest.mark.parametrize("kept", [0.02, 0.8])
def test_merge_renews_the_page_of_a_torn_recording(browser, page_job, tmp_path, kept):
    job = Finished(shutil.copytree(page_job.folder, tmp_path / "copy"))
    [log] = job.folder.glob("node-*")
    log.write_bytes(log.read_bytes()[:int(log.stat().st_size * kept)])
    job.read("merge")
    browser.open(job)
    assert "incomplete" in browser.text("header")
    check_every_view(browser)


def test_a_page_that_cannot_be_written_is_only_a_warning(tmp_path):
    job = Recording(tmp_path / "out", "sh", "-c", f"mkdir {tmp_path}/out/report.html; exit 7",
                    status=7)
    merged = ptsample("merge", job.folder)
    assert merged.returncode == 0 and not list(job.folder.glob("*.part"))
    assert all("warning: no new report.html" in run.stderr for run in [job.result, merged])


def test_a_crowd_is_banded_and_the_command_gives_a_part_in_full(browser, page_crowd, tmp_path):
    browser.open(page_crowd)
    check_every_view(browser)
    browser.open(page_crowd, view="flat", ranks="10-14,9999")
    assert "bands of up to 2" in browser.text(".detail")
    words = browser.text(".detail code").split()
    assert words[0] == "ptsample" and ptsample(*words[1:], "flat", cwd=tmp_path).returncode == 0
    browser.open(tmp_path / "part.html")
    assert "5 of 600 ranks" in browser.text("header") and not browser.text(".detail")
    assert sum(row["self"] for row in browser.table("functions")) == approx(
        page_crowd.value("SELECT total(self_s) / 5 FROM functions WHERE rank BETWEEN 10 AND 14"))


def test_a_rank_that_stands_out_keeps_a_band_of_its_own(browser, page_crowd, tmp_path):
    page = altered_page(page_crowd, tmp_path,
                        "UPDATE ranks SET mpi_s = wall_s, compute_s = 0 WHERE rank = 301")
    browser.open(page, view="flat", ranks=301)
    assert "Rank 301:" in browser.text("main") and not browser.text(".detail")
