"""Node statistics agree with the kernel's own counters, and the nodes view shows them."""

import csv
import io
import json
import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from pytest import approx

from cluster import mpirun_on
from harness import Recording, build, mpirun, ptsample, require

MIB = 1 << 20
CPU = min(os.sched_getaffinity(0))


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    return build("node_load.c", tmp_path_factory.mktemp("load"), mpi="openmpi")


@pytest.fixture(scope="module")
def job(tmp_path_factory, load):
    """Both ranks share a CPU. The job prints that CPU's counters as it starts and as it ends."""
    counters = f"grep '^cpu{CPU} ' /proc/stat >&2"
    return Recording(tmp_path_factory.mktemp("job") / "out",
                     "sh", "-c", f'{counters}; "$@"; {counters}', "sh",
                     *mpirun(2), "--bind-to", "none", require("taskset"), "-c", CPU, load,
                     flags=["--sampler", "timer", "--node-rate", "50"])


def test_a_ranks_totals_are_the_kernels(job):
    lines = job.result.stdout.splitlines()
    assert len(lines) == 2
    for rank, faults, resident in (map(int, line.split()) for line in lines):
        totals = {row["metric"]: row for row in job.query(
            f"SELECT * FROM rank_totals WHERE rank = {rank}")}
        assert totals["rank.minor_faults"]["value"] == approx(faults, rel=0.02)
        assert totals["rank.most_resident"]["peak"] == approx(resident, rel=0.02)
        assert totals["rank.written_bytes"]["value"] == approx(MIB, rel=0.02)
        assert totals["rank.run_delay"]["value"] > 0


def test_a_cpus_time_covers_the_job_and_no_more(job):
    before, after = ([int(n) / 100 for n in line.split()[1:9]]
                     for line in re.findall(r"^cpu\d.*", job.result.stderr, re.MULTILINE))
    [[cpu, *parts]] = job.rows(f"SELECT cpu, compute_s + mpi_s + others_s, kernel_s, interrupts_s,"
                               f" steal_s, idle_s FROM cpu_times WHERE cpu = {CPU}")
    user, nice, system, idle, io_wait, hard, soft, steal = (a - b for a, b in zip(after, before))
    inside = [user + nice, system, hard + soft, steal, idle + io_wait]
    assert all(ours > theirs - 1e-6 for ours, theirs in zip(parts, inside))
    measured = job.value("SELECT max(seconds) FROM node_totals")
    assert sum(parts) == approx(measured, rel=0.02, abs=0.1)


def test_the_nodes_cpu_time_is_the_kernels_over_the_same_span(tmp_path):
    program = build("cpu_counters.c", tmp_path, mpi="openmpi")
    job = Recording(tmp_path / "out", *mpirun(1), program,
                    flags=["--sampler", "timer", "--node-rate", "100"])
    cpu, kernels = job.result.stdout.split()
    start, end = (job.value(f"SELECT max(start_s) FROM calls WHERE function = '{function}'")
                  for function in ("MPI_Barrier", "MPI_Bcast"))
    [node] = json.loads(job.report("nodes", "--format", "json", "--from", start, "--to", end))
    busy = sum(row["value"] for row in node["node_totals"] if row["instance"] == cpu
               and row["metric"] in ("cpu.user", "cpu.kernel", "cpu.interrupts"))
    # The CPU is as busy around the span as in it, so a late reading does not matter.
    assert busy == approx(float(kernels), rel=0.02)


def disk_bytes(diskstats):
    """Read and written, over whole disks."""
    disks = [words for words in map(str.split, diskstats.splitlines())
             if Path("/sys/block", words[2]).exists()]
    return [512 * sum(int(words[column]) for words in disks) for column in (5, 9)]


def record_disk_work(folder):
    """Gives the job, and the kernel's counts inside it and around it."""
    stats = Path("/proc/diskstats")
    folder.mkdir()
    first = stats.read_text()
    job = Recording(folder / "out", "sh", "-c",
                    f"cat {stats} >before; dd if=/dev/zero of=data bs=1M count=128 conv=fsync;"
                    f" dd if=data of=/dev/null bs=1M iflag=direct; cat {stats} >after",
                    flags=["--sampler", "timer"], cwd=folder)
    start, before, after, end = map(disk_bytes, [
        first, (folder / "before").read_text(), (folder / "after").read_text(), stats.read_text()])
    (folder / "data").unlink()
    return job, [b - a for a, b in zip(before, after)], [b - a for a, b in zip(start, end)]


def test_disk_bytes_are_the_kernels(tmp_path):
    """A run counts only if, by the kernel alone, others did little as it started and ended."""
    for attempt in range(5):
        job, inside, around = record_disk_work(tmp_path / str(attempt))
        if min(inside) < 128 * MIB:
            pytest.skip("the temporary folder is not on a local disk")
        if around == approx(inside, rel=0.02):
            assert [job.value(f"SELECT sum(value) FROM node_totals WHERE metric = 'disk.{metric}'")
                    for metric in ("read_bytes", "written_bytes")] == approx(inside, rel=0.02)
            return
    pytest.skip("others keep the disks too busy")


def test_bindings_and_the_cpus_used_are_those_asked_for(job):
    assert job.rows("SELECT cpus, cpu_count FROM bindings") == [[str(CPU), 1]] * 2
    assert job.rows("SELECT cpu, max(compute_s + mpi_s) FROM rank_cpus")[0][0] == CPU
    assert job.value("SELECT count(*) FROM topology") == os.cpu_count()


def test_no_cpu_is_busier_than_time_allows(job, tmp_path):
    for recording in (job, Recording(tmp_path / "out", "true")):
        assert recording.value("SELECT total(peak > 1) FROM node_totals "
                               "WHERE metric GLOB 'cpu.*' AND metric != 'cpu.other'") == 0
        for peak, capacity, percent in re.findall(r"^cpu\.\w+ .* (\S+) s/s +(\S+) s/s +(\S+)",
                                                  recording.report("nodes"), re.MULTILINE):
            assert float(peak) <= float(capacity) and float(percent) <= 100


def test_the_series_add_up_to_the_totals(job):
    assert job.value("SELECT sum(value) FROM node_series WHERE metric = 'cpu.user'") == approx(
        job.value("SELECT sum(value) FROM node_totals WHERE metric = 'cpu.user'"))
    assert job.value("SELECT min(interval_s) FROM node_series WHERE metric GLOB 'cpu.*'") < 0.09


def test_another_sqlite_client_finds_a_coarse_series(job):
    total = "SELECT sum(value) FROM node_series WHERE metric = 'cpu.user'"
    expected = job.value(total)
    with closing(sqlite3.connect(job.folder / "profile.db")) as db:
        assert db.execute(total).fetchone()[0] == approx(expected, rel=0.1)
        assert [column[0] for column in db.execute("SELECT * FROM node_series").description] == [
            name for name, in job.rows("SELECT name FROM pragma_table_info('node_series')")]


def test_the_view_says_what_it_lacks_and_keeps_to_the_ranks_chosen(job):
    text = " ".join(job.report("nodes").split())
    assert "within the node 16 16 MiB" in text and "need the ebpf sampler" in text
    [node] = json.loads(job.report("nodes", "--format", "json", "--rank", "1"))
    assert [binding["rank"] for binding in node["bindings"]] == [1]
    assert {len(trend["points"]) for trend in node["node_trends"]} == {60}
    [row] = csv.DictReader(io.StringIO(job.report("nodes", "--format", "csv")))
    assert float(row["cpu_busy_pct"]) == approx(job.value("SELECT cpu_busy_pct FROM nodes"))


def test_the_view_marks_a_node_that_stands_out(tmp_path):
    job = Recording(tmp_path / "out", "true")
    assert "Stands out" not in job.report("nodes")
    with closing(sqlite3.connect(job.folder / "profile.db")) as db, db:
        db.execute("UPDATE node_figures SET outlier = 1 WHERE figure = 'memory_pct'")
    assert re.search(r"^\S+ +\* +1 .*Stands out.*\n\S+ +memory % ", job.report("nodes"),
                     re.MULTILINE | re.DOTALL)
    [row] = csv.DictReader(io.StringIO(job.report("nodes", "--format", "csv")))
    assert row["outlier_in"] == "memory_pct"


def test_statistics_can_be_turned_off_but_not_too_far_up(tmp_path):
    job = Recording(tmp_path / "out", "true", flags=["--node-rate", "0"])
    assert job.rows("SELECT cpu_busy_pct, net_tx_bytes FROM nodes") == [[None, None]]
    assert "--node-rate was 0" in job.report("nodes")
    assert ptsample("--node-rate", "101", "--", "true").returncode == 125


def traffic_counted(cluster, node):
    """Bytes received and sent, then packets received and sent."""
    fields = cluster.control("rsh", node, "grep eth0: /proc/net/dev").split(":")[1].split()
    return [int(fields[column]) for column in (0, 8, 1, 9)]


def test_each_node_has_its_own_traffic_and_a_slow_links_capacity(cluster, tmp_path, load):
    rate = 25_000_000
    cluster.control("rsh", "node1",
                    f"{require('tc')} qdisc add dev eth0 root tbf rate {rate}bps burst 64k"
                    " latency 50ms")
    before = [traffic_counted(cluster, node) for node in ("node1", "node2")]
    job = cluster.record(tmp_path / "out", *mpirun_on(["node1", "node2"]), load)
    after = [traffic_counted(cluster, node) for node in ("node1", "node2")]
    [[sent, _], [_, received]] = job.rows(
        "SELECT net_tx_bytes, net_rx_bytes FROM nodes ORDER BY host")
    assert sent == approx(after[0][1] - before[0][1], rel=0.02) and sent > 16 * MIB
    assert received == approx(after[1][0] - before[1][0], rel=0.02)
    assert job.rows("SELECT value FROM node_totals WHERE host = 'node1' AND instance = 'eth0'"
                    " AND metric GLOB 'net.?x_packets' ORDER BY metric") == [
        [approx(after[0][column] - before[0][column], rel=0.02)] for column in (2, 3)]
    assert job.value("SELECT capacity FROM node_totals WHERE host = 'node1'"
                     " AND metric = 'net.tx_bytes' AND instance = 'eth0'") == rate
    # All was sent between MPI_Init and MPI_Finalize, so the start-up must not dilute it.
    link_pct = job.value("SELECT value FROM node_figures WHERE host = 'node1'"
                         " AND figure = 'link_pct'")
    [[in_span, wall_s]] = job.rows("SELECT span_rate * wall_s, wall_s FROM node_totals JOIN ranks"
                                   " USING (host) WHERE host = 'node1' AND instance = 'eth0'"
                                   " AND metric = 'net.tx_bytes'")
    assert sent / 2 < in_span < sent + 1 and link_pct == approx(100 * in_span / wall_s / rate)
    assert job.rows("SELECT host, route, bytes, bytes_per_s < 1.1 * 25e6 FROM node_traffic"
                    " ORDER BY 1") == [["node1", "out", 16 * MIB, 1], ["node2", "in", 16 * MIB, 1]]
