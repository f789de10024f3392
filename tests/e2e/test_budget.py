"""The budget, the thinning of long jobs, and a run's account of its own cost."""

import json
import re
import signal

import pytest

from harness import PTSAMPLE, Recording, mpirun, ptsample, run
from yardsticks import share_error_points

BATCHES = 5000
CALLS_PER_BATCH = 4 * 200  # Of call_costs request.


def prose(text):
    return " ".join(text.split())


@pytest.mark.parametrize("option, value", [
    *(("--budget", value) for value in ["", "0", "-1", "101", "nan", "0x1", "1,5", "2%%", "%"]),
    ("--thin-after", "0"), ("--thin-after", "5m"),
])
def test_nonsense_is_refused_in_one_line(tmp_path, option, value):
    result = ptsample(f"{option}={value}", "--", "true", cwd=tmp_path)
    assert result.returncode == 125 and not list(tmp_path.iterdir())
    [line] = result.stderr.splitlines()
    assert f'{option} cannot be "{value}"; give a ' in line


def test_a_rank_refuses_nonsense_too(tmp_path):
    result = run(*mpirun(2, "mpich"), PTSAMPLE, "--budget", "lots", "--", "true", cwd=tmp_path)
    assert result.returncode and '--budget cannot be "lots"' in result.stderr


@pytest.mark.parametrize("flags, budget_pct, rate_hz", [
    (("--budget", "2%"), 2, 199), (("--budget", "0.5"), 0.5, 97),
    (("--budget", "0.5", "--rate", "199"), 0.5, 199),
])
def test_a_small_budget_lowers_the_default_rate(tmp_path, flags, budget_pct, rate_hz):
    recording = Recording(tmp_path / "out", "true", flags=flags)
    assert recording.rows("SELECT budget_pct, rate_hz FROM costs, run") == [[budget_pct, rate_hz]]


@pytest.mark.parametrize("sampler", ["ebpf", "perf", "timer"])
def test_shares_and_cpu_time_stay_right_as_samples_thin_out(machine, sampler):
    rate_hz = 499 if sampler == "timer" else 3989
    recording = machine.record(sampler, machine.program("known_shares.c"), 1, 1.2,
                               flags=("--rate", str(rate_hz), "--thin-after", "0.5"))
    [[thinning, samples, cpu_s, sampler_s, agent_s]] = recording.rows(
        "SELECT thinning, samples, (SELECT sum(self_s) FROM functions), sampler_s, agent_s"
        " FROM costs, ranks")
    period_s = thinning / rate_hz
    assert thinning >= 4 and samples < 0.75 * 1.2 * rate_hz
    assert recording.value("SELECT max(weight_s) FROM samples") >= 0.99 * period_s
    # A busy machine stretches the run, and leaves fewer samples to judge by.
    assert cpu_s == pytest.approx(1.2, abs=0.04 + 20 * period_s)
    assert share_error_points(recording) <= 2 + 300 * period_s
    assert 0.2e-6 < sampler_s / samples < 1e-3 and agent_s > 0
    assert f"samples thinned to 1 in {thinning}" in prose(recording.result.stderr)


def flood(machine, folder, batches, *flags):
    program = machine.program("call_costs.c", mpi="mpich")
    return Recording(folder / "out", *mpirun(1, "mpich"), program, "request", batches, flags=flags)


def assert_counts_are_exact(recording, batches):
    assert recording.value(
        "SELECT sum(calls) FROM mpi_calls WHERE function IN ('MPI_Irecv', 'MPI_Isend', 'MPI_Wait')"
    ) == batches * CALLS_PER_BATCH
    assert recording.rows("SELECT lost_events, complete FROM run") == [[0, 1]]


def test_a_flood_of_calls_is_traced_in_part_and_the_summary_says_what_it_cost(machine, tmp_path):
    recording = flood(machine, tmp_path, BATCHES, "--budget", "0.1")
    summary = prose(recording.result.stderr)
    assert_counts_are_exact(recording, BATCHES)
    [[traced, overhead_pct, wall_s, *parts_s]] = recording.rows(
        "SELECT run.traced_fraction, run.overhead_pct, wall_s, shim_s, sampler_s, agent_s"
        " FROM run, costs, ranks")
    assert 0 < traced < 0.05
    assert overhead_pct == pytest.approx(100 * sum(parts_s) / wall_s)
    assert 0.5e-9 < parts_s[0] / (BATCHES * CALLS_PER_BATCH) < 500e-9
    assert "of calls traced, in windows; MPI time outside them is from samples" in summary
    assert re.search(rf"overhead about {overhead_pct:.2f}%: shim \S+, sampler \S+, agent", summary)
    assert "Budget over 0.1%: the rank calls MPI so often" in summary
    [figures] = json.loads(recording.report("--format", "json"))
    assert (figures["overhead_pct"], figures["budget_pct"]) == (pytest.approx(overhead_pct), 0.1)


def test_trace_all_heeds_neither_budget_nor_pace(machine, tmp_path):
    recording = flood(machine, tmp_path, 500, "--trace", "all", "--budget", "0.1",
                      "--thin-after", "0.1")
    assert_counts_are_exact(recording, 500)
    assert recording.value("SELECT traced_fraction FROM run") == 1
    assert "--trace all heeds no budget" in prose(recording.result.stderr)


def test_a_job_that_is_killed_between_rare_flushes_loses_nothing(machine, tmp_path):
    recording = Recording(
        tmp_path / "out", "sh", "-c", 'sleep 0.5; "$0" 1 0.5; kill -KILL $$',
        machine.program("known_shares.c"), flags=("--rate", "9973", "--thin-after", "0.1"),
        status=-signal.SIGKILL)
    [[thinning, cpu_s]] = recording.rows("SELECT min(thinning), sum(self_s) FROM costs, functions")
    assert thinning >= 8
    assert cpu_s == pytest.approx(0.5, abs=0.05 + 20 * thinning / 9973)
