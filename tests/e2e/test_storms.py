"""In a storm of switches or socket calls the hooks shed detail, and the totals stay right."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest
from harness import Recording, needs_ebpf

pytestmark = needs_ebpf
CALLS = 20_000
STORM = f"""
import json, resource, socket, struct, time
listener = socket.create_server(("127.0.0.1", 0))
sender = socket.create_connection(listener.getsockname())
receiver, _ = listener.accept()
for _ in range({CALLS}):
    sender.send(b"abc")
    receiver.recv(3)
segments = sum(struct.unpack_from("I", end.getsockopt(socket.SOL_TCP, socket.TCP_INFO, 256), 136)[0]
               for end in (sender, receiver))
for _ in range(3000):
    time.sleep(1e-4)
time.sleep(0.2)
print(json.dumps([segments, resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw]))
"""


def record(folder, budget):
    return Recording(folder / "out", sys.executable, "-Sc", STORM,
                     flags=("--sampler", "ebpf", "--budget", budget, "--rate", "199"))


@pytest.fixture(scope="module")
def storm(tmp_path_factory):
    return record(tmp_path_factory.mktemp("storm"), 0.05)


def test_the_account_says_that_the_hooks_shed(storm):
    assert storm.rows("SELECT hooks_shed, hooks_s > 0, hooks_s < sampler_s FROM costs") == [[1] * 3]
    assert "less detail on short waits" in " ".join(storm.result.stderr.split())


def test_an_ample_budget_sheds_nothing(tmp_path):
    assert record(tmp_path, 100).value("SELECT hooks_shed FROM costs") == 0


def test_sleeps_are_still_counted_and_timed(storm):
    assert storm.value("SELECT sleeps FROM rank_kernel") == pytest.approx(
        json.loads(storm.result.stdout)[1], rel=0.02)
    # No sleep ends early, and either sum may lack what was left in its pools.
    assert 0.45 < storm.value("SELECT sum(main_s) FROM blocking WHERE reason = 'sleep'"
                              ) < storm.value("SELECT off_cpu_s FROM ranks") + 0.03


def test_bytes_are_exact_and_packets_the_kernels(storm):
    [[sent, received, packets]] = storm.rows(
        "SELECT net_tx_bytes, net_rx_bytes, net_tx_packets FROM rank_kernel")
    if sent is None:
        pytest.skip("this kernel lacks the tracepoints of sockets")
    assert sent == received == 3 * CALLS
    assert packets == pytest.approx(json.loads(storm.result.stdout)[0], rel=0.002)


def test_the_budget_line_names_hooks_that_cost_most(storm):
    with closing(sqlite3.connect(storm.folder / "profile.db")) as db, db:
        db.execute("UPDATE costs SET agent_s = hooks_s / 2, sampler_s = 1.5 * hooks_s,"
                   " overhead_pct = 5")
    assert "calls sockets so often that counting these costs most; use --sampler timer" in " ".join(
        storm.report().split())
