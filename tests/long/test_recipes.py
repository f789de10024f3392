"""The recipes for pandas and R, which take long to install."""

import sys

import pytest

from harness import require
from recipes import run_recipe, stored_job


def test_pandas(tmp_path):
    pytest.importorskip("pandas")
    job = stored_job(tmp_path)
    [_, *columns], _, *rows = run_recipe(job, "pandas", sys.executable, "-")
    printed = [[int(src), int(dst), int(size)] for src, *sizes in rows
               for dst, size in zip(columns, sizes) if int(size)]
    assert printed == job.rows("SELECT src, dst, bytes FROM pairs ORDER BY 1, 2") != []


def test_r(tmp_path):
    job = stored_job(tmp_path)
    _, *rows = run_recipe(job, "R", require("Rscript"), "-")
    assert {name: int(calls) for name, calls in rows} == dict(
        job.rows("SELECT function, sum(calls) FROM mpi_calls GROUP BY 1"))
