"""ptsample top on generated status files: large jobs, each finding, and hostile input."""

import contextlib
import csv
import io
import itertools
import json
import math
import random
import shutil
import threading

import pytest

from harness import BUILD, PTSAMPLE, ptsample, run
from statuses import rank, restamped, status, write
from terminal import Terminal

HOSTILE = "\x1b]0;x\x07\x1b[2J\n\"=1,\u202e\udcff%n%s"

needs_screen = pytest.mark.skipif(not (BUILD / "lib/ptsample/ptsample-top").exists(),
                                  reason="built without ncurses")


@contextlib.contextmanager
def living(folder, nodes, skew_s=0):
    """Rewrites the statuses, as agents would."""
    stop, sequence = threading.Event(), itertools.count(2)

    def beat():
        for node, data in nodes.items():
            write(folder, node, restamped(data, next(sequence), skew_s))

    def keep_beating():
        while not stop.wait(.3):
            beat()

    beat()
    thread = threading.Thread(target=keep_beating)
    thread.start()
    try:
        yield folder
    finally:
        stop.set()
        thread.join()


def top(folder, *flags):
    result = ptsample("top", folder, *flags)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def picture(folder, *flags):
    return json.loads(top(folder, "--format", "json", *flags))


@pytest.fixture(scope="module")
def large_nodes():
    """Rank 7,777 computes, and the other 9,999 wait for it."""
    def one(number):
        if number == 7777:
            return rank(number, compute=1, mpi=0)
        return rank(number, state="mpi", call="MPI_Allreduce", compute=.3, mpi=.7, messages=10)

    return {f"n{node}": status([one(100 * node + i) for i in range(100)], 10000, busy=.9)
            for node in range(100)}


def test_ten_thousand_ranks_fit_a_page_that_names_the_outlier(tmp_path, large_nodes):
    with living(tmp_path, large_nodes):
        text = top(tmp_path)
        rows = list(csv.DictReader(io.StringIO(top(tmp_path, "--format", "csv"))))
    assert len(text.splitlines()) <= 40
    for part in ("10,000 ranks on 100 nodes, 1:02:05 into the job", "1 computing, 9,999 in MPI",
                 "imbalance ~70%: rank 7777", "9,999 in MPI_Allreduce", "99,990/s", "\n7777  n77 "):
        assert part in text
    assert [int(row["rank"]) for row in rows] == list(range(10000))


@needs_screen
def test_keys_sort_and_scroll_and_any_size_will_do(tmp_path, large_nodes):
    with living(tmp_path, large_nodes), Terminal(PTSAMPLE, "top", tmp_path) as terminal:
        terminal.await_text("of 10000, by apart_pct", "7777  n77")
        terminal.type(">G")
        terminal.await_text("-10000 of 10000, by rank", "9999  n99")
        terminal.type("rg")
        terminal.await_text("ranks 1-", "reversed", "9998  n99")
        terminal.type("2")
        terminal.await_text("of 100, by apart_pct", "n77   live")
        terminal.resize(1, 1)
        terminal.await_text("/")
        terminal.resize(3, 20)
        terminal.await_text("State     1 comput")
        terminal.resize(50, 120)
        terminal.type("4")
        terminal.await_text("findings 1-1 of 1", "q quit")
        terminal.type("q")
        assert terminal.finish() == 0


@needs_screen
@pytest.mark.parametrize("kind", ["dumb", "no-such-terminal"])
def test_a_terminal_that_cannot_show_it_is_refused(tmp_path, kind):
    write(tmp_path, "a", status([rank(0)]))
    with Terminal(PTSAMPLE, "top", tmp_path, env={"TERM": kind}) as terminal:
        assert terminal.finish() == 1
        assert b"--once" in terminal.raw


def test_without_ncurses_it_offers_once(tmp_path):
    (tmp_path / "lib" / "ptsample").mkdir(parents=True)
    (tmp_path / "bin").mkdir()
    alone = shutil.copy(PTSAMPLE, tmp_path / "bin")
    assert "curses" not in run("ldd", alone).stdout
    with living(tmp_path, {"a": status([rank(0)])}), Terminal(alone, "top", tmp_path) as terminal:
        assert terminal.finish() == 1
        assert b"without ncurses; use --once" in terminal.raw
        assert "1 computing" in run(alone, "top", tmp_path, "--once").stdout


@pytest.mark.parametrize("kind, culprit, gain, slow, node", [
    (None, None, 0, {}, {}),
    (None, None, 0, {"compute": .86, "mpi": .14}, {}),
    (None, None, 0, {"in_kernel": .5, "faults": 1e5, "growth": 1e5 * 4096}, {}),
    ("imbalance", None, 10, {"compute": 1, "mpi": 0, "samples": 2000}, {}),
    ("imbalance", None, 10, {"compute": 0, "mpi": 0, "asleep": 1, "samples": 0}, {}),
    ("cpu-contention", "hog", 30, {"delayed": .3, "rival": "hog"}, {}),
    ("cpu-contention", "CPU quota", 30, {"delayed": .3}, {"throttled": .5}),
    ("binding", None, 40, {"delayed": .4, "delayed_by_job": .4}, {}),
    ("page-faults", None, 5.5, {"in_kernel": .055, "faults": 1e5}, {}),
    ("memory-pressure", None, 6, {"asleep": .06, "disk_bytes": 1e6}, {"memory_stall": .3}),
    ("io", None, 20, {"asleep": .2, "disk_bytes": 1e6}, {"io_stall": .5}),
    ("small-messages", None, 10, {"small_messages": 4000}, {}),
    ("network-loss", None, 10, {}, {"timeouts": .5}),
    ("network-bandwidth", "eth0", 20, {}, {"link_use": .9, "link": "eth0", "timeouts": 1}),
])
def test_each_cause_draws_its_finding_alone(tmp_path, kind, culprit, gain, slow, node):
    with living(tmp_path, {"a": status([rank(0)]), "b": status([rank(1, **slow)], **node)}):
        findings = picture(tmp_path)["findings"]
    assert [(row["kind"], row["host"], row["culprit"], row["gain_pct"]) for row in findings] == (
        [(kind, "b", culprit, gain)] if kind else [])


def test_silence_is_told_from_a_skewed_clock_and_a_torn_file_is_not_believed(tmp_path):
    write(tmp_path, "dead", status([rank(1)], 5, skew_s=3600))
    whole = status([rank(2)], 5)
    write(tmp_path, "torn", whole[:16] + status([rank(3)], 5)[16:])
    with living(tmp_path, {"late": status([rank(0)], 5)}, skew_s=-3600):
        seen = picture(tmp_path)
    assert {row["host"]: row["state"] for row in seen["nodes"]} == {
        "dead": "silent", "late": "live", "torn": "unreadable"}
    assert [(row["state"], row["compute_pct"]) for row in seen["ranks"]] == [
        ("computing", 80), ("silent", None)]
    assert seen["ranks_without_status"] == 3


def hostile_nodes():
    row = rank(0, state="mpi", call=HOSTILE, name=HOSTILE, rival=HOSTILE, delayed=.5,
               spots=[HOSTILE * 500], messages=math.inf, compute=-1, counts=[1e38])
    return {"\x1b[2J\n%s": status([row], 2**31 - 1, counters=[HOSTILE], busy=math.nan)}


def test_hostile_names_stay_text(tmp_path):
    with living(tmp_path, hostile_nodes()):
        texts = [top(tmp_path, "--table", name) for name in ("nodes", "functions", "findings")]
        texts.append(top(tmp_path))
        complaint = ptsample("top", tmp_path, "--metric", "a=b", errors="replace").stderr
        (row,) = picture(tmp_path)["ranks"]
    assert all("\\x1b" in text for text in texts) and "%n%s" in complaint
    assert not set("".join(texts) + complaint) & set("\x1b\x07\u202e")
    assert (row["messages_per_s"], row["compute_pct"]) == (None, None)


@needs_screen
def test_hostile_names_stay_text_on_the_screen(tmp_path):
    with living(tmp_path, hostile_nodes()), Terminal(PTSAMPLE, "top", tmp_path) as terminal:
        terminal.await_text("loses its CPU to \\x1b]0;x", "q quit")
        assert b"\x1b]0;x" not in terminal.raw


def test_damage_under_a_true_checksum_crashes_nothing(tmp_path):
    chance = random.Random(1)
    whole = status([rank(0, state="mpi", call="MPI_Recv", counts=[1]), rank(1)], counters=["c"])
    nodes = {}
    for node in range(300):
        data = bytearray(whole)
        # The interval and the counts of the head stay, so that each file is read.
        for place in chance.sample(range(72, len(data) - 1), 3):
            data[place] = chance.choice([0x7f, 0x80, 0xff])
        if all(data[at:at + 4] == whole[at:at + 4] for at in (308, 328, 588, 608)):
            nodes[f"n{node}"] = bytes(data)
    with living(tmp_path, nodes):
        assert len(picture(tmp_path, "--metric", "m=mpi_pct/call_s")["nodes"]) == len(nodes) > 250


def test_metrics_use_columns_counters_and_each_other(tmp_path):
    nodes = {"a": status([rank(0, counts=[300, 200])], counters=["instructions", "cycles"]),
             "b": status([rank(1, counts=[100, 400])], counters=["cycles", "instructions"]),
             "c": status([rank(2)])}
    with living(tmp_path, nodes):
        rows = picture(tmp_path, "--metric", "ipc=instructions/cycles", "--metric",
                       "useful=ipc*compute_pct", "--sort", "useful")["ranks"]
        for flags in (["--metric", "x=cycels"], ["--metric", "host=1"], ["--sort", "nothing"]):
            wrong = ptsample("top", tmp_path, *flags)
            assert (wrong.returncode, wrong.stdout, wrong.stderr.count("\n")) == (2, "", 1)
    assert [(row["rank"], row["ipc"], row["useful"]) for row in rows] == [
        (1, 4, 320), (0, 1.5, 120), (2, None, None)]
