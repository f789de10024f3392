"""A recording as a folder: what it says of a known program, and what it survives."""

import copy
import json
import os
import shutil

import pytest

from harness import (PTSAMPLE, WORKLOADS, Recording, build, mpirun, needs_ebpf, ptsample, require,
                     run)

pytestmark = needs_ebpf

TABLES = ["run", "ranks", "threads", "functions", "arcs", "lines", "source", "stacks", "mpi_calls",
          "mpi_sites", "notes", "samples"]
TOTAL = "SELECT total_s FROM functions WHERE function = '{}'"


def record(folder, source_text=None, before_run=None, flags=()):
    """Records helper_threads from a copy of its source in folder."""
    source = folder / "helper_threads.c"
    source.write_bytes(source_text or (WORKLOADS / source.name).read_bytes())
    program = build(source, folder, "-D_GNU_SOURCE", "-pthread", mpi="mpich")
    if before_run:
        before_run(source)
    return Recording(folder / "out", *mpirun(1, "mpich"), program, flags=flags)


def at(recording, folder):
    moved = copy.copy(recording)
    moved.folder = folder
    return moved


def everything(recording):
    return {table: recording.rows(f"SELECT * FROM {table}") for table in TABLES}


def notes(recording):
    return "\n".join(text for [text] in recording.rows("SELECT text FROM notes"))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    # At the default rate, a busy machine makes so few samples too random for the bounds below.
    return record(tmp_path_factory.mktemp("threads"), flags=["--rate", "1999"])


@pytest.fixture
def duplicate(original, tmp_path):
    return at(original, shutil.copytree(original.folder, tmp_path / "a b?c#d%41"))


def test_threads_are_summed_and_sleepers_count_for_nothing(original):
    assert original.value(TOTAL.format("main_work")) == pytest.approx(0.3, rel=0.35)
    assert original.value(TOTAL.format("worker_work")) == pytest.approx(0.2, rel=0.35)
    cpu = dict(original.rows("SELECT name, cpu_s FROM threads WHERE thread > 0"))
    assert cpu["worker"] == pytest.approx(0.2, rel=0.35)
    assert cpu["sleeper"] <= 0.011


def test_the_main_thread_s_times_add_up(original):
    [[wall, compute, mpi, off_cpu]] = original.rows(
        "SELECT wall_s, compute_s, mpi_s, off_cpu_s FROM ranks")
    assert compute + mpi + off_cpu == pytest.approx(wall, abs=1e-9)
    assert off_cpu >= 0.29
    assert compute == pytest.approx(0.3, rel=0.35)
    assert original.value("SELECT complete FROM run") == 1


def test_samples_add_up_to_the_stacks(original):
    streamed = "SELECT stack, count(*) FROM samples GROUP BY 1 ORDER BY 1"
    reduced = original.rows("SELECT stack, samples FROM stacks ORDER BY 1")
    assert reduced and original.rows(streamed) == reduced


def test_a_window_splits_calls_and_samples(original):
    asleep = original.value("SELECT end_s - 0.29 FROM ranks")
    stored = (original.folder / "profile.db").read_bytes()

    def view(name, *window):
        return original.report(name, "--format", "json", *window)

    def barriers(*window):
        return sum(row["calls"] for row in json.loads(view("mpi", *window))
                   if row["function"] == "MPI_Barrier")

    assert barriers("--to", asleep) == 3
    assert barriers("--from", asleep) == 5
    assert "main_work" in view("flat", "--to", asleep)
    assert "main_work" not in view("flat", "--from", asleep)
    assert (original.folder / "profile.db").read_bytes() == stored


def test_a_moved_folder_reads_the_same(original, duplicate):
    assert everything(duplicate) == everything(original)
    (duplicate.folder / "profile.db").unlink()
    assert everything(duplicate) == everything(original)
    assert (duplicate.folder / "profile.db").exists()


def test_names_and_source_outlive_their_files(tmp_path):
    recording = record(tmp_path)
    before = everything(recording)
    assert any("/* hot */" in text for _, _, text in before["source"])
    (tmp_path / "helper_threads").unlink()
    (tmp_path / "helper_threads.c").unlink()
    assert everything(recording) == before
    recording.read("merge")
    assert everything(recording) == before
    assert "/* hot */" in recording.report("source", "--from", "0")


def test_a_changed_binary_lends_no_names(tmp_path):
    recording = record(tmp_path, flags=["--no-merge"])
    build(tmp_path / "helper_threads.c", tmp_path, "-D_GNU_SOURCE", "-pthread", "-O0", mpi="mpich")
    names = recording.rows("SELECT function FROM functions WHERE object = 'helper_threads'")
    assert names and all(name.startswith("helper_threads+0x") for [name] in names)
    assert "Code in helper_threads has addresses for names" in notes(recording)


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r"])
def test_awkward_source_is_cleaned_and_its_age_noted(tmp_path, line_end):
    text = (WORKLOADS / "helper_threads.c").read_bytes()
    text = text.replace(b"/* hot */", b"/* caf\xe9 */").replace(b"\n", line_end)
    recording = record(tmp_path, text, lambda source: os.utime(source, (4e9, 4e9)))
    line = recording.value("SELECT text FROM source WHERE text LIKE '%caf%'")
    assert line == "\t\t\tsink += i; /* caf\ufffd */"
    recording.read("merge")
    assert "helper_threads.c is newer than the program" in notes(recording)


def test_a_read_only_folder_is_merged_elsewhere(original, duplicate):
    (duplicate.folder / "profile.db").unlink()
    duplicate.folder.chmod(0o555)
    files = sorted(duplicate.folder.iterdir())
    # Without this capability, root obeys the folder's mode too.
    obedient = [require("setpriv"), "--bounding-set=-dac_override", PTSAMPLE]
    sql = "SELECT * FROM functions"
    result = run(*obedient, "query", duplicate.folder, sql, "--format", "json")
    assert json.loads(result.stdout) == original.query(sql)
    refusal = run(*obedient, "merge", duplicate.folder)
    assert refusal.returncode == 1
    assert "cannot write" in refusal.stderr and refusal.stderr.count("\n") == 1
    assert sorted(duplicate.folder.iterdir()) == files


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.9, 0.999])
def test_a_torn_log_gives_what_it_has(original, duplicate, share):
    [log] = duplicate.folder.glob("node-*.ptlog")
    os.truncate(log, int(log.stat().st_size * share))
    assert duplicate.value("SELECT complete FROM run") == 0
    assert "no end marker" in notes(duplicate)
    assert duplicate.report("summary")
    if share > 0.99:
        barriers = "SELECT calls FROM mpi_calls WHERE function = 'MPI_Barrier'"
        assert duplicate.value(barriers) == original.value(barriers) == 8


def test_a_query_cannot_write(duplicate, tmp_path):
    for sql in ["DELETE FROM ranks", f"ATTACH '{tmp_path}/x' AS x", f"VACUUM INTO '{tmp_path}/x'"]:
        assert ptsample("query", duplicate.folder, sql).returncode != 0
    assert not (tmp_path / "x").exists()
    assert duplicate.value("SELECT count(*) FROM ranks") == 1


def test_a_plain_command_is_rank_0_with_its_children(tmp_path):
    spin = "import time\nwhile time.process_time() < 0.3: pass"
    recording = Recording(tmp_path / "out", "sh", "-c", '"$0" -c "$1"; sleep 0.3; exit 3',
                          "/usr/bin/python3", spin, status=3)
    [[rank, wall, compute, mpi, off_cpu]] = recording.rows(
        "SELECT rank, wall_s, compute_s, mpi_s, off_cpu_s FROM ranks")
    assert (rank, mpi) == (0, 0)
    assert compute == pytest.approx(0.3, rel=0.35)
    assert wall >= 0.6 and compute + off_cpu == pytest.approx(wall, abs=1e-9)
    outcome = recording.rows("SELECT exit_status, complete, traced_fraction FROM run")
    assert outcome == [[3, 1, None]]


def test_functions_of_one_name_count_once_in_the_call_graph(tmp_path):
    library = build("namesakes.c", tmp_path, "-DLIBRARY", "-shared", "-fPIC", name="libstep.so")
    recording = Recording(tmp_path / "out", build("namesakes.c", tmp_path, library))
    [[inner], [outer]] = recording.rows(
        "SELECT total_s FROM functions WHERE function = 'step' ORDER BY object")
    assert outer >= inner > 0
    [entry] = [row for row in json.loads(recording.report("callgraph", "--format", "json"))
               if (row["entry"], row["relation"]) == ("step", "self")]
    assert entry["total_mean_s"] == pytest.approx(outer)
    assert entry["total_pct"] <= 100.001


def test_starting_and_ending_mpi_is_no_time_in_mpi(tmp_path):
    program = build("init_finalize.c", tmp_path, mpi="mpich")
    # At this rate no sample falls in the last instructions of the wrapper.
    recording = Recording(tmp_path / "out", *mpirun(2, "mpich"), program, flags=["--rate", "1"])
    assert recording.rows("SELECT mpi_s FROM ranks") == [[0], [0]]
