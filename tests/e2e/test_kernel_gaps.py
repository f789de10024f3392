"""A kernel that lacks a tracepoint or a helper, played by hiding its name in a copy of the BTF."""

import json

import pytest
from guards import hide_in_btf
from harness import PTSAMPLE, Recording, build, mpirun, needs_ebpf

pytestmark = needs_ebpf


def record_without(name, folder, *command):
    return Recording(folder / "out", *command, flags=("--sampler", "ebpf", "--rate", "1999"),
                     program=(*hide_in_btf(name, folder), PTSAMPLE))


def notes(recording):
    return " ".join(recording.report().split())


@pytest.fixture(scope="module")
def known_shares(tmp_path_factory):
    return build("known_shares.c", tmp_path_factory.mktemp("known_shares"))


@pytest.mark.parametrize("name, note", [
    ("btf_trace_sched_process_fork", "lacks the tracepoint sched_process_fork"),
    ("btf_trace_sched_process_exec", "lacks the tracepoint sched_process_exec"),
    ("BPF_FUNC_loop", "lacks the helper bpf_loop"),
])
def test_the_profile_stays_right(tmp_path, known_shares, name, note):
    recording = record_without(name, tmp_path, known_shares, 20, 0.3)
    assert note in notes(recording)
    assert recording.value("SELECT total_s FROM functions WHERE function = 'descend'"
                           ) == pytest.approx(sum(json.loads(recording.result.stdout).values()),
                                              rel=0.2)


@pytest.mark.parametrize("name, note, has_names", [
    ("BPF_FUNC_snprintf", "lacks the helper bpf_snprintf", False),
    ("BPF_FUNC_get_stack", "lacks the helper bpf_get_stack", False),
    ("BPF_FUNC_get_stackid", None, True),  # Not used.
])
def test_kernel_functions_alone_go_missing(tmp_path, name, note, has_names):
    recording = record_without(name, tmp_path, "dd", "if=/dev/zero", "of=/dev/null", "count=200000")
    assert note in notes(recording) if note else "lacks" not in notes(recording)
    assert recording.value("SELECT sum(samples) FROM ranks") > 20
    stacks = [stack for [stack] in recording.rows("SELECT stack FROM kernel_stacks")]
    assert stacks and any("vfs_read" in stack for stack in stacks) == has_names


def test_unmeasured_time_off_the_cpu_is_null(tmp_path):
    program = build("report_halo.c", tmp_path, mpi="openmpi")
    recording = record_without("btf_trace_sched_switch", tmp_path, *mpirun(2), program)
    assert recording.rows("SELECT off_cpu_s, mpi_s > 0 FROM ranks") == [[None, 1]] * 2
    assert "Off CPU n/a" in notes(recording) and "lacks the tracepoint" in notes(recording)
    assert recording.value("SELECT compute_s FROM ranks WHERE rank = 0") == pytest.approx(
        recording.value("SELECT total_s FROM functions WHERE rank = 0 AND function = 'relax'"),
        rel=0.1)
