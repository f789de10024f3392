"""What eBPF sees of planted causes, against known answers and the kernel's own counters."""

import json
import os
import shutil
import subprocess

import pytest
from cluster import mpirun_on
from guards import hide_in_btf
from harness import PTSAMPLE, Recording, build, mpirun, needs_ebpf, require, run

pytestmark = needs_ebpf
EBPF = ("--sampler", "ebpf")
MIB = 1 << 20
PAGES, MAPPED_PAGES, SENT_MIB = 100000, 1500, 8
WRITTEN_MIB = 128  # Samples divide the bytes, so even a fast disk must take many of them.
CPU = max(os.sched_getaffinity(0))


def own_counters(recording):
    return sorted(map(json.loads, recording.result.stdout.splitlines()), key=lambda c: c["rank"])


@pytest.fixture(scope="module")
def causes(tmp_path_factory):
    return build("planted/causes.c", tmp_path_factory.mktemp("causes"), mpi="openmpi")


@pytest.fixture(scope="module")
def planted(causes):
    return Recording(causes.parent / "planted", *mpirun(1), causes, "touch", PAGES, "write",
                     WRITTEN_MIB, "map", MAPPED_PAGES, "nap", 100, "naps", 1000, "pipe", 100,
                     "join", 100, flags=(*EBPF, "--rate", "997", "--budget", "20"),
                     cwd=causes.parent)


@pytest.fixture
def on_disk(planted):
    if own_counters(planted)[0]["disk_read_bytes"] < MAPPED_PAGES * 4096:
        pytest.skip("the temporary folder is not on a disk")
    return planted


@pytest.mark.parametrize("counter", ["minor_faults", "major_faults", "disk_read_bytes",
                                     "disk_write_bytes", "sleeps"])
def test_counts_are_the_kernels(planted, counter):
    assert planted.value(f"SELECT {counter} FROM rank_kernel") == pytest.approx(
        own_counters(planted)[0][counter], rel=0.02)


def test_faults_go_to_the_function_that_touches_pages(planted):
    [[minor, cpu_s]] = planted.rows("SELECT minor, cpu_s FROM faults "
                                    "WHERE function = 'touch_pages'")
    assert minor == pytest.approx(PAGES, rel=0.1)
    assert 0.3 < cpu_s / planted.value("SELECT total_s FROM functions "
                                       "WHERE function = 'touch_pages'") <= 1
    assert planted.rows("SELECT sum(minor), sum(major) FROM faults") == planted.rows(
        "SELECT minor_faults, major_faults FROM rank_kernel")


def test_perf_samples_minor_faults_and_knows_no_more(causes, tmp_path):
    if os.cpu_count() > 64:
        pytest.skip("perf samples no faults on so many CPUs")
    recording = Recording(tmp_path / "out", *mpirun(1), causes, "touch", PAGES,
                          flags=("--sampler", "perf"))
    assert recording.rows("SELECT minor, major, cpu_s FROM faults WHERE function = 'touch_pages'"
                          ) == [[pytest.approx(PAGES, rel=0.05), None, None]]
    assert recording.value("SELECT count(*) FROM rank_kernel") == 0
    assert recording.value("SELECT sum(kernel_s) > sum(compute_s) FROM rank_cpus")


def test_major_faults_go_to_the_function_that_maps_a_file(on_disk):
    assert on_disk.value("SELECT major FROM faults WHERE function = 'map_uncached'"
                         ) > 0.6 * MAPPED_PAGES
    assert on_disk.value("SELECT reason FROM blocking WHERE function = 'map_uncached' "
                         "ORDER BY seconds DESC LIMIT 1") == "page fault"


def test_written_bytes_go_to_the_function_that_writes(on_disk):
    [[function, written]] = on_disk.rows("SELECT function, write_bytes FROM disk_io "
                                         "ORDER BY write_bytes DESC LIMIT 1")
    assert function == "write_synced" and written == pytest.approx(WRITTEN_MIB * MIB, rel=0.3)
    assert on_disk.value("SELECT reason FROM blocking WHERE function = 'write_synced' "
                         "ORDER BY seconds DESC LIMIT 1") == "disk"


@pytest.mark.parametrize("function, reason, kernel_function, on_main_thread", [
    ("nap", "sleep", "nanosleep", True), ("nap_often", "sleep", "nanosleep", True),
    ("read_slow_pipe", "pipe", "pipe_read", True), ("join_slow_thread", "futex", "futex", True),
    ("sleep_in_thread", "sleep", "nanosleep", False),
])
def test_a_sleep_has_its_place_and_reason(planted, function, reason, kernel_function,
                                          on_main_thread):
    [row] = planted.query(f"SELECT * FROM blocking WHERE function = '{function}' "
                          f"AND reason = '{reason}'")
    assert kernel_function in row["kernel_function"] and row["seconds"] > 0.09
    assert row["main_s"] == (row["seconds"] if on_main_thread else 0)


def test_sleeping_and_waiting_for_a_cpu_add_up_to_the_time_off_it(planted):
    parts = planted.value("SELECT (SELECT total(main_s) FROM blocking) + "
                          "(SELECT total(main_s) FROM preemptions)")
    assert parts == pytest.approx(planted.value("SELECT off_cpu_s FROM ranks"), rel=0.05, abs=0.02)


def test_the_hottest_kernel_functions_cover_the_jobs_own(planted):
    assert planted.value("SELECT total(self_s) FROM kernel_functions WHERE function <> '[unknown]'"
                         ) > 0.9 * planted.value("SELECT sum(self_s) FROM kernel_stacks")


@pytest.fixture(scope="module")
def crowded(causes):
    """Two ranks and a hog on one CPU."""
    hog = shutil.copy(require("yes"), causes.parent / "planted_hog")
    pin = [require("taskset"), "-c", str(CPU)]
    with subprocess.Popen([*pin, hog], stdout=subprocess.DEVNULL) as process:
        try:
            return Recording(causes.parent / "crowded", *mpirun(2), "--bind-to", "none", *pin,
                             causes, "compute", 400, flags=EBPF)
        finally:
            process.kill()


def test_run_queue_delay_is_the_kernels(crowded):
    for own in own_counters(crowded):
        assert crowded.value(f"SELECT sum(main_s) FROM preemptions WHERE rank = {own['rank']}"
                             ) == pytest.approx(own["run_queue_s"], rel=0.02, abs=0.02)
    assert crowded.value("SELECT count(*) FROM rank_kernel WHERE preempted_s > 0.4") == 2


def test_the_hog_and_the_other_rank_are_named(crowded):
    for rank in (0, 1):
        culprits = crowded.rows("SELECT kind, culprit, culprit_rank FROM preemptions "
                                f"WHERE rank = {rank} AND main_s > 0.1")
        assert ["process", "planted_hog", None] in culprits
        assert ["rank", f"rank {1 - rank}", 1 - rank] in culprits


def test_a_function_that_is_only_interrupted_gets_no_faults(crowded):
    assert crowded.value("SELECT total(minor) FROM faults WHERE function = 'compute'") < 50


def test_migrations_are_those_of_procfs(crowded):
    for counted, read in crowded.rows("SELECT migrations, value FROM rank_kernel JOIN rank_totals "
                                      "USING (rank) WHERE metric = 'rank.migrations'"):
        assert counted == pytest.approx(read, abs=2)
    assert crowded.value("SELECT count(migrations) FROM rank_kernel") == 2


def section(recording, heading):
    [found] = [part for part in recording.report("nodes", "--limit", "50").split("\n\n")
               if part.startswith(heading)]
    return found


def test_the_view_names_who_and_where(planted, crowded):
    assert "planted_hog" in section(crowded, "Not the job")
    assert "planted_hog" in section(crowded, "Preempted by")
    assert "nanosleep" in section(planted, "Blocked in")
    assert "touch_pages" in section(planted, "Page faults in")
    assert planted.value("SELECT function FROM kernel_functions ORDER BY self_s DESC, 1 LIMIT 1"
                         ) in section(planted, "Kernel function")


def test_the_hog_is_sampled_on_its_cpu(crowded):
    [[cpu, kind, seconds]] = crowded.rows("SELECT cpu, kind, seconds FROM cpu_others "
                                          "WHERE name = 'planted_hog'")
    assert (cpu, kind) == (CPU, "process")
    assert seconds > 0.6 * crowded.value("SELECT max(seconds) FROM preemptions "
                                         "WHERE culprit = 'planted_hog'")


def drop_some_large_packets(cluster, node):
    rules = ("add table ip loss; add chain ip loss in { type filter hook input priority 0; }; "
             "add rule ip loss in meta length gt 10000 numgen inc mod 40 eq 0 counter drop")
    if run(cluster.prefix[0], "rsh", cluster.name, node, f"{require('nft')} '{rules}'").returncode:
        pytest.skip("this kernel cannot drop packets with nftables")


def test_a_lossy_link_shows_on_its_own_nodes(cluster, causes, tmp_path):
    drop_some_large_packets(cluster, "node2")
    job = cluster.record(tmp_path / "out", *mpirun_on(["node1", "node2"]), causes, "send", SENT_MIB,
                         flags=EBPF)
    if job.value("SELECT net_tx_bytes IS NULL FROM rank_kernel WHERE rank = 0"):
        pytest.skip("this kernel lacks the tracepoints of sockets")
    words = cluster.control("rsh", "node2", f"{require('nft')} list ruleset").split()
    dropped = int(words[words.index("packets") + 1])
    assert job.rows("SELECT host, interface, packets FROM net_losses "
                    "WHERE reason = 'NETFILTER_DROP'") == [["node2", "eth0", dropped]]
    snmp = cluster.run("grep", "^Tcp:", "/proc/net/snmp").stdout
    names, values = map(str.split, snmp.splitlines())
    retransmits = pytest.approx(int(values[names.index("RetransSegs")]), rel=0.02, abs=3)
    assert job.value("SELECT sum(packets) FROM net_losses WHERE kind = 'retransmit' "
                     "AND host = 'node1'") == retransmits
    sender, receiver = job.query("SELECT * FROM rank_kernel ORDER BY rank")
    assert sender["retransmits"] == retransmits and sender["retransmits"] > receiver["retransmits"]
    assert sender["net_tx_bytes"] == pytest.approx(SENT_MIB * MIB, rel=0.02)
    assert receiver["net_rx_bytes"] == pytest.approx(SENT_MIB * MIB, rel=0.02)
    assert sender["net_tx_packets"] > SENT_MIB * MIB / 1500


@pytest.mark.parametrize("tracepoint, column", [
    ("sock_send_length", "net_tx_bytes"), ("sched_wakeup", "wakeup_delay_s"),
    ("sched_process_exit", "minor_faults"), ("tcp_retransmit_skb", "retransmits"),
])
def test_without_a_tracepoint_its_figure_alone_is_null(tmp_path, tracepoint, column):
    recording = Recording(tmp_path / "out", "sleep", "0.05", flags=EBPF,
                          program=(*hide_in_btf(f"btf_trace_{tracepoint}", tmp_path), PTSAMPLE))
    assert recording.value(f"SELECT {column} FROM rank_kernel") is None
    assert recording.value("SELECT sum(seconds) FROM blocking WHERE reason = 'sleep'") > 0.04
    assert recording.value(f"SELECT count(*) FROM notes WHERE text LIKE '%{tracepoint}%'") == 1
