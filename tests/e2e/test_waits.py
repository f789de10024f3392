"""Planted delays come back as the program itself measured them."""

import json

import pytest

from harness import Recording, build, ptsample
from mpi_jobs import launcher

SOURCE = "planted/late_partner.c"
KINDS = {
    "blocking": "late-sender", "large_send": "late-receiver", "non_blocking": "late-sender",
    "polling": "late-sender", "probing": "late-sender", "barrier": "barrier",
    "allreduce": "all-to-all", "broadcast": "late-broadcast", "reduce": "early-reduce",
}


class Planted(Recording):
    def __init__(self, folder, job, *case):
        super().__init__(folder, *job, 4, 15000, *case, flags=["--trace", "all"])
        self.job = job

    def found_over_measured(self, case):
        [(waited, spent)] = [map(float, line.split()[1:])
                             for line in self.result.stdout.splitlines() if line.split()[0] == case]
        [[found, in_mpi]] = self.rows(
            "SELECT total(seconds), total(time_s) FROM wait_sites JOIN mpi_sites"
            " USING (rank, function, site)"
            f" WHERE rank = 2 AND caller = '{case}' AND kind = '{KINDS[case]}'")
        if found and case == "polling":  # A dozen samples give its time: only its share is exact.
            found *= spent / in_mpi
        return found / waited if waited else 0


@pytest.fixture(scope="module", params=["openmpi", "mpich"])
def planted(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("waits")
    program = build(SOURCE, folder, mpi=request.param)
    return Planted(folder / "out", [*launcher(3, request.param), program])


def view(recording, name, section, *words):
    rows = json.loads(recording.report(name, "--format", "json", *words))
    return [row for row in rows if row["section"] == section]


@pytest.mark.parametrize("case", KINDS)
def test_a_planted_delay_comes_back(planted, case, tmp_path):
    """The usual error is 0.2%. But a rank that loses its CPU between reading its clock and entering
    MPI mismeasures itself, so a case that is off runs again."""
    ratios = [planted.found_over_measured(case)]
    while abs(ratios[-1] - 1) > 0.05 and len(ratios) < 4:
        again = Planted(tmp_path / str(len(ratios)), planted.job, case)
        ratios.append(again.found_over_measured(case))
    assert ratios[-1] == pytest.approx(1, abs=0.05), ratios


def test_the_parts_add_up_to_the_time_in_mpi(planted):
    for row in planted.query("SELECT * FROM ranks JOIN rank_waits USING (rank)"):
        parts = view(planted, "waits", "kind", "--rank", row["rank"])
        assert sum(part["seconds"] for part in parts) == pytest.approx(row["mpi_s"], abs=1e-4)
    [summary] = json.loads(planted.report("--format", "json"))
    assert sum(summary[f"mpi_{part}_pct"] for part in ("waiting", "transfer", "unknown")) \
        == pytest.approx(summary["mpi_pct"])
    assert "MPI waiting" in planted.result.stderr and "MPI transfer" in planted.result.stderr


def test_the_path_is_as_long_as_the_run_and_leads_through_the_delay(planted):
    functions = view(planted, "critical-path", "function")
    run_s = planted.value("SELECT max(end_s) - min(start_s) FROM ranks")
    assert sum(row["seconds"] for row in functions) == pytest.approx(run_s)
    computing = next(row for row in functions if row["cause"] == "compute")
    assert (computing["function"], computing["rank"]) == ("dawdle", 1)
    assert computing["seconds"] > computing["mean_s"]


@pytest.mark.parametrize("name", ["waits", "critical-path"])
def test_a_view_fits_the_terminal(planted, name):
    lines = ptsample("report", planted.folder, name, env={"COLUMNS": "80"}).stdout.splitlines()
    assert max(map(len, lines)) <= 80 and len(lines) <= 60
    assert any("(late_partner.c:" in line for line in lines)


def test_without_a_trace_waiting_is_not_measured(tmp_path):
    program = build(SOURCE, tmp_path, mpi="openmpi")
    recording = Recording(tmp_path / "out", *launcher(3, "openmpi"), program, 2, 20000, "barrier",
                          flags=["--trace", "off"])
    assert "MPI waiting" not in recording.result.stderr
    for name in ("waits", "critical-path"):
        assert "n/a: no calls were traced" in recording.report(name)
    assert {row["kind"] for row in view(recording, "waits", "kind")} == {"unknown"}
