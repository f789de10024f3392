"""One Chromium and a few recordings, shared by every test_page_*.py."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import pytest

from cluster import made_cluster, mpirun_on
from generated import Generated
from harness import ROOT, Finished, Recording, build, mpirun, require
from made_profile import Tables
from plants import limit_rate


class Browser:
    """Has a method for each action and question of browser.mjs.

    Each fails on an error in the console, a dialog, or a request for anything but the page.
    """

    def __init__(self, driver):
        self.driver = driver

    def ask(self, *words):
        print(json.dumps(words, default=str), file=self.driver.stdin, flush=True)
        reply = json.loads(self.driver.stdout.readline())
        assert not reply["problems"]
        return reply["answer"]

    def __getattr__(self, name):
        return partial(self.ask, name)

    def open(self, page, **state):
        """page is a file, or a recording. If it is already open, only its state changes."""
        path = page if isinstance(page, Path) else page.folder / "report.html"
        self.goto(f"{path.as_uri()}#{urlencode(state)}")

    def text(self, selector):
        [text] = self.texts(selector)
        return text

    def values(self, selector):
        return [float(value) for value in self.attributes(selector, "data-value")]

    def state(self):
        return dict(parse_qsl(self.evaluate("location.hash.slice(1)")))

    def park_pointer(self):
        """Else a plot that scrolls from under it would hide the tooltip of the keys."""
        self.hover(".brand", [0.5, 0.5])

    def tip(self, selector, *keys):
        """The tooltip's heading and its facts, after these keys on a plot."""
        self.park_pointer()
        for key in keys:
            self.press(selector, key)
        facts = dict(zip(self.texts(".tooltip dt"), self.texts(".tooltip dd")))
        return "".join(self.texts(".tooltip b")), facts

    def visit_every_view(self):
        """Clicks each entry of the menu, and yields its id."""
        for entry in self.attributes("nav a", "id"):
            self.click(f"#{entry}")
            name = entry.removeprefix("view-")
            assert self.attributes("main", "data-view") == [name]
            yield name


def find_chromium(package):
    """Skips the test without Chromium, or without this package of scripts/page-tools."""
    if not (ROOT / "reports" / "html" / "node_modules" / package).exists():
        pytest.skip(f"{package} is not installed; run scripts/page-tools")
    return os.environ.get("CHROMIUM") or shutil.which("chromium-browser") or require("chromium")


@contextmanager
def started_browser():
    chromium = find_chromium("playwright-core")
    with subprocess.Popen([require("node"), Path(__file__).with_suffix(".mjs"), chromium],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          encoding="utf-8") as driver:
        yield Browser(driver)


@pytest.fixture(scope="session")
def browser():
    with started_browser() as started:
        yield started


@pytest.fixture(scope="session")
def page_job(tmp_path_factory):
    """The demo's solver: two ranks, of which the first has most of the work."""
    folder = tmp_path_factory.mktemp("page_job")
    program = build("solver.c", folder, mpi="openmpi")
    return Recording(folder / "out", *mpirun(2), program, flags=["--trace", "all"])


@pytest.fixture(scope="session")
def page_crowd(tmp_path_factory):
    """More ranks than the page has bands."""
    job = Generated(tmp_path_factory.mktemp("page_crowd") / "out", 600, 30000)
    job.read("merge")
    return job


@pytest.fixture(scope="session")
def page_nodes(tmp_path_factory):
    """node1 sends 50 messages of 256 KiB to node2, through a slow link. Events are counted."""
    folder = tmp_path_factory.mktemp("page_nodes")
    program = build("planted/traffic.c", folder, mpi="openmpi")
    with made_cluster() as nodes:
        limit_rate(nodes, "node1", "50ms")
        return nodes.record(folder / "out", *mpirun_on(["node1", "node2"]), program, "deliver", 50,
                            1 << 18, 4000, 1000, flags=["-e", "software", "--trace", "all"])


def altered_page(job, folder, script):
    """The page of a copy of a recording, whose tables this SQL has changed."""
    copy = Finished(shutil.copytree(job.folder, folder / "altered"))
    with Tables(copy.folder, clear=False) as tables:
        tables.db.executescript(script)
    copy.report("--format", "html", "-o", folder / "altered.html")
    return folder / "altered.html"


@pytest.fixture(scope="session")
def page_odd_crowd(page_crowd, tmp_path_factory):
    """The page of a crowd that has more pairs than a page takes, and one rank that migrates."""
    return altered_page(page_crowd, tmp_path_factory.mktemp("page_odd_crowd"), """
        UPDATE rank_kernel SET migrations = iif(rank = 301, 900, 100 + rank % 7);
        DELETE FROM pairs;
        INSERT INTO pairs SELECT a.rank, b.rank, 1, 8 FROM ranks a, ranks b WHERE b.rank < 440""")
