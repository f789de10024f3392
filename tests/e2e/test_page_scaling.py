"""The page of ptsample scale, against its JSON."""

import json
import os
import pty
import subprocess

import pytest
from pytest import approx

from generated import Generated
from harness import PTSAMPLE, ptsample

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page_scale")
    return [Generated(folder / f"{HOSTILE}{ranks}", ranks, 200 * ranks + 1000).folder
            for ranks in [16, 2, 4]]


def scale(*words):
    result = ptsample("scale", *words)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("kind", ["strong", "weak"])
def test_the_figures_are_those_of_json(browser, folders, tmp_path, kind):
    assert not scale(*folders, f"--{kind}", "--format", "html", "-o", tmp_path / "page.html")
    rows = json.loads(scale(*folders, f"--{kind}", "--format", "json"))
    browser.open(tmp_path / "page.html")
    assert browser.texts("nav a") == ["Scaling"]
    assert browser.text(".how").lower().startswith(kind) and not browser.texts(".notice")
    sizes = [row for row in rows if row["kind"] == "size"]
    assert browser.table("sizes") == [
        {key: "n/a" if size[key] is None else approx(size[key])
         for key in ["ranks", "seconds", "ideal_s", "speedup", "efficiency", "serial_fraction"]}
        for size in sizes]
    losses = [row for row in rows[len(sizes):] if row["lost_s"] > sizes[-1]["seconds"] / 200][:15]
    shown = browser.table("losses")
    assert [row["lost_s"] for row in shown] == approx([row["lost_s"] for row in losses])
    assert kind == "weak" or shown[0]["name"].startswith(losses[0]["function"])
    browser.park_pointer()
    browser.press("#efficiency", "End")
    assert f"Efficiency{100 * sizes[-1]['efficiency']:.1f}%" in browser.text(".tooltip")


def test_the_page_says_which_kind_it_took_and_keeps_names_as_text(browser, folders, tmp_path):
    (tmp_path / "page.html").write_text(scale(*folders, folders[0], "--format", "html"))
    browser.open(tmp_path / "page.html")
    assert "Taken as strong scaling because 8 times the ranks" in browser.text(".notice")
    assert HOSTILE in browser.text("#runs") and not browser.texts("img")
    assert browser.table("sizes")[-1]["range"] == 0


def test_no_recording_is_overwritten(folders):
    scale(*folders)
    for folder in folders:
        result = ptsample("scale", *folders, "--format", "html", "-o", folder / "profile.db")
        assert result.returncode == 2 and "belongs to the recording" in result.stderr


@pytest.mark.parametrize("command, count", [("diff", 2), ("predict", 1)])
def test_other_commands_refuse_html(folders, command, count):
    result = ptsample(command, *folders[:count], "--format", "html")
    [line] = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (2, "")
    assert all(word in line for word in ["html", "text", "json"])


@pytest.mark.parametrize("command, count", [("report", 1), ("scale", 2)])
def test_no_page_is_poured_into_a_terminal(folders, command, count):
    ends = pty.openpty()
    result = subprocess.run([PTSAMPLE, command, *folders[:count], "--format", "html"],
                            stdout=ends[1], stderr=subprocess.PIPE, text=True, timeout=60)
    for end in ends:
        os.close(end)
    assert result.returncode == 2 and "add -o FILE.html" in result.stderr
