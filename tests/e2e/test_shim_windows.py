"""The shim writes what it is allowed, and after a gap tells the merge where it stands."""

from collections import namedtuple

import pytest

from harness import ROOT, build, mpirun
from mpi_jobs import by_function, each_mpi, pairs, record, run_with_idle_agent

OPS = ("none polls send post receive done cancelled collective put get write read gap abandoned "
       "sent_before received_before collectives_before").split()
BY_BUDGET, STILL_OPEN = 4, 8
WORLD_KEY = 1
Row = namedtuple("Row", "op flags bytes bytes_in request")


def hash_sum(*tags):
    """pts_channel_hash() of records.h, over messages on MPI_COMM_WORLD."""
    mixed = [(WORLD_KEY + tag) * 0x9e3779b97f4a7c15 % 2**64 for tag in tags]
    return sum((bits ^ bits >> 32) * 0xd6e8feb86659fd93 % 2**64 >> 32 for bits in mixed) % 2**32


class Ring:
    def __init__(self, program, steps, trace="auto"):
        result = run_with_idle_agent([program, *steps.split()], trace)
        assert result.returncode == 0, result.stderr
        first, *rest = [list(map(int, line.split())) for line in result.stdout.splitlines()]
        *self.costs_ps, self.lost = first
        self.rows = [Row(OPS[op], *fields) for op, *fields in rest]
        self.ops = " ".join(row.op for row in self.rows)

    def of(self, op):
        return [row for row in self.rows if row.op == op]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """MPICH starts quickly, and both back ends have the same code for this."""
    return build("shim/own_agent.c", tmp_path_factory.mktemp("own"), "-pthread", f"-I{ROOT}",
                 mpi="mpich")


def test_without_allowance_only_init_and_finalize_are_traced(program):
    ring = Ring(program, "barrier:5")
    assert ring.ops == "none gap none"
    assert (ring.rows[1].flags, ring.rows[1].bytes, ring.lost) == (BY_BUDGET, 5, 0)
    call, poll, _, event = ring.costs_ps
    assert call > 0 and poll > 0 and event > 0


def test_a_spent_allowance_waits_for_the_next_window(program):
    """MPI_Init and the communicator take one event each, as do the gap and the anchor."""
    ring = Ring(program, "allow:5 barrier:10 allow:3 barrier:10 window:1 barrier:10")
    assert ring.ops == ("none collective collective collective "
                        "gap collectives_before collective collective gap none")
    assert [row.bytes for row in ring.of("gap")] == [17, 8]
    assert ring.of("collectives_before")[0].bytes == 20


def test_anchors_give_the_totals_once_after_each_gap(program):
    ring = Ring(program, "send:1 send:4 send:4 recv:4 window:99 send:2 send:2 recv:1 recv:4")
    assert ring.ops == "none gap sent_before send send received_before receive receive none"
    assert ring.of("sent_before")[0][2:4] == (3, hash_sum(1, 4, 4))
    assert ring.of("received_before")[0][2:4] == (1, hash_sum(4))
    assert [row.request for row in ring.of("send")] == [4, 5]


def test_a_poll_that_ends_a_gap_finds_its_receive_still_open(program):
    ring = Ring(program, "post:1 post:2 post:3 send:1 wait:0 send:2 poll:2 window:99 test:1")
    assert ring.ops.replace("polls ", "") == "none gap post post received_before receive none"
    assert ring.of("gap")[0].bytes == 9
    assert sorted((row.flags, row.request) for row in ring.of("post")) == [
        (STILL_OPEN, 2), (STILL_OPEN, 3)]
    assert ring.of("received_before")[0][2:4] == (1, hash_sum(1))


def test_a_matched_probe_that_ends_a_gap_is_posted_once(program):
    ring = Ring(program, "send:1 window:99 match:1 wait:1")
    assert [(row.flags, row.request) for row in ring.of("post")] == [(0, 2)]


@pytest.mark.parametrize("steps, anchors", [
    ("post:9 cancel:0 wait:0", ["sent_before", "received_before"]),
    ("post:9 free:0", ["sent_before"]),
    ("send:9 cancel:0 free:0", ["received_before"]),
    ("thread:1", []),
])
def test_totals_in_doubt_get_no_anchor(program, steps, anchors):
    ring = Ring(program, f"{steps} window:99 send:1 recv:1")
    assert [row.op for row in ring.rows if row.op.endswith("_before")] == anchors
    assert ring.of("send") and ring.of("receive")


def test_another_threads_calls_are_a_gap_for_all(program):
    ring = Ring(program, "allow:3 barrier:1 thread:4 window:99 barrier:1")
    assert ring.ops == "none collective gap collectives_before collective none"
    assert ring.of("collectives_before")[0].bytes == 5


@pytest.mark.parametrize("trace, flags", [("auto", BY_BUDGET), ("all", 0)])
def test_a_full_ring_keeps_room_for_finalize(program, trace, flags):
    ring = Ring(program, "allow:99999 barrier:40000", trace)
    gap, last = ring.rows[-2:]
    assert (gap.op, gap.flags, last.op) == ("gap", flags, "none")
    assert len(ring.of("collective")) + gap.bytes == 40000
    assert ring.lost == (0 if flags else gap.bytes)


@pytest.mark.parametrize("sampler", ["ebpf", "perf", "timer"])
def test_samples_give_the_time_of_untraced_calls(machine, sampler):
    program = machine.program("shim/mostly_untraced.c", mpi="openmpi")
    recording = machine.record(sampler, *mpirun(1), program,
                               flags=["--budget", "0.1", "--rate", "997"])
    compute_s, mpi_s, calls = map(float, recording.result.stdout.split())
    assert pairs(recording) == [[0, 0, calls, 8 * calls]]
    assert 0 < recording.value("SELECT traced_fraction FROM run") < 0.2
    [[our_compute_s, our_mpi_s]] = recording.rows("SELECT compute_s, mpi_s FROM ranks")
    assert our_compute_s == pytest.approx(compute_s, rel=0.25)
    assert our_mpi_s > 0.75 * mpi_s  # It also has the time off the CPU, on a busy machine.
    assert recording.value("SELECT total_s FROM functions WHERE function = 'MPI_Sendrecv'"
                           ) == pytest.approx(mpi_s, rel=0.25)


@each_mpi
def test_untraced_messages_of_one_site_keep_their_own_peers_and_sizes(tmp_path, mpi):
    recording = record(tmp_path, "shim/habits.c", 2, mpi, flags=["--trace", "off"])
    each_way = 2 * 10 * (1 + 2 + 16) * (4 + 8)
    assert pairs(recording) == [[0, 0, 120, each_way], [0, 1, 120, each_way]]
    assert by_function(recording, "bytes")["MPI_Recv"] == [each_way, each_way]
    assert by_function(recording, "calls")["MPI_Bsend"] == [240, 0]
    for function in "MPI_Bsend", "MPI_Recv":
        assert recording.rows(f"SELECT min_bytes, sum(calls) FROM mpi_sizes WHERE function ="
                              f" '{function}' GROUP BY 1 ORDER BY 1"
                              ) == [[4, 40], [8, 80], [16, 40], [64, 40], [128, 40]]
