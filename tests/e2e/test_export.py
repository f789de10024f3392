"""Each export, as another tool reads it, against what query says."""

import json
import re
import resource
import shutil
from collections import Counter

import pytest
from pytest import approx

from cluster import mpirun_on
from exports import Otf2, export, read_in_browser, self_times
from harness import BUILD, PTSAMPLE, ROOT, Finished, Recording, build, mpirun, ptsample, run

LONG_NAME = b"a_name_that_is_long_enough_to_make_room_for_another"
HOSTILE = '#a;b\n"c"\\ \x1b[2J\u202e'.ljust(len(LONG_NAME) - 5, "x") + " 12"
FORMATS = ["otf2", "perfetto", "folded"]


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    program = build("exported.c", folder, "-O0", mpi="openmpi")
    program.write_bytes(program.read_bytes().replace(LONG_NAME, HOSTILE.encode()))
    return Recording(folder / "out", *mpirun(3), program,
                     flags=["--trace", "all", "--rate", "999", "-e", "task-clock"])


@pytest.fixture(scope="module")
def archive(job):
    return Otf2(export(job, "otf2", job.folder.parent / "otf2"))


@pytest.fixture(scope="module")
def trace(job):
    return export(job, "perfetto", job.folder.parent / "trace.json")


@pytest.fixture(scope="module")
def opened(job, trace):
    folded = export(job, "folded", job.folder.parent / "stacks.txt")
    return dict(zip(["perfetto", "folded"], read_in_browser(trace, folded)))


def matched(job, condition="recv_s NOT NULL"):
    return sorted(job.rows(f"SELECT src, dst, tag, bytes FROM messages WHERE {condition}"))


def microseconds(job):
    return dict(job.rows("SELECT stack, sum(weight_s) * 1e6 FROM samples GROUP BY 1"))


def busiest_cpu(job):
    """The name of its series, and its seconds in user mode."""
    return job.rows("SELECT 'cpu.user ' || instance, sum(value) FROM node_series "
                    "WHERE metric = 'cpu.user' GROUP BY 1 ORDER BY 2 DESC")[0]


def test_otf2_has_every_call_and_message(job, archive):
    entered = Counter((rank, re.search('"(MPI_\\w+)', rest)[1])
                      for rank, _, rest in archive.events["CALLING_CONTEXT_ENTER"])
    assert entered == {(rank, function): count for rank, function, count in job.rows(
        "SELECT rank, function, count(*) FROM calls GROUP BY 1, 2")}
    inside_ns = (sum(ns for _, ns, _ in archive.events["CALLING_CONTEXT_LEAVE"]) -
                 sum(ns for _, ns, _ in archive.events["CALLING_CONTEXT_ENTER"]))
    assert inside_ns / 1e9 == approx(job.value("SELECT sum(end_s - start_s) FROM calls"), rel=1e-3)
    assert archive.messages() == matched(job)
    assert [len(archive.events[f"MPI_{kind}"]) for kind in ["SEND", "RECV", "ISEND", "IRECV"]] == [
        30] * 4


def test_otf2_has_collectives_on_their_communicators(archive):
    seen = {(operation, tuple(sorted(members))): count
            for members in archive.collectives.values()
            for operation, count in Counter(members[min(members)]).items()}
    assert seen == {("CREATE_HANDLE", (0, 1, 2)): 1, ("ALLREDUCE", (0, 1, 2)): 10,
                    ("BARRIER", (0, 1, 2)): 10, ("BCAST", (0, 2)): 10, ("BCAST", (1,)): 10}
    assert re.search(r'COMM_GROUP.* 2 Members: 0 \(.*\), 2 \(', archive.definitions)
    assert '"MPI_COMM_WORLD"' in archive.definitions


def test_otf2_has_samples_lines_and_metrics(job, archive):
    weights = [int(ns) for ns in re.findall(r'"weight_ns" <0>; UINT64; (\d+)', archive.text)]
    assert [[len(weights), approx(sum(weights) / 1e9)]] == job.rows(
        "SELECT count(*), sum(weight_s) FROM samples")
    line = job.value("SELECT DISTINCT line FROM mpi_sites WHERE function = 'MPI_Allreduce'")
    assert re.search(rf'^SOURCE_CODE_LOCATION .*exported.c".*: {line}$', archive.definitions, re.M)
    series, seconds = busiest_cpu(job)
    assert archive.last_value(series, None) == approx(seconds, rel=1e-5)
    assert '"#a;b\\n' in archive.definitions and "\x1b" not in archive.definitions + archive.text


def test_otf2_has_counted_events(job, archive):
    counts = job.rows("SELECT rank, value FROM rank_counters WHERE event = 'task-clock'")
    if not counts:
        pytest.skip("this machine lets us count no events")
    for rank, count in counts:
        assert archive.last_value("task-clock", rank) == approx(count, rel=1e-5)


def test_a_part_has_only_whole_messages(job, tmp_path):
    times = job.rows("SELECT send_s FROM messages ORDER BY 1")
    start, end = times[15][0] + 5e-9, times[45][0] + 5e-9
    words = ["--rank", "1,2", "--from", f"{start:.9f}", "--to", f"{end:.9f}"]
    inside = matched(job, f"src = 1 AND send_s >= {start} AND recv_s < {end}")
    part = Otf2(export(job, "otf2", tmp_path / "part", *words))
    assert part.messages() == inside != []
    assert all(start - 1e-9 <= ns / 1e9 <= end + 1e-9 and rank != 0
               for events in part.events.values() for rank, ns, _ in events)
    events = json.loads(job.read("export", "--format", "perfetto", *words))["traceEvents"]
    assert [sum(event["ph"] == phase for event in events) for phase in "sf"] == [len(inside)] * 2
    lines = job.read("export", "--format", "folded", *words).splitlines()
    assert sum(int(line.split()[-1]) for line in lines) == approx(job.value(
        f"SELECT total(weight_s) * 1e6 FROM samples WHERE rank AND time_s >= {start} "
        f"AND time_s < {end}"), abs=len(lines))


def test_otf2_in_tracing_windows_on_two_nodes(cluster, tmp_path):
    program = build("numbered_messages.c", tmp_path, mpi="openmpi")
    job = cluster.record(tmp_path / "out", *mpirun_on(["node1", "node2"]), program, 10, 1, 0.0002,
                         flags=["--budget", "0.05"])
    windows = Otf2(export(job, "otf2", tmp_path / "otf2"))
    assert windows.messages() == matched(job) != []
    assert len(re.findall(r'^SYSTEM_TREE_NODE .*"node[12]"', windows.definitions, re.M)) == 2
    assert bool(windows.events["MEASUREMENT_ON_OFF"]) == job.value(
        "SELECT traced_fraction < 1 FROM run")


def test_otf2_with_threads(tmp_path):
    program = build("shim/threads.c", tmp_path, "-pthread", mpi="openmpi")
    job = Recording(tmp_path / "out", *mpirun(1), program, flags=["--trace", "all"])
    threads = Otf2(export(job, "otf2", tmp_path / "otf2"))
    assert threads.messages() == matched(job)
    assert len(re.findall(r'^LOCATION .*: MPI"', threads.definitions, re.M)) == job.value(
        "SELECT count(DISTINCT thread) FROM calls")


@pytest.mark.parametrize("fixture, kept", [("format-1", 1), ("format-2", 1), ("format-2", 0.8)])
def test_old_and_torn_recordings(tmp_path, fixture, kept):
    job = Finished(shutil.copytree(ROOT / "tests" / "fixtures" / fixture, tmp_path / "copy"))
    log = job.folder / "node-example.ptlog"
    log.write_bytes(log.read_bytes()[:int(log.stat().st_size * kept)])
    assert Otf2(export(job, "otf2", tmp_path / "otf2")).messages() == matched(job)
    events = json.loads(job.read("export", "--format", "perfetto"))["traceEvents"]
    assert sum(event["ph"] == "f" for event in events) == len(matched(job))
    assert len(job.read("export", "--format", "folded").splitlines()) == len(microseconds(job))


def test_speedscope_shows_the_profile_and_the_calls(job, opened):
    stacks = self_times(opened["perfetto"], ": samples")
    assert {";".join(stack): time for stack, time in stacks.items()} == approx(microseconds(job),
                                                                               abs=20)
    assert any(HOSTILE in stack for stack in stacks)
    calls = self_times(opened["perfetto"], ": MPI", least_us=0)
    assert sum(calls.values()) == approx(job.value("SELECT sum(end_s - start_s) * 1e6 FROM calls"),
                                         abs=2)


def test_speedscope_reads_folded_stacks(job, opened):
    shown = HOSTILE
    for character, spelled in {"#": "\\x23", ";": "\\x3b", "\n": "\\n", "\x1b": "\\x1b",
                               "\u202e": "\\u202e", " 12": "\\x2012"}.items():
        shown = shown.replace(character, spelled)
    expected = {tuple(stack.replace(HOSTILE, shown).split(";")): time
                for stack, time in microseconds(job).items()}
    assert self_times(opened["folded"]) == approx(expected, abs=1)


def test_devtools_joins_each_send_to_its_receive(job, opened):
    flows = [sorted(flow, key=lambda event: event["ts"]) for flow in opened["perfetto"]["flows"]]
    assert {send["name"] for send, _ in flows} == {"MPI_Sendrecv", "MPI_Isend"}
    assert sorted([send["pid"] - 1, end["pid"] - 1, end["args"]["tag"], end["args"]["bytes"]]
                  for send, end in flows) == matched(job)


def test_perfetto_has_counters_and_preemptions(job, trace):
    events = json.loads(trace.read_text())["traceEvents"]
    series, seconds = busiest_cpu(job)
    rates = [event for event in events if event["name"] == series]
    # The first reading may begin before the job does, and is then cut.
    first_s = job.value("SELECT max(0, max(interval_s - time_s)) FROM node_series")
    assert sum(rate["args"]["s/s"] * (after["ts"] - rate["ts"]) / 1e6
               for rate, after in zip(rates, rates[1:])) == approx(
                   seconds, rel=0.02, abs=0.005 + first_s * rates[0]["args"]["s/s"])
    if job.value("SELECT sampler FROM run") == "ebpf":
        waited_s = sum(event["dur"] for event in events if event.get("cat") == "cpu") / 1e6
        assert waited_s == approx(job.value("SELECT total(seconds) FROM preemptions"), rel=0.05,
                                  abs=0.005)


@pytest.mark.parametrize("form", FORMATS)
def test_a_failed_write_leaves_nothing(job, archive, tmp_path, form):
    result = ptsample("export", job.folder, "--format", form, "-o", tmp_path / "x",
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert result.returncode == 1 and "cannot write" in result.stderr
    assert len(result.stderr.splitlines()) == 1 and not list(tmp_path.iterdir())


@pytest.mark.parametrize("words, cure", [
    ([], "--format otf2|perfetto|folded"),
    (["--format", "csv"], "perfetto"),
    (["--format", "otf2"], "with -o"),
    (["--format", "otf2", "-o", "."], "new or empty folder"),
    (["--format", "otf2", "-o", "node-new.ptlog/"], "belongs to the recording"),
    (["--format", "folded", "-o", "job.ptlog"], "belongs to the recording"),
    (["--format", "folded", "--rank", "3"], "rank 3 is not in the recording"),
])
def test_a_wrong_call_names_its_cure(job, archive, words, cure):
    result = ptsample("export", ".", *words, cwd=job.folder)
    assert result.returncode == 2 and cure in result.stderr


def test_without_the_library_otf2_says_what_is_missing(job, tmp_path):
    shutil.copytree(BUILD / "bin", tmp_path / "bin")
    result = run(tmp_path / "bin" / "ptsample", "export", job.folder, "--format", "otf2", "-o",
                 tmp_path / "x")
    assert result.returncode == 1 and "scripts/deps otf2" in result.stderr
    assert not re.search("otf2|trace-format", run("ldd", PTSAMPLE).stdout)
