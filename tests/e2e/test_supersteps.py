"""The views supersteps and imbalance, on a BSP program that knows its own h and w."""

import json
import re

import pytest

from harness import Recording, build, ptsample
from mpi_jobs import launcher

BYTES = 400_000
UNIT_S = 0.002


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build("bsp_rounds.c", tmp_path_factory.mktemp("bsp"), mpi="openmpi")


def record(program, name, *arguments, flags):
    job = Recording(program.parent / name, *launcher(2, "openmpi"), program, *arguments,
                    flags=flags)
    job.own = json.loads(job.result.stdout)
    return job


@pytest.fixture(scope="module")
def job(program):
    return record(program, "whole", 0, UNIT_S, BYTES, flags=["--trace", "all", "--rate", 997])


def view(job, name, *words):
    return json.loads(job.report(name, "--format", "json", *words))


def test_each_site_is_a_row_with_its_exact_repeats_and_h(job):
    rounds = job.own["rounds"]
    assert job.rows("SELECT step, function, substr(site, 1, instr(site, ':')), repeats,"
                    " h_each_bytes, h_bytes FROM supersteps WHERE synchronized") == [
        [1, "MPI_Barrier", "exchange (bsp_rounds.c:", rounds, BYTES, rounds * BYTES],
        [2, "MPI_Allreduce", "agree (bsp_rounds.c:", rounds, 8, rounds * 8]]
    assert job.rows("SELECT bytes_in, bytes_out FROM superstep_ranks WHERE step = 1") == [
        [rounds * BYTES // 4, rounds * BYTES], [rounds * BYTES, rounds * BYTES // 4]]


def test_w_is_what_the_program_measured_and_seconds_add_up_to_the_run(job):
    w_s = [w for [w] in job.rows("SELECT w_s FROM supersteps WHERE synchronized")]
    # The program's clock misses a wait for the CPU between its two calls in a superstep.
    assert w_s == pytest.approx(job.own["w_s"], rel=0.1, abs=0.05)
    assert job.value("SELECT sum(seconds) FROM supersteps") == pytest.approx(
        job.value("SELECT max(end_s) - min(start_s) FROM ranks"), abs=1e-6)
    assert job.rows("SELECT count(*), max(supersteps) FROM superstep_bars") == [
        [2 * (2 * job.own["rounds"] + 1), 1]]


def test_a_machine_file_gives_g_and_l(job, tmp_path):
    machine = tmp_path / "machine.ini"
    machine.write_text("[bsp]\ng = 2 ns/B\nl = 1 ms\n")
    first = view(job, "supersteps", "--machine", machine)[0]
    assert first["cost_s"] == pytest.approx(
        first["w_s"] + job.own["rounds"] * (BYTES * 2e-9 + 1e-3))
    assert "from the machine file" in job.report("supersteps", "--machine", machine)
    for name, path, status in ("flat", machine, 2), ("supersteps", tmp_path / "none", 1):
        result = ptsample("report", job.folder, name, "--machine", path)
        assert result.returncode == status and result.stderr.count("\n") == 1


def test_a_stretch_without_synchronization_gets_a_sentence(job):
    start_s = job.value("SELECT max(start_s) FROM ranks")
    text = job.report("supersteps", "--to", start_s + UNIT_S / 2)
    assert "No global synchronization" in text


def test_the_worst_path_leads_to_the_uneven_work(job):
    nodes = {node["stack"]: node for node in view(job, "imbalance")}
    uneven = nodes["main;uneven_work"]
    assert (uneven["worst"], uneven["compute_max_rank"]) == (1, 0)
    assert [uneven["compute_max_s"], uneven["compute_min_s"]] == pytest.approx(
        [seconds for [seconds] in job.rows(
            "SELECT total_s FROM functions WHERE function = 'uneven_work' ORDER BY rank")])
    assert nodes["main;exchange;MPI_Sendrecv"]["h_min_bytes"] == job.own["rounds"] * BYTES
    assert list(nodes.values()) == job.query("SELECT * FROM imbalance")


def test_the_root_holds_all_of_a_ranks_mpi_time_and_waiting(job):
    root = view(job, "imbalance", "--rank", 1)[0]
    assert root["wait_max_s"] == pytest.approx(
        job.value("SELECT total(seconds) FROM waits WHERE rank = 1"))
    assert root["wait_max_s"] + root["communication_max_s"] == pytest.approx(job.value(
        "SELECT total(time_s) FROM mpi_calls WHERE rank = 1"
        " AND function NOT IN ('MPI_Init', 'MPI_Finalize')"))


@pytest.mark.parametrize("columns", [80, 100, 160])
def test_the_text_fits_the_terminal(job, columns):
    texts = {name: ptsample("report", job.folder, name, env={"COLUMNS": str(columns)}).stdout
             for name in ("supersteps", "imbalance")}
    assert max(len(line) for text in texts.values() for line in text.splitlines()) <= columns
    assert re.search(r"^ +1 +MPI_Barrier +40 .* 391 KiB\n +in exchange", texts["supersteps"], re.M)
    assert re.search(r"^[\d.]+ \(0\) .* \* +(main > )?uneven_work", texts["imbalance"], re.M)


def test_windows_give_the_same_h_and_w(program):
    unit_s = 1e-5
    job = record(program, "windows", 2.2, unit_s, 4000, flags=["--budget", 0.05, "--rate", 997])
    if job.value("SELECT traced_fraction FROM run") > 0.95:
        pytest.skip("the machine was too busy for the program to outgrow its budget")
    first, second = job.query("SELECT * FROM supersteps WHERE synchronized ORDER BY step")
    assert (first["h_each_bytes"], second["h_each_bytes"]) == (4000, 8)
    # The work takes 3 units and 1 at least, but samples scale it.
    assert first["w_each_s"] >= 2.4 * unit_s and second["w_each_s"] >= 0.8 * unit_s
    assert first["repeats"] == second["repeats"] == job.own["rounds"]
    assert first["h_bytes"] == 4000 * job.own["rounds"]
    assert job.value("SELECT sum(seconds) FROM supersteps") == pytest.approx(
        job.value("SELECT max(end_s) - min(start_s) FROM ranks"), rel=0.01)
    assert "scaled up" in job.report("supersteps")
