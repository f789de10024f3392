"""ctl pause, resume, rate and trace; --delay and --duration; MPI_Pcontrol."""

import contextlib
import os
import re
import statistics
from concurrent.futures import ThreadPoolExecutor

import pytest

from cluster import made_cluster, mpirun_on
from harness import Recording, build, mpirun, ptsample
from live import Running, wait_until

# What is ordered before each stage of stages.c. Those of one stage are given at once.
ORDERS = [[], ["trace all", "rate 241"], ["pause"], ["resume", "rate 97"], ["trace off"]]
RECORDED = [0, 1, 3, 4]


def order(job, orders):
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda words: job.ctl(*words.split()).stdout, orders))


@pytest.fixture(scope="module", params=["ebpf", "perf", "timer"])
def steered(request, machine):
    """Under eBPF it runs on two nodes, and under the others as an ordinary user."""
    sampler, gates = request.param, machine.home / request.param
    mpi = "mpich" if sampler == "timer" else "openmpi"
    prefix, launcher = machine.limited_to(sampler), mpirun(2, mpi)
    gates.mkdir()
    with contextlib.ExitStack() as stack:
        if sampler == "ebpf":
            prefix = stack.enter_context(made_cluster()).prefix
            launcher = mpirun_on(["node1", "node2"])
        job = stack.enter_context(Running(
            machine.home / f"{sampler}.out", *launcher, machine.program("steer/stages.c", mpi=mpi),
            gates, flags=["--trace", "off", "--rate", "53"], prefix=prefix,
            program=[machine.ptsample], cwd=machine.home,
            env={"HOME": str(machine.home), "TMPDIR": str(machine.home)}))
        for stage, orders in enumerate(ORDERS):
            job.await_output(f"at {stage}", 2)
            order(job, orders)
            (gates / str(stage)).touch()
        job.finish()
    assert job.rows("SELECT sampler, complete, lost_events FROM run") == [[sampler, 1, 0]]
    return job


def test_counts_leave_out_exactly_the_paused_stage(steered):
    expected = [100 * len(RECORDED), sum(100 << stage for stage in RECORDED)]
    assert steered.rows("SELECT messages, bytes FROM pairs") == [expected] * 2
    for function in ("MPI_Send", "MPI_Irecv"):
        assert steered.rows(
            f"SELECT calls, bytes FROM mpi_calls WHERE function = '{function}'") == [expected] * 2


def test_messages_match_on_both_sides_of_a_pause_and_only_while_traced(steered):
    assert steered.rows("SELECT tag, bytes, count(recv_s) FROM messages GROUP BY 1, 2") == [
        [1, 2, 200], [3, 8, 200]]
    assert steered.value("SELECT trace FROM run") == "mixed"


def test_the_paused_stage_has_no_samples(steered):
    assert steered.value("SELECT count(*) FROM functions WHERE function = 'stage_2'") == 0


def test_a_comparison_tells_of_the_pause(steered):
    assert "was paused for" in " ".join(steered.read("diff", steered.folder).split())


def test_the_recording_tells_what_was_changed(steered):
    changes = steered.rows("SELECT DISTINCT action, rate_hz FROM changes")
    assert sorted(" ".join(str(word) for word in row if word) for row in changes) == sorted(
        sum(ORDERS, []))
    note = steered.value("SELECT text FROM notes WHERE text LIKE 'The recording was changed%'")
    assert re.search(r"rate 241 Hz at \d+\.\d s.*paused at", note)


@pytest.mark.statistical
def test_the_rate_goes_up_and_down_and_totals_stay_right(steered):
    spent = dict(re.findall(r"(stage_\d) (\S+)", steered.result.stdout))
    for stage, rate_hz in (("stage_0", 53), ("stage_1", 241), ("stage_3", 97)):
        weights = [weight for [weight] in steered.rows(
            f"SELECT weight_s FROM samples WHERE stack LIKE '%{stage}%'")]
        assert statistics.mode(weights) == pytest.approx(1 / rate_hz, rel=0.01)
        assert sum(weights) == pytest.approx(float(spent[stage]), rel=0.5)


def test_an_order_overrules_the_delay_and_the_duration_still_ends(tmp_path):
    script = f"echo waiting; until [ -e {tmp_path}/end ]; do sleep 0.02; done"
    with Running(tmp_path / "out", "sh", "-c", script,
                 flags=["--delay", "1000", "--duration", "5"]) as job:
        job.await_output("waiting")
        first, rate, trace = order(job, ["pause", "rate 199", "trace auto"])
        assert "it now waits for resume" in first
        assert "already at 199 Hz" in rate and "already auto" in trace
        answers = "".join(order(job, ["resume", "resume"]))
        assert "--duration will pause it at 1005 s" in answers and "not paused" in answers
        (tmp_path / "end").touch()
        job.finish()
    assert job.rows("SELECT action FROM changes") == [["delay"], ["pause"], ["resume"]]


def await_duration(job):
    wait_until(lambda: "duration over" in ptsample(
        "query", job.folder, "SELECT action FROM changes").stdout, "the duration was over")


def test_delay_and_duration_count_from_the_start_of_the_job(tmp_path):
    script = f"until [ -e {tmp_path}/end ]; do sleep 0.02; done"
    with Running(tmp_path / "out", "sh", "-c", script,
                 flags=["--delay", "0.33", "--duration", "0.2s"]) as job:
        await_duration(job)
        (tmp_path / "end").touch()
        job.finish()
    assert "began after --delay at 0.3 s, stopped after --duration at 0.5 s" in job.value(
        "SELECT group_concat(text) FROM notes")
    [_, began, stopped] = [time_s for [time_s] in job.rows("SELECT time_s FROM changes")]
    assert began >= 0.329 and stopped >= 0.529


@pytest.mark.statistical
def test_a_sleep_that_outlasts_the_duration_has_its_reason(tmp_path, machine):
    os.mkfifo(tmp_path / "end")
    with Running(tmp_path / "out", "cat", tmp_path / "end", prefix=machine.limited_to("ebpf"),
                 flags=["--delay", "0.3", "--duration", "0.4"]) as job:
        await_duration(job)
        (tmp_path / "end").write_text("")
        job.finish()
    asleep_s = job.value("SELECT off_cpu_s - preempted_s - wakeup_delay_s"
                         " FROM ranks JOIN rank_kernel USING (rank)")
    assert job.value("SELECT total(main_s) FROM blocking") == pytest.approx(asleep_s, abs=0.05)


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pcontrol")
    return lambda mpi: (folder / mpi if (folder / mpi).exists()
                        else build("steer/pcontrol.c", folder, mpi=mpi, name=mpi))


def test_a_delay_longer_than_the_job_gets_a_note(tmp_path, programs):
    job = Recording(tmp_path / "out", *mpirun(1, "mpich"), programs("mpich"), 1,
                    flags=["--delay", "1000"])
    summary = " ".join(job.result.stderr.split())
    assert summary.count("shorter --delay") == 1 and "No samples: recording was paused" in summary
    for words in (["predict"], ["diff", job.folder]):
        assert "was paused throughout" in ptsample(*words, job.folder).stderr
    for table in ("samples", "messages", "pairs", "mpi_calls"):
        assert job.value(f"SELECT count(*) FROM {table}") == 0


def sent(job):
    return job.rows("SELECT calls, bytes FROM mpi_calls WHERE function IN ('MPI_Send', 'MPI_Irecv')"
                    " UNION ALL SELECT messages, bytes FROM pairs")


@pytest.mark.parametrize("mpi, trace", [("openmpi", "auto"), ("mpich", "all"), ("mpich", "off")])
def test_pcontrol_cuts_the_counts_at_the_call(tmp_path, programs, mpi, trace):
    tool = build("steer/pcontrol_tool.c", tmp_path, "-shared", "-fPIC", mpi=mpi)
    script = f'LD_PRELOAD="$LD_PRELOAD:{tool}" exec {programs(mpi)} 3'
    job = Recording(tmp_path / "out", *mpirun(1, mpi), "sh", "-c", script, flags=["--trace", trace])
    assert re.findall(r"level (\d)", job.result.stdout) == list("010201")
    assert sent(job) == [[31, 30 * 8 + 64]] * 3
    assert job.rows("SELECT bytes, count(recv_s) FROM messages GROUP BY 1") == (
        [] if trace == "off" else [[8, 30], [64, 1]])


@pytest.mark.parametrize("mpi, binding", [("openmpi", "mpi"), ("mpich", "mpi_f08")])
def test_pcontrol_from_fortran(tmp_path, mpi, binding):
    program = build("steer/pcontrol.f90", tmp_path, "-cpp", f"-DBINDING={binding}", mpi=mpi)
    job = Recording(tmp_path / "out", *mpirun(1, mpi), program)
    assert job.value("SELECT calls FROM mpi_calls WHERE function = 'MPI_Barrier'") == 10


def test_a_flurry_of_pcontrol_keeps_the_counts_exact_and_the_log_small(tmp_path, programs):
    rounds = 200000
    job = Recording(tmp_path / "out", *mpirun(1, "mpich"), programs("mpich"), rounds, "few")
    assert sent(job) == [[rounds + 1, rounds * 8 + 64]] * 3
    assert sum(log.stat().st_size for log in job.folder.glob("node-*")) < 2 * rounds * 2
    assert "switched too often" in job.value("SELECT group_concat(text) FROM notes")
    assert job.value("SELECT count(*) FROM messages WHERE bytes = 32") == 0


@pytest.mark.parametrize("words, status, message", [
    (["ctl", ".", "rate", "0"], 2, "from 1 to 10000"),
    (["ctl", ".", "rate", "fast"], 2, "from 1 to 10000"),
    (["ctl", ".", "trace", "some"], 2, "auto, all, off"),
    (["--delay", "-1", "--", "true"], 125, "--delay"),
    (["--delay", "nan", "--", "true"], 125, "--delay"),
    (["--duration", "0", "--", "true"], 125, "--duration"),
])
def test_a_wrong_value(tmp_path, words, status, message):
    result = ptsample(*words, cwd=tmp_path)
    assert result.returncode == status and message in result.stderr
