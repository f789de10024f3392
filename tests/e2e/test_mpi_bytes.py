"""Bytes and peers of each family of calls, worked out by hand from docs/mpi.md."""

import collections
import random

import pytest

from mpi_jobs import by_function, bytes_moved, each_mpi, matched_messages, pairs, record

GIB = 1 << 30


@each_mpi
def test_point_to_point(tmp_path, mpi):
    recording = record(tmp_path, "shim/point_to_point.c", 2, mpi)
    first_round = 4 + 8 + 12 + 16 + 20 + 24 + 28 + 33 * 2
    assert bytes_moved(recording) == {
        "Bsend": [4, 0], "Ssend": [8, 0], "Rsend": [12, 0], "Ibsend": [16, 0], "Issend": [20, 0],
        "Irsend": [24, 0], "Start": [28, 0], "Send": [33 * 2, 13], "Isend": [0, 11],
        "Irecv": [11, first_round], "Sendrecv_replace": [160, 160], "Mrecv": [13, 0],
        "Bcast": [3 * GIB] * 2, "Ibcast": [6 * GIB] * 2,
    }
    expected = [[0, 1, 41, first_round + 80], [1, 0, 3, 80 + 11 + 13]]
    assert pairs(recording) == matched_messages(recording) == expected
    assert recording.rows(
        "SELECT min_bytes, calls FROM mpi_sizes WHERE rank = 1 AND function = 'MPI_Irecv'"
        " ORDER BY min_bytes") == [[2, 33], [4, 1], [8, 2], [16, 4]]


@each_mpi
def test_a_message_past_4_gib_and_receives_that_fail(tmp_path, mpi):
    recording = record(tmp_path, "shim/odd_receives.c", 1, mpi)
    assert bytes_moved(recording)["Sendrecv"] == [2 * (4 * GIB + 65536)]
    assert pairs(recording) == [[0, 0, 4, 4 * GIB + 65536 + 3 * 8]]
    # The truncated ones took their messages, so the last receive is matched to the last send.
    assert matched_messages(recording) == pairs(recording)


COLLECTIVES = {
    "Bcast": [20] * 3, "Reduce": [24] * 3, "Gather": [8] * 3, "Gatherv": [4, 8, 12],
    "Scatter": [12] * 3, "Scatterv": [4, 8, 12], "Allreduce": [28] * 3, "Scan": [32] * 3,
    "Exscan": [36] * 3, "Reduce_scatter": [24] * 3, "Reduce_scatter_block": [48] * 3,
    "Allgather": [40] * 3, "Allgatherv": [4, 8, 12], "Alltoall": [60] * 3,
    "Alltoallv": [12, 24, 36], "Alltoallw": [3, 6, 24], "Neighbor_allgather": [12] * 3,
    "Neighbor_alltoall": [20, 40, 20], "Neighbor_alltoallw": [16, 32, 16],
    "Neighbor_allgatherv": [8, 0, 0], "Neighbor_alltoallv": [12, 0, 0],
}


@each_mpi
def test_blocking_collectives(tmp_path, mpi):
    recording = record(tmp_path, "shim/collectives.c", 3, mpi)
    assert bytes_moved(recording) == COLLECTIVES
    assert pairs(recording) == []


@each_mpi
def test_non_blocking_collectives(tmp_path, mpi):
    recording = record(tmp_path, "shim/collectives.c", 3, mpi, compile_flags=["-DIMMEDIATE"])
    assert bytes_moved(recording) == {"I" + name.lower(): n for name, n in COLLECTIVES.items()}


@each_mpi
def test_collectives_between_two_groups(tmp_path, mpi):
    assert bytes_moved(record(tmp_path, "shim/collectives.c", 3, mpi, "between")) == {
        "Bcast": [20, 0, 20], "Reduce": [24, 0, 24], "Gather": [8, 0, 8],
        "Scatter": [12, 12, 24], "Alltoall": [16, 16, 32],
    }


@each_mpi
def test_one_sided_calls_and_files(tmp_path, mpi):
    recording = record(tmp_path, "shim/windows_and_files.c", 2, mpi, tmp_path / "data")
    assert bytes_moved(recording) == {
        "Put": [4, 0], "Get": [8, 0], "Accumulate": [12, 0], "Get_accumulate": [32, 0],
        "Fetch_and_op": [4, 0], "Compare_and_swap": [8, 0], "Rput": [20, 0], "Rget": [24, 0],
        "Raccumulate": [28, 0], "Rget_accumulate": [36, 0],
        "File_write_at": [40] * 2, "File_write_at_all": [20] * 2, "File_iwrite_at": [24] * 2,
        "File_write_at_all_begin": [16] * 2, "File_read_at": [12] * 2, "File_read_all": [28] * 2,
        "File_iread": [32] * 2, "File_read_all_end": [36] * 2,
    }
    # MPI-IO makes many calls of its own, which are not the program's.
    assert by_function(recording, "calls")["MPI_Comm_rank"] == [1, 1]
    assert pairs(recording) == []


@pytest.mark.parametrize("arguments", [[], ["session"]])
def test_functions_of_mpi_4(tmp_path, arguments):
    recording = record(tmp_path, "shim/mpi4.c", 2, "mpich", *arguments)
    assert bytes_moved(recording) == {
        "Send_c": [12, 0], "Recv_c": [0, 12], "Allgatherv_c": [8, 12], "Isendrecv": [36, 36],
        "Isendrecv_replace": [48, 48], "Start": [2 * 28 + 2 * 32] * 2,
    }
    expected = [[0, 1, 5, 12 + 16 + 24 + 64], [1, 0, 2, 20 + 24]]
    assert pairs(recording) == matched_messages(recording) == expected


@pytest.mark.parametrize("mpi, ranks, seed",
                         [("openmpi", 4, 1), ("openmpi", 3, 2), ("mpich", 2, 3)])
def test_random_pattern_is_matched_message_for_message(tmp_path, mpi, ranks, seed):
    chance = random.Random(seed)
    sizes = chance.sample(range(2000), 270) + chance.sample(range(2000, 100000), 30)
    chance.shuffle(sizes)
    plan = [(*chance.sample(range(ranks), 2), chance.randrange(3), size, chance.randrange(3),
             chance.randrange(4), chance.randrange(4)) for size in sizes]
    (tmp_path / "plan").write_text("".join(" ".join(map(str, step)) + "\n" for step in plan))
    recording = record(tmp_path, "shim/random_pattern.c", ranks, mpi, tmp_path / "plan")

    sent = collections.defaultdict(list)
    for source, destination, _, size, *_ in plan:
        sent[source, destination].append(size)
    assert pairs(recording) == [[*pair, len(n), sum(n)] for pair, n in sorted(sent.items())]
    assert recording.rows(
        "SELECT src, dst, tag, bytes FROM messages WHERE recv_s >= send_s ORDER BY src, send_s"
    ) == [list(step[:4]) for step in sorted(plan, key=lambda step: step[0])]
