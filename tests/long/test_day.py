"""The simulated days of tests/unit/test_long_job.c that are too slow for every run."""

from harness import BUILD, ROOT, run


def test_a_day_stays_within_its_ration_and_keeps_its_totals():
    program = BUILD / "tests" / "unit" / "test_long_job"
    made = run("make", "-s", program.relative_to(ROOT), cwd=ROOT)
    assert made.returncode == 0, made.stderr
    result = run(program, "slow")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "PASSED  ] 3 test" in result.stderr
