"""The samplers that need no privileges give the same answers as eBPF."""

import json
import os
import shutil

import pytest

from cluster import mpirun_on
from harness import WORKLOADS, build, mpirun, require, run
from mpi_jobs import launcher, pairs
from yardsticks import share_error_points, whole_stacks_pct

UNPRIVILEGED = ["perf", "timer"]
unprivileged = pytest.mark.parametrize("sampler", UNPRIVILEGED)
FINE = ("--rate", "499")


def total_s(recording, function):
    return recording.value(f"SELECT total(total_s) FROM functions WHERE function = '{function}'")


def cpu_s(recording):
    return recording.value("SELECT total(self_s) FROM functions")


@unprivileged
def test_known_shares_come_out_within_two_points(machine, sampler):
    recording = machine.record(sampler, machine.program("known_shares.c"), 200, 2, flags=FINE)
    assert share_error_points(recording) <= 2
    assert cpu_s(recording) == pytest.approx(2, rel=0.03)
    hottest = recording.value("SELECT stack FROM stacks ORDER BY self_s DESC LIMIT 1")
    assert ";main;" + "descend;" * 200 + "large" in hottest
    [advice] = [line for line in recording.result.stderr.splitlines() if "would add" in line]
    assert "eBPF" in advice and "ptsample doctor" in advice


@pytest.fixture(scope="module", params=UNPRIVILEGED)
def phases(request, machine):
    """The recording of known_phases, and what each rank measured of itself."""
    program = machine.program("known_phases.c", "-pthread", mpi="openmpi")
    recording = machine.record(request.param, *mpirun(2), program)
    own = map(json.loads, recording.result.stdout.splitlines())
    return recording, sorted(own, key=lambda rank: rank["rank"])


def test_wall_time_is_divided_as_the_ranks_own_clocks_say(phases):
    recording, own = phases
    ranks = recording.query("SELECT * FROM ranks ORDER BY rank")
    assert len(ranks) == len(own) == 2
    for ours, theirs in zip(ranks, own):
        theirs["off_cpu_s"] = theirs["wall_s"] - theirs["compute_s"] - theirs["mpi_s"]
        for column in ("wall_s", "compute_s", "mpi_s", "off_cpu_s"):
            assert ours[column] == pytest.approx(theirs[column], rel=0.05, abs=0.05), column
    assert ranks[0]["off_cpu_s"] > 0.45  # It sleeps for 0.5 s.


def test_waiting_is_charged_to_the_call_once(phases):
    recording, own = phases
    assert total_s(recording, "MPI_Recv") == pytest.approx(own[1]["mpi_cpu_s"], rel=0.1)
    assert recording.value(
        "SELECT time_s FROM mpi_calls WHERE function = 'MPI_Recv'"
    ) == pytest.approx(own[1]["mpi_s"], rel=0.02)
    assert total_s(recording, "idle_helper") + total_s(recording, "doze") < 0.02


def test_time_in_system_calls_is_not_lost(phases):
    recording, own = phases
    totals = dict(recording.rows("SELECT function, total_s FROM functions WHERE rank = 0"))
    reading = "[system]" if recording.value("SELECT sampler FROM run") == "perf" else "read_zeros"
    assert totals[reading] == pytest.approx(own[0]["read_zeros"], rel=0.15)
    assert totals["calculate"] == pytest.approx(own[0]["calculate"], rel=0.1)
    assert recording.value("SELECT sum(cpu_s) FROM threads WHERE rank = 0") == pytest.approx(
        own[0]["compute_s"], rel=0.05)


def test_the_timeline_and_the_call_graph_work(phases):
    recording, _ = phases
    assert "calculate" in recording.report("callgraph")
    assert "MPI_Recv" in recording.report("timeline")
    assert recording.rows("SELECT src, dst FROM messages WHERE recv_s >= send_s") == [[0, 1]]


@unprivileged
def test_samples_give_the_time_of_untraced_fortran_calls(machine, sampler):
    program = machine.program("late_sender.f90", mpi="openmpi")
    recording = machine.record(sampler, *launcher(2, "openmpi"), program, flags=("--trace", "off"))
    waited_s = float(recording.result.stdout)
    assert recording.value(
        "SELECT time_s FROM mpi_calls WHERE function = 'MPI_Recv'"
    ) == pytest.approx(waited_s, abs=0.25)  # Each end is known to within 0.1 s.
    assert recording.rows("""SELECT DISTINCT caller FROM arcs WHERE callee = 'MPI_Recv'
                             AND caller NOT IN ('[system]', 'late_sender', 'MAIN__')""") == []


def test_perf_finds_the_polls_in_which_a_rank_yields_its_cpu(machine):
    program = machine.program("polling_barriers.c", mpi="openmpi")
    one_cpu = [require("taskset"), "-c", min(os.sched_getaffinity(0))]
    recording = machine.record("perf", *one_cpu, *launcher(2, "openmpi"), "--bind-to", "none",
                               program, flags=FINE)
    own = sorted(map(json.loads, recording.result.stdout.splitlines()))
    for [rank, mpi_s] in own:
        [[ours, wall_s]] = recording.rows(f"SELECT mpi_s, wall_s FROM ranks WHERE rank = {rank}")
        assert ours == pytest.approx(mpi_s, abs=0.2 * wall_s)
    assert len(own) == 2


def assert_threads_are_under_their_ranks(recording):
    for rank in (0, 1):
        seconds = [weight for [weight] in recording.rows(f"""
            SELECT sum(weight_s) FROM samples WHERE rank = {rank} AND stack GLOB '*share_of_work*'
            GROUP BY thread ORDER BY thread""")]
        assert seconds == pytest.approx([0.1 * (k + 1 + rank) for k in range(3)], abs=0.05)


@pytest.mark.parametrize("sampler", ["ebpf", *UNPRIVILEGED])
def test_openmp_threads_are_shown_under_their_rank(machine, sampler):
    program = machine.program("openmp_threads.c", "-fopenmp", mpi="mpich")
    recording = machine.record(sampler, *mpirun(2, "mpich"), program, flags=("--rate", "1999"))
    assert_threads_are_under_their_ranks(recording)
    assert ("would add" in recording.result.stderr) == (sampler != "ebpf")


@unprivileged
def test_ranks_that_meet_their_agent_late_have_all_threads_sampled(cluster, tmp_path, sampler):
    program = build("openmp_threads.c", tmp_path, "-fopenmp", mpi="mpich")
    recording = cluster.record(tmp_path / "out", *mpirun_on(["node2", "node3"], "mpich"), program,
                               flags=("--sampler", sampler), env={"OMP_WAIT_POLICY": "passive"})
    assert recording.rows("SELECT DISTINCT sampler FROM nodes") == [[sampler]]
    assert_threads_are_under_their_ranks(recording)


def test_the_timer_starts_though_a_thread_came_before_the_agent(cluster, tmp_path):
    program = build("early_thread.c", tmp_path, "-pthread")
    recording = cluster.record(tmp_path / "out", *mpirun_on(["node2"], "mpich"), program,
                               flags=("--sampler", "timer"))
    assert total_s(recording, "main") > 0.15


def test_the_timer_does_not_miss_a_rank_that_another_node_samples(cluster, tmp_path):
    program = build("known_shares.c", tmp_path)
    recording = cluster.record(tmp_path / "out", *mpirun_on(["node2"], "mpich"), program, 1, 1.2,
                               flags=("--sampler", "timer"))
    assert total_s(recording, "main") > 0.6
    assert recording.rows("SELECT text FROM notes WHERE text LIKE '%could not reach%'") == []


@unprivileged
def test_a_rank_may_fork_run_commands_and_sleep(machine, sampler):
    program = machine.program("known/fork_system.c", mpi="mpich")
    recording = machine.record(sampler, *mpirun(2, "mpich"), program)
    assert pairs(recording) == [[0, 1, 10, 320], [1, 0, 10, 320]]
    assert recording.value("SELECT min(off_cpu_s) FROM ranks") > 0.07  # It sleeps for 0.1 s.


@unprivileged
def test_lammps_stacks_are_whole(machine, sampler):
    deck = shutil.copy(WORKLOADS / "liquid.lmp", machine.home)
    recording = machine.record(sampler, *launcher(2, "openmpi"), require("lmp"), "-in", deck,
                               "-log", "none", "-var", "steps", 100)
    assert recording.value("SELECT sum(samples) FROM ranks") >= 150
    assert whole_stacks_pct(recording) >= 99
    assert "Verlet::run;LAMMPS_NS::PairLJCut::compute" in recording.value(
        "SELECT stack FROM stacks ORDER BY self_s DESC LIMIT 1")


@unprivileged
def test_threads_too_brief_to_be_sampled_still_add_up(machine, sampler):
    recording = machine.record(sampler, machine.program("signal_manners.c", "-pthread"),
                               "brief_threads")
    assert 0.19 < cpu_s(recording) < 0.35


@pytest.mark.parametrize("case", [
    "sleeps", "blocks_all", "resets_all", "own_sigprof", "awaits_sigurg", "forks", "execs",
    "small_stack", "fibre", "small_signal_stack", "stale_signal_stack"])
def test_the_timer_samples_a_program_and_leaves_it_unchanged(machine, case):
    recording = machine.record("timer", machine.program("signal_manners.c", "-pthread"), case)
    assert cpu_s(recording) > 0.17
    assert total_s(recording, "work") > (0 if case == "sleeps" else 0.12)


def test_a_tick_enters_no_function_that_a_sanitizer_wraps(machine):
    recording = machine.record("timer", machine.program("wraps_libc.c", "-rdynamic"))
    assert recording.value("SELECT count(*) FROM samples WHERE stack GLOB '*main*'") >= 5


def test_a_program_that_locks_its_memory_does_not_pay_for_the_timers_pool(machine):
    program = machine.program("shim/locked.c", mpi="mpich")
    machine.limited_to("ebpf")  # Only root may lock so much.
    bare_kib = int(run(program).stdout)
    recording = machine.record("timer", program, prefix=machine.denying("perf"))
    assert int(recording.result.stdout) - bare_kib < 32 * 1024


def test_the_timer_copies_stacks_where_the_kernel_may_not(machine):
    recording = machine.record("timer", machine.program("signal_manners.c", "-pthread"), "fibre",
                               prefix=machine.user() + machine.denying("container"))
    assert recording.value("SELECT total(self_s) FROM stacks WHERE stack GLOB '*work*'") > 0.12
    assert recording.value("SELECT count(*) FROM arcs WHERE callee = 'work'") >= 1


@pytest.mark.parametrize("flag", ["-pthread", "-static"])
def test_what_the_timer_cannot_reach_goes_to_the_system_with_a_note(machine, flag):
    recording = machine.record("timer", machine.program("signal_manners.c", flag), "own_sigurg")
    assert 0.65 < total_s(recording, "[system]") < 0.9
    assert "could not reach" in recording.value("SELECT group_concat(text) FROM notes")


def test_the_timer_follows_stacks_under_megabytes_of_local_arrays(machine):
    recording = machine.record("timer", machine.program("large_frames.f90", "-fno-inline"), 10)
    assert whole_stacks_pct(recording) >= 70  # The first tenths of a second are cut.


def test_perf_shrinks_its_rings_to_the_limit_on_locked_memory(machine):
    prefix = [*machine.limited_to("perf"), require("prlimit"), "--memlock=0"]
    recording = machine.record("perf", machine.program("known_shares.c"), 1, 0.3, prefix=prefix)
    assert total_s(recording, "main") > 0.2


@unprivileged
def test_samples_that_a_stopped_agent_misses_are_counted(machine, sampler):
    if sampler == "timer" and os.cpu_count() > 2:
        pytest.skip("with more CPUs, the pool of samples takes too long to fill")
    script = """
        log=$(find /proc/[0-9]*/fd -lname "$PTSAMPLE_DIR/node-*" 2>/dev/null)
        agent=$(echo "$log" | cut -d/ -f3)
        kill -STOP "$agent"; "$@"; kill -CONT "$agent"; "$1" 1 0.1"""
    recording = machine.record(sampler, "sh", "-c", script, "sh",
                               machine.program("known_shares.c"), 1, 2, flags=FINE)
    assert recording.value("SELECT lost_samples FROM run") > 50


def test_ebpf_works_when_only_its_loader_may_open_perf_events(machine):
    script = '"$0" 3 0.5; exec "$0" 3 0.5'
    recording = machine.record("ebpf", "sh", "-c", script, machine.program("known_shares.c"),
                               flags=("--rate", "1999"), prefix=machine.denying("side-band"))
    assert total_s(recording, "main") == pytest.approx(1, rel=0.15)
    assert total_s(recording, "large") == pytest.approx(0.5, rel=0.15)


@pytest.mark.parametrize("wanted, best, cure", [
    ("ebpf", "perf", "CAP_BPF"), ("perf", "timer", "perf_event")])
def test_a_named_sampler_that_cannot_run_is_an_error_before_the_job(machine, wanted, best, cure):
    result = machine.run(machine.limited_to(best), "-o", "refused", "--sampler", wanted, "--",
                         "echo", "ran")
    assert (result.returncode, result.stdout) == (125, "")
    [line] = result.stderr.splitlines()
    assert cure in line
    assert not (machine.home / "refused").exists()


@pytest.mark.parametrize("best", ["ebpf", *UNPRIVILEGED])
def test_the_doctor_tries_each_sampler_and_has_a_cure_for_each_gap(machine, best):
    result = machine.run(machine.limited_to(best), "doctor")
    assert (result.returncode, result.stderr) == (0, "")
    lines = [(line[:21].strip(), *line[21:].split(None, 1))
             for line in result.stdout.splitlines()[:-2]]
    works = {name: verdict == "ok" for name, verdict, _ in lines}
    assert [works[f"{name} sampler"] for name in ("eBPF", "perf", "timer")] == [
        best == "ebpf", best != "timer", True]
    assert all(after[1] == "cure:" for line, after in zip(lines, lines[1:] + [("", "")])
               if line[1] == "no")
    setcap = f"setcap cap_bpf,cap_perfmon=ep {machine.home}/lib/ptsample/ptsample-loader"
    assert (setcap in result.stdout) == (best != "ebpf")
    assert result.stdout.endswith(f"auto takes {best}.\n")
