"""Gives a statistical test that misses one more draw, so that one in a thousand cannot fail a run.

With --first-draw FILE, such a miss is shown as xfailed, and the test is listed in FILE.
scripts/test then runs those again, on new recordings, and there a miss is a failure. Nothing
else is ever repeated: not a wrong count, text or exit status, and not a crash or a hang.
"""

from pathlib import Path

import pytest

APPROX = type(pytest.approx(0)).__base__
missed_bounds = []


def pytest_addoption(parser):
    parser.addoption("--first-draw", type=Path, metavar="FILE",
                     help="list the statistical tests that miss, instead of failing them")


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "statistical: even its exact assertions rest on sampled or timed figures")


def has_tolerance(value):
    if isinstance(value, (list, tuple, dict)):
        return any(map(has_tolerance, value.values() if isinstance(value, dict) else value))
    return isinstance(value, APPROX)


def is_bound(op, left, right):
    if op in ("<", "<=", ">", ">="):
        return all(isinstance(side, (int, float)) for side in (left, right))
    return has_tolerance([left, right])


def pytest_assertrepr_compare(op, left, right):
    """pytest calls this for each comparison of an assertion that has failed."""
    missed_bounds.append(is_bound(op, left, right))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    listing = item.config.getoption("--first-draw")
    is_statistical = any(missed_bounds) or item.get_closest_marker("statistical")
    missed_bounds.clear()
    if not (listing and is_statistical and report.failed and call.when == "call"
            and call.excinfo.errisinstance(AssertionError)):
        return
    where = call.excinfo.traceback[-1]
    report.outcome = "skipped"
    report.wasxfail = (f"missed its first draw at {Path(where.path).name}:{where.lineno + 1}: "
                       + " ".join(str(call.excinfo.value).split())[:300])
    with listing.open("a") as out:
        print(item.path, *item.nodeid.split("::", 1)[1:], sep="::", file=out)
