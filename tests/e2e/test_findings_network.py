"""A slow link, a lossy one and a flood of tiny messages each come first. Healthy jobs draw none."""

import os

import pytest

from cluster import mpirun_on
from harness import WORKLOADS, Recording, build, go_first, mpirun, needs_ebpf, require
from plants import RATE, drop_packets, limit_rate

pytestmark = pytest.mark.statistical

KINDS = ("network-bandwidth", "network-loss", "small-messages")
TWO_NODES = ["node1", "node2"]
BULK = 1 << 18


@pytest.fixture(scope="module")
def traffic(tmp_path_factory):
    return build("planted/traffic.c", tmp_path_factory.mktemp("traffic"), mpi="openmpi")


@pytest.fixture
def across(cluster, tmp_path):
    """Records a command with one rank on each of two nodes. Those share their CPUs, and one rank
    could starve the other for seconds, so each gets its own."""
    cpus = sorted(os.sched_getaffinity(0))
    pin = ["sh", "-c",
           f'exec taskset -c $((OMPI_COMM_WORLD_RANK ? {cpus[-1]} : {cpus[0]})) "$@"', "sh"]

    def record(*command, sampler="auto"):
        return cluster.record(tmp_path / "out", *mpirun_on(TWO_NODES), *pin, *command,
                              flags=["--sampler", sampler], cwd=tmp_path, preexec_fn=go_first)
    return record


def within(folder, *command, sampler="auto"):
    """Records a command with two ranks on this node."""
    return Recording(folder / "out", *mpirun(2), *command, flags=["--sampler", sampler],
                     preexec_fn=go_first)


def first_finding(job):
    """Whoever else uses this machine competes for its CPUs, which is not what was planted."""
    findings = job.query("SELECT * FROM findings WHERE kind NOT IN ('cpu-contention', 'binding')")
    assert findings, job.result.stderr
    return findings[0]


def assert_first(job, kind, host, culprit):
    first = first_finding(job)
    assert (first["kind"], first["host"], first["culprit"]) == (kind, host, culprit), first
    return first


def assert_healthy(job):
    assert job.query(f"SELECT * FROM findings WHERE kind IN {KINDS}") == []
    assert job.value("SELECT outcome FROM checks WHERE kind = 'small-messages'") == "ruled out"


@needs_ebpf
def test_a_slow_link_comes_first_though_its_queue_overflows(cluster, across, traffic):
    limit_rate(cluster, "node1", "1ms")
    job = across(traffic, "deliver", 50, BULK, 1000, 1000, sampler="ebpf")
    first = assert_first(job, "network-bandwidth", "node1", "eth0")
    assert first["seconds"] == pytest.approx(50 * BULK / RATE, rel=0.2)
    assert job.value("SELECT retransmits FROM nodes WHERE host = 'node1'") > 0


def test_a_slow_link_is_found_without_ebpf_and_from_collectives_alone(cluster, across, traffic):
    limit_rate(cluster, "node2", "50ms")
    job = across(traffic, "broadcast", 50, BULK, 1000, 1000, sampler="perf")
    assert_first(job, "network-bandwidth", "node2", "eth0")


@needs_ebpf
def test_a_lossy_link_comes_first_on_the_node_that_drops(cluster, across, traffic):
    drop_packets(cluster, "node2")
    job = across(traffic, "deliver", 50, 1200, 1000, 1000, sampler="ebpf")
    assert "NETFILTER_DROP" in assert_first(job, "network-loss", "node2", "eth0")["evidence"]


def test_without_ebpf_a_lossy_link_is_found_on_the_node_that_resends(cluster, across, traffic):
    drop_packets(cluster, "node2")
    job = across(traffic, "deliver", 50, 1200, 1000, 1000, sampler="perf")
    resender = job.value("SELECT host FROM nodes ORDER BY retransmits DESC, host LIMIT 1")
    assert_first(job, "network-loss", resender, "eth0")


@pytest.mark.parametrize("pattern, sampler", [
    pytest.param("deliver", "ebpf", marks=needs_ebpf), ("swap", "perf")])
def test_a_flood_through_shared_memory_names_its_function(tmp_path, traffic, pattern, sampler):
    job = within(tmp_path, traffic, pattern, 700_000, 8, 0, 0, sampler=sampler)
    assert job.value("SELECT traced_fraction FROM run") < 0.5
    assert_first(job, "small-messages", job.value("SELECT host FROM nodes"), pattern)


def test_a_flood_between_nodes_names_its_function(across, traffic):
    first = first_finding(across(traffic, "deliver", 15_000, 8, 0, 0))
    assert (first["kind"], first["culprit"]) == ("small-messages", "deliver")


def test_the_floods_bytes_in_few_messages_draw_nothing(tmp_path, traffic):
    assert_healthy(within(tmp_path, traffic, "deliver", 20, 280_000, 10_000, 10_000))


@pytest.mark.parametrize("pattern, work", [("deliver", (0, 200)), ("take_turns", (100, 100))])
def test_many_small_waits_for_a_late_peer_draw_nothing(tmp_path, traffic, pattern, work):
    job = within(tmp_path, traffic, pattern, 2000, 8, *work)
    assert job.value("SELECT max(mpi_s) FROM ranks") > 0.1
    assert_healthy(job)


def test_a_healthy_link_with_little_traffic_draws_nothing(across, traffic):
    job = across(traffic, "deliver", 50, 1200, 5000, 5000)
    assert_healthy(job)
    assert job.rows(f"SELECT outcome FROM checks WHERE kind IN {KINDS}") == [["ruled out"]] * 3


@pytest.mark.parametrize("script", ["liquid.lmp", "known/lopsided.lmp"])
def test_lammps_draws_nothing(across, script):
    assert_healthy(across(require("lmp"), "-log", "none", "-var", "steps", 60,
                          "-in", WORKLOADS / script))
