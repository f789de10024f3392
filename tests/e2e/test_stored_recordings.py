"""Recordings from another machine: as they were written, damaged, and past the limits."""

import resource
import shutil
import sqlite3
import struct
import zlib
from collections import namedtuple
from contextlib import closing

import pytest

import views
from harness import ROOT, Finished, ptsample
from mpi_jobs import by_function, matched_messages, pairs

FIXTURE = ROOT / "tests" / "fixtures" / "format-1"
LOG = "node-example.ptlog"
HEADER = struct.Struct("<4sHHIIqqIIIII")
HEADER_SIZE = HEADER.size + 4
FRAME, RANK, SAMPLE, NOTE = 6, 9, 15, 18
Chunk = namedtuple("Chunk", "offset kind process rows")

PAIRS = [[0, 1, 5, 4000], [1, 0, 5, 400]]
CALLS = {"MPI_Init": [1, 1], "MPI_Comm_rank": [1, 1], "MPI_Irecv": [5, 5], "MPI_Send": [5, 5],
         "MPI_Wait": [5, 5], "MPI_Allreduce": [5, 5], "MPI_Finalize": [1, 1]}
RELAX = "_start;__libc_start_main;__libc_start_call_main;main;relax;compute_for"


@pytest.fixture
def stored(tmp_path):
    return Finished(shutil.copytree(FIXTURE, tmp_path / "copy"))


def check_figures(recording):
    assert recording.rows("SELECT command, mpi_library, exit_status, complete FROM run") == [
        ["mpirun.mpich -n 2 ./fixture", "MPICH 4.0.2", 0, 1]]
    assert recording.rows("SELECT host, samples, round(wall_s, 4), round(compute_s, 4),"
                          " round(mpi_s, 4) FROM ranks") == [
        ["example", 19, 0.4598, 0.1016, 0.0263], ["example", 18, 0.4598, 0.0501, 0.2151]]
    assert by_function(recording, "calls") == CALLS
    assert pairs(recording) == matched_messages(recording) == PAIRS
    assert recording.value("SELECT count(*) FROM calls") == 44
    assert recording.value("SELECT count(*) FROM samples") == 37


def check_names(recording):
    assert recording.rows(f"SELECT samples FROM stacks WHERE stack = '{RELAX}'") == [[19], [11]]
    assert recording.value(f"SELECT count(*) FROM samples WHERE stack = '{RELAX}'") == 30
    assert recording.rows("SELECT DISTINCT site FROM mpi_sites WHERE function = 'MPI_Send'") == [
        ["exchange (fixture.c:20)"]]
    assert "MPI_Send(out, rank ? 10 : 100" in recording.value(
        "SELECT text FROM source WHERE file = '/srv/example/fixture.c' AND line = 20")
    assert "addresses for names" not in views.notes(recording)


def test_it_opens_as_it_is(stored):
    check_figures(stored)
    check_names(stored)
    assert "volatile int i" in views.read_all(stored)["source"]


def test_format_2_opens(tmp_path):
    stored = Finished(shutil.copytree(FIXTURE.with_name("format-2"), tmp_path / "copy"))
    assert stored.rows("SELECT samples, round(wall_s, 4), round(compute_s, 4), round(mpi_s, 4)"
                       " FROM ranks") == [[21, 0.105, 0.1023, 0.0013], [21, 0.1048, 0.0514, 0.0534]]
    assert by_function(stored, "calls") == CALLS
    assert pairs(stored) == matched_messages(stored) == PAIRS
    assert stored.rows("SELECT complete, round(overhead_pct, 3) FROM run") == [[1, 8.621]]
    for table, rows in ("calls", 44), ("node_series", 69), ("topology", 2):
        assert stored.value(f"SELECT count(*) FROM {table}") == rows
    assert stored.value("SELECT sum(minor_faults) FROM rank_kernel") == 4013
    assert stored.value("SELECT sum(value) FROM counters") == 60
    views.read_all(stored)


def test_a_steered_recording_of_format_2_opens(tmp_path):
    stored = Finished(shutil.copytree(FIXTURE.with_name("format-2-steered"), tmp_path / "copy"))
    assert stored.rows("SELECT region, calls, logged_calls FROM regions WHERE rank = 1"
                       " ORDER BY region") == [
        ["all", 1, 1], ["exchange", 20, 20], ["solve", 20, 20], ["step", 20, 20]]
    assert stored.rows("SELECT function, calls, round(total_s, 3) FROM probes ORDER BY rank") == [
        ["solve", 20, 0.04], ["solve", 20, 0.082]]
    assert stored.rows("SELECT count, sum FROM user_counters ORDER BY rank") == [
        [20, -210], [20, 1790]]
    assert stored.rows("SELECT action, rate_hz FROM changes ORDER BY time_s") == [
        ["rate", 19], ["pause", None], ["resume", None]]
    assert stored.rows("SELECT round(frozen_s, 1), round(paused_s, 1) FROM run, ranks"
                       " WHERE rank = 2") == [[0.5, 0.5]]
    assert stored.rows("SELECT kind, rank FROM findings") == [["deadlock", 2]]
    views.read_all(stored)


def test_its_logs_alone_give_the_same_figures(stored):
    (stored.folder / "profile.db").unlink()
    check_figures(stored)
    assert "Code in fixture has addresses for names" in views.notes(stored)


@pytest.mark.parametrize("version", [0, 1000])
def test_names_and_source_survive_a_change_of_schema(stored, version):
    with closing(sqlite3.connect(stored.folder / "profile.db")) as old:
        old.executescript(f"PRAGMA user_version = {version}; DROP TABLE ranks; DELETE FROM stacks")
    check_figures(stored)
    check_names(stored)
    stored.read("merge")
    check_names(stored)


@pytest.mark.parametrize("kept", [0, 100, 20_000])
def test_a_torn_profile_is_built_again(stored, kept):
    (stored.folder / "profile.db").write_bytes((FIXTURE / "profile.db").read_bytes()[:kept])
    check_figures(stored)


def chunks(log):
    offset = 0
    while offset < len(log):
        _, _, kind, process, _, _, _, _, rows, _, size, _ = HEADER.unpack_from(log, offset)
        yield Chunk(offset, kind, process, rows)
        offset += HEADER_SIZE + size


def chunk(kind, rows=1, body=b"\0", raw_size=None, version=1):
    """Its zstd frame holds the body as it is, in one block."""
    frame = b"\x28\xb5\x2f\xfd\x20" + bytes([len(body)]) + (len(body) << 3 | 1).to_bytes(
        3, "little") + body
    header = HEADER.pack(b"PTSc", version, kind, 99, 0, 0, 0, 0, rows, raw_size or len(body),
                         len(frame), zlib.crc32(frame))
    return header + struct.pack("<I", zlib.crc32(header)) + frame


def append(recording, data):
    with open(recording.folder / LOG, "ab") as log:
        log.write(data)


def test_a_damaged_log_gives_every_sound_chunk_and_names_the_others(stored):
    log = bytearray((FIXTURE / LOG).read_bytes())
    ranks = {each.process for each in chunks(log) if each.kind == RANK}
    samples = [each for each in chunks(log) if each.kind == SAMPLE and each.process in ranks]
    in_body, in_header = samples[0], samples[-1]
    log[in_body.offset + HEADER_SIZE + 12] ^= 1
    log[in_header.offset + 37] ^= 1
    (stored.folder / LOG).write_bytes(log + chunk(NOTE)[:30])
    assert (f"{LOG} has 3 torn or damaged chunks, at byte {in_body.offset}, {in_header.offset}, "
            f"{len(log)};") in views.notes(stored)
    assert stored.value("SELECT complete FROM run") == 0
    assert 37 - in_body.rows - in_header.rows <= stored.value("SELECT sum(samples) FROM ranks") < 37
    assert by_function(stored, "calls") == CALLS
    assert matched_messages(stored) == PAIRS
    views.read_all(stored)


def few_seconds():
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


@pytest.mark.parametrize("tail", [lambda: chunk(SAMPLE, rows=16385),
                                  lambda: chunk(SAMPLE, raw_size=(16 << 20) + 1),
                                  lambda: b"PTSc" * (4 << 20)], ids=["rows", "size", "magic"])
def test_a_chunk_past_the_limits_is_skipped(stored, tail):
    append(stored, tail())
    result = ptsample("report", stored.folder, preexec_fn=few_seconds)
    assert result.returncode == 0 and "1 torn or damaged chunk" in result.stdout
    assert pairs(stored) == PAIRS


# Five plain columns: time, phase, world, world_rank, and a world_size of 2^27.
HUGE_WORLD = b"\x05" + b"\x00\x01\x00" * 4 + b"\x00\x01\x80\x80\x80\x80\x01"


@pytest.mark.parametrize("tail, cause", [
    (chunk(NOTE, version=3), "has a format newer than 2; read it with a newer ptsample"),
    (chunk(FRAME, rows=16384) * 4096, "more stack frames"),
    (chunk(NOTE, raw_size=16 << 20) * 64, "more stack frames"),
    (chunk(RANK, body=HUGE_WORLD), "claims a world of more than"),
], ids=["newer", "rows", "bytes", "world"])
def test_a_newer_or_oversized_log_is_refused_in_one_line(stored, tail, cause):
    append(stored, tail)
    for command in [["report"], ["merge"], ["query", "SELECT * FROM run"]]:
        result = ptsample(command[0], stored.folder, *command[1:], preexec_fn=few_seconds)
        assert (result.returncode, result.stdout) == (1, "")
        assert LOG in result.stderr and cause in result.stderr and result.stderr.count("\n") == 1
    assert (stored.folder / "profile.db").read_bytes() == (FIXTURE / "profile.db").read_bytes()
