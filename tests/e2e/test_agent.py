"""The agent and its eBPF sampler, under pressure and in unusual surroundings."""

import json
import os
import select
import signal
import subprocess
from pathlib import Path

import pytest

from harness import (ENV, PTSAMPLE, TIMEOUT_S, Finished, Recording, build, mpirun, needs_ebpf,
                     require, run)

pytestmark = needs_ebpf


def helpers_of(folder):
    """Name to pid, for the agent and the loader that record into folder."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            name = (process / "comm").read_text().strip()
            if name.startswith("ptsample-") and (
                    f"={folder}\0".encode() in (process / "environ").read_bytes()):
                found[name] = int(process.name)
        except OSError:
            continue
    return found


def start_held(folder, script, *flags):
    """The script starts on a line of input, and the job ends on another."""
    job = subprocess.Popen(
        [PTSAMPLE, "-o", folder, *flags, "--", "sh", "-c",
         f"echo ready; read _; {script}; read _"],
        env=ENV, text=True, bufsize=1, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
        stderr=subprocess.PIPE)
    assert job.stdout.readline() == "ready\n"
    return job


@pytest.fixture(scope="module")
def shares(tmp_path_factory):
    return build("known_shares.c", tmp_path_factory.mktemp("shares"))


def test_samples_that_overflow_the_ring_are_counted_and_shown(tmp_path, shares):
    folder, rate, cpu_s = tmp_path / "out", 5000, 2
    # 900 frames make each sample so large that the ring holds only part of them.
    job = start_held(folder, f"{shares} 900 {cpu_s}", "--rate", str(rate))
    agent = helpers_of(folder)["ptsample-agent"]
    os.kill(agent, signal.SIGSTOP)
    job.stdin.write("\n")
    job.stdout.readline()
    os.kill(agent, signal.SIGCONT)
    _, summary = job.communicate("\n", timeout=TIMEOUT_S)
    [[lost, kept]] = Finished(folder).rows("SELECT lost_samples, samples FROM run, ranks")
    assert lost > kept > 0
    assert f"lost samples {lost:,}" in summary
    assert lost + kept == pytest.approx(rate * cpu_s, rel=0.25)


def ring_mib(agent):
    lines = Path(f"/proc/{agent}/maps").read_text().splitlines()
    ranges = [line.split()[0].split("-") for line in lines if "bpf-map" in line]
    return sum(int(end, 16) - int(start, 16) for start, end in ranges) >> 20


@pytest.mark.skipif(os.cpu_count() < 2, reason="the first ring is the largest for one CPU")
def test_the_ring_grows_with_the_ranks_and_samples_go_on(tmp_path):
    ranks = " ".join([*mpirun(5, "mpich"), str(build("stolen_time.c", tmp_path, mpi="mpich"))])
    job = start_held(tmp_path / "out", f"{ranks} 0.6 >/dev/null; echo", "--rate", "499")
    agent = helpers_of(tmp_path / "out")["ptsample-agent"]
    assert ring_mib(agent) == 4
    job.stdin.write("\n")
    job.stdout.readline()
    assert ring_mib(agent) == 8
    job.communicate("\n", timeout=TIMEOUT_S)
    recording = Finished(tmp_path / "out")
    assert recording.value("SELECT lost_samples FROM run") == 0
    spans_s = recording.rows("SELECT max(time_s) - min(time_s) FROM samples GROUP BY rank")
    assert len(spans_s) == 5 and min(spans_s) > [0.4]


def test_the_agent_and_the_loader_end_with_the_job(tmp_path):
    job = start_held(tmp_path / "out", "true")
    helpers = helpers_of(tmp_path / "out")
    assert sorted(helpers) == ["ptsample-agent", "ptsample-loader"]
    watches = [os.pidfd_open(pid) for pid in helpers.values()]
    job.communicate("\n\n", timeout=TIMEOUT_S)
    for watch in watches:
        assert select.select([watch], [], [], TIMEOUT_S)[0]
        os.close(watch)


def test_other_processes_are_left_out(tmp_path, shares):
    job = start_held(tmp_path / "out", "true")
    assert run(shares, 1, 0.5).returncode == 0
    job.communicate("\n\n", timeout=TIMEOUT_S)
    assert Finished(tmp_path / "out").value("SELECT samples FROM ranks") < 10


def test_a_rank_of_another_user_is_noted(tmp_path):
    program = build("init_finalize.c", tmp_path, mpi="mpich")
    # It keeps the right to read root's files, wherever the build and the program are.
    other_user = [require("setpriv"), "--reuid=65534", "--inh-caps=+dac_override",
                  "--ambient-caps=+dac_override"]
    job = Recording(tmp_path / "out", *other_user, program)
    assert job.value("SELECT count(*) FROM mpi_calls") == 0
    assert "another user" in job.value("SELECT group_concat(text) FROM notes")


def test_the_rate_sets_the_number_of_samples(tmp_path, shares):
    job = Recording(tmp_path / "out", shares, 1, 1, flags=["--rate", "997"])
    assert job.value("SELECT samples FROM ranks") == pytest.approx(997, rel=0.15)


def test_processes_shorter_than_a_drain_have_whole_named_stacks(tmp_path, shares):
    script = f"for i in $(seq 40); do {shares} 1 0.02; done"
    job = Recording(tmp_path / "out", "sh", "-c", script, flags=["--rate", "997"])
    spent = sum(sum(json.loads(line).values()) for line in job.result.stdout.splitlines())
    assert job.value("SELECT total_s FROM functions WHERE function = 'descend'") == pytest.approx(
        spent, rel=0.2)
    assert job.value("SELECT 1.0 * complete_stacks / samples FROM ranks") > 0.9


@pytest.mark.parametrize("isolation", [["--pid", "--mount-proc"], ["--time", "--monotonic=1000"]])
def test_a_container_s_own_ids_and_clock_change_nothing(tmp_path, isolation):
    program = build("known_phases.c", tmp_path, "-pthread", mpi="openmpi")
    result = run(require("unshare"), "--fork", *isolation, PTSAMPLE, "-o", tmp_path / "out", "--",
                 *mpirun(2), program)
    assert result.returncode == 0, result.stderr
    job = Finished(tmp_path / "out")
    assert job.rows("""SELECT caller, callee FROM arcs WHERE rank = 1
                       ORDER BY self_s DESC LIMIT 1""") == [["main", "MPI_Recv"]]
    assert job.value("SELECT off_cpu_s FROM ranks WHERE rank = 0") > 0.1
    assert job.value("SELECT max(time_s) < (SELECT elapsed_s FROM run) FROM samples") == 1
