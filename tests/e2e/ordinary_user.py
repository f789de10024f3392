"""Runs ptsample without privileges, on a machine that allows only what the test chooses."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, Finished, build, require, run

UID = 65534


class Machine:
    """A copy of the build in a folder that anybody may use."""

    def __init__(self, home):
        self.home = Path(home)
        self.home.chmod(0o777)
        for part in ("bin", "lib"):
            shutil.copytree(BUILD / part, self.home / part)
        self.ptsample = self.home / "bin" / "ptsample"
        self.recordings = 0

    def program(self, source, *flags, mpi=None):
        path = self.home / "-".join([Path(source).stem, *flags, *filter(None, [mpi])])
        return path if path.exists() else build(source, self.home, *flags, mpi=mpi, name=path.name)

    def user(self):
        if os.geteuid() != 0:
            return []
        return [require("setpriv"), f"--reuid={UID}", f"--regid={UID}", "--clear-groups"]

    def denying(self, what):
        return [self.program("deny_calls.c"), what]

    def limited_to(self, sampler):
        """The words after which sampler is the best that works."""
        if sampler == "timer":
            return self.user() + self.denying("perf")
        if sampler == "perf":
            if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) != 2:
                pytest.skip("perf_event_paranoid is not 2")
            return self.user()
        if os.geteuid() != 0 or not Path("/sys/kernel/btf/vmlinux").exists():
            pytest.skip("eBPF needs root and a kernel with BTF")
        return []

    def run(self, prefix, *words):
        env = {"HOME": str(self.home), "TMPDIR": str(self.home), "OMP_WAIT_POLICY": "passive"}
        return run(*prefix, self.ptsample, *words, cwd=self.home, env=env)

    def record(self, sampler, *command, flags=(), prefix=None):
        """Checks that auto takes sampler."""
        self.recordings += 1
        folder = self.home / f"out-{self.recordings}"
        allowed = self.limited_to(sampler)
        result = self.run(prefix or allowed, "-o", folder, *flags, "--", *command)
        assert result.returncode == 0, result.stderr
        recording = Finished(folder, result)
        assert recording.rows("SELECT sampler, complete FROM run") == [[sampler, 1]]
        return recording


@pytest.fixture(scope="module")
def machine():
    with tempfile.TemporaryDirectory(prefix="ptsample-test-", dir="/tmp") as home:
        yield Machine(home)
