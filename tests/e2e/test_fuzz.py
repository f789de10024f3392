"""A short run of each fuzzer from a fixed seed. make fuzz runs them for longer."""

import os
import random
import re
from pathlib import Path

import pytest

from harness import BUILD, ROOT, require, run


@pytest.fixture(scope="module")
def fuzzers():
    runtime = run(require("clang"), "-print-runtime-dir").stdout.strip()
    if not any(Path(runtime).glob("libclang_rt.fuzzer*.a")):
        pytest.skip("libFuzzer is not installed")
    result = run("make", "-s", f"-j{os.cpu_count()}", "fuzzers",
                 f"BUILD={os.environ.get('BUILD', 'build')}", cwd=ROOT)
    assert result.returncode == 0, result.stderr
    return BUILD / "fuzz"


@pytest.mark.parametrize("name, runs, longest_seed, least_coverage", [
    ("log", 5000, 500, 150), ("recording", 60, 500, 3000), ("profile", 30, 20, 1000)])
def test_a_seeded_run_finds_nothing(fuzzers, tmp_path, name, runs, longest_seed, least_coverage):
    """Any bytes are a valid input, and long ones reach far more than libFuzzer's own first few."""
    source = random.Random(1)
    for number in range(min(runs // 2, 100)):
        (tmp_path / str(number)).write_bytes(source.randbytes(source.randint(2, longest_seed)))
    result = run(fuzzers / f"fuzz_{name}", tmp_path, "-seed=1", f"-runs={runs}", "-len_control=0",
                 "-max_len=512", "-close_fd_mask=3", f"-artifact_prefix={tmp_path}/", cwd=ROOT)
    assert result.returncode == 0, result.stderr[-5000:]
    assert int(re.search(r"DONE +cov: (\d+)", result.stderr)[1]) >= least_coverage
