"""Regions and user counters, from the header and the Fortran module to their tables."""

import json
import re
import signal

import pytest

from cluster import mpirun_on
from harness import BUILD, ROOT, WORKLOADS, Recording, build, mpirun, require, run
from live import Running

SOURCES = WORKLOADS / "markers"
INCLUDE = f"-I{ROOT}"
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wconversion", "-Wundef", "-Werror"]
CALLS = "SELECT region, calls FROM regions"
COUNTERS = "SELECT counter, count, sum, min, max FROM user_counters"


def marker_notes(job):
    return [text for [text] in job.rows("SELECT text FROM notes")
            if any(word in text.lower() for word in ("region", "user counter", "name"))]


def assert_between(least, value, most):
    """Our clock is the cycle counter, whose rate is known to far better than this."""
    assert 0.998 * float(least) <= value <= 1.002 * float(most)


def assert_steps(job):
    for line in job.result.stdout.splitlines():
        rank, inner_s, outer_s = line.split()
        assert dict(job.rows(f"{CALLS} WHERE rank = {rank}")) == {
            "all": 1, "step": 20, "solve": 20, "exchange": 20}
        for sql in ("SELECT total_s FROM regions WHERE region",
                    "SELECT sum(end_s - start_s) FROM visits WHERE name"):
            assert_between(inner_s, job.value(f"{sql} = 'solve' AND rank = {rank}"), outer_s)
    assert job.rows("SELECT rank, count, sum, min, max, last FROM user_counters ORDER BY rank") == [
        [0, 20, -210, -20, -1, -20], [1, 20, 1790, 80, 99, 80]]
    assert job.rows("SELECT name, depth, count(*) FROM visits WHERE NOT continued AND thread = 0 "
                    "GROUP BY 1, 2 ORDER BY 1") == [
        ["all", 0, 2], ["exchange", 2, 40], ["solve", 2, 40], ["step", 1, 40]]
    assert len(job.result.stdout.splitlines()) == 2 and not marker_notes(job)


@pytest.mark.parametrize("sampler, mpi, trace", [
    ("ebpf", "openmpi", "auto"), ("perf", "mpich", "off"), ("timer", "mpich", "all")])
def test_regions_of_ranks_have_their_calls_and_times(machine, sampler, mpi, trace):
    program = build("markers/steps.c", machine.home, INCLUDE, mpi=mpi)
    job = machine.record(sampler, *mpirun(2, mpi), program, flags=["--trace", trace])
    assert_steps(job)
    assert job.value("SELECT count(*) FROM regions JOIN ranks USING (rank) "
                     "WHERE region = 'all' AND total_s > wall_s") == 2


def test_regions_are_recorded_on_other_nodes(cluster, tmp_path):
    program = build("markers/steps.c", tmp_path, INCLUDE, mpi="mpich")
    job = cluster.record(tmp_path / "out", *mpirun_on(["node2", "node3"], "mpich"), program,
                         flags=["--trace", "all"])
    assert_steps(job)
    rows = json.loads(job.report("mpi", "--region", "exchange", "--format", "json"))
    assert [(row["function"], row["calls"]) for row in rows] == [("MPI_Barrier", 40)]


@pytest.fixture(scope="module")
def uses(tmp_path_factory):
    return build("markers/uses.c", tmp_path_factory.mktemp("uses"), INCLUDE, "-D_GNU_SOURCE",
                 "-fopenmp", "-lm")


@pytest.fixture(scope="module")
def right(uses):
    return Recording(uses.parent / "right", uses, "right", env={"OMP_WAIT_POLICY": "passive"})


def test_threads_forks_and_reused_buffers_count_exactly(right):
    assert dict(right.rows(CALLS)) == {
        "first": 1, "loop": 4000, "brief": 300, "parent": 1, "after": 1, "child": 1,
        "recursive": 10, "the same start 0 and the same end": 4,
        "the same start 1 and the same end": 2}
    assert sorted(right.rows(COUNTERS)) == [
        ["first", 1, 1.5, 1.5, 1.5], ["index", 4000, 4000 * 4001 / 2, 1, 4000]]
    assert right.rows("SELECT count(*) FROM visits WHERE name = 'loop' AND NOT continued "
                      "GROUP BY thread") == [[1000]] * 4
    assert not marker_notes(right)


def test_a_region_within_itself_counts_its_time_once(right):
    inner_s, outer_s = right.result.stdout.split()
    assert_between(inner_s, right.value("SELECT total_s FROM regions WHERE region = 'recursive'"),
                   outer_s)


def test_wrong_uses_get_a_note_each_and_do_no_harm(uses, tmp_path):
    job = Recording(tmp_path / "out", uses, "wrong")
    calls = dict(job.rows(CALLS))
    assert {name: count for name, count in calls.items() if not name.startswith("many")} == {
        "x" * 127: 1, "outer": 2, "forgotten": 1, "abandoned": 1, "deep": 100, "stray": 0}
    assert job.rows(COUNTERS) == [["odd", 2, 4, 2, 2]]
    assert len(calls) + 1 == 1024
    notes = marker_notes(job)
    for words in ("without a name", "is cut to 127 bytes", '"stray" is ignored',
                  '"forgotten" was still open', '"deep" lies within 64', '"odd" was given NaN',
                  "first 1,024 names"):
        assert sum(words in note for note in notes) == 1, notes
    assert len(notes) == 7


def test_a_hot_region_takes_nothing_from_long_and_rare_visits(uses, tmp_path):
    job = Recording(tmp_path / "out", uses, "hot", flags=["--trace", "off", "--budget", "0.1"])
    assert dict(job.rows(CALLS)) == {"hot": 2000020, "long": 20, "rare": 20}
    assert job.rows(COUNTERS) == [["one", 2000000, 2000000, 1, 1]]
    logged = dict(job.rows("SELECT region, logged_calls FROM regions"))
    assert logged["long"] == logged["rare"] == 20 and 1000 < logged["hot"] < 100000
    assert job.value("SELECT sum(end_s - start_s) FROM visits WHERE name = 'hot'") >= 20 * 0.0199
    assert job.value("SELECT shim_s FROM costs") > 2000000 * 5e-9


def test_a_report_on_a_hot_region_has_its_logged_visits_and_says_how_many(uses, tmp_path):
    job = Recording(tmp_path / "out", uses, "crowded", flags=["--budget", "0.1"])
    [[logged, total_s]] = job.rows(
        "SELECT logged_calls, total_s FROM regions WHERE region = 'nested'")
    [row] = json.loads(job.report("regions", "--region", "nested", "--format", "json"))
    assert logged < 800000 and (row["region"], row["calls"]) == ("nested", logged)
    note = re.search(r"cover (\S+)% of", job.report("ranks", "--region", "nested"))
    assert (float(note[1]) if note else 100) == pytest.approx(100 * row["time_s"] / total_s, abs=1)


def test_open_visits_are_logged_in_pieces_and_outlive_a_kill(uses, tmp_path):
    with Running(tmp_path / "out", uses, "killed", tmp_path) as job:
        job.await_output("at first")
        job.ctl("flush")
        assert {"outer", "held"} == {name for [name] in job.rows("SELECT name FROM visits")}
        (tmp_path / "first").touch()
        job.finish(-signal.SIGKILL)
    held_s, outer_s = job.output().split()[-2:]
    assert dict(job.rows(CALLS)) == {"outer": 1, "held": 1, "last": 1}
    totals = dict(job.rows("SELECT region, total_s FROM regions"))
    assert totals["held"] <= 1.002 * float(held_s) and totals["outer"] >= 0.998 * float(outer_s)
    for name in ("outer", "held"):
        starts, ends, continued = zip(*job.rows(
            f"SELECT start_s, end_s, continued FROM visits WHERE name = '{name}'"))
        assert starts[1:] == ends[:-1] and continued == (0, *[1] * (len(ends) - 1))
        assert len(ends) > 1 and ends[-1] - starts[0] == pytest.approx(totals[name], rel=0.002)
    assert job.rows("SELECT min, max FROM user_counter_series") == [[9, 9], [3, 3]]


def test_the_header_is_clean_in_every_standard():
    for compiler, language, standards in (
            ("gcc", "c", ["c89", "c11", "c2x"]), ("clang", "c", ["c89", "c2x"]),
            ("g++", "c++", ["c++98", "c++20"]), ("clang++", "c++", ["c++98"])):
        for standard in standards:
            result = run(require(compiler), "-x", language, f"-std={standard}", *STRICT, INCLUDE,
                         "-O2", "-c", "-o", "/dev/null", SOURCES / "portable.c")
            assert result.returncode == 0, result.stderr


def test_every_way_of_linking_runs_alone_and_is_recorded(tmp_path):
    library = build("markers/portable.c", tmp_path, INCLUDE, "-DLIBRARY", "-shared", "-fPIC",
                    name="libwork.so")
    ways = {"pie": ["-pie", "-fPIE"], "fixed": ["-no-pie", "-fno-pic", "-O0"],
            "static": ["-static"], "linked": ["-DCALLER", library],
            "opened": [f'-DOPENER="{library}"', "-ldl"]}
    for name, flags in ways.items():
        result = run(build("markers/portable.c", tmp_path, INCLUDE, *flags, name=name))
        assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    job = Recording(tmp_path / "out", "sh", "-ec", "; ".join(f"./{name} {name}" for name in ways),
                    cwd=tmp_path)
    # Nothing can be preloaded into a static program.
    assert dict(job.rows(CALLS)) == {name: 1 for name in ways if name != "static"}


def test_the_scope_guard_ends_its_region_at_an_exception(tmp_path):
    program = build("markers/guard.cc", tmp_path, INCLUDE, *STRICT)
    assert run(program).returncode == 0
    job = Recording(tmp_path / "out", program)
    assert dict(job.rows(CALLS)) == {"the name of a temporary string": 3, "inner": 3}
    assert not marker_notes(job)


def test_fortran_names_lose_their_padding(tmp_path):
    program = tmp_path / "padded"
    result = run(require("gfortran"), "-std=f2003", "-Wall", "-Wextra", "-pedantic", "-Werror",
                 "-fcheck=all", "-fopenmp", BUILD / "include" / "ptsample.f90",
                 SOURCES / "padded.f90", "-o", program, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert run(program).returncode == 0
    job = Recording(tmp_path / "out", program, env={"OMP_WAIT_POLICY": "passive"})
    assert job.rows(CALLS) == [["solve", 31]]
    assert job.rows(COUNTERS) == [["residual", 30, 465, 1, 30]]
    assert not marker_notes(job)


def test_python_reaches_the_markers_through_ctypes(tmp_path):
    if run("/usr/bin/python3", "-c", "import mpi4py").returncode:
        pytest.skip("mpi4py is not installed")
    job = Recording(tmp_path / "out", *mpirun(1), "/usr/bin/python3", SOURCES / "from_python.py")
    assert job.rows(CALLS) == [["solve", 1]]
    assert job.rows(COUNTERS) == [["residual", 1, 0.5, 0.5, 0.5]]
