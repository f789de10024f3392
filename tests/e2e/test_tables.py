"""The tables describe themselves, and a script can read them."""

import re

import pytest
from pytest import approx

from recipes import run_recipe, stored_job

# Private tables, and SQLite's own.
NOT_PUBLIC = "_|sqlite_|pragma_|json|fts|rtree|geopoly|dbstat|bytecode|tables_used|carray"


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return stored_job(tmp_path_factory.mktemp("tables"))


def test_every_column_is_described_once(job):
    """After a change to the tables, describe it in docs/tables.md."""
    tables = [name for [name] in job.rows(
        "SELECT name FROM pragma_table_list UNION SELECT name FROM pragma_module_list")
        if not re.match(NOT_PUBLIC, name)]
    assert {"ranks", "efficiencies", "samples", "node_series", "imbalance", "columns"} <= {*tables}
    present = job.rows(" UNION ALL ".join(
        f"SELECT '{table}' AS owner, name FROM pragma_table_info('{table}')" for table in tables))
    described = job.rows("SELECT table_name, column_name FROM columns WHERE meaning != ''")
    assert {*map(tuple, described)} == {*map(tuple, present)}
    assert job.value("SELECT count(*) FROM columns") == len(present)


def test_units_agree_with_names(job):
    for column, unit in job.rows("SELECT column_name, unit FROM columns"):
        for ending, expected in [("_per_s", "bytes/s"), ("_s", "s"), ("seconds", "s"),
                                 ("bytes", "bytes"), ("_pct", "%"), ("fraction", "fraction")]:
            if column.endswith(ending):
                assert unit == expected, column
                break
    assert job.rows("SELECT unit, meaning FROM columns WHERE table_name = 'messages' AND "
                    "column_name = 'send_s'") == [["s", "The entry of the send"]]
    assert not job.rows("SELECT meaning FROM columns WHERE meaning GLOB '*[`*]*' OR "
                        "instr(meaning, '](')")


def test_the_recipe_for_awk(job):
    printed = {int(rank): float(share[:-1]) for rank, share in run_recipe(job, "awk", "sh", "-e")}
    assert printed == approx(dict(job.rows("SELECT rank, 100 * mpi_s / wall_s FROM ranks")),
                             abs=0.051)
