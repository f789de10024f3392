"""Long work shows one line on a terminal, and leaves nothing of it."""

import os
import pty
import re
import subprocess

import pytest

from generated import Generated, paced
from harness import ENV, PTSAMPLE, TIMEOUT_S, mpirun, run
from mpi_jobs import each_mpi


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return Generated(tmp_path_factory.mktemp("progress") / "out", 16, 12000, ranks_per_node=8)


@pytest.fixture(scope="module")
def slow(tmp_path_factory):
    return [*paced(tmp_path_factory.mktemp("slow"), 250), PTSAMPLE]


def on_terminal(*words):
    ours, theirs = pty.openpty()
    with subprocess.Popen(list(map(str, words)), env=ENV, stdin=subprocess.DEVNULL, stdout=theirs,
                          stderr=theirs) as process, open(ours, "rb", buffering=0) as terminal:
        os.close(theirs)
        written = b""
        try:
            while block := terminal.read(65536):
                written += block
        except OSError:  # How a terminal ends.
            pass
        assert process.wait(TIMEOUT_S) == 0, written
    return written.decode()


def screen(written):
    lines = []
    for line in written.split("\n"):
        shown = ""
        for part in line.split("\r"):
            shown = part + shown[len(part):]
        lines.append(shown.rstrip())
    return "\n".join(lines)


def test_a_merge_shows_its_steps_and_erases_them(job, slow):
    written = on_terminal(*slow, "merge", job.folder)
    shares = [int(share) for share in re.findall(r"ptsample: merging, (\d+)% \(\d+ s\)", written)]
    assert "ptsample: aligning clocks" in written
    assert len(set(shares)) > 2 and shares == sorted(shares) and shares[-1] <= 100
    assert screen(written) == ""


@pytest.mark.parametrize("words, task", [
    (["query", "SELECT count(*) FROM calls"], "running the query"),
    (["query", "SELECT rank FROM samples", "--format", "csv"], "merging"),
    (["report"], "merging"),
    (["report", "timeline"], "drawing the timeline"),
])
def test_results_are_left_as_they_are(job, slow, words, task):
    (job.folder / "profile.db").unlink(missing_ok=True)
    command = [words[0], job.folder, *words[1:]]
    written = on_terminal(*slow, *command)
    assert f"ptsample: {task}" in written
    assert screen(written) == screen(run(PTSAMPLE, *command).stdout)


def test_quick_work_and_other_streams_get_none(job, slow, tmp_path):
    assert on_terminal(*paced(tmp_path, 0), PTSAMPLE, "merge", job.folder) == ""
    assert run(*slow, "merge", job.folder).stderr == ""
    assert run(*mpirun(2, "mpich"), *slow, "merge", job.folder).stderr == ""


@each_mpi
def test_a_shared_merge_shows_it_through_the_launcher(job, slow, mpi):
    written = on_terminal(*mpirun(2, mpi), *slow, "merge", job.folder)
    assert "ptsample: merging, " in written and screen(written) == ""
