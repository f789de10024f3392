"""Names from the profiled program stay text, in every view and command."""

import csv
import io
import json
import shutil
import sqlite3
from contextlib import closing

import views
from harness import WORKLOADS, Recording, build, mpirun, ptsample

LONG_NAME = b"a_name_that_is_long_enough_to_make_room_for_another"
HOSTILE = "=evil(\x1b[2J\n\",=1;+2\t%s%n'--\u202e\x9b".ljust(len(LONG_NAME) - 3, "x")
NAMES = ["host", "culprit", "site", "waiter_site", "interface", "command", "mpi_library"]


def record(folder, program, ranks):
    job = Recording(folder, *mpirun(ranks), program, HOSTILE,
                    flags=["--trace", "all", "--rate", "999"])
    # No job can choose all of these, but a recording from elsewhere may hold anything.
    with closing(sqlite3.connect(folder / "profile.db")) as db, db:
        for table, column in db.execute(
                "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c "
                "WHERE t.type = 'table'").fetchall():
            if column in NAMES:
                db.execute(f"UPDATE {table} SET {column} = ? || {column} WHERE {column} != ''",
                           [HOSTILE])
    return job


def is_number(cell):
    try:
        float(cell)
    except ValueError:
        return False
    return True


def test_in_the_terminal_and_in_spreadsheets(tmp_path):
    folder = tmp_path / HOSTILE
    folder.mkdir()
    program = build(shutil.copy(WORKLOADS / "exported.c", folder), tmp_path, "-O0", mpi="openmpi")
    program.write_bytes(program.read_bytes().replace(LONG_NAME, HOSTILE.encode()))
    jobs = [record(folder / str(ranks), program, ranks) for ranks in [2, 3]]
    both = [job.folder for job in jobs]
    commands = [["report", both[1], view] for view in views.names()] + [
        ["query", both[1], "SELECT * FROM functions JOIN ranks USING (rank)"],
        ["diff", *both], ["scale", *both], ["predict", both[1]],
        ["predict", both[1], "--faster", f"{HOSTILE}=2"]]
    unnamed = set()
    for words in commands:
        for form in ["text", "json"] if words[0] == "predict" else ["text", "json", "csv"]:
            result = ptsample(*words, "--format", form)
            assert result.returncode == 0, (words, result.stderr)
            shown = result.stderr + (result.stdout if form == "text" else "")
            assert shown.replace("\n", "").isprintable(), words
            if form == "text" and "=evil" not in shown and "xxxx" not in shown:
                unnamed.add(words[-1])
            if form == "json":
                json.loads(result.stdout)
            if form == "csv":
                rows = list(csv.reader(io.StringIO(result.stdout)))
                assert len({len(row) for row in rows}) == 1, words
                assert all(is_number(cell) for row in rows for cell in row
                           if cell.lstrip().startswith(tuple("=+-@"))), words
    assert not unnamed & {"summary", "flat", "callgraph", "mpi", "nodes", "supersteps", "imbalance"}
    refusal = ptsample("predict", both[1], "--faster", f"{HOSTILE[:-1]}y=2").stderr
    for shown in [jobs[1].result.stderr, refusal, jobs[1].read("export", "--format", "folded"),
                  jobs[1].read("export", "--format", "perfetto")]:
        assert shown.replace("\n", "").isprintable() and "=evil" in shown
