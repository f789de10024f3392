"""Which failures of the tests themselves get a second draw."""

import sys
from pathlib import Path

from harness import run

TESTS = """
import pytest
def test_bound(): assert 3 < 2
def test_tolerance(): assert [1, 2.0] == [1, pytest.approx(3)]
@pytest.mark.statistical
def test_marked(): assert "io" == "binding"
def test_count(): assert 3 == 2
def test_text(): assert "a" in "b"
def test_subset(): assert {1} <= {2}
@pytest.mark.statistical
def test_crash(): raise OSError
"""


def test_only_statistical_misses_are_listed_and_a_second_miss_fails(tmp_path):
    (tmp_path / "test_made.py").write_text(TESTS)
    listing = tmp_path / "missed"

    def last_line(*words):
        return run(sys.executable, "-m", "pytest", "-q", "-p", "second_draw", *words, cwd=tmp_path,
                   env={"PYTHONPATH": str(Path(__file__).parent), "PYTEST_ADDOPTS": ""}
                   ).stdout.splitlines()[-1]

    assert last_line("--first-draw", listing).startswith("4 failed, 3 xfailed in")
    missed = listing.read_text().splitlines()
    assert [line.split("::")[1] for line in missed] == [
        "test_bound", "test_tolerance", "test_marked"]
    assert last_line(*missed).startswith("3 failed in")
