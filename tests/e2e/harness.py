"""Runs ptsample as a user would, and reads its answers."""

import contextlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
WORKLOADS = ROOT / "tests" / "workloads"
BUILD = ROOT / os.environ.get("BUILD", "build")
PTSAMPLE = BUILD / "bin" / "ptsample"
TIMEOUT_S = 240  # Only ends a hang; no test measures time this way.

ENV = {
    **os.environ,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMP_NUM_THREADS": "1",
}

needs_ebpf = pytest.mark.skipif(
    os.geteuid() != 0 or not Path("/sys/kernel/btf/vmlinux").exists(),
    reason="eBPF needs root and a kernel with BTF",
)


def require(program):
    path = shutil.which(program)
    if not path:
        pytest.skip(f"{program} is not installed")
    return path


def go_first():
    """Where permitted, lets the process win the CPU from whatever else the machine runs."""
    os.setsid()
    with contextlib.suppress(OSError):
        os.nice(-20)
        Path("/proc/self/autogroup").write_text("-20")


def run(*words, env=None, **options):
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.run(
        [str(word) for word in words],
        env={**ENV, **(env or {})},
        capture_output=True,
        text=True,
        timeout=TIMEOUT_S,
        **options,
    )


def ptsample(*words, **options):
    return run(PTSAMPLE, *words, **options)


def mpirun(ranks, mpi="openmpi"):
    """The launcher's words; mpi is "openmpi" or "mpich"."""
    words = [require(f"mpirun.{mpi}"), "-n", str(ranks)]
    if mpi == "openmpi" and ranks > 1:
        words.append("--oversubscribe")
    return words


def build(source, folder, *flags, mpi=None, name=None):
    """Compiles a file of tests/workloads into folder, and returns the result's path."""
    source = WORKLOADS / source
    plain, wrapper = {".c": ("gcc", "mpicc"), ".cc": ("g++", "mpicxx"),
                      ".f90": ("gfortran", "mpif90")}[source.suffix]
    compiler = require(f"{wrapper}.{mpi}" if mpi else plain)
    output = Path(folder) / (name or source.stem)
    result = run(compiler, "-O2", "-g", source, "-o", output, *flags, cwd=folder)
    assert result.returncode == 0, result.stderr
    return output


class Recording:
    """Records a command into folder. result holds what the user saw."""

    def __init__(self, folder, *command, flags=(), status=0, program=(PTSAMPLE,), **options):
        self.folder = Path(folder)
        self.result = run(*program, "-o", folder, *flags, "--", *command, **options)
        if status is not None:
            assert self.result.returncode == status, self.result.stderr

    def read(self, command, *words):
        result = ptsample(command, self.folder, *words)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def query(self, sql):
        return json.loads(self.read("query", sql, "--format", "json"))

    def rows(self, sql):
        return [list(row.values()) for row in self.query(sql)]

    def value(self, sql):
        [[value]] = self.rows(sql)
        return value

    def report(self, *words):
        return self.read("report", *words)


class Finished(Recording):
    """A recording that the test has made by other means."""

    def __init__(self, folder, result=None):
        self.folder, self.result = Path(folder), result
