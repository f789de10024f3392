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
    "persistent": "late-sender",
}


@pytest.fixture(scope="module", params=["openmpi", "mpich"])
def planted(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("waits")
    program = build(SOURCE, folder, mpi=request.param)
    return Recording(folder / "out", *launcher(3, request.param), program, 4, 15000,
                     flags=["--trace", "all"])


def view(recording, name, section, *words):
    rows = json.loads(recording.report(name, "--format", "json", *words))
    return [row for row in rows if row["section"] == section]


@pytest.mark.parametrize("case", KINDS)
def test_a_planted_delay_comes_back(planted, case):
    """On an idle machine the program's two bounds are one figure, and the usual error is 0.2%."""
    [(least, most, spent)] = [map(float, line.split()[1:])
                              for line in planted.result.stdout.splitlines()
                              if line.split()[0] == case]
    [[found, in_mpi]] = planted.rows(
        "SELECT total(seconds), total(time_s) FROM wait_sites JOIN mpi_sites"
        " USING (rank, function, site)"
        f" WHERE rank = 2 AND caller = '{case}' AND kind = '{KINDS[case]}'")
    if found and case == "polling":  # A dozen samples give its time: only its share is exact.
        found *= spent / in_mpi
    assert 0.95 * least <= found <= 1.05 * most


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


def test_waiting_comes_back_from_tracing_windows(tmp_path):
    """A stall after the message was sent counts many times in a window, and not at all between."""
    program = build("planted/delays.c", tmp_path, mpi="openmpi")
    job = Recording(tmp_path / "out", *launcher(2, "openmpi"), program, 600, 100, 1000, 800,
                    "uneven")
    [own] = [row for row in map(json.loads, job.result.stdout.splitlines()) if row["rank"] == 1]
    examined = job.value("SELECT fraction FROM examined WHERE reason = 'windows'")
    parts = {row["kind"]: row["seconds"] for row in view(job, "waits", "site", "--rank", 1)
             if row["function"] == "MPI_Recv"}
    share = own["waited"] / own["in_recv"]
    assert parts["late-sender"] / sum(parts.values()) == pytest.approx(
        share, abs=0.05 + (1 - share) / examined)
    assert job.value("SELECT total(compute_s) FROM superstep_ranks WHERE rank = 0") \
        == pytest.approx(job.value("SELECT wall_s - mpi_s FROM ranks WHERE rank = 0"), rel=0.01)
    for name, words in (("waits", "scaled from"), ("critical-path", "scaled to"),
                        ("supersteps", "scaled up"), ("imbalance", "an estimate from")):
        assert words in " ".join(job.report(name).split())
    assert "scaled to the whole" in " ".join(ptsample("predict", job.folder).stdout.split())
