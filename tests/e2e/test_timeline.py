"""The calls and messages tables and the timeline view, on real jobs."""

import csv
import io
import json
import re

import pytest

from harness import WORKLOADS, Recording, needs_ebpf, ptsample, require
from mpi_jobs import each_mpi, launcher, matched_messages, pairs, record

pytestmark = needs_ebpf
TIMES = ["compute_s", "mpi_s", "off_cpu_s"]


@pytest.fixture(scope="module")
def lammps(tmp_path_factory):
    return Recording(tmp_path_factory.mktemp("lammps") / "out", *launcher(2, "openmpi"),
                     require("lmp"), "-log", "none", "-in", WORKLOADS / "known" / "lopsided.lmp")


def bins(recording, *words):
    return json.loads(recording.report("timeline", "--format", "json", *words))


def totals(records, rank, keys):
    return [sum(each[key] for each in records if each["rank"] == rank) for key in keys]


def assert_bins_add_up(recording):
    records = bins(recording)
    for rank, *times in recording.rows(f"SELECT rank, {', '.join(TIMES)} FROM ranks"):
        assert totals(records, rank, TIMES) == pytest.approx(times, abs=1e-6)


def test_every_message_of_lammps_is_received_after_it_is_sent(lammps):
    assert matched_messages(lammps) == pairs(lammps) != []


def test_calls_agree_with_the_counters(lammps):
    where = "WHERE function IN ('MPI_Send', 'MPI_Sendrecv', 'MPI_Allreduce', 'MPI_Bcast')"
    traced = lammps.rows(f"SELECT rank, function, count(*), sum(bytes) FROM calls {where}"
                         " GROUP BY 1, 2 ORDER BY 1, 2")
    assert len(traced) == 8
    assert traced == lammps.rows(f"SELECT rank, function, calls, bytes FROM mpi_calls {where}"
                                 " ORDER BY 1, 2")


def test_bins_add_up_to_ranks_and_pairs(lammps):
    assert_bins_add_up(lammps)
    records = bins(lammps)
    for src, dst, *traffic in pairs(lammps):
        assert totals(records, src, ["messages_sent", "bytes_sent"]) == traffic
        assert totals(records, dst, ["messages_received", "bytes_received"]) == traffic


def test_csv_has_the_chosen_rank_and_window(lammps):
    [[start, end]] = lammps.rows("SELECT start_s + 0.1, start_s + 0.2 FROM ranks WHERE rank = 1")
    text = lammps.report("timeline", "--format", "csv", "--rank", 1, "--from", start, "--to", end)
    records = list(csv.DictReader(io.StringIO(text)))
    assert [each["rank"] for each in records] == ["1"] * 100
    assert sum(float(each[key]) for each in records for key in TIMES) == pytest.approx(0.1)


@pytest.mark.parametrize("width", [60, 80, 200])
def test_the_picture_fits_the_terminal(lammps, width):
    text = ptsample("report", lammps.folder, "timeline", env={"COLUMNS": str(width)}).stdout
    assert width - 5 <= max(len(line) for line in text.splitlines()) <= width


def test_the_suggested_zoom_lists_the_slowest_message(lammps):
    whole = lammps.report("timeline")
    [[src, dst, sent]] = lammps.rows("SELECT src, dst, send_s FROM messages"
                                     " ORDER BY recv_s - send_s DESC LIMIT 1")
    zoom = re.search(r"--from \S+ --to \S+", whole).group().split()
    for text in whole, lammps.report("timeline", "--limit", 0, *zoom):
        assert re.search(f"{src} -> {dst} .* {sent:.6f} s", text)


def test_a_window_outside_the_ranks_says_when_they_ran(lammps):
    assert "the ranks ran from" in lammps.report("timeline", "--to", 1e-6)


@pytest.mark.parametrize("trace", ["auto", "off"])
def test_phases_come_in_order(tmp_path, trace):
    """Rank 0 computes 0.8 s, sleeps 0.5 s and reads 0.5 s, while rank 1 waits in MPI_Recv."""
    recording = record(tmp_path, "known_phases.c", 2, "openmpi", compile_flags=["-pthread"],
                       flags=["--trace", trace])
    assert_bins_add_up(recording)
    worker = bins(recording, "--rank", 0)
    length = worker[0]["to_s"] - worker[0]["from_s"]
    runs = re.finditer("z+", "".join("z" if each["off_cpu_s"] > 0.9 * length else "c"
                                     for each in worker))
    sleep = max(runs, key=lambda run: len(run.group()))
    before, after = worker[:sleep.start()], worker[sleep.end():]
    assert totals(before, 0, ["compute_s"]) == pytest.approx([0.8], rel=0.2)
    assert totals(after, 0, ["compute_s"]) == pytest.approx([0.5], rel=0.2)
    waiter = bins(recording, "--rank", 1)[10:80]
    assert {each["mpi_function"] for each in waiter} == {"MPI_Recv"}
    assert {each["messages_received"] for each in waiter} == {0 if trace == "auto" else None}


@each_mpi
def test_a_job_that_aborts_keeps_its_messages(tmp_path, mpi):
    recording = record(tmp_path, "known/dies_early.c", 2, mpi, status=None)
    assert matched_messages(recording) == [[0, 1, 20, 2560], [1, 0, 20, 320]]
    assert_bins_add_up(recording)
    assert "40 messages" in recording.report("timeline")


def test_a_command_without_mpi_has_one_row(tmp_path):
    recording = Recording(tmp_path / "out", "sleep", "0.3")
    assert_bins_add_up(recording)
    text = recording.report("timeline")
    assert re.search(r"^rank 0 .*\.{20}", text, re.MULTILINE)
    assert "messages" not in text
