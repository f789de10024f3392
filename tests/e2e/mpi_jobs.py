"""Shared by the tests of the shim."""

import os
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BUILD, TIMEOUT_S, Recording, build, mpirun, run

PRIVATE = BUILD / "lib" / "ptsample"
FRONT = PRIVATE / "libptsample-mpi.so"
each_mpi = pytest.mark.parametrize("mpi", ["openmpi", "mpich"])


def launcher(ranks, mpi):
    """Ranks may outnumber cores, so they yield where they can."""
    polite = ["--mca", "mpi_yield_when_idle", "1"] if mpi == "openmpi" else []
    return mpirun(ranks, mpi) + polite


def record(folder, source, ranks, mpi, *arguments, compile_flags=(), **options):
    program = build(source, folder, *compile_flags, mpi=mpi)
    return Recording(folder / "out", *launcher(ranks, mpi), program, *arguments, **options)


def run_with_idle_agent(words, trace, then=lambda link: None):
    """Runs one rank whose agent grants nothing, never drains, and hangs up after then()."""
    job = f"test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as agent, \
            ThreadPoolExecutor() as pool:
        agent.bind(f"\0ptsample-{job}")
        agent.listen()
        agent.settimeout(TIMEOUT_S)
        rank = pool.submit(run, *words, env={"LD_PRELOAD": str(FRONT), "PTSAMPLE_JOB": job})
        with agent.accept()[0] as link:
            link.recv(4096)
            link.send(struct.pack("IIQ", ["auto", "all"].index(trace), 0, 0))
            then(link)
        return rank.result()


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
