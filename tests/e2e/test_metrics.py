"""--metric, on a stored recording whose figures query gives."""

import csv
import io
import json

import pytest
from pytest import approx

from harness import ptsample
from recipes import stored_job


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return stored_job(tmp_path_factory.mktemp("metrics"))


def column(job, view, key, *metrics):
    words = [word for metric in metrics for word in ("--metric", metric)]
    rows = json.loads(job.report(view, "--format", "json", *words))
    return {row[key]: row["x"] for row in rows}


def test_over_a_ranks_columns_and_counters(job):
    expected = dict(job.rows("""SELECT rank, value / wall_s + 2 * mpi_s FROM ranks
                                JOIN rank_counters USING (rank)"""))
    assert len(expected) == 2
    assert column(job, "ranks", "rank", "rate = Page-Faults/wall_s", "x=rate + 2*mpi_s") == \
        approx(expected)


def test_a_functions_counts_and_time_are_both_summed_over_ranks(job):
    expected = dict(job.rows("""
        SELECT function, faults / self FROM
         (SELECT function, sum(value) AS faults FROM counters GROUP BY 1) JOIN
         (SELECT function, sum(self_s) AS self FROM functions GROUP BY 1) USING (function)"""))
    found = column(job, "flat", "function", "x=page-faults / self_s")
    assert any(expected.values())
    assert {name: value for name, value in found.items() if value is not None} == approx(expected)


def test_over_call_sites(job):
    found = column(job, "mpi", "site", "x=bytes / calls")
    assert found == approx(dict(job.rows(
        "SELECT site, 1.0 * sum(bytes) / sum(calls) FROM mpi_sites GROUP BY 1")))


def test_columns_are_added_at_the_end_and_a_division_by_zero_is_unknown(job):
    plain, more = (list(csv.reader(io.StringIO(job.report("flat", "--format", "csv", *words))))
                   for words in ([], ["--metric", "x=1/0"]))
    assert more == [plain[0] + ["x"]] + [row + [""] for row in plain[1:]]
    assert job.report("flat", "--metric", "x=1/0").splitlines()[2].split()[-2:] == ["x", "name"]


def test_the_summary_gives_mean_and_extremes(job):
    assert ("Metric    x 15 (mean of ranks); min 10 on rank 0, max 20 on rank 1"
            in job.report("--metric", "x=10 * (rank + 1)"))


@pytest.mark.parametrize("words, message", [
    (["ranks", "--metric", "mpi_s/wall_s"], "write it as 'name=expression'"),
    (["ranks", "--metric", "2x=1"], "begin with a letter"),
    (["ranks", "--metric", "x="], "needs a name or a number"),
    (["ranks", "--metric", "x=(1"], "closing bracket"),
    (["ranks", "--metric", "x=cycles"], "here it can use rank, wall_s"),
    (["ranks", "--metric", "host=1"], "name is taken"),
    (["ranks", "--metric", "x=1", "--metric", "X=2"], "name is taken"),
    (["ranks", *(f"--metric=x{i}=1" for i in range(17))], "at most 16"),
    (["--metric", "x=cycles"], 'unknown name "cycles"'),
    (["mpi", "--metric", "x=cycles"], 'unknown name "cycles"'),
    (["matrix", "--metric", "x=1"], "choose summary, ranks, flat"),
])
def test_a_wrong_one_is_refused_before_any_output(job, words, message):
    result = ptsample("report", job.folder, *words)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr and result.stderr.count("\n") == 1


def test_the_short_form_of_machine_still_works(job):
    result = ptsample("report", job.folder, "supersteps", "--m", "/absent.ini")
    assert result.returncode == 1 and "/absent.ini" in result.stderr
