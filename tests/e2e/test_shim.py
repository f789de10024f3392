"""The shim sees all of MPI, and changes nothing in the processes that it is loaded into."""

import re
import shlex
import shutil
import sys

import pytest

from harness import ROOT, Recording, build, needs_ebpf, require, run
from mpi_jobs import (FRONT, PRIVATE, by_function, each_mpi, launcher, matched_messages, pairs,
                      record, run_with_idle_agent)

SHARED = ["-shared", "-fPIC"]
FLOOD = 400000  # Twelve times what a ring holds.


def notes(recording):
    return "\n".join(text for [text] in recording.rows("SELECT text FROM notes"))


@each_mpi
def test_every_function_of_mpi_h_is_wrapped(tmp_path, mpi):
    """The compiler lists the functions, so the generator's own parser is not trusted."""
    listing = tmp_path / "declared"
    run(require(f"mpicc.{mpi}"), "-aux-info", listing, "-fsyntax-only", "-xc", "-",
        input="#include <mpi.h>\n")
    declared = {name for name in re.findall(r"extern \w+ (MPI_\w+) \(", listing.read_text())
                if not re.search(r"^MPI_(Wtime|Wtick|T_)|2(c|f|f08)$", name)}
    assert len(declared) > 300
    exported = run("nm", "-D", FRONT).stdout
    wrapped = (PRIVATE / f"libptsample-{mpi}.so").read_bytes()
    assert [name for name in declared if f" {name}@" not in exported
            or f" P{name}@" not in exported or name.encode() + b"\0" not in wrapped] == []


def test_the_shim_needs_only_libc():
    libraries = list(PRIVATE.glob("libptsample-*.so"))
    needed = re.findall(r"NEEDED.*\[(\w+)", run("readelf", "-d", *libraries).stdout)
    assert {"libc"} <= set(needed) <= {"libc", "ld", "libdl", "libpthread"}


@pytest.mark.parametrize("mpi", [None, "openmpi", "mpich"])
def test_probing_for_mpi_gives_the_same_answers(tmp_path, mpi):
    program = build("shim/probe.c", tmp_path, "-Wl,--no-as-needed", "-ldl", mpi=mpi)
    words = [program, "MPI_Init", "PMPI_Send", "MPI_Send_c", "mpi_send_f08ts_"]
    bare = run(*words).stdout
    assert ("MPI_Init found" in bare) == bool(mpi)
    assert run(*words, env={"LD_PRELOAD": str(FRONT)}).stdout == bare


@each_mpi
@pytest.mark.parametrize("job", [{}, {"PTSAMPLE_JOB": "no-such-job"}])
def test_without_an_agent_calls_pass_through(tmp_path, mpi, job):
    program = build("known/persistent.c", tmp_path, mpi=mpi)
    result = run(*launcher(2, mpi), program, env={"LD_PRELOAD": str(FRONT), **job})
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_a_serial_stub_works_beside_a_real_mpi(tmp_path):
    if run(sys.executable, "-c", "import mpi4py").returncode:
        pytest.skip("mpi4py is not installed")
    stub = build("shim/serial_stub.c", tmp_path, *SHARED, name="libserial.so")
    script = (f"import ctypes; stub = ctypes.CDLL({str(stub)!r}); print(stub.serial_answer());"
              "from mpi4py import MPI; print(MPI.COMM_WORLD.Get_rank(), stub.serial_answer())")
    recording = Recording(tmp_path / "out", *launcher(1, "openmpi"), sys.executable, "-c", script)
    assert recording.result.stdout.split() == ["42", "0", "42"]
    assert by_function(recording, "calls")["MPI_Comm_rank"] == [1]
    assert "libserial.so are not recorded" in notes(recording)


def test_a_missing_back_end_is_named(tmp_path):
    front = shutil.copy(FRONT, tmp_path)
    program = build("shim/flood.c", tmp_path, mpi="mpich")
    recording = Recording(tmp_path / "out", "env", f"LD_PRELOAD={front}", program, 1)
    assert "no back end" in notes(recording)


@needs_ebpf
@pytest.mark.parametrize("mpi, preload, is_noted", [
    ("openmpi", "", True),
    ("openmpi", "libm.so.6", False),
    ("mpich", "libmpich.so.12:$LD_PRELOAD", True),
    ("mpich", "libm.so.6:$LD_PRELOAD", False),
])
def test_a_rank_that_the_shim_does_not_reach_is_noted(tmp_path, mpi, preload, is_noted):
    program = build("init_finalize.c", tmp_path, mpi=mpi)
    recording = Recording(tmp_path / "out", *launcher(1, mpi), "sh", "-c",
                          f'LD_PRELOAD={preload} exec "$0"', program)
    assert ("MPI_Init" not in by_function(recording, "calls")) == is_noted
    assert ("LD_PRELOAD" in notes(recording)) == is_noted


@each_mpi
def test_another_tool_still_sees_the_calls(tmp_path, mpi):
    tool = build("shim/other_tool.c", tmp_path, *SHARED, mpi=mpi, name="libtool.so")
    program = build("known/poll_cancel.c", tmp_path, mpi=mpi)
    recording = Recording(tmp_path / "out", *launcher(2, mpi), "sh", "-c",
                          'LD_PRELOAD="$LD_PRELOAD $0" exec "$1"', tool, program)
    assert "tool saw 2 sends" in recording.result.stdout
    calls = by_function(recording, "calls")
    assert calls["MPI_Send"] == [2, 0] and "MPI_Type_size" not in calls


@each_mpi
def test_threads_complete_each_others_requests(tmp_path, mpi):
    recording = record(tmp_path, "shim/threads.c", 1, mpi, compile_flags=["-pthread"],
                       flags=["--trace", "all"])
    messages = 40 * 4 * 50
    assert recording.rows(
        "SELECT function, calls, bytes FROM mpi_sites WHERE calls > 1 ORDER BY function"
    ) == [["MPI_Irecv", messages, 8 * messages], ["MPI_Isend", messages, 8 * messages],
          ["MPI_Waitall", 40 * 4, 0]]
    assert pairs(recording) == matched_messages(recording) == [[0, 0, messages, 8 * messages]]


def test_a_thousand_threads_leave_room_for_the_counts(tmp_path):
    recording = record(tmp_path, "shim/crowd.c", 1, "openmpi", compile_flags=["-pthread"],
                       flags=["--trace", "all"])
    assert by_function(recording, "calls")["MPI_Sendrecv"] == [1000]
    assert pairs(recording) == matched_messages(recording) == [[0, 0, 1000, 4000]]


@each_mpi
def test_calls_from_callbacks_are_the_programs(tmp_path, mpi):
    recording = record(tmp_path, "shim/callbacks.cc", 1, mpi)
    calls = by_function(recording, "calls")
    assert [calls[f"MPI_{name}"] for name in ("Sendrecv", "Send", "Error_class")] == [[2], [3], [3]]
    assert pairs(recording) == [[0, 0, 2, 48]]


@needs_ebpf
@each_mpi
def test_time_after_an_escape_from_an_error_handler_is_not_mpis(tmp_path, mpi):
    recording = record(tmp_path, "shim/callbacks.cc", 1, mpi)
    assert recording.value("SELECT compute_s FROM ranks") > 0.3


@each_mpi
def test_each_mpirun_of_a_script_is_a_world(tmp_path, mpi):
    once = shlex.join([*launcher(2, mpi), str(build("shim/flood.c", tmp_path, mpi=mpi)), "1"])
    recording = Recording(tmp_path / "out", "sh", "-c", f"{once} && {once}")
    assert recording.rows("SELECT world, world_rank FROM ranks ORDER BY rank") == [
        [0, 0], [0, 1], [1, 0], [1, 1]]
    assert re.fullmatch(r"(Open MPI|MPICH) [\w.]+", recording.value("SELECT mpi_library FROM run"))


def test_spawned_ranks_are_a_world_of_their_own(tmp_path):
    program = build("shim/spawn.c", tmp_path, mpi="openmpi")
    recording = Recording(tmp_path / "out", *launcher(1, "openmpi"), "--oversubscribe", program)
    assert recording.rows("SELECT world, world_rank FROM ranks ORDER BY rank") == [
        [0, 0], [1, 0], [1, 1]]
    assert by_function(recording, "bytes")["MPI_Send"] == [4, 4, 0]
    assert pairs(recording) == [[1, 2, 1, 4]]


def flood(folder, limits, calls, *arguments, trace="auto"):
    program = build("shim/flood.c", folder, mpi="openmpi")
    return Recording(folder / "out", *launcher(1, "openmpi"), "sh", "-c",
                     f'{limits}; exec "$@"', "sh", program, calls, *arguments,
                     flags=["--trace", trace])


def test_trace_all_waits_and_loses_nothing(tmp_path):
    recording = flood(tmp_path, "ulimit -f 2048", FLOOD, trace="all")
    assert by_function(recording, "calls")["MPI_Bcast"] == [FLOOD]
    assert recording.rows("SELECT lost_events, traced_fraction FROM run") == [[0, 1]]


def test_trace_all_does_not_wait_for_a_dead_agent(tmp_path):
    """This agent never drains, and hangs up at the first request to."""
    def hang_up(link):
        assert len(link.recv(16)) == 1

    program = build("shim/flood.c", tmp_path, mpi="mpich")
    assert run_with_idle_agent([program, FLOOD], "all", then=hang_up).returncode == 0


def test_a_reused_descriptor_is_left_alone_and_a_full_ring_only_ends_the_window(tmp_path):
    """Without its link the rank cannot ask for a drain, so its short ring overflows."""
    recording = flood(tmp_path, "ulimit -f 2048", FLOOD, tmp_path / "victim")
    assert (tmp_path / "victim").read_bytes() == b""
    assert by_function(recording, "bytes")["MPI_Bcast"] == [4 * FLOOD]
    [[lost, traced]] = recording.rows("SELECT lost_events, traced_fraction FROM run")
    assert lost == 0 and 0 < traced < 1


def test_a_limit_on_address_space_leaves_the_counts_exact(tmp_path):
    assert by_function(flood(tmp_path, "ulimit -v 1000000", 100), "calls")["MPI_Bcast"] == [100]


def test_a_program_that_locks_its_memory_does_not_pay_for_unused_room(tmp_path):
    recording = record(tmp_path, "shim/locked.c", 1, "openmpi")
    bare_kib = run(*launcher(1, "openmpi"), tmp_path / "locked").stdout
    if not bare_kib:
        pytest.skip("ulimit -l is too low")
    assert int(recording.result.stdout) - int(bare_kib) < 32 * 1024


def test_a_tiny_limit_on_files_is_explained(tmp_path):
    assert "ulimit -f" in notes(flood(tmp_path, "ulimit -f 16", 100))


def test_the_front_builds_without_any_mpi(tmp_path):
    result = run("make", "-s", "-C", ROOT, f"BUILD={tmp_path}", "OPENMPI_CFLAGS=", "MPICH_CFLAGS=",
                 tmp_path / "lib" / "ptsample" / FRONT.name)
    assert result.returncode == 0, result.stderr
    assert "No mpi.h of openmpi" in result.stdout and "No mpi.h of mpich" in result.stdout
