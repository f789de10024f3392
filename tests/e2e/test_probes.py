"""Probes: exact counts, times, and clear answers."""

import json
import os
import re
import signal
import time
from pathlib import Path

import pytest

from cluster import mpirun_on
from guards import GRANT
from harness import PTSAMPLE, Finished, Recording, build, mpirun, ptsample, run
from live import Running, wait_until
from ordinary_user import UID
from test_agent import helpers_of
from test_attach import Started, attached, detach

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not Path("/sys/bus/event_source/devices/uprobe").exists()
    or not Path("/sys/kernel/btf/vmlinux").exists(), reason="probes need root, uprobes and BTF")

AMPLE = ["--budget", "100"]
# Calls, and those of them whose exit can be seen.
SHAPES = {
    "shapes::overloaded": (200, 200),
    "shapes::recursive": (200, 128),
    "shapes::nests": (3, 3),
    "shapes::tail_caller": (100, 100),
    "shapes::tail_callee": (100, 100),
    "shapes::throws_if_odd": (100, 50),
    "shapes::catches": (100, 100),
    "shapes::jumps_if_odd": (100, 50),
    "shapes::lands": (100, 100),
    "shapes::in_threads": (1000, 1000),
    "shapes::never_called": (0, 0),
    "shapes::lasts": (20, 20),
    "count_down": (100, 100),
    "leaves_if_odd": (100, 100),
    "odd_target": (50, 50),
    "holds_data": (100, 0),
}


def probing(*functions):
    return [word for function in functions for word in ("--probe", function)]


def printed(job, name):
    return float(re.search(rf"^{name} (\S+)$", job.result.stdout, re.M)[1])


def notes(job):
    return " ".join(text for [text] in job.rows("SELECT text FROM notes"))


def listing(job, view):
    return json.loads(job.report(view, "--format", "json"))


def calls(job):
    return job.rows("SELECT rank, calls, partial FROM probes ORDER BY rank")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("probes")


@pytest.fixture(scope="module")
def restless(home):
    return build("probes/restless.c", home)


@pytest.fixture(scope="module")
def shapes(home):
    flags = probing(*SHAPES, "starts_with_avx", "lasts", "shapes::recursiv",
                    "shapes::lands(int)")
    return Recording(home / "shapes.out", build("probes/shapes.cc", home, "-pthread"),
                     flags=[*AMPLE, *flags])


def test_every_shape_of_function_is_counted_exactly(shapes):
    found = shapes.rows("SELECT function, calls, timed_calls FROM probes WHERE NOT partial"
                        " AND function != 'starts_with_avx'")
    assert {function: (total, timed) for function, total, timed in found} == SHAPES


def test_the_program_computes_and_catches_as_without_probes(shapes, home):
    assert shapes.result.stdout.split()[:2] == run(home / "shapes").stdout.split()[:2]


def test_durations_lie_between_the_programs_own_readings(shapes):
    total = shapes.value("SELECT total_s FROM probes WHERE function = 'shapes::lasts'")
    assert printed(shapes, "inside") <= total <= printed(shapes, "outside")
    assert shapes.rows("SELECT sum(calls), min(max_s) > 0.005 FROM durations"
                       " WHERE name = 'shapes::lasts'") == [[20, 1]]


def test_visits_nest_and_know_their_threads(shapes):
    assert shapes.rows("SELECT count(DISTINCT depth), max(depth) FROM visits"
                       " WHERE name = 'shapes::recursive'") == [[128, 127]]
    assert shapes.rows("SELECT count(*) FROM visits WHERE name = 'shapes::in_threads'"
                       " GROUP BY thread") == [[250]] * 4


def test_probes_fill_the_column_of_calls(shapes):
    flat = {row["function"]: row for row in listing(shapes, "flat")}
    assert {name: flat[name]["calls"] for name in SHAPES} == {
        name: total for name, (total, _) in SHAPES.items()}
    assert flat["main"]["calls"] is None
    lasts = flat["shapes::lasts"]
    assert lasts["total_per_call_s"] == pytest.approx(lasts["total_mean_s"] / 20, rel=0.01)
    assert [row["calls"] for row in listing(shapes, "callgraph")
            if row["entry"] == row["function"] == "shapes::lasts"] == [20]


def test_notes_tell_what_could_not_be_probed(shapes):
    assert "no function lasts (nearest: shapes::lasts)" in notes(shapes)
    assert "no function shapes::recursiv (nearest: shapes::recursive," in notes(shapes)
    assert "no function shapes::lands(int) (nearest: shapes::lands)" in notes(shapes)
    assert "Calls of holds_data are counted but not timed" in notes(shapes)


def test_a_window_over_the_whole_run_times_a_recursion_alike(shapes):
    def time_s(*flags):
        rows = json.loads(shapes.report("probes", "--limit", "0", "--format", "json", *flags))
        return next(row["time_s"] for row in rows if row["function"] == "shapes::nests")

    assert time_s("--from", "0") == pytest.approx(time_s(), rel=0.01)


def test_a_name_that_is_refused_in_one_file_is_partial_in_the_others(tmp_path):
    program = build("probes/namesake.c", tmp_path)
    job = Recording(tmp_path / "out", program, flags=probing("strlen", "memcpy"))
    assert job.rows("SELECT DISTINCT partial FROM probes") == [[1]]
    for name in ("strlen", "memcpy"):
        assert f"cannot probe {name} in libc.so.6: calls of that name go to other" in notes(job)


def test_fortran_procedures_go_by_the_names_in_reports(home):
    wanted = {"solver::relax": 10, "outside": 20, "procedures::within": 10, "procedures": 1}
    job = Recording(home / "fortran.out", build("probes/procedures.f90", home, "-O0"),
                    flags=[*probing(*wanted), "--sampler", "timer", "--trace", "off"])
    assert dict(job.rows("SELECT function, calls FROM probes")) == wanted
    assert job.value("SELECT count(*) FROM visits") == 0


def test_a_probe_added_mid_run_counts_exactly_the_calls_after_it(cluster, tmp_path):
    program = build("probes/phases.c", tmp_path, mpi="openmpi")
    with Running(tmp_path / "out", *mpirun_on(["node1", "node2"]), program, tmp_path,
                 flags=AMPLE, prefix=cluster.prefix) as job:
        job.await_output("at second", 2)
        wrong = job.ctl("probe", "stepp", status=1).stdout
        assert "not done on node1, node2" in wrong
        assert "the job has no function stepp (nearest: step," in wrong
        assert "done on node1, node2 (2 ranks)" in job.ctl("probe", "step").stdout
        (tmp_path / "second").touch()
        job.await_output("at third", 2)
        job.ctl("unprobe", "step")
        (tmp_path / "third").touch()
        job.finish()
    assert calls(job) == [[0, 200, 1], [1, 201, 1]]
    assert re.search(r" 401\+ +step$", job.report("flat", "--limit", "1000"), re.M)
    [step] = [row for row in listing(job, "flat") if row["function"] == "step"]
    assert (step["calls"], step["calls_partial"], step["total_per_call_s"]) == (401, 1, None)


def test_a_probe_from_the_start_is_on_every_node_before_main(cluster, tmp_path):
    for gate in ("second", "third"):
        (tmp_path / gate).touch()
    program = build("probes/phases.c", tmp_path, mpi="mpich")
    with Running(tmp_path / "out", *mpirun_on(["node2", "node3"], "mpich"), program, tmp_path,
                 flags=[*AMPLE, *probing("step", "a::b<int, char>"), "--sampler", "perf"],
                 prefix=cluster.prefix) as job:
        job.finish()
    assert calls(job) == [[0, 701, 0], [1, 704, 0]]
    assert "no function a::b<int, char>" in notes(job) and "no function step" not in notes(job)


def test_each_rank_may_bring_its_own_ptsample(tmp_path):
    for gate in ("second", "third"):
        (tmp_path / gate).touch()
    program = build("probes/phases.c", tmp_path, mpi="mpich")
    job = Recording(tmp_path / "out", program, tmp_path, flags=[*AMPLE, *probing("step")],
                    program=[*mpirun(2, "mpich"), PTSAMPLE])
    assert calls(job) == [[0, 701, 0], [1, 704, 0]]


@pytest.fixture(scope="module")
def interludes(tmp_path_factory):
    """Delayed, resumed, and then within one call paused, frozen, thawed and resumed."""
    home = tmp_path_factory.mktemp("interludes")
    program = build("probes/interludes.c", home, mpi="mpich")
    flags = [*AMPLE, *probing("step", "spans_gates", "spans_pcontrol"), "--delay", "1000"]
    with Running(home / "out", *mpirun(1, "mpich"), program, home, flags=flags) as job:
        job.await_output("at first")
        job.ctl("resume")
        (home / "first").touch()
        job.await_output("at second")
        job.ctl("pause")
        paused_at = time.monotonic()
        (home / "second").touch()
        job.await_output("at third")
        job.ctl("freeze")
        job.ctl("thaw")
        job.paused_s = time.monotonic() - paused_at
        job.ctl("resume")
        (home / "third").touch()
        return job.finish()


def test_calls_are_left_out_in_a_delay_a_pause_and_by_pcontrol(interludes):
    assert interludes.rows("SELECT calls, logged_calls, partial FROM probes"
                           " WHERE function = 'step'") == [[2 + 16, 2 + 16, 0]]


def test_a_calls_time_leaves_out_a_pause_and_a_freeze_within_it_once(interludes):
    total = interludes.value("SELECT total_s FROM probes WHERE function = 'spans_gates'")
    assert total <= printed(interludes, "outside") - interludes.paused_s
    [rank] = json.loads(interludes.report("ranks", "--region", "spans_gates", "--format", "json"))
    assert total == pytest.approx(rank["wall_s"], abs=0.01)


def test_a_call_in_which_pcontrol_switched_has_no_time(interludes):
    assert interludes.rows("SELECT calls, timed_calls, total_s FROM probes"
                           " WHERE function = 'spans_pcontrol'") == [[1, 0, None]]


def test_an_attached_job_is_probed_and_runs_on(tmp_path):
    program = build("probes/phases.c", tmp_path, mpi="mpich")
    with Started(tmp_path / "job", *mpirun(2, "mpich"), program, tmp_path) as job:
        job.await_output("at second", 2)
        with attached(tmp_path / "out", *AMPLE, job.pid) as attach:
            assert "(2 ranks)" in attach.ctl("probe", "step").stdout
            job.open("second")
            job.await_output("at third", 2)
            detach(attach)
        job.open("third")
        job.finish()
    assert calls(attach) == [[0, 200, 1], [1, 201, 1]]


def test_a_library_that_is_loaded_later_is_probed_and_marked_partial(tmp_path):
    library = build("probes/restless.c", tmp_path, "-shared", "-fPIC", "-Wl,-Bsymbolic")
    script = ("import ctypes, subprocess, sys, time\n"
              "tiny = ctypes.CDLL(sys.argv[1]).tiny\n"
              "while ctypes.string_at(tiny, 1) != b'\\xcc':\n"
              "    time.sleep(0.01)\n"
              "flush = [sys.argv[2], 'ctl', sys.argv[3], 'flush']\n"
              "subprocess.run(flush, check=True)  # The agent has finished setting it.\n"
              "for _ in range(30): tiny()")
    job = Recording(tmp_path / "out", "/usr/bin/python3", "-c", script, library, PTSAMPLE,
                    tmp_path / "out", flags=probing("tiny"))
    assert calls(job) == [[0, 30, 1]]


def test_a_restless_probe_is_backed_off_and_billed(restless, tmp_path):
    job = Recording(tmp_path / "out", restless, 10**8, flags=probing("tiny"))
    [[_, counted, partial]] = calls(job)
    assert 0 < counted <= printed(job, "calls") < 10**8 and partial
    assert re.search(r"The probe of tiny was backed off at [\d.]+ s, as \d+ calls a second",
                     " ".join(job.result.stderr.split()))
    assert job.value("SELECT sampler_s FROM costs") > 0.05


@pytest.mark.parametrize("victim", ["ptsample-agent", "ptsample-loader"])
def test_a_dead_helper_leaves_no_breakpoint(restless, tmp_path, victim):
    with Running(tmp_path / "out", restless, 10**8, tmp_path,
                 flags=[*AMPLE, *probing("tiny"), "--sampler", "perf"]) as job:
        job.await_output("at start")
        os.kill(helpers_of(job.folder)[victim], signal.SIGKILL)
        wait_until(lambda: "ptsample-loader" not in helpers_of(job.folder), "it has ended")
        (tmp_path / "start").touch()
        job.finish()
    assert printed(job, "calls") < 10**8


def test_without_privileges_the_job_does_not_start(machine):
    result = machine.run(machine.user(), "-o", "refused", "--probe", "main", "--", "touch", "ran")
    assert result.returncode == 125 and "probes need root, or" in result.stderr
    assert not (machine.home / "ran").exists() and not (machine.home / "refused").exists()


def test_a_loader_with_capabilities_probes_only_the_users_own_files(machine):
    loader = machine.home / "lib/ptsample/ptsample-loader"
    program = machine.program("probes/restless.c")
    os.chown(program, UID, UID)
    assert run(*GRANT.split(), loader).returncode == 0
    try:
        if not re.search(r"^Probes +ok", machine.run(machine.user(), "doctor").stdout, re.M):
            pytest.skip("here only root may set uprobes")
        result = machine.run(machine.user(), "-o", "own", *probing("tiny", "printf"), "--",
                             program, 50)
    finally:
        run("setcap", "-r", loader)
    job = Finished(machine.home / "own", result)
    assert job.rows("SELECT function, calls FROM probes") == [["tiny", 50]]
    assert "cannot probe printf in libc.so.6: only root may probe a file that is" in notes(job)


@pytest.mark.parametrize("name", ["", "a;b", "x" * 1001])
def test_what_is_no_name_is_refused(name):
    result = ptsample("--probe", name, "--", "true")
    assert result.returncode == 125 and "--probe takes one function's name" in result.stderr
