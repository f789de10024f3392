"""The agent's work for a process is done on that process's CPUs."""

import os
import sys

import pytest
from harness import WORKLOADS, Recording, needs_ebpf

CPUS = sorted(os.sched_getaffinity(0))[:2]


@pytest.mark.skipif(len(CPUS) < 2, reason="moving needs two CPUs")
@pytest.mark.parametrize("sampler", [pytest.param("ebpf", marks=needs_ebpf), "perf", "timer"])
def test_a_worker_follows_a_process_from_cpu_to_cpu(sampler, tmp_path):
    folder = tmp_path / "recording"
    recording = Recording(folder, sys.executable, WORKLOADS / "moving_rank.py", folder,
                          flags=["--sampler", sampler], status=None)
    if recording.result.returncode == 125 and sampler == "perf":
        pytest.skip(recording.result.stderr)
    assert recording.result.stdout.split() == [str(cpu) for cpu in CPUS]
    assert recording.value("SELECT count(*) FROM samples") > 0
    assert recording.value("SELECT lost_samples FROM run") == 0
