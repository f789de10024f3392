"""ptsample attach, on jobs that the tests start without ptsample."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from cluster import SCRIPT, mpirun_on
from harness import ENV, PTSAMPLE, TIMEOUT_S, WORKLOADS, build, needs_ebpf, ptsample, require, run
from live import Running, wait_until

RATE = ["--rate", "997"]


class Started(Running):
    """Any command in the background, with its output in files beside folder."""

    def __init__(self, folder, *words, env=None):
        self.folder = Path(folder)
        self.streams = [Path(f"{folder}.{name}") for name in ("stdout", "stderr")]
        with self.streams[0].open("w") as out, self.streams[1].open("w") as err:
            self.process = subprocess.Popen(
                [str(word) for word in words], env={**ENV, **(env or {})}, cwd=self.folder.parent,
                stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        self.pid = self.process.pid

    def open(self, gate):
        (self.folder.parent / gate).touch()

    def rank_pid(self, rank):
        return int(re.search(rf"pid {rank} (\d+)", self.output())[1])


@contextlib.contextmanager
def attached(folder, *words, program=(PTSAMPLE,)):
    with Started(folder, *program, "attach", "-o", folder, *words) as attach:
        wait_until(lambda: attach.streams[1].read_text(), "ptsample has attached")
        assert "attached, and recording" in attach.streams[1].read_text()
        yield attach


def detach(attach, number=signal.SIGINT):
    attach.process.send_signal(number)
    return attach.finish()


def launcher(mpi):
    """Told that they share cores, Open MPI's ranks would yield."""
    spinning = ["--oversubscribe", "--mca", "mpi_yield_when_idle", "0"]
    return [require(f"mpirun.{mpi}"), "-n", "2", *(spinning if mpi == "openmpi" else [])]


def line_of(source, mark):
    lines = (WORKLOADS / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if mark in line)


def folder_in(machine, name):
    folder = machine.home / name
    folder.mkdir()
    folder.chmod(0o777)
    return folder


def refusal(*words, status=1, program=(PTSAMPLE,), cwd):
    result = run(*program, "attach", "-o", cwd / "refused", *words)
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    assert result.stderr.count("\n") == 1 and not (cwd / "refused").exists()
    return result.stderr


@pytest.fixture(scope="module", params=[("ebpf", "openmpi", 0), ("perf", "mpich", 7)],
                ids=lambda case: f"{case[0]}-{case[1]}")
def shares(request, machine):
    """Attached from before the loop to after it. The job then ends as it would have."""
    sampler, mpi, status = request.param
    user, home = machine.limited_to(sampler), folder_in(machine, sampler)
    program = machine.program("steer/shares.c", mpi=mpi)
    with Started(home / "job", *user, *launcher(mpi), program, home, status,
                 env={"HOME": str(home)}) as job:
        job.await_output("at go", 2)
        with attached(home / "out", *RATE, job.pid, program=[*user, machine.ptsample]) as attach:
            attach.flushed = attach.ctl("flush").stdout
            job.open("go")
            job.await_output("at stop", 2)
            attach.top = run(*user, machine.ptsample, "top", "--once", attach.folder).stdout
            detach(attach)
        assert "finished" not in job.output()
        job.open("stop")
        attach.job, attach.sampler = job.finish(status), sampler
    return attach


def test_the_job_runs_on_to_its_own_end(shares):
    assert sorted(re.findall(r"finished \d", shares.job.output())) == ["finished 0", "finished 1"]
    assert shares.job.result.stderr == ""


def test_the_summary_says_what_was_attached_to(shares):
    assert re.search(r"2 of 2 ranks on 1 node \| (Open MPI|MPICH) \| attached for \d",
                     shares.result.stderr)
    assert "2 ranks" in shares.flushed and "2 ranks" in shares.top
    assert shares.rows("SELECT sampler, attached, job_ranks, complete, exit_status FROM run") == [
        [shares.sampler, 1, 2, 1, None]]
    assert shares.rows("SELECT * FROM notes") == []
    assert (shares.folder / "report.html").exists()


def test_what_was_not_counted_is_null(shares):
    assert shares.rows("SELECT DISTINCT calls, bytes FROM mpi_calls") == [[None, None]]
    assert shares.rows("SELECT DISTINCT calls, bytes FROM mpi_sites") == [[None, None]]
    [summary] = json.loads(shares.report("--format", "json"))
    assert [summary[key] for key in ("mpi_calls", "messages", "mpi_waiting_pct")] == [None] * 3
    assert shares.value("SELECT outcome FROM checks WHERE kind = 'small-messages'") != "ruled out"
    assert {(rank["mpi_calls"], rank["messages"], rank["bytes"])
            for rank in json.loads(shares.report("ranks", "--format", "json"))} == {(None,) * 3}
    assert "attach sees no regions" in ptsample("report", shares.folder, "--region", "x").stderr
    for view in ("mpi", "matrix", "waits", "timeline", "regions"):
        assert "attach sees stacks, not calls" in " ".join(shares.report(view).split())


def test_stacks_end_at_the_call_site(shares):
    assert shares.rows("SELECT function, line FROM mpi_sites WHERE rank = 1") == [
        ["MPI_Allreduce", line_of("steer/shares.c", "SITE")]]
    stacks = shares.rows("SELECT stack FROM stacks WHERE rank = 1 AND stack GLOB '_*;MPI_*'")
    assert stacks and all(stack.endswith(";main;loop;MPI_Allreduce") for [stack] in stacks)


def test_old_and_new_threads_have_whole_stacks(shares):
    for rank in (0, 1):
        for function in ("early_thread", "late_thread", "mpi_like_work_"):
            assert shares.value(f"SELECT max(whole) FROM stacks WHERE rank = {rank} "
                                f"AND stack LIKE '%{function}%'") == 1


def test_faults_from_before_the_attach_are_left_out(shares):
    """Each rank had 20,000."""
    assert shares.value(
        "SELECT total(value) FROM rank_totals WHERE metric = 'rank.minor_faults'") < 5000
    assert shares.value("SELECT total(minor_faults) FROM rank_kernel") < 5000
    assert shares.value("SELECT total(minor) FROM faults") < 5000


@pytest.mark.statistical
def test_shares_are_those_that_the_ranks_measured(shares):
    for line in re.findall(r"measured (.*)", shares.job.output()):
        rank, work_s, mpi_cpu_s, mpi_s = map(float, line.split())
        times = dict(shares.rows(f"SELECT function, total_s FROM functions WHERE rank = {rank}"))
        assert times["mpi_like_work_"] == pytest.approx(work_s, rel=0.25, abs=0.05)
        assert times.get("MPI_Allreduce", 0) == pytest.approx(mpi_cpu_s, rel=0.25, abs=0.05)
        [[compute, mpi, wall]] = shares.rows(
            f"SELECT compute_s, mpi_s, wall_s FROM ranks WHERE rank = {rank}")
        assert mpi == pytest.approx(mpi_s, rel=0.25, abs=0.1 * wall)
        assert compute == pytest.approx(work_s, rel=0.25, abs=0.1 * wall)


def test_the_page_shows_every_view(shares, browser):
    browser.open(shares)
    for view in browser.visit_every_view():
        assert "attached to a job of 2 ranks" in browser.texts("header li"), view


def attach_to_yielding_ranks(folder, sampler):
    """They share one CPU, and most waits end after a single yield."""
    program = build("steer/shares.c", folder, "-DSTEPS=300", mpi="openmpi")
    with Started(folder / "job", "taskset", "-c", min(os.sched_getaffinity(0)),
                 require("mpirun.openmpi"), "-n", 2, "--oversubscribe", "--bind-to", "none",
                 "--mca", "mpi_yield_when_idle", 1, program, folder) as job:
        job.await_output("at go", 2)
        with attached(folder / "out", "--sampler", sampler, job.pid) as attach:
            job.open("go")
            job.await_output("at stop", 2)
            detach(attach)
        job.open("stop")
        job.finish()
    return attach, job


@needs_ebpf
@pytest.mark.statistical
def test_a_yield_is_mpi_time(tmp_path):
    attach, job = attach_to_yielding_ranks(tmp_path, "ebpf")
    measured = [float(line.split()[-1]) for line in re.findall("measured .*", job.output())]
    assert attach.value("SELECT sum(mpi_s) FROM ranks") == pytest.approx(sum(measured), rel=0.25)
    assert attach.rows("SELECT * FROM notes WHERE text LIKE '%yield%'") == []


@needs_ebpf
def test_perf_says_that_it_misses_yields(tmp_path):
    attach, _ = attach_to_yielding_ranks(tmp_path, "perf")
    assert attach.value("SELECT count(*) FROM notes WHERE text LIKE 'Ranks yield%'") == 1


@needs_ebpf
def test_ctl_steers_an_attached_job_and_a_detach_thaws_it(tmp_path):
    program = build("steer/shares.c", tmp_path, mpi="mpich")
    with Started(tmp_path / "job", *launcher("mpich"), program, tmp_path) as job:
        job.await_output("at go", 2)
        with attached(tmp_path / "out", "-e", "task-clock", "--probe", "mpi_like_work_",
                      job.pid) as attach:
            for order in (["pause"], ["resume"], ["rate", 499], ["stacks"]):
                assert "done on" in attach.ctl(*order).stdout
            job.open("go")
            job.await_output("at stop", 2)
            attach.ctl("freeze")
            assert "State:\tT" in Path(f"/proc/{job.rank_pid(0)}/status").read_text()
            detach(attach)
        job.open("stop")
        assert job.finish().output().count("finished") == 2
    assert attach.rows("SELECT calls FROM probes") == [[10]] * 2
    assert attach.value("SELECT min(paused_s) FROM ranks") > 0
    assert attach.value("SELECT count(*) FROM counters WHERE function = 'spin'") == 2


@needs_ebpf
@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_fortran_calls_get_their_c_names_and_lines(tmp_path, mpi):
    program = build("steer/shares.f90", tmp_path, mpi=mpi)
    with Started(tmp_path / "job", *launcher(mpi), program, tmp_path) as job:
        job.await_output("at go", 2)
        with attached(tmp_path / "out", *RATE, job.pid) as attach:
            job.await_output("step", job.output().count("step") + 6)
            job.open("stop")
            attach.finish()
        job.finish()
    assert attach.rows("SELECT function, line FROM mpi_sites WHERE rank = 1 "
                       "AND function != 'MPI_Finalize' ORDER BY 1") == [
        ["MPI_Barrier", line_of("steer/shares.f90", "! BARRIER")],
        ["MPI_Bcast", line_of("steer/shares.f90", "! BCAST")]]
    assert attach.rows("SELECT * FROM mpi_calls WHERE function = 'MPI_Wtime'") == []
    assert attach.value("SELECT complete FROM run") == 1


def test_ranks_of_other_nodes_are_no_loss(tmp_path, cluster):
    program = build("steer/shares.c", tmp_path, mpi="mpich")
    with Started(tmp_path / "job", *cluster.prefix, *mpirun_on(["node2", "node3"], "mpich"),
                 program, tmp_path) as job:
        job.await_output("at go", 2)
        on_node1 = [*cluster.prefix, PTSAMPLE]
        assert "no rank on this node" in refusal(job.pid, program=on_node1, cwd=tmp_path)
        with attached(tmp_path / "out", "--duration", "0.2", job.rank_pid(1),
                      program=[SCRIPT, "rsh", cluster.name, "node3", PTSAMPLE]) as attach:
            attach.finish()
    assert "1 of 2 ranks on 1 node" in attach.result.stderr
    assert attach.rows("SELECT rank, host FROM ranks") == [[1, "node3"]]
    assert attach.rows("SELECT complete, (SELECT count(*) FROM notes) FROM run") == [[1, 0]]


@needs_ebpf
def test_a_script_is_sampled_with_its_later_children(tmp_path):
    child = "awk 'BEGIN { for (i = 0; i < 3e6; i++) s += i }'"
    script = f"while [ ! -e go ]; do sleep 0.02; done; {child}; exit 3"
    with Started(tmp_path / "job", "sh", "-c", script) as job:
        with attached(tmp_path / "out", *RATE, job.pid) as attach:
            job.open("go")
            attach.finish()
        job.finish(3)
    assert attach.value("SELECT total(samples) FROM threads WHERE name LIKE '%awk'") > 0


def agent_of(attach):
    """It is nobody's child, but its environment names the folder."""
    mark = f"PTSAMPLE_DIR={attach.folder}\0".encode()
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if ((path / "comm").read_text() == "ptsample-agent\n"
                    and mark in (path / "environ").read_bytes()):
                return int(path.name)
    return None


@needs_ebpf
@pytest.mark.parametrize("victim", ["ptsample", "agent"])
def test_a_kill_of_ours_ends_the_sampling_and_not_the_job(tmp_path, victim):
    with Started(tmp_path / "job", "sleep", TIMEOUT_S) as job:
        with attached(tmp_path / "out", job.pid) as attach:
            assert "already recording" in refusal(job.pid, cwd=tmp_path)
            assert "ptsample itself" in refusal(attach.pid, cwd=tmp_path)
            os.kill(attach.pid if victim == "ptsample" else agent_of(attach), signal.SIGKILL)
            attach.finish(-signal.SIGKILL if victim == "ptsample" else 1)
            wait_until(lambda: not agent_of(attach), "the agent has ended")
        assert attach.value("SELECT complete FROM run") == 0
        with attached(tmp_path / "again", "--no-merge", job.pid) as again:
            assert "recorded in" in detach(again, signal.SIGTERM).result.stderr
        assert "State:\tS" in Path(f"/proc/{job.pid}/status").read_text()


def test_what_is_no_running_process_gets_an_answer(tmp_path):
    script = """if 1:
        import os, threading, time
        child = os.fork() or os._exit(0)
        os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
        thread = threading.Thread(target=time.sleep, args=[60])
        thread.start()
        print(child, thread.native_id, "ready", flush=True)"""
    with Started(tmp_path / "job", sys.executable, "-c", script) as job:
        job.await_output("ready")
        zombie, thread, _ = job.output().split()
        assert "zombie" in refusal(zombie, cwd=tmp_path)
        assert f"a thread of process {job.pid}" in refusal(thread, cwd=tmp_path)
        assert "timer" in refusal("--sampler", "timer", job.pid, status=2, cwd=tmp_path)
    assert "no process 2147483647" in refusal(2**31 - 1, cwd=tmp_path)
    assert "is no PID" in refusal("mpirun", status=2, cwd=tmp_path)
    assert "no process to attach to" in refusal(status=2, cwd=tmp_path)


def test_a_recorded_job_is_refused(tmp_path):
    with Running(tmp_path / "first", "sh", "-c", "echo $$ ready; exec sleep 60") as job:
        job.await_output("ready")
        for pid in (job.process.pid, job.output().split()[0]):
            assert f"into {job.folder}" in refusal(pid, cwd=tmp_path)


def test_a_lack_of_rights_gets_its_cure(machine):
    if os.geteuid() != 0:
        pytest.skip("another user's process needs root")
    home = folder_in(machine, "rights")
    with Started(home / "roots", "sleep", 60) as job:
        assert "another user" in refusal(job.pid, program=[*machine.user(), machine.ptsample],
                                         cwd=home)
    waiting = ["sh", "-c", "echo ready; while :; do sleep 0.2; done"]
    with Started(home / "own", *machine.user(), *waiting) as job:
        job.await_output("ready")
        assert "needs the perf or the ebpf sampler" in refusal(
            job.pid, program=[*machine.limited_to("timer"), machine.ptsample], cwd=home)


def test_a_program_called_attach_is_still_recorded(tmp_path):
    (tmp_path / "attach").symlink_to(require("true"))
    assert ptsample("--no-merge", "--", "./attach", cwd=tmp_path).returncode == 0
    assert (tmp_path / "ptsample-attach-1").is_dir()


@needs_ebpf
def test_tracing_cannot_be_ordered(tmp_path):
    with Started(tmp_path / "job", "sleep", 600) as job:
        with attached(tmp_path / "out", job.pid) as attach:
            assert "sees stacks, not calls" in attach.ctl("trace", "all", status=1).stdout
            detach(attach)
    assert attach.rows("SELECT action FROM changes") == []
