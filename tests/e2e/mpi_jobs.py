"""Shared by the tests of the shim."""

import pytest

from harness import BUILD, Recording, build, mpirun

PRIVATE = BUILD / "lib" / "ptsample"
each_mpi = pytest.mark.parametrize("mpi", ["openmpi", "mpich"])


def launcher(ranks, mpi):
    """Ranks may outnumber cores, so they yield where they can."""
    polite = ["--mca", "mpi_yield_when_idle", "1"] if mpi == "openmpi" else []
    return mpirun(ranks, mpi) + polite


def record(folder, source, ranks, mpi, *arguments, compile_flags=(), **options):
    program = build(source, folder, *compile_flags, mpi=mpi)
    return Recording(folder / "out", *launcher(ranks, mpi), program, *arguments, **options)


def by_function(recording, column):
    """A column of mpi_calls as {function: [its value on each rank]}."""
    ranks = recording.value("SELECT count(*) FROM ranks")
    table = {}
    for function, rank, value in recording.rows(f"SELECT function, rank, {column} FROM mpi_calls"):
        table.setdefault(function, [0] * ranks)[rank] = value
    return table


def bytes_moved(recording):
    """Without "MPI_", and without the functions that moved nothing."""
    return {function[4:]: sizes
            for function, sizes in by_function(recording, "bytes").items() if any(sizes)}


def pairs(recording):
    return recording.rows("SELECT src, dst, messages, bytes FROM pairs ORDER BY src, dst")


def matched_messages(recording):
    """The same as pairs(), but from the messages whose both ends were found."""
    return recording.rows("SELECT src, dst, count(*), sum(bytes) FROM messages"
                          " WHERE recv_s >= send_s GROUP BY src, dst ORDER BY src, dst")
