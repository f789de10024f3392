"""ptsample calibrate. test_machine.c covers the reading of its files."""

import configparser
import json
import re
import shutil

import pytest
from cluster import mpirun_on, script
from harness import PTSAMPLE, ROOT, mpirun, ptsample, require

OPEN_MPI_HEADER = 128  # At most. Its eager limits include one.
UNITS = {"B": 1, "KiB": 1024, "kbit/s": 1e3, "Mbit/s": 1e6, "Gbit/s": 1e9}


def read(path, result):
    assert result.returncode == 0, result.stderr
    machine = configparser.ConfigParser(inline_comment_prefixes=";")
    machine.read_string(path.read_text())
    return machine


def amount(text):
    number, unit = text.split()
    return float(number) * UNITS[unit]


def test_a_limited_link_shows_its_rate_and_eager_limit(cluster, tmp_path):
    for node in ("node1", "node2"):
        cluster.control("rsh", node, require("tc"),
                        "qdisc add dev eth0 root tbf rate 100mbit burst 64k latency 50ms")
    path = tmp_path / "cluster.ini"
    machine = read(path, cluster.run(
        PTSAMPLE, "calibrate", "-o", path, "--", *mpirun_on(["node1", "node2"]),
        "--mca", "btl_tcp_eager_limit", 20000, "--mca", "mpi_yield_when_idle", 1))
    # Headers take 4%. A busy machine can take more, but a ping-pong would read twice the rate.
    assert 50e6 < amount(machine["between"]["bandwidth"]) < 115e6
    assert 20000 - OPEN_MPI_HEADER < amount(machine["between"]["eager_limit"]) <= 20000
    assert dict(machine["machine"]) == {"format": "1", "ranks": "2", "ranks_per_node": "1"}
    assert not machine["within"] and "each node had only one rank" in path.read_text()


def test_one_node_has_all_but_a_network(tmp_path):
    path = tmp_path / "node.ini"
    machine = read(path, ptsample(
        "calibrate", "-o", path, "--", *mpirun(2), "--tag-output", "--mca", "pml", "ob1",
        "--mca", "btl_vader_eager_limit", 10000, "--mca", "mpi_yield_when_idle", 1))
    assert 10000 - OPEN_MPI_HEADER < amount(machine["within"]["eager_limit"]) <= 10000
    assert machine["machine"]["ranks_per_node"] == "2"
    assert not machine["between"] and "all ranks were on one node" in path.read_text()
    assert {"latency", "overhead", "bandwidth"} <= set(machine["within"])
    assert "l" in machine["bsp"] and "8 B" in machine["allreduce"]


def test_one_rank_of_mpich_has_only_its_speed(tmp_path):
    path = tmp_path / "rank.ini"
    machine = read(path, ptsample("calibrate", "-o", path, "--", *mpirun(1, "mpich")))
    assert [name for name in machine.sections() if machine[name]] == ["machine", "compute"]
    assert set(machine["compute"]) == {"flop_rate", "memory_bandwidth"}


def test_labels_in_the_midst_of_lines_do_no_harm(tmp_path):
    launcher = script(tmp_path / "launcher",
                      " ".join(mpirun(1, "mpich")) + ' "$@" | sed "1~2s/ =/ [label]=/"')
    path = tmp_path / "rank.ini"
    machine = read(path, ptsample("calibrate", "-o", path, "--", launcher))
    assert dict(machine["machine"]) == {"format": "1", "ranks": "1", "ranks_per_node": "1"}


def test_a_prediction_follows_edits_to_a_calibrated_file(tmp_path):
    fixtures = ROOT / "tests" / "fixtures"
    folder = shutil.copytree(fixtures / "format-2", tmp_path / "job")
    text = (fixtures / "machine-1" / "cluster.ini").read_text()

    def predict(machine):
        (tmp_path / "edited.ini").write_text(machine)
        result = ptsample("predict", folder, "--machine", tmp_path / "edited.ini",
                          "--ranks-per-node", 1, "--format", "json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)["predicted_s"]

    # The job has 5 rounds, with two messages of 440 bytes, on average, in each.
    as_measured = predict(text)
    assert predict(re.sub(r"latency = .*", "latency = 1 s", text)) > as_measured + 4
    slow = re.sub(r"(?m)^bandwidth = .*\n.*burst.*", "bandwidth = 8 kbit/s", text)
    assert predict(slow) > as_measured + 1.5


@pytest.mark.parametrize("line, cause", [
    ("exit 3", "failed with status 3"),
    ("true", "no measurement came back"),
    ('exec "$@"', "offers no MPI"),
    (None, "cannot run"),
])
def test_a_failing_launcher_leaves_the_old_file(tmp_path, line, cause):
    path = tmp_path / "kept" / "old.ini"
    path.parent.mkdir()
    path.write_text("latency = 1 us\n")
    launcher = script(tmp_path / "launcher", line) if line else tmp_path / "absent"
    result = ptsample("calibrate", "-o", path, "--", launcher)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1) and cause in result.stderr
    assert path.read_text() == "latency = 1 us\n" and list(path.parent.iterdir()) == [path]


def test_a_file_that_cannot_be_written_is_refused_before_the_launch(tmp_path):
    launcher = script(tmp_path / "launcher", f"touch {tmp_path}/launched")
    result = ptsample("calibrate", "-o", tmp_path / "absent" / "a.ini", "--", launcher)
    assert result.returncode == 1 and "cannot write" in result.stderr
    assert not (tmp_path / "launched").exists()


@pytest.mark.parametrize("words", [("-o", "a.ini"), ("--", "mpirun"), ("-o", "a.ini", "mpirun")])
def test_a_wrong_call_gets_an_example(words):
    result = ptsample("calibrate", *words)
    assert result.returncode == 2 and "-- mpirun -n 4" in result.stderr
