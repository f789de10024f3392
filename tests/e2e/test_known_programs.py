"""The programs of tests/workloads/known give exactly the answers that they were built to give."""

import json

import pytest

from harness import WORKLOADS, Recording, run
from mpi_jobs import by_function, each_mpi, launcher, matched_messages, pairs, record

KNOWN = WORKLOADS / "known"
EXPECTED = json.loads((KNOWN / "expected.json").read_text())
PYTHON = "/usr/bin/python3"


def check_counts(recording, expected):
    calls = by_function(recording, "calls")
    never = [0] * expected["ranks"]
    assert {name: calls.get(name, never) for name in expected["calls"]} == expected["calls"]
    assert pairs(recording) == expected["pairs"]


@each_mpi
@pytest.mark.parametrize("name", [name for name in EXPECTED if not name.endswith(".py")])
def test_counts_pairs_and_status_are_exact(tmp_path, name, mpi):
    expected = EXPECTED[name]
    recording = record(tmp_path, KNOWN / name, expected["ranks"], mpi, status=expected["exit"])
    check_counts(recording, expected)
    assert set(by_function(recording, "calls")) <= set(expected["calls"])
    assert matched_messages(recording) == expected["pairs"]


def test_mpi_loaded_late_by_python_is_recorded(tmp_path):
    if run(PYTHON, "-c", "import mpi4py").returncode:
        pytest.skip("mpi4py is not installed")
    recording = Recording(tmp_path / "out", *launcher(2, "openmpi"), PYTHON,
                          KNOWN / "py_objects.py")
    check_counts(recording, EXPECTED["py_objects.py"])


@each_mpi
def test_counts_and_the_last_call_survive_sigkill(tmp_path, mpi):
    expected = EXPECTED["dies_early.c"]
    recording = record(tmp_path, KNOWN / "dies_early.c", 2, mpi, "kill", status=None)
    assert recording.result.returncode != 0
    check_counts(recording, {**expected, "calls": {**expected["calls"], "MPI_Abort": [0, 0]}})
    assert recording.rows("SELECT last_call FROM ranks ORDER BY rank") == [[None], ["MPI_Recv"]]


@each_mpi
def test_each_fortran_binding_gives_the_programs_call_site(tmp_path, mpi):
    recording = record(tmp_path, KNOWN / "f_bindings.f90", 2, mpi, compile_flags=["-O0"])
    source = (KNOWN / "f_bindings.f90").read_text().splitlines()
    lines = [number for number, text in enumerate(source, 1) if "call MPI_Send" in text]
    assert recording.rows(
        "SELECT caller, line, calls FROM mpi_sites WHERE function = 'MPI_Send' ORDER BY line"
    ) == [["with_header", lines[0], 1], ["with_module", lines[1], 2], ["with_f08", lines[2], 4]]


@each_mpi
def test_counts_stay_exact_without_a_trace(tmp_path, mpi):
    recording = record(tmp_path, KNOWN / "persistent.c", 2, mpi, flags=["--trace", "off"])
    check_counts(recording, EXPECTED["persistent.c"])
    assert by_function(recording, "bytes")["MPI_Startall"] == [10 * 2 * 48] * 2
    assert matched_messages(recording) == []
