"""ptsample diff and ptsample scale, on real runs. test_compare.c has the hand-worked figures."""

import csv
import json
import shutil
from types import SimpleNamespace

import pytest
from harness import ROOT, Recording, build, mpirun, ptsample


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    program = build("amdahl.c", folder, mpi="mpich")
    mended = build("amdahl.c", folder, "-DMOVED", mpi="mpich", name="mended")

    def record(name, ranks, *words):
        return Recording(folder / name, *mpirun(ranks, "mpich"), *words, flags=("--rate", 1000))

    return SimpleNamespace(one=record("one", 1, program), two=record("two", 2, program),
                           mended=record("without", 2, mended, "no serial part"))


def rows_of(*words):
    result = ptsample(*words, "--format", "json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def wall(run):
    return run.value("SELECT max(wall_s) FROM ranks")


def alone_s(run):
    return float(run.result.stdout.split()[0])


def test_scale_works_from_the_run_times_and_names_the_serial_function(runs):
    rows = rows_of("scale", runs.two.folder, runs.one.folder, "--strong")
    speedup = wall(runs.one) / wall(runs.two)
    assert [row["ranks"] for row in rows if row["kind"] == "size"] == [1, 2]
    assert rows[1]["speedup"] == pytest.approx(speedup)
    assert rows[1]["serial_fraction"] == pytest.approx(2 / speedup - 1)
    worst = next(row for row in rows if row["kind"] == "function")
    assert (worst["function"], worst["within_error"]) == ("alone", 0)
    assert worst["lost_s"] == pytest.approx(alone_s(runs.two) - alone_s(runs.one) / 2, rel=0.5)


def test_scale_says_which_kind_it_took_unless_told(runs):
    assert "Taken as " in runs.one.read("scale", runs.two.folder)
    told = runs.one.read("scale", runs.two.folder, "--weak")
    assert told.startswith("Weak scaling") and "Taken as" not in told


def test_diff_finds_the_function_that_went(runs):
    rows = rows_of("diff", runs.two.folder, runs.mended.folder)
    assert rows[0]["change_s"] == pytest.approx(wall(runs.mended) - wall(runs.two))
    first = next(row for row in rows if row["kind"] == "function")
    assert (first["name"], first["b_s"], first["within_error"]) == ("alone", 0, 0)
    assert first["a_max_s"] == pytest.approx(alone_s(runs.two), rel=0.3)


def test_diff_pairs_sites_whose_lines_moved(runs):
    text = runs.two.read("diff", runs.mended.folder, "--format", "csv")
    sites = [row for row in csv.DictReader(text.splitlines()) if row["name"] == "MPI_Bcast"]
    assert sorted((row["a_calls"], row["b_calls"]) for row in sites) == [("2", "2"), ("40", "60")]
    assert all(row["site_a"] != row["site_b"] for row in sites)
    assert "+50.0%" in runs.two.read("diff", runs.mended.folder)


def test_diff_says_that_the_ranks_differ_and_fits_the_terminal(runs):
    text = ptsample("diff", "one", "two", cwd=runs.one.folder.parent, env={"COLUMNS": "72"}).stdout
    assert "The numbers of ranks differ, 1 and 2." in text
    assert max(len(line) for line in text[text.index("\n\n"):].splitlines()) <= 72


def test_a_run_that_failed_or_was_paused_is_named(runs, browser, tmp_path):
    failed = Recording(tmp_path / "bad", "sh", "-c", "sleep 1; exit 3", status=3,
                       flags=["--duration", 0.2]).folder
    assert "exit status" not in ptsample("diff", runs.one.folder, runs.two.folder).stdout
    words = [failed, runs.two.folder]
    (tmp_path / "page.html").write_text(ptsample("scale", *words, "--format", "html").stdout)
    browser.open(tmp_path / "page.html")
    for text in (ptsample("diff", *words).stdout, ptsample("scale", *words).stdout,
                 " ".join(browser.texts(".notice"))):
        assert "bad failed with exit status 3," in " ".join(text.split())
        assert "bad was paused for" in " ".join(text.split())


def test_stored_recordings_compare(tmp_path):
    folders = [shutil.copytree(ROOT / "tests" / "fixtures" / name, tmp_path / name)
               for name in ("format-1", "format-2")]
    sites = [row for row in rows_of("diff", *folders) if row["kind"] == "site"]
    sends = [row for row in sites if row["name"] == "MPI_Send"]
    assert [sum(row[key] for row in sends) for key in ("a_bytes", "b_bytes")] == [4400, 4400]


@pytest.mark.parametrize("words, status, cause", [
    (("diff", "two"), 2, "needs two recordings"),
    (("diff", "two", "absent"), 1, "absent"),
    (("scale", "two", "without"), 2, "the same number of ranks"),
    (("scale", "one", "two", "--weak", "--strong"), 2, "exclude each other"),
])
def test_a_wrong_call_gets_one_line(runs, words, status, cause):
    result = ptsample(*words, cwd=runs.one.folder.parent)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (status, "", 1)
    assert cause in result.stderr
